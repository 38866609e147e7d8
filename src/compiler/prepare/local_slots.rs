//! Makes a stack slot that is declared in local space an ordinary one.
//!
//! LLVM 22 gives such a slot its generic address and uses that as a local one. The rules, too,
//! know one kind of slot.

use crate::compiler::{edit::copy, target::Space};
use crate::llvm::{Builder, Module, Opcode, Value};
use rustc_hash::FxHashSet;

pub(super) fn make_generic(module: &Module, function: Value) {
    let is_local_slot = |slot: &Value| {
        slot.opcode() == Some(Opcode::Alloca)
            && slot.ty().address_space() == Some(Space::Local.number())
    };
    let builder = module.builder();
    for slot in function.instructions().into_iter().filter(is_local_slot) {
        let generic = builder.before(slot).array_alloca(
            slot.allocated_type(),
            slot.operand(0),
            slot.alignment(),
        );
        let name = slot.name();
        let mut pending = vec![(slot, generic)];
        while let Some((old, new)) = pending.pop() {
            // A call that names the address twice is rebuilt, and so must be met only once.
            let mut seen = FxHashSet::default();
            for user in old.users().into_iter().filter(|&user| seen.insert(user)) {
                pending.extend(redirect(module, builder.before(user), user, old, new));
            }
            if old.is_used() {
                old.replace_uses_with(builder.before(old).space_cast(new, old.ty()));
            }
            old.erase();
        }
        generic.set_name(&name);
    }
}

/// Gives `user` the generic address, if it can take one. Returns an offset and its generic twin.
fn redirect(
    module: &Module,
    builder: &Builder,
    user: Value,
    old: Value,
    new: Value,
) -> Option<(Value, Value)> {
    let calls = |prefix: &str| user.callee().name().starts_with(prefix);
    match user.opcode()? {
        Opcode::Gep if user.ty() == old.ty() => {
            let indices: Vec<_> = user.operands().skip(1).collect();
            // It no longer counts as a use.
            user.set_operand(0, old.ty().poison());
            return Some((
                user,
                builder.gep(user.gep_source_type(), new, &indices, user.gep_flags()),
            ));
        }
        Opcode::AddrSpaceCast if user.ty() == new.ty() => {
            user.replace_uses_with(new);
            user.erase();
        }
        Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg if user.operand(0) == old => {
            user.set_operand(0, new)
        }
        Opcode::Store if user.operand(1) == old => user.set_operand(1, new),
        // A marker must name the slot itself, and only ever narrows what is defined.
        Opcode::Call if calls("llvm.lifetime.") => user.erase(),
        Opcode::Call
            if ["llvm.memcpy.p", "llvm.memmove.p", "llvm.memset.p"].into_iter().any(calls)
                && !calls("llvm.memset.pattern") =>
        {
            let ends = [0, 1].map(|index| {
                let end = user.operand(index);
                (if end == old { new } else { end }, user.stated_alignment(index))
            });
            let (name, volatile) = (user.callee().name(), !user.operand(3).is_zero());
            copy::call_intrinsic(
                module,
                builder,
                copy::base_name(&name),
                ends,
                user.operand(2),
                volatile,
            );
            user.erase();
        }
        _ => {}
    }
    None
}

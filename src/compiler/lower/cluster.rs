//! A choice between a block's own shared memory and that of its cluster.
//!
//! The cluster's window holds the block's own memory too. Once all arms come from that window,
//! LLVM names it at each access.

use crate::compiler::target::Space;
use crate::llvm::{Module, Opcode, Value};
use rustc_hash::FxHashSet;

const CLUSTER: u32 = 7;

fn space(value: Value) -> Option<u32> {
    value.ty().address_space()
}

/// The generic addresses that one is made from.
fn sources(address: Value) -> Option<Vec<Value>> {
    match address.opcode().filter(|_| address.is_instruction())? {
        Opcode::Gep => Some(vec![address.operand(0)]),
        Opcode::Select => Some(address.operands().skip(1).collect()),
        Opcode::Phi => Some(address.operands().collect()),
        _ => None,
    }
}

/// The space that an address was converted from, fixed offsets aside.
fn window(address: Value) -> Option<u32> {
    let start = if address.is_constant() { address.without_offsets() } else { address };
    space(start.operands().next().filter(|_| start.opcode() == Some(Opcode::AddrSpaceCast))?)
}

pub(super) fn join_windows(module: &Module, function: Value) {
    let (builder, generic) = (module.builder(), Some(Space::Generic.number()));
    let is_far = |it: &Value| {
        it.opcode() == Some(Opcode::AddrSpaceCast)
            && space(*it) == generic
            && window(*it) == Some(CLUSTER)
    };
    let mut seen = FxHashSet::default();
    for far in function.instructions().into_iter().filter(is_far) {
        // All that is made from it, and all that goes into that.
        let (mut pending, mut own, mut is_pure) = (vec![far], Vec::new(), true);
        while let Some(address) = pending.pop() {
            if !seen.insert(address) {
                continue;
            }
            let derives = |user: &Value| space(*user) == generic && sources(*user).is_some();
            pending.extend(address.users().into_iter().filter(derives));
            for source in sources(address).unwrap_or_default() {
                match window(source) {
                    Some(CLUSTER) => {}
                    Some(space) if space == Space::Shared.number() => own.push((address, source)),
                    _ if sources(source).is_some() => pending.push(source),
                    _ => is_pure &= source.is_undefined(),
                }
            }
        }
        for (user, source) in own.into_iter().filter(|_| is_pure) {
            let after = source.is_instruction().then(|| source.next()).flatten();
            let builder =
                builder.before(after.unwrap_or(function.entry_block().first_after_phis()));
            // Without the freeze, the two casts would cancel.
            let near = builder.space_cast(source, module.pointer_type(CLUSTER));
            user.replace_operand(source, builder.space_cast(builder.freeze(near), source.ty()));
        }
    }
}

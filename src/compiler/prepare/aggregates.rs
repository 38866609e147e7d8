//! Gives a kernel's first-class aggregate arguments an address, by making them `byval`.
//!
//! The parameter's size and alignment stay as they were. The rules then see one kind of argument,
//! whichever front end wrote it.

use crate::base::bytes::power_of_two_in;
use crate::compiler::edit::copy;
use crate::llvm::{Builder, Module, Opcode, Place, Type, TypeKind, Value};
use rustc_hash::FxHashSet;

/// Returns the kernel, which may be a new function.
pub(super) fn pass_in_place(module: &Module, kernel: Value) -> Value {
    let layout = module.layout();
    let parameters = kernel.parameters();
    let converts = |parameter: &Value| {
        let ty = parameter.ty();
        // A vector that stays in registers is better off as it is.
        let spilled_vector = || {
            ty.kind() == TypeKind::Vector
                && layout.bits(ty) == 8 * layout.size(ty)
                && layout.size(ty) > 16
                && parameter.users().into_iter().any(|user| user.is_plain(Opcode::Store))
        };
        // In a parameter each lane has bytes of its own, while in memory such lanes are packed.
        let is_packed = |ty: Type| {
            ty.kind() == TypeKind::Vector
                && layout.bits(ty.scalar()) != 8 * layout.size(ty.scalar())
        };
        (ty.is_aggregate() || spilled_vector())
            && layout.size(ty) > 0
            && parameter.is_used()
            && !ty.contains(&is_packed)
    };
    let is_called = kernel
        .users()
        .iter()
        .any(|user| user.opcode() == Some(Opcode::Call) && user.callee() == kernel);
    if !parameters.iter().any(converts) || is_called || kernel.value_type().is_variadic() {
        return kernel;
    }
    let converted: Vec<(u32, Type, u64)> = (0..)
        .zip(&parameters)
        .filter(|(_, parameter)| converts(parameter))
        .map(|(index, parameter)| {
            let stated =
                kernel.attribute(Place::Parameter(index), "alignstack").map(|align| align.number());
            (index, parameter.ty(), stated.unwrap_or(layout.param_align(parameter.ty())))
        })
        .collect();
    let types: Vec<_> = parameters
        .iter()
        .map(|parameter| if converts(parameter) { module.pointer_type(0) } else { parameter.ty() })
        .collect();
    let builder = module.builder();
    let mut aligns = converted.iter().map(|entry| entry.2);
    let mut loads = Vec::new();
    let kernel = module.retype(kernel, &types, |old, address| {
        let first = old.users()[0].block().function().entry_block().first_after_phis();
        let whole = builder.before(first).load(old.ty(), address, aligns.next().unwrap_or(1));
        old.replace_uses_with(whole);
        loads.push(whole);
    });
    read_in_place(module, &builder, loads);
    for (index, ty, align) in converted {
        kernel.add_type_attribute(Place::Parameter(index), "byval", ty);
        kernel.add_number_attribute(Place::Parameter(index), "align", align);
        if align < layout.param_align(ty) {
            kernel.add_number_attribute(Place::Parameter(index), "alignstack", align);
        }
    }
    super::alignments::keep_low(module, kernel);
    kernel
}

/// Turns a store of `whole` with some members replaced into a store of it, then stores of those.
fn store_members_apart(module: &Module, builder: &Builder, whole: Value) {
    let mut chain = vec![whole];
    for index in 0.. {
        let Some(&base) = chain.get(index) else { break };
        chain.extend(
            base.users().into_iter().filter(|user| {
                user.opcode() == Some(Opcode::InsertValue) && user.operand(0) == base
            }),
        );
    }
    for &changed in chain[1..].iter().rev() {
        let offset = module.layout().path_offset(changed.ty(), &changed.member_indices()) as i64;
        for store in changed.users().into_iter().filter(|user| user.is_plain(Opcode::Store)) {
            store.set_operand(0, changed.operand(0));
            let builder = builder.before(store.next().unwrap_or(store));
            builder.store(
                changed.operand(1),
                builder.offset(store.operand(1), offset),
                store.alignment().min(power_of_two_in(offset) as u64),
            );
        }
    }
}

/// Replaces loads of whole arguments by loads of the members that are used, where they are used.
/// A choice between such loads becomes a choice between their addresses.
fn read_in_place(module: &Module, builder: &Builder, mut loads: Vec<Value>) {
    let layout = module.layout();
    let mut known: FxHashSet<_> = loads.iter().copied().collect();
    let mut done = 0;
    while let Some(&whole) = loads.get(done) {
        done += 1;
        let (address, align) = (whole.operand(0), whole.alignment());
        store_members_apart(module, builder, whole);
        let mut seen = FxHashSet::default();
        for user in whole.users().into_iter().filter(|&user| seen.insert(user)).collect::<Vec<_>>()
        {
            let arms = || user.operands().filter(|arm| arm.ty() == user.ty());
            let is_choice = || arms().all(|arm| known.contains(&arm));
            let least_align = || arms().map(Value::alignment).min().unwrap_or(1);
            let load = match user.opcode() {
                Some(Opcode::ExtractValue) => {
                    let (ty, offset) =
                        (user.ty(), layout.path_offset(whole.ty(), &user.member_indices()));
                    builder.before(user).load(
                        ty,
                        builder.offset(address, offset as i64),
                        align.min(power_of_two_in(offset as i64) as u64),
                    )
                }
                Some(Opcode::Select)
                    if is_choice() && user.operand(0).ty().kind() != TypeKind::Vector =>
                {
                    let chosen = builder.before(user).select(
                        user.operand(0),
                        user.operand(1).operand(0),
                        user.operand(2).operand(0),
                    );
                    builder.load(user.ty(), chosen, least_align())
                }
                Some(Opcode::Phi) if is_choice() => {
                    let chosen = builder.phi(user.block(), address.ty());
                    user.incoming()
                        .for_each(|(arm, from)| chosen.add_incoming(arm.operand(0), from));
                    builder.before(user.block().first_after_phis()).load(
                        user.ty(),
                        chosen,
                        least_align(),
                    )
                }
                Some(Opcode::Store) if user.is_plain(Opcode::Store) => {
                    let length = module.int_type(64).constant(layout.store_size(whole.ty()) as i64);
                    copy::call_intrinsic(
                        module,
                        builder.before(user),
                        "llvm.memcpy",
                        [(user.operand(1), user.alignment()), (address, align)],
                        length,
                        false,
                    );
                    user.erase();
                    continue;
                }
                _ => continue,
            };
            user.replace_uses_with(load);
            user.erase();
            if load.ty().is_aggregate() {
                known.insert(load);
                loads.push(load);
            }
        }
    }
    loads.into_iter().filter(|load| !load.is_used()).for_each(Value::erase);
}

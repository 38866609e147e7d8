//! Gives a kernel's first-class aggregate arguments an address, by making them `byval`.
//!
//! The parameter's size and alignment stay as they were. The rules then see one kind of argument,
//! whichever front end wrote it.

use super::transfer;
use crate::facts::power_of_two_in;
use crate::llvm::{Builder, Module, Opcode, Ordering, Place, Type, Value};

pub(super) fn pass_in_place(module: &Module, kernel: Value) {
    let layout = module.layout();
    let parameters = kernel.parameters();
    let converts = |parameter: &Value| {
        parameter.ty().is_aggregate() && layout.size(parameter.ty()) > 0 && parameter.is_used()
    };
    let is_called = kernel
        .users()
        .iter()
        .any(|user| user.opcode() == Some(Opcode::Call) && user.callee() == kernel);
    if !parameters.iter().any(converts) || is_called || kernel.value_type().is_variadic() {
        return;
    }
    let converted: Vec<(u32, Type, u64)> = (0..)
        .zip(&parameters)
        .filter(|(_, parameter)| converts(parameter))
        .map(|(index, parameter)| {
            let stated =
                kernel.attribute(Place::Parameter(index), "alignstack").map(|align| align.number());
            (index, parameter.ty(), stated.unwrap_or(layout.align(parameter.ty())))
        })
        .collect();
    let types: Vec<_> = parameters
        .iter()
        .map(|parameter| if converts(parameter) { module.pointer_type(0) } else { parameter.ty() })
        .collect();
    let builder = module.builder();
    let mut aligns = converted.iter().map(|entry| entry.2);
    let kernel = module.retype(kernel, &types, |old, address| {
        let first = old.users()[0].block().function().entry_block().first_after_phis();
        let align = aligns.next().unwrap_or(1);
        let whole = builder.before(first).load(old.ty(), address, align);
        old.replace_uses_with(whole);
        read_in_place(module, &builder, whole, address, align);
    });
    for (index, ty, align) in converted {
        kernel.add_type_attribute(Place::Parameter(index), "byval", ty);
        kernel.add_number_attribute(Place::Parameter(index), "align", align);
        if align < layout.align(ty) {
            kernel.add_number_attribute(Place::Parameter(index), "alignstack", align);
        }
    }
}

/// Replaces a load of an aggregate by loads of the members that are used, where they are used.
fn read_in_place(module: &Module, builder: &Builder, whole: Value, address: Value, align: u64) {
    let layout = module.layout();
    let mut pending = vec![(whole, 0)];
    while let Some((value, offset)) = pending.pop() {
        let align_at = |offset: u64| align.min(power_of_two_in(offset as i64) as u64);
        for user in value.users() {
            match user.opcode() {
                Some(Opcode::ExtractValue) => {
                    let step = |(ty, offset): (Type, u64), index: u32| {
                        (ty.member(index.into()), offset + layout.member_offset(ty, index.into()))
                    };
                    let (ty, offset) =
                        user.member_indices().into_iter().fold((value.ty(), offset), step);
                    let member = builder.before(user).load(
                        ty,
                        builder.offset(address, offset as i64),
                        align_at(offset),
                    );
                    user.replace_uses_with(member);
                    pending.extend(ty.is_aggregate().then_some((member, offset)));
                }
                Some(Opcode::Store)
                    if !user.is_volatile()
                        && user.ordering() == Ordering::LLVMAtomicOrderingNotAtomic =>
                {
                    let from = builder.before(user).offset(address, offset as i64);
                    let length = module.int_type(64).constant(layout.store_size(value.ty()) as i64);
                    transfer::call_intrinsic(
                        module,
                        builder,
                        "llvm.memcpy",
                        [(user.operand(1), user.alignment()), (from, align_at(offset))],
                        length,
                        false,
                    );
                }
                _ => continue,
            }
            user.erase();
        }
        if !value.is_used() {
            value.erase();
        }
    }
}

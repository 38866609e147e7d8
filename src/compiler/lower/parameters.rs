//! Passes a shared or constant address to a specialised version in its own space.
//!
//! As a generic one it would be converted twice for each call, by the caller and back by the callee.

use crate::compiler::target::Space;
use crate::llvm::{Module, Opcode, Place, Type, Value};

/// Returns the function, or the one that replaces it. It is internal.
pub(super) fn pass_in_spaces(module: &Module, function: Value) -> Value {
    let parameters = function.parameters();
    let types = Vec::from_iter((0..).zip(&parameters).map(|(index, &parameter)| {
        let is_address = !function.has_attribute(Place::Parameter(index), "byval");
        only_cast_to(parameter).filter(|_| is_address).unwrap_or(parameter.ty())
    }));
    let kept = Vec::from_iter(parameters.iter().zip(&types).map(|(old, &new)| old.ty() == new));
    // Such a call must have the signature of the function that it stands in.
    let binds_signature = |it: &Value| it.opcode() == Some(Opcode::Call) && it.is_must_tail();
    let calls = function.users();
    if kept.iter().all(|&is_kept| is_kept)
        || !calls.iter().all(|it| it.opcode() == Some(Opcode::Call) && it.callee() == function)
        || function.value_type().is_variadic()
        || function.instructions().iter().any(binds_signature)
    {
        return function;
    }
    let (builder, first) = (module.builder(), function.entry_block().first_after_phis());
    let function = module.retype(function, &types, |old, new| {
        old.replace_uses_with(builder.before(first).space_cast(new, old.ty()))
    });
    for call in calls {
        let convert = |(argument, &ty)| builder.before(call).space_cast(argument, ty);
        let arguments = Vec::from_iter(call.arguments().into_iter().zip(&types).map(convert));
        let new = module.recall(call, function, &arguments, kept.iter().copied());
        if call.is_used() {
            call.replace_uses_with(new);
        }
        call.erase();
    }
    function
}

/// The type of a shared or constant pointer, if every use of a generic one makes it that.
fn only_cast_to(pointer: Value) -> Option<Type> {
    let ty = pointer.each_user().next()?.ty();
    let space = |ty: Type| ty.address_space().and_then(Space::from_number);
    let converts = |user: Value| user.opcode() == Some(Opcode::AddrSpaceCast) && user.ty() == ty;
    (space(pointer.ty()) == Some(Space::Generic)
        && matches!(space(ty), Some(Space::Shared | Space::Const))
        && pointer.each_user().all(converts))
    .then_some(ty)
}

//! Widens the integers that the back end would misread.

use crate::compiler::{edit::copy, target::Space};
use crate::llvm::{Module, Opcode, TypeKind, Value};

/// A length is unsigned, but a loop that counts up to it uses the count as a signed offset.
pub(super) fn widen_lengths(module: &Module) {
    let builder = module.builder();
    let bits = 8 * module.layout().pointer_bytes(Space::Generic.number());
    for intrinsic in module.functions() {
        let name = intrinsic.name();
        let name = copy::base_name(&name);
        let kinds = ["llvm.memcpy", "llvm.memmove", "llvm.memset"];
        if !kinds.contains(&name.trim_end_matches(".inline")) {
            continue;
        }
        for call in intrinsic.users().into_iter().filter(|it| it.opcode() == Some(Opcode::Call)) {
            let mut arguments = call.operands_before_callee();
            if module.layout().bits(arguments[2].ty()) >= bits.into()
                || arguments[2].as_int().is_some_and(|bytes| bytes >= 0)
            {
                continue;
            }
            arguments[2] = builder.before(call).resize(arguments[2], module.int_type(bits), false);
            let mut overloads: Vec<_> = arguments[..2].iter().map(|end| end.ty()).collect();
            overloads.retain(|ty| ty.address_space().is_some());
            overloads.push(arguments[2].ty());
            let keeps_attributes = (0..call.argument_count()).map(|index| index != 2);
            module.recall(call, module.intrinsic(name, &overloads), &arguments, keeps_attributes);
            call.erase();
        }
    }
}

/// An integer of under 8 bits has one byte, of which LLVM may read two. This replaces the kernel.
pub(super) fn widen_parameters(module: &Module, kernel: Value) {
    let parameters = kernel.parameters();
    let is_narrow = |parameter: &Value| matches!(parameter.ty().kind(), TypeKind::Int(2..8));
    if !parameters.iter().any(is_narrow) || kernel.value_type().is_variadic() {
        return;
    }
    let widened = |it: &Value| if is_narrow(it) { module.int_type(8) } else { it.ty() };
    let types: Vec<_> = parameters.iter().map(widened).collect();
    let (builder, first) = (module.builder(), kernel.entry_block().first_after_phis());
    module.retype(kernel, &types, |old, byte| {
        old.replace_uses_with(builder.before(first).resize(byte, old.ty(), false))
    });
}

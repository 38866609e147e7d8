//! Makes the alignment that a by-value argument claims the one that its parameter has.
//!
//! LLVM declares a parameter as `alignstack` says, but reads it as `align` or its type says.

use crate::compiler::edit::copy;
use crate::llvm::{Module, Opcode, Place, Value};

/// An argument that claims more moves to a slot, which can mirror it.
pub(super) fn keep_low(module: &Module, kernel: Value) {
    let (builder, layout) = (module.builder(), module.layout());
    for (index, argument) in (0..).zip(kernel.parameters()) {
        let place = Place::Parameter(index);
        let number = |name| Some(kernel.attribute(place, name)?.number());
        let (Some(byval), Some(declared)) =
            (kernel.attribute(place, "byval"), number("alignstack"))
        else {
            continue;
        };
        let (size, natural) = (layout.size(byval.ty()), layout.param_align(byval.ty()));
        let claimed = number("align").unwrap_or(natural);
        if declared >= claimed.max(natural) {
            continue;
        }
        let bytes = module.int_type(8).array(size);
        kernel.add_type_attribute(place, "byval", bytes);
        kernel.add_number_attribute(place, "align", declared);
        if claimed > declared && argument.ty().address_space() == Some(0) {
            let slot =
                builder.before(kernel.entry_block().first_after_phis()).alloca(bytes, claimed);
            argument.replace_uses_with(slot);
            let (ends, size) = (
                [(slot, claimed), (argument, declared)],
                module.int_type(64).constant(size as i64),
            );
            copy::call_intrinsic(module, &builder, "llvm.memcpy", ends, size, false);
            let calls =
                kernel.instructions().into_iter().filter(|it| it.opcode() == Some(Opcode::Call));
            calls.filter(|call| !call.is_must_tail()).for_each(Value::clear_tail);
        }
    }
}

//! Takes back what the IR promises of memory, where the promise does not hold for the back end.

use crate::compiler::target::Space;
use crate::llvm::{Module, Opcode, Place, Value};

/// An argument may be marked as constant, but its copy is written. LLVM would read past the writes.
pub(super) fn forget_constant_copies(module: &Module) {
    let copies_argument = |function: &Value| {
        let mut places = (0..function.parameters().len() as u32).map(Place::Parameter);
        function.is_kernel()
            && !function.is_declaration()
            && places.any(|place| function.has_attribute(place, "byval"))
            && function.entry_block().instructions().any(|it| it.opcode() == Some(Opcode::Alloca))
    };
    let functions = module.functions();
    if !functions.iter().any(copies_argument) {
        return;
    }
    let may_be_copy = |operand: Value| {
        let space = operand.ty().scalar().address_space().and_then(Space::from_number);
        matches!(space, Some(Space::Generic | Space::Local)) && !operand.is_constant()
    };
    let (invariant, tbaa) = (module.metadata_kind("invariant.load"), module.metadata_kind("tbaa"));
    for instruction in functions.into_iter().flat_map(Value::instructions) {
        if instruction.operands().any(may_be_copy) {
            instruction.set_metadata(invariant, None);
            if instruction.metadata(tbaa).is_some_and(Value::is_immutable_tag) {
                instruction.set_metadata(tbaa, None);
            }
        }
    }
}

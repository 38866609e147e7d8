//! The places where the IR promises that pointers do not alias.

use super::{Module, Opcode, Place, Value};

impl Module {
    /// Drops every `noalias` promise from a function's parameters, calls and accesses.
    pub fn forget_no_alias(&self, function: Value) {
        let kinds = ["alias.scope", "noalias"].map(|name| self.metadata_kind(name));
        let forget = |holder: Value, count| {
            (0..count).for_each(|index| holder.remove_attribute(Place::Parameter(index), "noalias"))
        };
        forget(function, function.parameters().len() as u32);
        for instruction in function.instructions() {
            kinds.iter().for_each(|&kind| instruction.set_metadata(kind, None));
            if matches!(instruction.opcode(), Some(Opcode::Call | Opcode::Invoke)) {
                forget(instruction, instruction.argument_count());
            }
        }
    }
}

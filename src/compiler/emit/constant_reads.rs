//! Volatile and atomic reads of a `constant` variable.
//!
//! LLVM makes every load from one non-coherent. That drops the order, or it dies on it.

use super::pin::Pinner;
use crate::compiler::target::Space;
use crate::llvm::{Opcode, Value};
use rustc_hash::FxHashSet;

impl Pinner<'_> {
    pub fn ordered_reads_of_constants(&self, function: Value) {
        let mut harmless = FxHashSet::default();
        for read in function.instructions() {
            let address = match read.opcode() {
                Some(Opcode::Load) if !read.is_plain(Opcode::Load) => 0,
                Some(Opcode::Call) if is_volatile_copy(read) => 1,
                _ => continue,
            };
            if may_be_constant(read.operand(address), &mut harmless) {
                self.builder.before(read);
                read.set_operand(address, self.hidden(read.operand(address)));
            }
        }
    }
}

fn is_volatile_copy(call: Value) -> bool {
    call.argument_count() == 4
        && call.operand(3).as_int().is_some_and(|volatile| volatile != 0)
        && ["llvm.memcpy.", "llvm.memmove."].iter().any(|it| call.callee().name().starts_with(it))
}

/// Whether LLVM may trace the address to such a variable, also through a table that it folds.
/// `harmless` has those that are known not to lead to one.
fn may_be_constant(address: Value, harmless: &mut FxHashSet<Value>) -> bool {
    let space = |value: Value| value.ty().scalar().address_space().and_then(Space::from_number);
    if !matches!(space(address), Some(Space::Generic | Space::Global)) {
        return false;
    }
    let (mut pending, mut seen) = (vec![address], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match value.opcode() {
            _ if harmless.contains(&value) || !seen.insert(value) => {}
            None if value.is_variable() && value.is_constant_variable() => return true,
            Some(Opcode::Load) => {
                pending.extend(Some(value.operand(0)).filter(|it| it.is_constant()))
            }
            Some(Opcode::Gep) => pending.push(value.operand(0)),
            None | Some(Opcode::Call) => {}
            _ => pending.extend(value.operands()),
        }
    }
    harmless.extend(seen);
    false
}

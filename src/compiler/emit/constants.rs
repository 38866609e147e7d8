//! Accesses that LLVM must not trace to a constant.

use super::pin::Pinner;
use crate::compiler::target::Space;
use crate::llvm::{Opcode, Value};
use rustc_hash::FxHashSet;

impl Pinner<'_> {
    /// LLVM makes every load from a `constant` variable non-coherent. That drops the order of a
    /// volatile or atomic one, or it dies on it.
    pub fn ordered_reads_of_constants(&self, function: Value) {
        let mut harmless = FxHashSet::default();
        for read in function.instructions() {
            let address = match read.opcode() {
                Some(Opcode::Load) if !read.is_plain(Opcode::Load) => 0,
                Some(Opcode::Call) if is_volatile_copy(read) => 1,
                _ => continue,
            };
            if may_trace_to(is_constant_variable, read.operand(address), &mut harmless) {
                self.builder.before(read);
                read.set_operand(address, self.hidden(read.operand(address)));
            }
        }
    }

    /// A write to constant space is undefined only if it runs, but no PTX can name that space for it.
    pub fn writes_to_constants(&self, function: Value) {
        let is_constant = |value: Value| {
            is_constant_variable(value)
                || (value.opcode() == Some(Opcode::AddrSpaceCast)
                    && space(value.operand(0)) == Some(Space::Const))
        };
        let mut harmless = FxHashSet::default();
        for write in function.instructions() {
            let calls = |prefix| write.callee().name().starts_with(prefix);
            let index = match write.opcode() {
                Some(Opcode::Store) => 1,
                Some(Opcode::AtomicRmw | Opcode::CmpXchg) => 0,
                Some(Opcode::Call) if calls("llvm.mem") => 0,
                Some(Opcode::Call) if calls("llvm.masked.store.") => 1,
                _ => continue,
            };
            let address = write.operand(index);
            if space(address) == Some(Space::Generic)
                && may_trace_to(is_constant, address, &mut harmless)
            {
                self.builder.before(write);
                write.set_operand(index, self.hidden(address));
            }
        }
    }
}

fn space(value: Value) -> Option<Space> {
    value.ty().scalar().address_space().and_then(Space::from_number)
}

fn is_constant_variable(value: Value) -> bool {
    value.is_variable() && value.is_constant_variable()
}

fn is_volatile_copy(call: Value) -> bool {
    call.argument_count() == 4
        && call.operand(3).as_int().is_some_and(|volatile| volatile != 0)
        && ["llvm.memcpy.", "llvm.memmove."].iter().any(|it| call.callee().name().starts_with(it))
}

/// Whether LLVM may trace the address to a goal, also through a table that it folds or a store that
/// it forwards. `harmless` has those that are known not to lead to one.
fn may_trace_to(
    is_goal: fn(Value) -> bool,
    address: Value,
    harmless: &mut FxHashSet<Value>,
) -> bool {
    if !matches!(space(address), Some(Space::Generic | Space::Global)) {
        return false;
    }
    let (mut pending, mut seen) = (vec![address], FxHashSet::default());
    while let Some(value) = pending.pop() {
        match value.opcode() {
            _ if harmless.contains(&value) || !seen.insert(value) => {}
            _ if is_goal(value) => return true,
            // The function stands for all the addresses that it stores.
            Some(Opcode::Load) => pending.extend([value.operand(0), value.block().function()]),
            None if value.is_function() => {
                let stores =
                    value.instructions().into_iter().filter(|it| it.is_plain(Opcode::Store));
                pending.extend(stores.map(|it| it.operand(0)).filter(|&it| space(it).is_some()))
            }
            Some(Opcode::Gep) => pending.push(value.operand(0)),
            None | Some(Opcode::Call) => {}
            _ => pending.extend(value.operands()),
        }
    }
    harmless.extend(seen);
    false
}

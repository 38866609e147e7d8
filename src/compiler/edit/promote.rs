//! LLVM's SROA, which turns stack slots into values.

use crate::llvm::{Module, Opcode, TypeKind, Value};
use rustc_hash::{FxHashMap, FxHashSet};

/// `pass` is `sroa`, with any options.
pub(crate) fn promote_slots(module: &Module, function: Value, pass: &str) -> Result<(), String> {
    module.run_passes(pass, Some(function), None)?;
    put_uses_after_definitions(module, function);
    Ok(())
}

/// LLVM 22 joins the vectors that are stored to a slot in front of the store at the highest offset,
/// which need not be the last. The back end would read registers that nothing has set yet.
pub(crate) fn put_uses_after_definitions(module: &Module, function: Value) {
    for block in function.blocks() {
        let instructions =
            Vec::from_iter(block.instructions().filter(|it| it.opcode() != Some(Opcode::Phi)));
        if !instructions.iter().any(|it| it.ty().kind() == TypeKind::Vector) {
            continue;
        }
        let mut unplaced = FxHashSet::from_iter(instructions.iter().copied());
        let mut waiting_for: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        for pair in instructions.windows(2) {
            let mut ready = vec![pair[0]];
            while let Some(instruction) = ready.pop() {
                if let Some(missing) = instruction.operands().find(|it| unplaced.contains(it)) {
                    waiting_for.entry(missing).or_default().push(instruction);
                    continue;
                }
                if instruction != pair[0] {
                    module.builder().before(pair[1]).take(instruction);
                }
                unplaced.remove(&instruction);
                ready.extend(waiting_for.remove(&instruction).unwrap_or_default());
            }
        }
    }
}

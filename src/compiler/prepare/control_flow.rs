//! Removes the control flow that can never run, as the back end would, but before it is analysed.

use crate::compiler::snapshot::reverse_post_order;
use crate::llvm::{Module, Opcode, Value};

/// In a block that nothing reaches, a value may be its own operand, so a walk need not end.
pub(super) fn drop_dead_blocks(module: &Module, function: Value) -> Result<(), String> {
    if reverse_post_order(function).len() == function.blocks().len() {
        return Ok(());
    }
    module.run_passes("unreachableblockelim", Some(function), None)
}

/// There is no place for a cast right after a call that ends its block. Nothing unwinds on a GPU,
/// so an `invoke` becomes a call. The result of a `callbr` is taken afresh at each use.
pub(super) fn settle_calls(module: &Module, function: Value) -> Result<(), String> {
    let calls = || {
        let terminators = function.blocks().into_iter().map(|block| block.terminator());
        terminators.filter(|last| last.opcode() == Some(Opcode::Invoke))
    };
    if calls().next().is_none() {
        return Ok(());
    }
    module.run_passes("lower-invoke,unreachableblockelim", Some(function), None)?;
    let builder = module.builder();
    for call in calls() {
        for user in call.users().into_iter().filter(|user| user.opcode() != Some(Opcode::Phi)) {
            user.replace_operand(call, builder.before(user).freeze(call));
        }
    }
    Ok(())
}

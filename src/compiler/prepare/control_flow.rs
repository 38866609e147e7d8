//! Removes the control flow that can never run, as the back end would, but before it is analysed.

use crate::compiler::snapshot::reverse_post_order;
use crate::llvm::{Module, Place, Value};

/// In a block that nothing reaches, a value may be its own operand, so a walk need not end.
pub(super) fn drop_dead_blocks(module: &Module, function: Value) -> Result<(), String> {
    if reverse_post_order(function).len() == function.blocks().len() {
        return Ok(());
    }
    run_despite_optnone(module, function, "unreachableblockelim")
}

fn run_despite_optnone(module: &Module, function: Value, passes: &str) -> Result<(), String> {
    let optnone = function.attribute(Place::Function, "optnone");
    function.remove_attribute(Place::Function, "optnone");
    module.run_passes(passes, Some(function), None)?;
    optnone.inspect(|&optnone| function.add_attribute(Place::Function, optnone));
    Ok(())
}

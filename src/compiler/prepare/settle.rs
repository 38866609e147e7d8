//! The rewrites that need facts. They outdate those facts, so there may be several snapshots.

use super::split_slots::split_slots;
use crate::compiler::{
    analysis::{self, FunctionFacts},
    cost::{CostModel, Key},
    ir::{FunctionId, Guesses, Program},
    snapshot::{self, Handles},
    target::Target,
};
use crate::llvm::Module;
use index_vec::IndexVec;

pub(crate) struct Snapshot {
    pub program: Program,
    pub handles: IndexVec<FunctionId, Handles>,
    pub function_facts: IndexVec<FunctionId, FunctionFacts>,
}

/// Returns the snapshot of the module as it is left.
pub(crate) fn settle(
    module: &Module,
    level: u8,
    target: &Target,
    costs: &CostModel,
) -> Result<Snapshot, String> {
    let guesses =
        Guesses { loop_trips: costs.get(Key::LoopTrips), cold_path: costs.get(Key::ColdPath) };
    let read = || {
        let (mut program, handles) = snapshot::read(module, level);
        analysis::estimate_frequencies(&mut program, guesses);
        let function_facts = analysis::function_facts(&program, target);
        Snapshot { program, handles, function_facts }
    };
    let taken = read();
    let mut changed = false;
    for (id, function) in taken.program.functions.iter_enumerated() {
        changed |= split_slots(module, function, &taken.function_facts[id], &taken.handles[id]);
    }
    Ok(if changed { read() } else { taken })
}

//! The rewrites that need facts. They outdate those facts, so there may be several snapshots.

use super::{
    Owner, Owners,
    chosen_slots::select_words,
    copied_tables::{is_number, read_sources},
    promote_slots,
    split_slots::split_slots,
};
use crate::compiler::{
    analysis::{self, FunctionFacts},
    cost::{CostModel, Key},
    ir::{Function, FunctionId, Guesses, Program},
    snapshot::{self, Handles},
    target::Target,
};
use crate::llvm::{Module, Place};
use index_vec::IndexVec;
use rustc_hash::FxHashSet;

pub(crate) struct Snapshot {
    pub program: Program,
    pub handles: IndexVec<FunctionId, Handles>,
    pub function_facts: IndexVec<FunctionId, FunctionFacts>,
    /// The functions that a rewrite changed.
    pub rewritten: FxHashSet<FunctionId>,
}

/// Returns whether it changed the function.
type Rewrite = fn(&Module, &mut Snapshot, FunctionId, &CostModel) -> bool;

/// In order, each with whether it may leave slots that can be promoted.
const REWRITES: [(Rewrite, bool); 5] = [
    (forward_pointers, true),
    (read_tables, true),
    (lengthen_copies, false),
    (select_slots, true),
    (split, false),
];

/// Returns the snapshot of the module as it is left. The costs of a function's group may forbid
/// its rewrites.
pub(crate) fn settle(
    module: &Module,
    level: u8,
    target: &Target,
    costs: &CostModel,
    owners: &Owners,
    groups: &[CostModel],
) -> Result<Snapshot, String> {
    let guesses = |function: &Function| {
        let costs = costs.of(function.section);
        Guesses { loop_trips: costs.get(Key::LoopTrips), cold_path: costs.get(Key::ColdPath) }
    };
    let read = |rewritten| {
        let (mut program, handles) = snapshot::read(module, level);
        for (function, handles) in program.functions.iter_mut().zip(&handles) {
            function.section = owners.of(handles.function).section;
        }
        analysis::estimate_frequencies(&mut program, guesses);
        let function_facts = analysis::function_facts(&program, target);
        Snapshot { program, handles, function_facts, rewritten }
    };
    let mut taken = read(FxHashSet::default());
    // Each rewrite may let the next one apply.
    for (rewrite, frees_slots) in REWRITES {
        let mut changed = false;
        for id in taken.handles.indices() {
            let Owner { section, group } = owners.of(taken.handles[id].function);
            let may_rewrite = groups[group].of(section).get(Key::RewriteSlots) > 0;
            if may_rewrite && rewrite(module, &mut taken, id, costs.of(section)) {
                changed = true;
                taken.rewritten.insert(id);
                if frees_slots {
                    promote_slots(module, taken.handles[id].function)?;
                }
            }
        }
        if changed {
            taken = read(taken.rewritten);
        }
    }
    Ok(taken)
}

fn forward_pointers(_: &Module, taken: &mut Snapshot, id: FunctionId, _: &CostModel) -> bool {
    let Snapshot { program, handles, function_facts, .. } = taken;
    let held = analysis::held_pointers(
        &mut program.functions[id],
        &function_facts[id],
        program.pointer_bytes,
    );
    let values = &handles[id].values;
    for pointer in &held {
        for &load in &pointer.loads {
            values[load].replace_uses_with(values[pointer.store].operand(0));
            values[load].erase();
        }
        values[pointer.store].erase();
    }
    !held.is_empty()
}

fn read_tables(module: &Module, taken: &mut Snapshot, id: FunctionId, costs: &CostModel) -> bool {
    let (function, facts) = (&taken.program.functions[id], &taken.function_facts[id]);
    let is_number = |value| is_number(module, taken.handles[id].values[value]);
    let tables = analysis::copied_tables(&taken.program, function, facts, costs, &is_number);
    if !tables.is_empty() {
        read_sources(module, function, facts, &taken.handles[id], &tables);
    }
    !tables.is_empty()
}

fn lengthen_copies(_: &Module, taken: &mut Snapshot, id: FunctionId, _: &CostModel) -> bool {
    let copies =
        analysis::lengthened_copies(&taken.program.functions[id], &taken.function_facts[id]);
    for &(at, bytes) in &copies {
        let memcpy = taken.handles[id].values[at];
        memcpy.set_operand(2, memcpy.operand(2).ty().constant(bytes));
        memcpy.remove_attribute(Place::Parameter(2), "range");
    }
    !copies.is_empty()
}

fn select_slots(module: &Module, taken: &mut Snapshot, id: FunctionId, costs: &CostModel) -> bool {
    let (function, facts) = (&taken.program.functions[id], &taken.function_facts[id]);
    let accesses = analysis::chosen_accesses(function, facts, costs);
    if !accesses.is_empty() {
        select_words(module, function, facts, &taken.handles[id], &accesses);
    }
    !accesses.is_empty()
}

fn split(module: &Module, taken: &mut Snapshot, id: FunctionId, _: &CostModel) -> bool {
    split_slots(module, &taken.program.functions[id], &taken.function_facts[id], &taken.handles[id])
}

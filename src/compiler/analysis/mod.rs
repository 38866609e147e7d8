//! What is known about a module. Rules ask for these facts by name; none of them chooses.
//!
//! A [`FunctionFacts`] holds what is true of a function wherever it is called. A kernel analysis then
//! follows each kernel through its callees, and each distinct result is a [`Version`].

mod assumptions;
mod function;
mod kernel;

pub(crate) use assumptions::Assumptions;

pub(crate) use function::chosen_slots::{ChosenAccess, chosen_accesses};
pub(crate) use function::copied_tables::{
    CopiedTable, TableSource, copied_tables, lengthened_copies,
};
pub(crate) use function::held_pointers::held_pointers;
pub(crate) use function::range::longest;
pub(crate) use function::site::{Site, SiteId, SiteKind};
pub(crate) use function::split_slots::{SplitSlot, slots_to_split};
pub(crate) use function::storage::{
    ObjectId, ObjectKind, Piece, Placement, Slice, Source, StorageNeed,
};
pub(crate) use function::trips::estimate_frequencies;
pub(crate) use function::{FunctionFacts, function_facts};
pub(crate) use kernel::hazards::Cause;
pub(crate) use kernel::pattern::{AccessPattern, access_patterns};
pub(crate) use kernel::version::{CallTargets, Passing, Version, VersionId};

use crate::compiler::{
    ir::{FunctionId, Program, ValueId},
    target::Target,
};
use function::summary;
use index_vec::{IndexVec, index_vec};
use kernel::{
    conclude::{self, Conclusions},
    family::Families,
    solve::Inputs,
    unwritten, version,
};

pub(crate) struct ModuleFacts {
    pub functions: IndexVec<FunctionId, FunctionFacts>,
    /// The first ones are the functions as they stand, in order: a kernel as launched, and a
    /// device function as any caller may call it.
    pub versions: IndexVec<VersionId, Version>,
    /// The atomics that some launch may aim at local memory.
    pub local_atomics: IndexVec<FunctionId, Vec<ValueId>>,
    /// Whether it may run in a kernel that waits for an earlier grid.
    pub near_grid_wait: IndexVec<FunctionId, bool>,
}

/// Marks the by-value arguments that are proved to be `readonly`.
pub(crate) fn analyse(
    program: &mut Program,
    mut function_facts: IndexVec<FunctionId, FunctionFacts>,
    target: &Target,
    assume: Assumptions,
) -> ModuleFacts {
    let families = &Families::new(program);
    let unwritten =
        unwritten::arguments(Inputs::new(program, &function_facts, families, target, assume));
    if !unwritten.is_empty() {
        for (kernel, param) in unwritten {
            program.functions[kernel].params[param].readonly = true;
        }
        function_facts = function::function_facts(program, target);
    }
    let inputs = Inputs::new(program, &function_facts, families, target, assume);
    let conclusions = conclude::all(inputs);
    ModuleFacts {
        versions: version::enumerate(inputs, &conclusions),
        local_atomics: local_atomics(program, &conclusions),
        near_grid_wait: summary::near_grid_wait(program, target),
        functions: function_facts,
    }
}

fn local_atomics(
    program: &Program,
    families: &[Conclusions],
) -> IndexVec<FunctionId, Vec<ValueId>> {
    let mut local_atomics = index_vec![Vec::new(); program.functions.len()];
    for context in families.iter().flat_map(|family| &family.contexts) {
        local_atomics[context.function].extend(&context.local_atomics);
    }
    let roots = families.iter().flat_map(|it| it.roots.iter().map(|&root| &it.contexts[root]));
    let mut roots: IndexVec<FunctionId, _> = roots.collect();
    roots.sort_by_key(|root| root.function);
    // A device function that is entered unseen passes its slots to callees that know nothing of them.
    let hands_out = |id: FunctionId| {
        let function = &program.functions[id];
        roots[id].hands_out_local_memory
            && (function.kernel || function.address_taken || !function.discardable)
    };
    if roots.indices().any(hands_out) {
        let may_get_slot = summary::reached_from(program, |id, function| {
            !function.kernel && (function.address_taken || hands_out(id))
        });
        for (id, _) in may_get_slot.into_iter_enumerated().filter(|entry| entry.1) {
            local_atomics[id].extend(&roots[id].unplaced_atomics);
        }
    }
    for atomics in &mut local_atomics {
        atomics.sort_unstable();
        atomics.dedup();
    }
    local_atomics
}

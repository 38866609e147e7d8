//! What is known about a module. Rules ask for these facts by name; none of them chooses.
//!
//! A [`FunctionFacts`] holds what is true of a function wherever it is called. A kernel analysis then
//! follows each kernel through its callees, and each distinct result is a [`Version`].

mod assumptions;
mod function;
mod kernel;

pub(crate) use assumptions::Assumptions;
pub(crate) use function::mirror::Source;
pub(crate) use function::offsets::power_of_two_in;
pub(crate) use function::range::is_multiple;
pub(crate) use function::site::{Site, SiteId, SiteKind};
pub(crate) use function::split_slots::{SplitSlot, slots_to_split};
pub(crate) use function::storage::{ObjectId, ObjectKind, Storage, StorageNeed, overlap};
pub(crate) use kernel::conclude::Cause;
pub(crate) use kernel::version::{CallTargets, Passing, Version, VersionId};

use crate::compiler::{
    ir::{Function, Program, ValueId},
    target::Target,
};
use function::{
    origin::Origins,
    site,
    summary::{self, Usage},
};
use kernel::{conclude, version};
use rayon::prelude::*;

/// The facts about one function that do not depend on its caller.
pub(crate) struct FunctionFacts {
    pub origins: Origins,
    /// In the order of their instructions.
    pub sites: Vec<Site>,
    /// What the function and its callees do with each parameter's pointee.
    pub usage: Vec<Usage>,
    pub storage: Storage,
}

impl FunctionFacts {
    pub fn sites_at(&self, at: ValueId) -> std::ops::Range<SiteId> {
        site::range_at(&self.sites, at)
    }

    /// The tracked objects that a pointer may point into.
    pub fn objects_of(&self, pointer: ValueId) -> impl Iterator<Item = ObjectId> {
        self.origins.of(pointer).roots.iter().filter_map(|root| self.storage.object_at(root.0))
    }

    /// Whether the load `at` may read what its own thread wrote to a stack slot or an argument.
    fn reads_thread_private_data(&self, at: ValueId) -> bool {
        self.sites_at(at).any(|site| {
            let effects = &self.storage.effects[site];
            !effects.pristine
                || (self.origins.of(self.sites[site].pointer).on_stack && !effects.all_launched)
        })
    }
}

pub(crate) struct ModuleFacts {
    /// By function.
    pub functions: Vec<FunctionFacts>,
    /// The first ones are the functions as they stand, in order: a kernel as launched, and a
    /// device function as any caller may call it.
    pub versions: Vec<Version>,
    /// By function: the atomics that some launch may aim at local memory.
    pub local_atomics: Vec<Vec<ValueId>>,
    /// By function: whether it may run in a kernel that waits for an earlier grid.
    pub near_grid_wait: Vec<bool>,
}

/// By function.
pub(crate) fn function_facts(program: &Program, target: &Target) -> Vec<FunctionFacts> {
    let local = |function: &Function| {
        let origins = Origins::new(function, program.pointer_bytes);
        (site::find(function, &origins), origins)
    };
    let mut found: Vec<_> = program.functions.par_iter().map(local).collect();
    let usage = summary::summarise(program, &mut found);
    (found, usage, &program.functions)
        .into_par_iter()
        .map(|((sites, origins), usage, function)| {
            let storage = Storage::new(function, &sites, &origins, target);
            FunctionFacts { origins, sites, usage, storage }
        })
        .collect()
}

pub(crate) fn analyse(
    program: &Program,
    function_facts: Vec<FunctionFacts>,
    target: &Target,
    assume: Assumptions,
) -> ModuleFacts {
    let near_grid_wait = summary::near_grid_wait(program, target);
    let kernels = conclude::all(program, &function_facts, target, assume);
    let mut local_atomics = vec![Vec::new(); function_facts.len()];
    for context in kernels.iter().flatten() {
        local_atomics[context.function].extend(&context.local_atomics);
    }
    if kernels.iter().any(|contexts| contexts[0].hands_out_local_memory) {
        let run_by_unknown_code =
            summary::reached_from(program, |function| function.address_taken && !function.kernel);
        for (id, _) in run_by_unknown_code.into_iter().enumerate().filter(|entry| entry.1) {
            local_atomics[id].extend(&kernels[id][0].unplaced_atomics);
        }
    }
    for atomics in &mut local_atomics {
        atomics.sort_unstable();
        atomics.dedup();
    }
    let versions = version::enumerate(program, &function_facts, &kernels, target);
    ModuleFacts { functions: function_facts, versions, local_atomics, near_grid_wait }
}

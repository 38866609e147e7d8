//! What holds for a function wherever it is called.

mod access;
pub(super) mod chosen_slots;
pub(super) mod copied_tables;
mod forward;
pub(super) mod held_pointers;
pub(super) mod lane_steps;
mod mirror;
pub(super) mod offsets;
pub(super) mod origin;
pub(super) mod range;
mod reach;
pub(super) mod site;
mod slices;
pub(super) mod split_slots;
pub(super) mod spread;
pub(super) mod storage;
pub(super) mod summary;
mod track;
pub(super) mod trips;
mod unrolling;

use crate::compiler::{
    ir::{Function, FunctionId, Op, Program, ValueId},
    target::Target,
};
use index_vec::IndexVec;
use origin::Origins;
use rayon::prelude::*;
use reach::Reach;
use site::{Site, SiteId};
use std::collections::BTreeMap;
use storage::{ObjectId, Storage};
use summary::Usage;

/// The facts about one function that do not depend on its caller.
pub(crate) struct FunctionFacts {
    pub origins: Origins,
    /// In the order of their instructions.
    pub sites: Vec<Site>,
    /// What the function and its callees do with each parameter's pointee.
    pub usage: Vec<Usage>,
    pub storage: Storage,
    /// The comparisons of which a side may lie far outside its object, in order.
    pub far_comparisons: Vec<SiteId>,
}

impl FunctionFacts {
    pub fn sites_at(&self, at: ValueId) -> std::ops::Range<SiteId> {
        site::range_at(&self.sites, at)
    }

    /// The tracked objects that a pointer may point into.
    pub fn objects_of(&self, pointer: ValueId) -> impl Iterator<Item = ObjectId> {
        self.origins.of(pointer).roots.iter().filter_map(|root| self.storage.object_at(root.0))
    }

    /// The sites of each slot of a fixed size, by the slot and that size. None if it is not optimised.
    fn sites_by_slot(&self, function: &Function) -> BTreeMap<(ValueId, i64), Vec<SiteId>> {
        let mut by_slot: BTreeMap<_, Vec<_>> = BTreeMap::new();
        for (id, site) in self.sites.iter().enumerate().filter(|_| function.optimise) {
            for root in site.pointers(function).iter().flat_map(|&it| &self.origins.of(it).roots) {
                if let Op::Alloca { size: Some(size @ ..0x100_0000), .. } =
                    function.values[root.0].op
                {
                    by_slot.entry((root.0, size as i64)).or_default().push(id);
                }
            }
        }
        by_slot
    }

    /// Whether the load `at` may read what its own thread wrote to a stack slot or an argument.
    pub(super) fn reads_thread_private_data(&self, at: ValueId) -> bool {
        self.sites_at(at).any(|site| {
            let effects = &self.storage.effects[site];
            !effects.pristine
                || (self.origins.of(self.sites[site].pointer).on_stack && !effects.all_launched)
        })
    }
}

pub(crate) fn function_facts(
    program: &Program,
    target: &Target,
) -> IndexVec<FunctionId, FunctionFacts> {
    let local = |function: &Function| {
        let origins = Origins::new(function, program.pointer_bytes);
        (site::find(function, &origins), origins)
    };
    let mut found = IndexVec::from_vec(program.functions.raw.par_iter().map(local).collect());
    let usage = summary::summarise(program, &mut found);
    let casts_to_local = (program.functions.iter().zip(&found))
        .any(|(function, (_, origins))| summary::casts_to_local(function, origins));
    let others_far =
        (&program.functions.raw, &found.raw).into_par_iter().any(|(function, (sites, origins))| {
            Reach::new(function, origins, sites, false).hands_on_far(
                function,
                origins,
                sites,
                program.pointer_bytes,
            )
        });
    let facts = (found.raw, usage.raw, &program.functions.raw).into_par_iter().map(
        |((sites, origins), usage, function)| {
            let mut storage = Storage::new(function, &sites, &origins, target, casts_to_local);
            unrolling::settle(function, &mut storage);
            let far_comparisons = Reach::new(function, &origins, &sites, others_far)
                .far_comparisons(function, &sites);
            FunctionFacts { origins, sites, usage, storage, far_comparisons }
        },
    );
    IndexVec::from_vec(facts.collect())
}

//! The stack arrays that a plan pays for, and the limits that it ran into.

use super::{model::StackArray, view::SolutionView, words::number};
use crate::compiler::{
    analysis::{ObjectId, SiteId},
    ir::{Limit, Op, ValueId},
    plan::Kept,
};
use std::collections::BTreeMap;

impl SolutionView<'_> {
    /// The dearest first. Copies of arguments are findings instead.
    pub fn stack_arrays(&self) -> Vec<StackArray> {
        let input = self.solution.input;
        let mut by_slot = BTreeMap::<ValueId, Vec<SiteId>>::new();
        for (id, site) in input.facts.sites.iter().enumerate() {
            let roots = input.facts.origins.of(site.pointer).roots.iter().map(|root| root.0);
            for slot in roots.filter(|&root| root >= input.function.params.len()) {
                by_slot.entry(slot).or_default().push(id);
            }
        }
        let mut kept = BTreeMap::<ObjectId, Vec<Kept>>::new();
        for part in self.solution.kept().filter(|part| part.stack_bytes(input) > 0) {
            part.indices().inspect(|&(object, _)| kept.entry(object).or_default().push(part));
        }
        let array = |(slot, sites): (ValueId, Vec<SiteId>)| {
            let Op::Alloca { size, .. } = input.function.values[slot].op else { return None };
            let (bytes, parts) = match input.facts.storage.object_at(slot) {
                Some(object) if input.facts.storage.objects[object].launched() => return None,
                Some(object) => {
                    let parts = &kept.get(&object)?[..];
                    (Some(parts.iter().map(|part| part.stack_bytes(input)).sum()), parts)
                }
                None => (size, &[][..]),
            };
            let classes = sites.iter().flat_map(|&site| &self.classes_at[site]);
            let cost =
                classes.filter_map(|&class| Some(self.cost(class, self.picks()[class]?))).sum();
            let because = self.why_in_memory(size, &sites, parts)?;
            Some(StackArray { name: self.listing.name(slot).into(), bytes, cost, because })
        };
        let mut arrays: Vec<_> = by_slot.into_iter().filter_map(array).collect();
        arrays.sort_by(|left, right| right.cost.total_cmp(&left.cost));
        arrays
    }

    /// `None` if LLVM will promote it.
    fn why_in_memory(
        &self,
        size: Option<u64>,
        sites: &[SiteId],
        parts: &[Kept],
    ) -> Option<&'static str> {
        let input = self.solution.input;
        let any = |test: &dyn Fn(SiteId) -> bool| sites.iter().any(|&site| test(site));
        let (facts, effects) = (&input.facts.sites, &input.facts.storage.effects);
        let is_fixed = |id: SiteId| {
            let root = input.facts.origins.of(facts[id].pointer).direct();
            facts[id].bytes.is_some() && root.is_some_and(|root| root.1.fixed().is_some())
        };
        let mut slices = parts.iter().filter_map(|part| part.slice(input));
        Some(match () {
            _ if !input.function.optimise => "the function is not optimised",
            _ if size.is_none() => "its size is known only at run time",
            _ if any(&|id| facts[id].captures) => "its address is kept",
            _ if any(&|id| matches!(input.function.values[facts[id].at].op, Op::Call(_))) => {
                "its address goes to a call"
            }
            _ if any(&|id| !facts[id].plain) => "an access is volatile or atomic",
            _ if !any(&|id| !is_fixed(id)) => return None,
            _ if slices.any(|(_, slice)| slice.unrolling.is_some()) => {
                "to unroll its loops costs more"
            }
            _ if !any(&|id| facts[id].reads && effects[id].forwards.is_none()) => {
                "selects cost more"
            }
            _ => "it is indexed at run time",
        })
    }

    pub fn limits(&self) -> Vec<&'static str> {
        let input = self.solution.input;
        let is_cut = |&(at, all): &(ValueId, _)| input.targets(at) != all;
        let budget = input.version.calls.iter().any(is_cut).then_some(Limit::VersionBudget);
        input.function.limits.iter().chain(budget).map(Limit::consequence).collect()
    }
}

impl std::fmt::Display for StackArray {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        let Self { name, because, .. } = self;
        let bytes = self.bytes.map_or("some".into(), |bytes| bytes.to_string());
        write!(
            out,
            "{name} takes {bytes} bytes of stack, at a cost of {}: {because}.",
            number(self.cost)
        )
    }
}

//! Plans one function, with all that it calls, under any number of cost models.
//!
//! What is found out about the callees is kept for the next function.

use super::counts::Counts;
use crate::base::Error;
use crate::compiler::{
    analysis::VersionId,
    cost::CostModel,
    ir::{ENTRY_FREQUENCY, FunctionId},
    pipeline::Analysed,
    plan::{Plan, Progress, Solution},
};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use std::collections::BTreeSet;

index_vec::define_index_type! {
    /// An index into [`Explorer::alternatives`].
    pub(crate) struct AlternativeId = usize;
}

index_vec::define_index_type! {
    /// An index into [`Explorer::parts`].
    pub(crate) struct PartId = usize;
}
index_vec::define_index_type! {
    /// An index into [`Explorer::callees`].
    pub(crate) struct CalleesId = usize;
}

/// A plan that some costs choose.
pub(crate) struct Alternative {
    pub counts: Counts,
    pub own: PartId,
    pub callees: CalleesId,
}

/// The plan of one version.
pub(crate) struct Part {
    pub version: VersionId,
    pub plan: Plan,
    counts: Counts,
}

/// The plans of all that a function runs, other than itself.
pub(crate) struct Callees {
    /// In the order of their versions.
    pub parts: Vec<PartId>,
    /// The counts of each version, with those of its own callees.
    totals: FxHashMap<VersionId, Counts>,
}

/// What is planned under one cost model.
#[derive(Default)]
struct Planned {
    progress: Progress,
    parts: FxHashMap<VersionId, PartId>,
    /// By the versions that a kernel calls itself.
    callees: FxHashMap<BTreeSet<VersionId>, CalleesId>,
}

pub(crate) struct Explorer<'a> {
    pub analysed: &'a Analysed,
    pub root: FunctionId,
    /// Each distinct plan of the root so far.
    pub alternatives: IndexVec<AlternativeId, Alternative>,
    /// Whether each of them was proved to be the cheapest.
    pub proved: bool,
    pub parts: IndexVec<PartId, Part>,
    pub callees: IndexVec<CalleesId, Callees>,

    chosen: FxHashMap<CostModel, AlternativeId>,
    planned: FxHashMap<CostModel, Planned>,
    parts_by_picks: FxHashMap<(VersionId, Vec<Option<usize>>), PartId>,
    callees_by_parts: FxHashMap<Vec<PartId>, CalleesId>,
}

impl<'a> Explorer<'a> {
    pub fn new(analysed: &'a Analysed, root: FunctionId) -> Self {
        Self {
            analysed,
            root,
            alternatives: IndexVec::new(),
            proved: true,
            parts: IndexVec::new(),
            callees: IndexVec::new(),
            chosen: FxHashMap::default(),
            planned: FxHashMap::default(),
            parts_by_picks: FxHashMap::default(),
            callees_by_parts: FxHashMap::default(),
        }
    }

    /// Goes on with another function of the module.
    pub fn turn_to(&mut self, root: FunctionId) {
        (self.root, self.proved) = (root, true);
        self.alternatives.clear();
        self.chosen.clear();
    }

    /// Those of the root, which may have a section of the profile.
    pub fn costs_in_force(&self) -> CostModel {
        let Analysed { program, .. } = self.analysed;
        self.analysed.settings().costs.of(program.functions[self.root].section).general()
    }

    /// The plan that a compilation with these costs would take.
    pub fn choose(&mut self, costs: &CostModel) -> Result<AlternativeId, Error> {
        if let Some(&known) = self.chosen.get(costs) {
            return Ok(known);
        }
        let root = VersionId::as_it_stands(self.root);
        let mut planned = self.planned.remove(costs).unwrap_or_default();
        let (solutions, proved) = self.analysed.solve_from(root, costs, &mut planned.progress)?;
        self.proved &= proved;
        for solution in solutions {
            let picks = (solution.id, solution.selection.picks.clone());
            let part = self.parts_by_picks.entry(picks);
            planned.parts.insert(
                solution.id,
                *part.or_insert_with(|| self.parts.push(Part::new(&solution))),
            );
        }
        let own = planned.parts[&root];
        let callees = self.callees_of(own, &mut planned);
        self.planned.insert(costs.clone(), planned);

        let is_same = |known: &Alternative| (known.own, known.callees) == (own, callees);
        let id = self.alternatives.position(is_same).unwrap_or_else(|| {
            let counts = self.total(&self.parts[own], &self.callees[callees].totals);
            self.alternatives.push(Alternative { counts, own, callees })
        });
        self.chosen.insert(costs.clone(), id);
        Ok(id)
    }

    fn callees_of(&mut self, own: PartId, planned: &mut Planned) -> CalleesId {
        let called = |part: PartId| self.parts[part].plan.calls.iter().map(|call| call.callee);
        let direct = BTreeSet::from_iter(called(own));
        // A device function may be among its own callees, and is left out of them.
        let is_kernel = self.analysed.program.functions[self.root].kernel;
        if let Some(&known) = planned.callees.get(&direct).filter(|_| is_kernel) {
            return known;
        }
        let (mut reached, mut pending) = (BTreeSet::new(), Vec::from_iter(direct.iter().copied()));
        while let Some(id) = pending.pop() {
            if id != self.parts[own].version && reached.insert(id) {
                pending.extend(called(planned.parts[&id]));
            }
        }
        let parts = Vec::from_iter(reached.iter().map(|id| planned.parts[id]));
        let id =
            self.callees_by_parts.get(&parts).copied().unwrap_or_else(|| self.add_callees(parts));
        planned.callees.extend(is_kernel.then_some((direct, id)));
        id
    }

    fn add_callees(&mut self, parts: Vec<PartId>) -> CalleesId {
        let by_version = FxHashMap::from_iter(parts.iter().map(|&id| (self.parts[id].version, id)));
        let (mut totals, mut entered) = (FxHashMap::default(), BTreeSet::new());
        // Callees first. Heights do not order the functions that are called as they stand.
        let mut pending = Vec::from_iter(parts.iter().map(|&id| (id, false)));
        while let Some((id, has_callees_done)) = pending.pop() {
            let part = &self.parts[id];
            if has_callees_done {
                totals.insert(part.version, self.total(part, &totals));
            } else if entered.insert(id) {
                pending.push((id, true));
                let callees = part.plan.calls.iter().filter_map(|it| by_version.get(&it.callee));
                pending.extend(callees.map(|&callee| (callee, false)));
            }
        }
        self.callees_by_parts.insert(parts.clone(), self.callees.next_idx());
        self.callees.push(Callees { parts, totals })
    }

    /// A part's counts, with those of its callees. A call that closes a cycle adds nothing.
    fn total(&self, part: &Part, totals: &FxHashMap<VersionId, Counts>) -> Counts {
        let Analysed { program, module_facts, .. } = self.analysed;
        let function = &program.functions[module_facts.versions[part.version].function];
        let mut total = part.counts.clone();
        for call in &part.plan.calls {
            let calls = per_call(function.frequency(call.at));
            for (key, count) in totals.get(&call.callee).into_iter().flat_map(Counts::nonzero) {
                total.add(key, calls * count);
            }
        }
        total
    }
}

impl Part {
    fn new(solution: &Solution) -> Self {
        let mut counts = Counts::default();
        for (entries, pick) in solution.priced.entries.iter().zip(&solution.selection.picks) {
            for &(key, times) in pick.iter().flat_map(|&pick| &entries[pick].usage.times) {
                counts.add(key, per_call(times));
            }
        }
        Self { version: solution.id, plan: solution.plan(), counts }
    }
}

fn per_call(frequency: u64) -> f64 {
    frequency as f64 / ENTRY_FREQUENCY as f64
}

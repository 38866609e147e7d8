//! Plans one function, with all that it calls, under any number of cost models.

use std::collections::BTreeSet;

use rustc_hash::FxHashMap;

use crate::compiler::{
    analysis::VersionId,
    cost::{CostModel, Key},
    ir::{ENTRY_FREQUENCY, FunctionId, ValueId},
    pipeline::{Analysis, Settings},
    plan::{self, Plan, Solution},
};

/// An index into [`Explorer::alternatives`].
pub(crate) type AlternativeId = usize;

/// How often one call of a function pays each cost, by the model's estimate of its branches.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Counts([f64; Key::ALL.len()]);

impl Counts {
    pub fn of(&self, key: Key) -> f64 {
        self.0[key as usize]
    }

    pub fn nonzero(&self) -> impl Iterator<Item = (Key, f64)> + use<> {
        Key::ALL.into_iter().zip(self.0).filter(|&(_, count)| count != 0.0)
    }

    pub fn price(&self, costs: &CostModel) -> f64 {
        self.nonzero().fold(0.0, |sum, (key, count)| sum + count * f64::from(costs.get(key)))
    }
}

/// A plan that some costs choose.
pub(crate) struct Alternative {
    pub counts: Counts,
    /// The versions that it runs, in order.
    pub parts: Vec<Part>,
}

/// The plan of one version.
pub(crate) struct Part {
    pub version: VersionId,
    pub plan: Plan,
    picks: Vec<Option<usize>>,
    counts: Counts,
    /// Each call of a definition, with the version that it goes to.
    calls: Vec<(ValueId, VersionId)>,
}

pub(crate) struct Explorer<'a> {
    pub analysis: &'a Analysis,
    pub root: FunctionId,
    /// Each distinct plan so far.
    pub alternatives: Vec<Alternative>,
    /// Whether every plan was proved to be the cheapest.
    pub proved: bool,
    settings: Settings,
    reachable: BTreeSet<VersionId>,
    chosen: FxHashMap<CostModel, AlternativeId>,
}

impl<'a> Explorer<'a> {
    pub fn new(analysis: &'a Analysis, settings: &Settings, root: FunctionId) -> Self {
        let Analysis { program, module_facts, .. } = analysis;
        let (mut reachable, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(id) = pending.pop() {
            if reachable.insert(id) {
                let input = plan::input(program, module_facts, settings, id);
                for (at, callee) in input.function.callees() {
                    let targets = input.targets(at);
                    pending.extend([callee].into_iter().chain(targets.specialised));
                    pending.extend(targets.lending);
                }
            }
        }
        let (alternatives, chosen, settings) = (Vec::new(), FxHashMap::default(), settings.clone());
        Self { analysis, root, alternatives, proved: true, settings, reachable, chosen }
    }

    /// The plan that a compilation with these costs would take.
    pub fn choose(&mut self, costs: &CostModel) -> Result<AlternativeId, String> {
        if let Some(&known) = self.chosen.get(costs) {
            return Ok(known);
        }
        self.settings.costs = costs.clone();
        let Analysis { program, module_facts, .. } = self.analysis;
        let wanted = self.reachable.iter().copied();
        let mut solution = plan::some(program, module_facts, &self.settings, wanted, |solution| {
            (solution.selection.proved, Part::new(solution))
        })?;
        self.proved &= solution.iter().flatten().all(|&(proved, _)| proved);

        let (mut parts, mut pending) = (Vec::new(), vec![self.root]);
        while let Some(id) = pending.pop() {
            if let Some((_, part)) = solution[id].take() {
                pending.extend(part.calls.iter().map(|&(_, callee)| callee));
                parts.push(part);
            }
        }
        parts.sort_by_key(|part| part.version);
        let is_same = |known: &Alternative| {
            known.parts.iter().map(Part::identity).eq(parts.iter().map(Part::identity))
        };
        let id = self.alternatives.iter().position(is_same).unwrap_or_else(|| {
            let counts = self.total(&parts);
            self.alternatives.push(Alternative { counts, parts });
            self.alternatives.len() - 1
        });
        self.chosen.insert(costs.clone(), id);
        Ok(id)
    }

    /// The root's counts, with those of its callees. A call that closes a cycle adds nothing.
    fn total(&self, parts: &[Part]) -> Counts {
        let Analysis { program, module_facts, .. } = self.analysis;
        let mut callees_first = Vec::from_iter(parts);
        callees_first.sort_by_key(|part| module_facts.versions[part.version].height);
        let mut totals = FxHashMap::<VersionId, Counts>::default();
        for part in callees_first {
            let function = &program.functions[module_facts.versions[part.version].function];
            let mut total = part.counts;
            for (at, callee) in &part.calls {
                let calls = per_call(function.frequency(*at));
                for (key, count) in totals.get(callee).into_iter().flat_map(Counts::nonzero) {
                    // Deep nests of calls in loops must stay finite.
                    total.0[key as usize] = (total.of(key) + calls * count).min(1e24);
                }
            }
            totals.insert(part.version, total);
        }
        totals[&self.root]
    }
}

impl Part {
    fn new(solution: Solution) -> Self {
        let plan = solution.plan();
        let mut counts = Counts::default();
        for (entries, pick) in solution.priced.entries.iter().zip(&solution.selection.picks) {
            for &(key, times) in pick.iter().flat_map(|&pick| &entries[pick].usage.0) {
                counts.0[key as usize] += per_call(times);
            }
        }
        let target = |(at, callee)| {
            let redirected = plan.calls.binary_search_by_key(&at, |call| call.0);
            (at, redirected.map_or(callee, |index| plan.calls[index].1))
        };
        let calls = solution.input.function.callees().map(target).collect();
        Self { version: solution.id, plan, picks: solution.selection.picks, counts, calls }
    }

    fn identity(&self) -> (VersionId, &[Option<usize>]) {
        (self.version, &self.picks)
    }
}

fn per_call(frequency: u64) -> f64 {
    frequency as f64 / ENTRY_FREQUENCY as f64
}

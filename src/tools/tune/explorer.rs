//! Plans one function, with all that it calls, under any number of cost models.

use crate::base::Error;
use crate::compiler::{
    analysis::VersionId,
    cost::{CostModel, Key},
    ir::{ENTRY_FREQUENCY, FunctionId},
    pipeline::Analysed,
    plan::{Plan, Solution},
};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

index_vec::define_index_type! {
    /// An index into [`Explorer::alternatives`].
    pub(crate) struct AlternativeId = usize;
}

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
}

pub(crate) struct Explorer<'a> {
    pub analysed: &'a Analysed,
    pub root: FunctionId,
    /// Each distinct plan so far.
    pub alternatives: IndexVec<AlternativeId, Alternative>,
    /// Whether every plan was proved to be the cheapest.
    pub proved: bool,

    chosen: FxHashMap<CostModel, AlternativeId>,
}

impl<'a> Explorer<'a> {
    pub fn new(analysed: &'a Analysed, root: FunctionId) -> Self {
        Self {
            analysed,
            root,
            alternatives: IndexVec::new(),
            proved: true,
            chosen: FxHashMap::default(),
        }
    }

    /// The plan that a compilation with these costs would take.
    pub fn choose(&mut self, costs: &CostModel) -> Result<AlternativeId, Error> {
        if let Some(&known) = self.chosen.get(costs) {
            return Ok(known);
        }
        let root = VersionId::as_it_stands(self.root);
        let mut solutions = self.analysed.solve_from(root, costs)?;
        self.proved &= solutions.iter().all(|(_, solution)| solution.selection.proved);
        let mut plans = solutions.plans();
        let running = plans.reachable([root]).into_iter();
        let parts = Vec::from_iter(
            running.filter_map(|id| Some(Part::new(solutions.take(id)?, plans.take(id)?))),
        );

        let is_same = |known: &Alternative| {
            known.parts.iter().map(Part::identity).eq(parts.iter().map(Part::identity))
        };
        let id = self.alternatives.position(is_same).unwrap_or_else(|| {
            let counts = self.total(&parts);
            self.alternatives.push(Alternative { counts, parts })
        });
        self.chosen.insert(costs.clone(), id);
        Ok(id)
    }

    /// The root's counts, with those of its callees. A call that closes a cycle adds nothing.
    fn total(&self, parts: &[Part]) -> Counts {
        let Analysed { program, module_facts, .. } = self.analysed;
        let mut callees_first = Vec::from_iter(parts);
        callees_first.sort_by_key(|part| module_facts.versions[part.version].height);
        let mut totals = FxHashMap::<VersionId, Counts>::default();
        for part in callees_first {
            let function = &program.functions[module_facts.versions[part.version].function];
            let mut total = part.counts;
            for call in &part.plan.calls {
                let calls = per_call(function.frequency(call.at));
                for (key, count) in totals.get(&call.callee).into_iter().flat_map(Counts::nonzero) {
                    // Deep nests of calls in loops must stay finite.
                    total.0[key as usize] = (total.of(key) + calls * count).min(1e24);
                }
            }
            totals.insert(part.version, total);
        }
        totals[&VersionId::as_it_stands(self.root)]
    }
}

impl Part {
    fn new(solution: Solution, plan: Plan) -> Self {
        let mut counts = Counts::default();
        for (entries, pick) in solution.priced.entries.iter().zip(&solution.selection.picks) {
            for &(key, times) in pick.iter().flat_map(|&pick| &entries[pick].usage.times) {
                counts.0[key as usize] += per_call(times);
            }
        }

        Self { version: solution.id, plan, picks: solution.selection.picks, counts }
    }

    fn identity(&self) -> (VersionId, &[Option<usize>]) {
        (self.version, &self.picks)
    }
}

fn per_call(frequency: u64) -> f64 {
    frequency as f64 / ENTRY_FREQUENCY as f64
}

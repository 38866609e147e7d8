//! Solves versions, callees first and otherwise in parallel.

use super::{plans::ByVersion, problem, solution::Solution};
use crate::compiler::{
    analysis::{ModuleFacts, VersionId},
    cost::CostModel,
    extract,
    ir::Program,
    rules::{RuleSet, Saturation, saturate},
    target::Target,
    terms::{FunctionGraph, PlanInput, lift},
};
use index_vec::IndexVec;
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::{
    collections::BTreeSet,
    sync::{Arc, OnceLock},
};
use tracing::{debug, debug_span, info_span};

/// Savings are capped, so that deep nests of calls in loops cannot overflow.
const LARGEST_SAVING: i128 = 1 << 55;

/// Which of the extractable plans to take.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pick {
    Cheapest,
    /// Any plan, by seed. Every plan must be right.
    Random(u64),
}

type Saturated = (Arc<FunctionGraph>, Arc<Saturation>);

/// Each version's saturated e-graph, made on first use. Costs have no bearing on it.
pub(crate) struct Graphs(IndexVec<VersionId, OnceLock<Saturated>>);

impl Graphs {
    pub fn new(module_facts: &ModuleFacts) -> Self {
        Self(module_facts.versions.iter().map(|_| OnceLock::new()).collect())
    }
}

/// What is solved so far under one cost model, where roots are taken one at a time.
#[derive(Default)]
pub(crate) struct Progress {
    net_costs: FxHashMap<VersionId, i128>,
    unproved: BTreeSet<VersionId>,
}

#[derive(Clone, Copy)]
pub(crate) struct Planner<'a> {
    pub program: &'a Program,
    pub module_facts: &'a ModuleFacts,
    pub target: &'a Target,
    pub rules: &'a RuleSet,
    /// Without these, an e-graph lives no longer than its solution.
    pub graphs: Option<&'a Graphs>,
}

impl<'a> Planner<'a> {
    fn input(&self, id: VersionId) -> PlanInput<'a> {
        let version = &self.module_facts.versions[id];
        PlanInput {
            function: &self.program.functions[version.function],
            facts: &self.module_facts.functions[version.function],
            version,
            versions: &self.module_facts.versions,
            target: self.target,
        }
    }

    /// `root` and the versions that any plan of it may call, short of those that `stop` accepts.
    fn callable_from(
        &self,
        root: VersionId,
        stop: impl Fn(VersionId) -> bool,
    ) -> BTreeSet<VersionId> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![root]);
        while let Some(id) = pending.pop() {
            if !stop(id) && found.insert(id) {
                let input = self.input(id);
                for (at, callee) in input.function.callees() {
                    let targets = input.targets(at);
                    pending.push(VersionId::as_it_stands(callee));
                    pending.extend(targets.specialised.into_iter().chain(targets.lending));
                }
            }
        }
        found
    }

    /// Solves what `root` may call, itself included, and `progress` lacks. Also tells whether the
    /// optimum is proved for all that it may call.
    pub fn solve_from(
        &self,
        root: VersionId,
        costs: &CostModel,
        progress: &mut Progress,
    ) -> Result<(Vec<Solution<'a>>, bool), String> {
        let Progress { net_costs, unproved } = progress;
        let wanted = self.callable_from(root, |id| net_costs.contains_key(&id));
        let solved = self.solve_in_waves(wanted, costs, Pick::Cheapest, net_costs, |it| it)?;
        unproved.extend(solved.iter().filter(|it| !it.1.selection.proved).map(|it| it.0));
        let proved =
            unproved.is_empty() || self.callable_from(root, |_| false).is_disjoint(unproved);
        Ok((solved.into_iter().map(|it| it.1).collect(), proved))
    }

    /// Keeps what `keep` makes of each solution. `wanted` holds every version that it may call.
    pub fn solve<T: Send>(
        &self,
        wanted: impl IntoIterator<Item = VersionId>,
        costs: &CostModel,
        pick: Pick,
        keep: impl Fn(Solution<'a>) -> T + Sync,
    ) -> Result<ByVersion<T>, String> {
        let mut kept: IndexVec<_, _> = self.module_facts.versions.iter().map(|_| None).collect();
        for (id, result) in
            self.solve_in_waves(wanted, costs, pick, &mut FxHashMap::default(), keep)?
        {
            kept[id] = Some(result);
        }
        Ok(ByVersion(kept))
    }

    fn solve_in_waves<T: Send>(
        &self,
        wanted: impl IntoIterator<Item = VersionId>,
        costs: &CostModel,
        pick: Pick,
        net_costs: &mut FxHashMap<VersionId, i128>,
        keep: impl Fn(Solution<'a>) -> T + Sync,
    ) -> Result<Vec<(VersionId, T)>, String> {
        let versions = &self.module_facts.versions;
        let mut order: Vec<_> =
            wanted.into_iter().filter(|&id| versions[id].within_budget).collect();
        order.sort_by_key(|&id| versions[id].height);
        let mut kept = Vec::with_capacity(order.len());
        let stage = tracing::Span::current();
        for wave in order.chunk_by(|&left, &right| versions[left].height == versions[right].height)
        {
            let saving = |id: VersionId| {
                let general = net_costs.get(&VersionId::as_it_stands(versions[id].function))?;
                let special = net_costs.get(&id)?;
                Some((general - special).clamp(-LARGEST_SAVING, LARGEST_SAVING) as i64)
            };
            let solve_one = |&id: &VersionId| {
                let name = &self.input(id).function.name;
                let _span =
                    info_span!(parent: &stage, "function", name, version = id.index()).entered();
                let solution = self.solve_version(id, costs, pick, &saving)?;
                Ok((net_cost(&solution), keep(solution)))
            };
            let results: Vec<Result<_, String>> = wave.par_iter().map(solve_one).collect();
            for (&id, result) in wave.iter().zip(results) {
                let (net_cost, result) = result?;
                net_costs.insert(id, net_cost);
                kept.push((id, result));
            }
        }
        Ok(kept)
    }

    fn saturated(&self, id: VersionId) -> Saturated {
        let attempt = |rules: &RuleSet| {
            let mut terms = debug_span!("lift").in_scope(|| lift(self.input(id), rules.wanted()));
            let saturation = debug_span!("saturate").in_scope(|| saturate(&mut terms.graph, rules));
            (terms, saturation)
        };
        let make = || {
            let (mut terms, mut saturation) = attempt(self.rules);
            // A rule that runs away starves the others. The shipped ones stop only on a huge function.
            while let Some(&worst) = saturation.over_budget.first()
                && !self.rules.rules[worst].is_shipped()
            {
                saturation.muted.push(worst);
                (terms, saturation) = attempt(&self.rules.muting(&saturation.muted));
            }
            (Arc::new(terms), Arc::new(saturation))
        };
        self.graphs.map_or_else(make, |graphs| graphs.0[id].get_or_init(make).clone())
    }

    /// `saving` tells what one call of a version saves, unless that version is still being planned.
    fn solve_version(
        &self,
        id: VersionId,
        costs: &CostModel,
        pick: Pick,
        saving: &dyn Fn(VersionId) -> Option<i64>,
    ) -> Result<Solution<'a>, String> {
        let input = self.input(id);
        let costs = costs.of(input.function.section);
        let (mut terms, mut saturation) = self.saturated(id);
        let _span = debug_span!("extract").entered();
        let choose = |terms: &FunctionGraph| {
            let priced = problem::build(input, terms, costs, saving);
            let selection = match pick {
                Pick::Cheapest => extract::cheapest(&priced.problem),
                Pick::Random(seed) => extract::random(
                    &priced.problem,
                    seed.wrapping_add((id.index() as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)),
                ),
            };
            let selection =
                selection.filter(|selection| priced.can_unfold(&terms.graph, selection))?;
            Some((priced, selection))
        };
        let mut chosen = choose(&terms);
        if chosen.is_none() {
            // Rules that equate what cannot be placed can leave no plan. The function as written is one.
            terms = Arc::new(lift(input, self.rules.wanted()));
            let thrown_away = Arc::make_mut(&mut saturation);
            thrown_away.derivations = vec![None; terms.graph.nodes().len()];
            thrown_away.abandoned = true;
            chosen = choose(&terms);
        }
        let (priced, selection) =
            chosen.ok_or_else(|| format!("`{}` has no plan", input.function.name))?;
        debug!(nodes = terms.graph.nodes().len(), cost = selection.cost, proved = selection.proved);
        Ok(Solution { id, input, terms, saturation, priced, selection })
    }
}

/// A version's cost, less what its own calls save.
pub(super) fn net_cost(solution: &Solution) -> i128 {
    i128::from(solution.selection.cost) - solution.priced.rebate
}

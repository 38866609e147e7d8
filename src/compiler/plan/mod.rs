//! Plans each version of each function: lift, saturate, price, extract.

mod candidates;
mod price;
mod problem;
mod steps;
#[cfg(test)]
mod tests;

pub(crate) use candidates::{COPY_STORAGE, SLOT_STORAGE};
pub(crate) use problem::{Entry, Priced};
pub(crate) use steps::{Detail, Plan, SitePlan, Step, StepId};

use crate::compiler::{
    analysis::{ModuleFacts, ObjectKind, VersionId},
    extract::{self, Selection},
    ir::Program,
    pipeline::{Pick, Settings},
    rules::{Saturation, saturate},
    terms::{FunctionGraph, PlanInput, lift},
};
use rayon::prelude::*;
use tracing::{debug, debug_span, info_span};

/// Savings are capped, so that deep nests of calls in loops cannot overflow.
const LARGEST_SAVING: i128 = 1 << 55;

/// One version, with all that its plan was chosen from.
pub(crate) struct Solution<'a> {
    pub id: VersionId,
    pub input: PlanInput<'a>,
    pub terms: FunctionGraph,
    pub saturation: Saturation,
    pub priced: Priced,
    pub selection: Selection,
}

pub(crate) fn input<'a>(
    program: &'a Program,
    module_facts: &'a ModuleFacts,
    settings: &'a Settings,
    id: VersionId,
) -> PlanInput<'a> {
    let version = &module_facts.versions[id];
    PlanInput {
        function: &program.functions[version.function],
        facts: &module_facts.functions[version.function],
        version,
        versions: &module_facts.versions,
        target: &settings.target,
    }
}

/// Solves every version within the budget, callees first and otherwise in parallel, and keeps what
/// `keep` makes of each.
pub(crate) fn all<'a, T: Send>(
    program: &'a Program,
    module_facts: &'a ModuleFacts,
    settings: &'a Settings,
    keep: impl Fn(Solution<'a>) -> T + Sync,
) -> Result<Vec<Option<T>>, String> {
    some(program, module_facts, settings, 0..module_facts.versions.len(), keep)
}

/// As [`all`], for a set of versions that holds every version that they may call.
pub(crate) fn some<'a, T: Send>(
    program: &'a Program,
    module_facts: &'a ModuleFacts,
    settings: &'a Settings,
    wanted: impl IntoIterator<Item = VersionId>,
    keep: impl Fn(Solution<'a>) -> T + Sync,
) -> Result<Vec<Option<T>>, String> {
    let versions = &module_facts.versions;
    let mut order: Vec<_> = wanted.into_iter().filter(|&id| versions[id].within_budget).collect();
    order.sort_by_key(|&id| versions[id].height);
    let mut kept: Vec<_> = versions.iter().map(|_| None).collect();
    // By version: its cost, less what its own calls save.
    let mut net_costs = vec![None; versions.len()];
    let stage = tracing::Span::current();
    for wave in order.chunk_by(|&left, &right| versions[left].height == versions[right].height) {
        let saving = |id: VersionId| {
            let (general, special): (i128, i128) =
                net_costs[versions[id].function].zip(net_costs[id])?;
            Some((general - special).clamp(-LARGEST_SAVING, LARGEST_SAVING) as i64)
        };
        let solve_one = |&id: &VersionId| {
            let input = input(program, module_facts, settings, id);
            let _span =
                info_span!(parent: &stage, "function", name = input.function.name, version = id)
                    .entered();
            let solution = solve(id, input, settings, &saving)?;
            Ok((i128::from(solution.selection.cost) - solution.priced.rebate, keep(solution)))
        };
        let results: Vec<Result<_, String>> = wave.par_iter().map(solve_one).collect();
        for (&id, result) in wave.iter().zip(results) {
            let (net_cost, result) = result?;
            (net_costs[id], kept[id]) = (Some(net_cost), Some(result));
        }
    }
    Ok(kept)
}

/// `saving` tells what one call of a version saves, unless that version is still being planned.
fn solve<'a>(
    id: VersionId,
    input: PlanInput<'a>,
    settings: &Settings,
    saving: &dyn Fn(VersionId) -> Option<i64>,
) -> Result<Solution<'a>, String> {
    let mut terms = debug_span!("lift").in_scope(|| lift(input));
    let mut saturation =
        debug_span!("saturate").in_scope(|| saturate(&mut terms.graph, &settings.rules, None));
    let _span = debug_span!("extract").entered();
    let choose = |terms: &FunctionGraph| {
        let priced = problem::build(input, terms, &settings.costs, saving);
        let selection = match settings.pick {
            Pick::Cheapest => extract::cheapest(&priced.problem),
            Pick::Random(seed) => extract::random(
                &priced.problem,
                seed.wrapping_add((id as u64).wrapping_mul(0x9E37_79B9_7F4A_7C15)),
            ),
        };
        let selection = selection.filter(|selection| priced.can_unfold(&terms.graph, selection))?;
        Some((priced, selection))
    };
    let mut chosen = choose(&terms);
    if chosen.is_none() {
        // Rules that equate what cannot be placed can leave no plan. The function as written is one.
        terms = lift(input);
        saturation.derivations = vec![None; terms.graph.nodes().len()];
        saturation.abandoned = true;
        chosen = choose(&terms);
    }
    let (priced, selection) =
        chosen.ok_or_else(|| format!("`{}` has no plan", input.function.name))?;
    debug!(nodes = terms.graph.nodes().len(), cost = selection.cost, proved = selection.proved);
    Ok(Solution { id, input, terms, saturation, priced, selection })
}

pub(crate) fn warnings(
    plans: &[Option<Plan>],
    program: &Program,
    module_facts: &ModuleFacts,
    settings: &Settings,
) -> Vec<String> {
    let names = |rules: &[usize]| {
        rules
            .iter()
            .map(|&rule| format!("`{}`", settings.rules.rules[rule].name))
            .collect::<Vec<_>>()
            .join(", ")
    };
    let mut warnings = Vec::new();
    let mut warn = |text: String| warnings.extend((!warnings.contains(&text)).then_some(text));
    for (plan, version) in plans
        .iter()
        .zip(&module_facts.versions)
        .filter_map(|(plan, version)| Some((plan.as_ref()?, version)))
    {
        let function = &program.functions[version.function];
        if !plan.over_budget.is_empty() {
            warn(format!(
                "in `{}`, rules kept growing the e-graph and were stopped: {}; the plan is right but may not be the cheapest",
                function.name,
                names(&plan.over_budget)
            ));
        }
        for &rule in &plan.ill_sorted {
            warn(format!(
                "the rule {} was skipped where its right side has another space or site than its left",
                names(&[rule])
            ));
        }
        if plan.abandoned {
            warn(format!(
                "in `{}`, the rules left no plan that can be placed, so none of them was used",
                function.name
            ));
        }
        for object in &module_facts.functions[version.function].storage.objects {
            if object.kind == ObjectKind::Argument
                && function.params[object.value].grid_constant
                && object.captured_at.is_some()
            {
                warn(format!(
                    "parameter {} of `{}` is a grid constant, but each thread gets a copy: its own address needs sm_70 and PTX 7.7",
                    object.value, function.name
                ));
            }
        }
    }
    warnings
}

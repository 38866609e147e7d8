//! Which kernels a report covers, and the versions that each of them runs.

use super::words::weight;
use crate::compiler::{
    analysis::VersionId,
    ir::{FunctionId, Program},
    pipeline::Analysed,
    plan::Plans,
};
use crate::tools::shared::kernels::{self, Overloads};
use rustc_hash::{FxHashMap, FxHashSet};

/// The kernels that `patterns` name, each with its number. Without kernels, all functions count.
pub(super) fn select(
    program: &Program,
    patterns: &[String],
) -> Result<Vec<(usize, FunctionId)>, String> {
    let functions = &program.functions;
    let has_kernels = functions.iter().any(|function| function.kernel);
    let roots = functions.indices().filter(|&id| functions[id].kernel || !has_kernels);
    let named = (1..).zip(roots).map(|root| (root, functions[root.1].name.clone()));
    kernels::select(named, patterns, Overloads::Included)
}

/// The versions that `root` reaches, callers first, with how often each runs. Recursion counts once.
pub(super) fn runs(root: VersionId, analysed: &Analysed, plans: &Plans) -> Vec<(VersionId, f64)> {
    /// Keeps deep nests of calls in loops finite.
    const MOST_TIMES: f64 = 1e15;
    let versions = &analysed.module_facts.versions;
    let calls = |id| plans.get(id).into_iter().flat_map(|plan| &plan.calls);
    let (mut order, mut entered) = (Vec::new(), FxHashSet::default());
    let mut pending = vec![(root, false)];
    while let Some((id, finished)) = pending.pop() {
        if finished {
            order.push((id, f64::from(id == root)));
        } else if entered.insert(id) {
            pending.push((id, true));
            pending.extend(calls(id).map(|call| (call.callee, false)));
        }
    }
    order.reverse();
    let position: FxHashMap<_, _> = order.iter().map(|run| run.0).zip(0..).collect();
    for caller in 0..order.len() {
        let (id, times) = order[caller];
        let function = &analysed.program.functions[versions[id].function];
        for call in calls(id).filter(|call| position[&call.callee] > caller) {
            let each = weight(function.frequency(call.at).into());
            let total = &mut order[position[&call.callee]].1;
            *total = (*total + times * each).min(MOST_TIMES);
        }
    }
    order
}

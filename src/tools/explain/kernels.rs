//! Which kernels a report covers, and the versions that each of them runs.

use super::{
    view::weight,
    words::{listed, printable, short_name},
};
use crate::base::demangle::demangle;
use crate::compiler::{
    analysis::VersionId,
    ir::{FunctionId, Program},
    pipeline::Analysed,
    plan::Plans,
};
use rustc_hash::FxHashMap;

/// The kernels that `patterns` name, or all of them, each with its number.
///
/// A pattern is a symbol, a demangled name or a number, or failing that a part of a name.
pub(super) fn select(
    program: &Program,
    patterns: &[String],
) -> Result<Vec<(usize, FunctionId)>, String> {
    let functions = &program.functions;
    let has_kernels = functions.iter().any(|function| function.kernel);
    let roots = (0..functions.len()).filter(|&id| functions[id].kernel || !has_kernels);
    let all: Vec<_> = (1..).zip(roots).collect();
    let names: Vec<_> = all.iter().map(|&(_, id)| demangle(&functions[id].name)).collect();
    let mut wanted = vec![patterns.is_empty(); all.len()];
    for pattern in patterns {
        let spellings = |at: usize| [functions[all[at].1].name.as_str(), &names[at]];
        let tests: [&dyn Fn(usize) -> bool; 3] = [
            &|at| spellings(at).contains(&pattern.as_str()),
            &|at| pattern.parse() == Ok(all[at].0),
            &|at| {
                pattern.parse::<usize>().is_err()
                    && (spellings(at).iter().any(|name| name.contains(pattern))
                        || short_name(&names[at]) == *pattern)
            },
        ];
        let Some(test) = tests.into_iter().find(|test| (0..all.len()).any(test)) else {
            let close = crate::base::diagnostic::suggest(pattern, names.iter().map(String::as_str));
            let shown: Vec<_> = names.iter().map(|name| short_name(name)).collect();
            return Err(printable(&match close {
                Some(close) => format!("there is no kernel `{pattern}`; did you mean `{close}`?"),
                None if all.is_empty() => format!("there is no kernel `{pattern}`, nor any other"),
                None => format!("there is no kernel `{pattern}`; there are {}", listed(&shown)),
            }));
        };
        (0..all.len()).for_each(|at| wanted[at] |= test(at));
    }
    Ok(all
        .into_iter()
        .zip(wanted)
        .filter_map(|(kernel, wanted)| wanted.then_some(kernel))
        .collect())
}

/// The versions that `root` reaches, callers first, with how often each runs. Recursion counts once.
pub(super) fn runs(root: VersionId, analysed: &Analysed, plans: &Plans) -> Vec<(VersionId, f64)> {
    /// Keeps deep nests of calls in loops finite.
    const MOST_TIMES: f64 = 1e15;
    let versions = &analysed.module_facts.versions;
    let calls = |id| plans.get(id).into_iter().flat_map(|plan| &plan.calls);
    let (mut order, mut entered) = (Vec::new(), vec![false; versions.len()]);
    let mut pending = vec![(root, false)];
    while let Some((id, finished)) = pending.pop() {
        if finished {
            order.push((id, f64::from(id == root)));
        } else if !std::mem::replace(&mut entered[id], true) {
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

//! Picks one choice for each live class, so that the whole DAG costs the least.
//!
//! A class is paid once however many users share it, which makes the problem NP-hard. We
//! [`simplify`] it, split what is left into connected parts, and give each part to the first
//! method that can afford it: [`elimination`], [`integer_program`], then [`local_search`].
//! Budgets count steps, so the result never depends on the machine.

mod acyclic;
mod elimination;
mod graph;
mod integer_program;
mod local_search;
mod order;
mod problem;
mod simplify;
mod split;
#[cfg(test)]
mod tests;
mod validity;

use acyclic::Unordered;
use problem::Picks;

pub(crate) use problem::{Choice, Component, Method, Problem, Selection};
pub(crate) use validity::{price, usable};

/// The cheapest selection that we can find, or `None` if a root has no valid one.
pub(crate) fn cheapest(problem: &Problem) -> Option<Selection> {
    let reduced = simplify::simplify(problem)?;
    let mut picks: Picks =
        (reduced.origins.iter()).map(|origins| origins.first().copied()).collect();
    let mut searched = vec![false; picks.len()];
    let mut components = Vec::new();
    for part in split::split(reduced.problem) {
        let (found, method, proved) = solve(&part.problem);
        for (&class, pick) in part.classes.iter().zip(found) {
            picks[class] = pick.map(|choice| reduced.origins[class][choice]);
            searched[class] = true;
        }
        components.push(Component { classes: part.classes, method, proved });
    }

    let mut selection = select(problem, picks);
    let classes: Vec<usize> = (0..searched.len())
        .filter(|&class| selection.picks[class].is_some() && !searched[class])
        .collect();
    if !classes.is_empty() {
        components.push(Component { classes, method: Method::Forced, proved: true });
    }
    selection.proved = components.iter().all(|component| component.proved);
    selection.components = components;
    Some(selection)
}

/// Any valid selection, whatever it costs. Every usable choice has a chance.
pub(crate) fn random(problem: &Problem, seed: u64) -> Option<Selection> {
    let loose = validity::loosen(problem);
    let alive = validity::survivors(&loose, |_| true);
    let mut rng = fastrand::Rng::with_seed(seed);
    let mut picks = vec![None; problem.classes.len()];
    for (class, choice) in validity::derive(&loose, &alive, |_, _| rng.u64(..)) {
        picks[class] = Some(choice);
    }
    (problem.roots.iter().all(|&root| picks[root].is_some())).then(|| select(problem, picks))
}

/// A label for each class, which two classes share if each can reach the other.
pub(crate) fn cycles(problem: &Problem) -> Vec<usize> {
    graph::Lists::children(problem).strong_components()
}

/// Solves one connected part, and says how and whether the optimum was proved.
fn solve(part: &Problem) -> (Picks, Method, bool) {
    let mut incumbent = None;
    if let Some(unordered) = Unordered::new(part) {
        if let Some(live) = elimination::solve(&unordered) {
            return (unordered.picks(&live), Method::Elimination, true);
        }
        if let Some((live, proved)) = integer_program::solve(&unordered) {
            // The solver works in floating point, so its answer is checked in integers.
            let picks = unordered.picks(&live);
            match price(part, &picks) {
                Some(_) if proved => return (picks, Method::IntegerProgram, true),
                cost => incumbent = cost.map(|cost| (cost, picks)),
            }
        }
    }
    let (cost, picks) = local_search::solve(part);
    match incumbent {
        Some((lower, picks)) if lower < cost => (picks, Method::IntegerProgram, false),
        _ => (picks, Method::LocalSearch, false),
    }
}

/// Keeps the picks that the roots reach, and adds up their cost.
fn select(problem: &Problem, offered: Picks) -> Selection {
    let mut picks = vec![None; offered.len()];
    let mut cost = 0u64;
    let mut stack = problem.roots.clone();
    while let Some(class) = stack.pop() {
        if picks[class].is_none() {
            let pick = offered[class].expect("every method picks for the children of its picks");
            picks[class] = Some(pick);
            let choice = &problem.classes[class][pick];
            cost = cost.saturating_add(choice.cost);
            stack.extend(choice.children());
        }
    }
    Selection { picks, cost, proved: false, components: Vec::new() }
}

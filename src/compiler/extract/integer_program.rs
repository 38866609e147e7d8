//! Extraction as an integer program, for parts that are small but too wide to eliminate.

use super::acyclic::Unordered;
use microlp::{ComparisonOp, OptimizationDirection, SolutionStatus, SolveOptions, Variable};
use num_integer::gcd;
use std::collections::BTreeMap;

/// The most choices, edges and clauses together. The simplex method slows quickly beyond it.
const MAX_SIZE: usize = 800;
const MAX_BRANCH_NODES: u64 = 64;
/// Up to this cost, in units of the costs' common divisor, the solver's tolerances cannot hide a
/// difference of one unit.
const MAX_EXACT_COST: u64 = 1_000_000;

/// The live classes of the best solution found, and whether it is proved optimal.
pub(super) fn solve(unordered: &Unordered) -> Option<(Vec<bool>, bool)> {
    let classes = &unordered.problem.classes;
    let choices = || classes.iter().flatten();
    let size: usize = choices().map(|choice| 1 + choice.children().count()).sum();
    if size + unordered.clauses.len() > MAX_SIZE {
        return None;
    }
    let unit = choices().map(|choice| choice.cost).fold(0, gcd).max(1);
    let dearest = choices().map(|choice| choice.cost / unit).max()?;
    let shrink = (dearest as f64 / MAX_EXACT_COST as f64).max(1.0);

    let mut program = microlp::Problem::new(OptimizationDirection::Minimize);
    let picked: Vec<Vec<Variable>> = (classes.iter())
        .map(|choices| {
            (choices.iter())
                .map(|choice| program.add_binary_var((choice.cost / unit) as f64 / shrink))
                .collect()
        })
        .collect();
    let live = |class: usize, sign: f64| picked[class].iter().map(move |&pick| (pick, sign));
    for (class, choices) in classes.iter().enumerate() {
        let relation = match unordered.problem.roots.contains(&class) {
            true => ComparisonOp::Eq,
            false => ComparisonOp::Le,
        };
        program.add_constraint(live(class, 1.0), relation, 1.0);

        // One row for all the choices that share a child is tighter than one row each.
        let mut users = BTreeMap::<usize, Vec<_>>::new();
        for (choice, &pick) in choices.iter().zip(&picked[class]) {
            for child in choice.children() {
                users.entry(child).or_default().push((pick, 1.0));
            }
        }
        for (child, row) in users {
            program.add_constraint(row.into_iter().chain(live(child, -1.0)), ComparisonOp::Le, 0.0);
        }
    }
    for clause in &unordered.clauses {
        let row = (clause.when.iter().flat_map(|&arc| live(arc, 1.0)))
            .chain(clause.then.iter().flat_map(|&arc| live(arc, -1.0)));
        program.add_constraint(row, ComparisonOp::Le, 1.0);
    }

    let mut options = SolveOptions::default();
    options.node_limit = Some(MAX_BRANCH_NODES);
    let solution = program.solve_with(options).ok()?.into_solution().ok()?;
    let live = (picked.iter())
        .map(|picks| picks.iter().any(|&pick| solution.var_value(pick) > 0.5))
        .collect();
    let proved = solution.status() == SolutionStatus::Optimal && dearest <= MAX_EXACT_COST;
    Some((live, proved))
}

//! Which matches a plan rests on, and a plan that rests on those of given rules.
//!
//! A rule that answers a demand has no node of its own in a plan. It is used if the demand is, and
//! a demand is used if the rule that made it is.

use crate::compiler::{
    analysis::VersionId,
    extract,
    ir::Program,
    plan::{Plans, Solution},
    rules::{Match, Outcome, canonical},
    terms::Node,
};
use egg::Id;
use fastrand::Rng;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// Other choices get a random cost below this, so that the rest of the plan varies.
const NOISE: u64 = 16;
/// What it costs to pass over a forced choice.
const PENALTY: u64 = 1 << 24;

/// A class of the extraction problem, and one of its choices.
type Choice = (usize, usize);

/// The versions that some kernel runs, under these plans.
pub(super) fn running(program: &Program, plans: &Plans) -> Vec<VersionId> {
    let functions = &program.functions;
    plans.reachable(
        functions
            .indices()
            .filter(|&id| functions[id].kernel || functions[id].address_taken)
            .map(VersionId::as_it_stands),
    )
}

/// The matches that the chosen plan rests on.
pub(super) fn used<'a>(solution: &Solution, matches: &'a [Match]) -> Vec<&'a Match> {
    let graph = &solution.terms.graph;
    let classes = solution.priced.candidates.classes.iter().enumerate();
    let chosen: FxHashMap<Id, Node> = classes
        .filter_map(|(index, class)| {
            Some((class.id, canonical(graph, graph.id_to_node(solution.chosen(index)?))))
        })
        .collect();
    // A match can only come into use when its left or its right side does.
    let mut waiting: FxHashMap<&Node, Vec<usize>> = FxHashMap::default();
    let mut pending = Vec::new();
    for (index, found) in matches.iter().enumerate() {
        if let Outcome::Fired { top, .. } = &found.outcome {
            for node in top.iter().chain([&found.left]) {
                waiting.entry(node).or_default().push(index);
            }
            pending.push(index);
        }
    }
    let mut needed: FxHashSet<&Node> = chosen.values().collect();
    let mut in_use = vec![false; matches.len()];
    while let Some(index) = pending.pop() {
        let Match { left, class, outcome: Outcome::Fired { top, demands }, .. } = &matches[index]
        else {
            continue;
        };
        let (picked, top) = (chosen.get(class), top.as_ref().filter(|top| top.op.is_extractable()));
        let holds = match (left.op.is_extractable(), top) {
            (true, Some(top)) => top != left && needed.contains(top),
            (true, None) => picked.is_some_and(|picked| picked != left),
            (false, Some(top)) => {
                needed.contains(left) && (needed.contains(top) || picked.is_none())
            }
            (false, None) => needed.contains(left),
        };
        if holds && !std::mem::replace(&mut in_use[index], true) {
            for node in demands.iter().chain([left]).filter(|node| needed.insert(node)) {
                pending.extend(waiting.get(node).into_iter().flatten());
            }
        }
    }
    matches.iter().zip(in_use).filter_map(|(found, in_use)| in_use.then_some(found)).collect()
}

/// Picks a plan that rests on as many matches of `rules` as fit together, the first rules first.
pub(super) fn force(solution: &mut Solution, matches: &[Match], rules: &[usize], rng: &mut Rng) {
    if !matches.iter().any(|found| found.fired() && rules.contains(&found.rule)) {
        return;
    }
    let routes = Routes::new(solution, matches, rng);
    let mut forced: FxHashMap<usize, usize> = FxHashMap::default();
    for &rule in rules {
        let mut own: Vec<_> = matches.iter().filter(|it| it.rule == rule && it.fired()).collect();
        rng.shuffle(&mut own);
        for route in own.into_iter().filter_map(|found| routes.to(found, rng)) {
            let agrees = |(class, choice): &Choice| forced.get(class).is_none_or(|it| it == choice);
            if route.iter().all(agrees) {
                forced.extend(route.into_iter().rev());
            }
        }
    }
    let mut problem = solution.priced.problem.clone();
    for (class, choices) in problem.classes.iter_mut().enumerate() {
        for (index, choice) in choices.iter_mut().enumerate() {
            let passes_over = forced.get(&class).is_some_and(|&wanted| wanted != index);
            choice.cost = if passes_over { PENALTY } else { rng.u64(..NOISE) };
        }
    }
    if let Some(selection) = extract::cheapest(&problem)
        && solution.priced.can_unfold(&solution.terms.graph, &selection)
    {
        solution.selection = selection;
    }
}

/// The ways from the sites down to each choice.
struct Routes<'a> {
    /// Of the nodes that some plan can hold.
    choices: FxHashMap<Node, Choice>,
    by_class: FxHashMap<Id, Vec<Choice>>,
    /// By class that a plan can reach: a choice that uses it, or `None` for a root.
    users: FxHashMap<usize, Option<Choice>>,
    /// By demand: the matches that made it.
    makers: FxHashMap<&'a Node, Vec<&'a Match>>,
}

impl<'a> Routes<'a> {
    fn new(solution: &Solution, matches: &'a [Match], rng: &mut Rng) -> Self {
        let (graph, priced) = (&solution.terms.graph, &solution.priced);
        let usable = extract::usable(&priced.problem);
        let mut routes = Self {
            choices: FxHashMap::default(),
            by_class: FxHashMap::default(),
            users: priced.problem.roots.iter().map(|&root| (root, None)).collect(),
            makers: FxHashMap::default(),
        };
        let mut queue = VecDeque::from(priced.problem.roots.clone());
        rng.shuffle(queue.make_contiguous());
        while let Some(class) = queue.pop_front() {
            let mut indices: Vec<_> =
                (0..usable[class].len()).filter(|&it| usable[class][it]).collect();
            rng.shuffle(&mut indices);
            for index in indices {
                let choice = &priced.problem.classes[class][index];
                for &child in choice.needs.iter().chain(&choice.carried) {
                    routes.users.entry(child).or_insert_with(|| {
                        queue.push_back(child);
                        Some((class, index))
                    });
                }
                if let Some(node) = priced.entries[class][index].node {
                    routes.choices.insert(canonical(graph, graph.id_to_node(node)), (class, index));
                    routes.by_class.entry(graph.find(node)).or_default().push((class, index));
                }
            }
        }
        for found in matches {
            if let Outcome::Fired { demands, .. } = &found.outcome {
                demands.iter().for_each(|it| routes.makers.entry(it).or_default().push(found));
            }
        }
        routes
    }

    /// Choices that bring a match into the plan, the nearest first.
    fn to(&self, mut found: &'a Match, rng: &mut Rng) -> Option<Vec<Choice>> {
        let (mut route, mut visited) = (Vec::new(), FxHashSet::default());
        let top = |found: &'a Match| match &found.outcome {
            Outcome::Fired { top, .. } => top.as_ref().filter(|top| top.op.is_extractable()),
            _ => None,
        };
        while !found.left.op.is_extractable() {
            route.extend(top(found).and_then(|top| self.choices.get(top)));
            visited.insert(&found.left);
            let makers = self.makers.get(&found.left)?.iter();
            found = rng.choice(Vec::from_iter(makers.filter(|it| !visited.contains(&it.left))))?;
        }
        let mut step = Some(match top(found) {
            Some(top) => *self.choices.get(top)?,
            None => {
                let left = self.choices.get(&found.left);
                *self.by_class.get(&found.class)?.iter().find(|&other| Some(other) != left)?
            }
        });
        while let Some(choice) = step {
            route.push(choice);
            step = self.users[&choice.0];
        }
        Some(route)
    }
}

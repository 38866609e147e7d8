//! Every rewrite of one version, and the chain of them that leads to each chosen term.
//!
//! The planner remembers only the first rule behind each new node. So saturation is replayed,
//! with a log.

use super::{
    model::{Rewrite, Step},
    terms::Term,
    view::SolutionView,
};
use crate::compiler::{
    rules::{Attempt, canonical},
    terms::Node,
};
use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};
use std::collections::VecDeque;

/// A rule made one node equal to another.
pub(super) struct Firing {
    pub rule: usize,
    pub from: Id,
    pub to: Id,
    pub result: Term,
}

pub(super) struct History<'a> {
    view: &'a SolutionView<'a>,
    pub firings: Vec<Firing>,
    /// The matches that came to nothing, of the rules that were asked about.
    pub failures: Vec<Attempt>,
    /// The oldest of each set of congruent nodes, which stands for them all.
    nodes: FxHashMap<Node, Id>,
    /// By node: the firings that start or end there.
    touching: FxHashMap<Id, Vec<usize>>,
}

impl<'a> History<'a> {
    pub fn new(view: &'a SolutionView<'a>, asked: &[usize]) -> Self {
        let rules = &view.module.settings.rules;
        let (log, _) = view.solution.replay(rules);
        let mut history = Self {
            view,
            firings: Vec::new(),
            failures: Vec::new(),
            nodes: FxHashMap::default(),
            touching: FxHashMap::default(),
        };
        for (id, node) in view.graph.nodes().iter().enumerate() {
            history.nodes.entry(canonical(view.graph, node)).or_insert(id.into());
        }
        let mut seen = FxHashSet::default();
        for attempt in log.attempts {
            let Attempt { rule, rewrite, node, .. } = attempt;
            let Ok(built) = attempt.result else {
                history.failures.extend(asked.contains(&rule).then_some(attempt));
                continue;
            };
            let right = &rules.rules[rule].rewrites[rewrite].right;
            let Some(result) = Term::of(right, &attempt.bindings) else { continue };
            let (from, to) = (history.delegate(node), history.resolve(&result).unwrap_or(built));
            if seen.insert((rule, from, to)) {
                for end in [from, to] {
                    history.touching.entry(end).or_default().push(history.firings.len());
                }
                history.firings.push(Firing { rule, from, to, result });
            }
        }
        history
    }

    pub fn delegate(&self, node: Id) -> Id {
        self.nodes[&canonical(self.view.graph, self.view.graph.id_to_node(node))]
    }

    fn resolve(&self, term: &Term) -> Option<Id> {
        match term {
            &Term::Class(id) => Some(self.view.oldest(id)),
            Term::Node(op, operands) => {
                let class = |term| Some(self.view.graph.find(self.resolve(term)?));
                let children = operands.iter().map(class).collect::<Option<_>>()?;
                self.nodes.get(&Node { op: *op, children }).copied()
            }
        }
    }

    /// The nodes that rules lead to from `start`, each with the firing that first reaches it.
    pub fn spread(&self, start: Id, backwards_too: bool) -> FxHashMap<Id, Option<usize>> {
        let (mut reached, mut pending) = (FxHashMap::default(), VecDeque::from([(start, None)]));
        while let Some((node, by)) = pending.pop_front() {
            if reached.contains_key(&node) {
                continue;
            }
            reached.insert(node, by);
            for &index in self.touching.get(&node).into_iter().flatten() {
                let Firing { from, to, .. } = self.firings[index];
                if from == node || backwards_too {
                    pending.push_back((if from == node { to } else { from }, Some(index)));
                }
            }
        }
        reached
    }

    /// The fewest firings that make two nodes equal, against their direction only if need be.
    fn path(&self, start: Id, end: Id) -> Vec<usize> {
        let mut searches = [false, true].into_iter().map(|both| self.spread(start, both));
        let Some(reached) = searches.find(|reached| reached.contains_key(&end)) else {
            return Vec::new();
        };
        let (mut path, mut node) = (Vec::new(), end);
        while let Some(index) = reached[&node] {
            let Firing { from, to, .. } = self.firings[index];
            node = if node == to { from } else { to };
            path.push(index);
        }
        path.reverse();
        path
    }

    /// The firings that lead from the sites as written to their chosen terms, outermost first.
    pub fn chain(&self, roots: impl Iterator<Item = Id>) -> Vec<usize> {
        let (view, roots) = (self.view, roots.collect::<Vec<_>>());
        let mut chain = Vec::new();
        // Later rules see through an instruction that a rule removes, such as a bitcast.
        let (mut seen, mut written) = (FxHashSet::default(), roots.clone());
        while let Some(id) = written.pop() {
            if seen.insert(id) {
                chain.extend(self.path(self.delegate(id), view.oldest(id)));
                written.extend(&view.graph.id_to_node(id).children);
                written.push(view.oldest(id));
            }
        }
        seen.clear();
        let mut answered = FxHashSet::default();
        let mut pending: Vec<_> = roots.into_iter().rev().map(Term::Class).collect();
        while let Some(asked) = pending.pop() {
            let Some(start) = self.resolve(&asked).filter(|&start| seen.insert(start)) else {
                continue;
            };
            let Some(end) = view.chosen(start).map(|end| self.delegate(end)) else { continue };
            let path = self.path(start, end);
            let last = path.last().map(|&index| &self.firings[index]);
            match last.map_or(Some(&asked), |last| (last.to == end).then_some(&last.result)) {
                Some(Term::Node(_, operands)) => pending.extend(operands.iter().rev().cloned()),
                _ => {
                    let operands = &view.graph.id_to_node(end).children;
                    pending.extend(operands.iter().rev().copied().map(Term::Class));
                }
            }
            for index in path {
                self.answer_inner_demands(index, &mut answered, &mut chain);
                chain.push(index);
            }
        }
        let mut listed = FxHashSet::default();
        chain.retain(|&index| listed.insert(index));
        chain
    }

    /// A demand within a demand is part of no plan, but a rule can match only once it is answered.
    fn answer_inner_demands(
        &self,
        firing: usize,
        seen: &mut FxHashSet<Id>,
        chain: &mut Vec<usize>,
    ) {
        let is_demand = |id: Id| !self.view.graph.id_to_node(id).op.is_extractable();
        let from = self.firings[firing].from;
        let operands = &self.view.graph.id_to_node(from).children;
        let mut pending: Vec<_> =
            operands.iter().filter(|_| is_demand(from)).copied().map(Term::Class).collect();
        while let Some(term) = pending.pop() {
            let demand = self.resolve(&term).filter(|&id| is_demand(id) && seen.insert(id));
            let mut firings = demand.and_then(|id| self.touching.get(&id)).into_iter().flatten();
            if let Some(&answer) = firings.find(|&&at| Some(self.firings[at].from) == demand) {
                chain.push(answer);
                if let Term::Node(_, operands) = &self.firings[answer].result {
                    pending.extend(operands.iter().rev().cloned());
                }
            }
        }
    }

    /// Each site's term as written, where the plan keeps the site.
    pub fn live_sites(&self) -> impl Iterator<Item = (usize, Id)> {
        let sites = self.view.solution.terms.sites.iter().enumerate();
        let lifted = sites.filter_map(|(index, site)| Some((index, site.class?)));
        lifted.filter(|&(_, root)| self.view.chosen(root).is_some())
    }

    pub fn rewrites(&self) -> Vec<Rewrite> {
        let view = self.view;
        let step = |index: usize| Step {
            rule: view.module.settings.rules.rules[self.firings[index].rule].name.clone(),
            from: view.show_node(self.firings[index].from),
            to: view.show(&self.firings[index].result),
        };
        let rewrite = |(site, root): (usize, Id)| Rewrite {
            site: view.site_place(site),
            original: view.show_node(root),
            chosen: view.show_chosen(root),
            steps: self.chain([root].into_iter()).into_iter().map(step).collect(),
        };
        // A call's chain takes in those of its operands.
        let is_operand = |site: usize| {
            let site = view.solution.input.facts.sites.get(site);
            site.is_some_and(|site| site.kind == crate::compiler::analysis::SiteKind::Pass)
        };
        let sites = self.live_sites().filter(|&(site, _)| !is_operand(site));
        let mut rewrites: Vec<_> = sites.map(rewrite).filter(|one| !one.steps.is_empty()).collect();
        rewrites.sort_by_key(|rewrite| rewrite.site.row);
        rewrites
    }
}

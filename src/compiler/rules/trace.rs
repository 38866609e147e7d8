//! Records what became of each match in a saturation.

use super::{
    RuleSet,
    pattern::{Bindings, Pattern},
    saturate::{Attempt, Saturation, Watcher, saturate},
};
use crate::compiler::terms::{Graph, Node};
use egg::{Id, Language};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{ops::Range, time::Duration};

pub(crate) struct Trace {
    /// Each different outcome of each rule at each node. A refusal that was later lifted is left out.
    pub matches: Vec<Match>,
    /// By rule.
    pub times: Vec<Duration>,
    pub saturation: Saturation,
}

/// Its nodes and its class are canonical in the saturated graph.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Match {
    pub rule: usize,
    pub left: Node,
    pub class: Id,
    pub outcome: Outcome,
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Outcome {
    Fired {
        /// The operator that the right side starts with; `None` if that side is a variable.
        top: Option<Node>,
        /// All the demands of the right side.
        demands: Vec<Node>,
    },
    /// By the guard at this place in the rule's file.
    Refused(Range<usize>),
    /// The right side had another space or site than the left.
    IllSorted,
}

impl Match {
    pub fn fired(&self) -> bool {
        matches!(self.outcome, Outcome::Fired { .. })
    }
}

pub(crate) fn canonical(graph: &Graph, node: &Node) -> Node {
    node.clone().map_children(|child| graph.find(child))
}

struct Seen {
    rule: usize,
    rewrite: usize,
    node: Id,
    result: Result<Bindings, Outcome>,
}

struct Recorder<'a> {
    rules: &'a RuleSet,
    seen: Vec<Seen>,
    times: Vec<Duration>,
}

impl Watcher for Recorder<'_> {
    fn attempted(&mut self, _: &Graph, Attempt { rule, rewrite, node, bindings, result }: Attempt) {
        let mut rewrites = self.rules.rules[rule].rewrites.iter();
        let rewrite = rewrites.position(|known| std::ptr::eq(known, rewrite)).unwrap_or_default();
        let result = result.map(|_| bindings.clone()).map_err(|guard| {
            guard.map_or(Outcome::IllSorted, |guard| Outcome::Refused(guard.span.clone()))
        });
        self.seen.push(Seen { rule, rewrite, node, result });
    }

    fn spent(&mut self, rule: usize, time: Duration) {
        self.times[rule] += time;
    }
}

impl Trace {
    /// Saturates the graph.
    pub fn record(graph: &mut Graph, rules: &RuleSet) -> Self {
        let times = vec![Duration::ZERO; rules.rules.len()];
        let mut recorder = Recorder { rules, seen: Vec::new(), times };
        let saturation = saturate(graph, rules, Some(&mut recorder));
        let place =
            |seen: &Seen| (seen.rule, seen.rewrite, canonical(graph, graph.id_to_node(seen.node)));
        let fired: FxHashSet<_> =
            recorder.seen.iter().filter(|seen| seen.result.is_ok()).map(place).collect();
        let mut known = FxHashMap::default();
        let mut matches = Vec::new();
        for seen in recorder.seen {
            let place = place(&seen);
            let outcome = match seen.result {
                Ok(mut bindings) => {
                    let right = &rules.rules[seen.rule].rewrites[seen.rewrite].right;
                    let mut demands = Vec::new();
                    let located = right.locate(graph, &mut bindings, &mut demands);
                    let is_node = located.is_some() && matches!(right, Pattern::Node { .. });
                    let top = demands.last().filter(|_| is_node).cloned();
                    demands.retain(|node| !node.op.is_extractable());
                    Outcome::Fired { top, demands }
                }
                Err(_) if fired.contains(&place) => continue,
                Err(outcome) => outcome,
            };
            let found =
                Match { rule: seen.rule, left: place.2, class: graph.find(seen.node), outcome };
            known.entry((seen.rewrite, found.clone())).or_insert_with(|| matches.push(found));
        }
        Self { matches, times: recorder.times, saturation }
    }
}

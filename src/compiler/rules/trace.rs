//! Sums up the log of a saturation: what became of each different match.

use super::{
    RuleSet,
    pattern::Pattern,
    saturate::{Attempt, Log, Saturation},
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

impl Trace {
    /// `graph` is the one that was saturated.
    pub fn new(graph: &Graph, rules: &RuleSet, (log, saturation): (Log, Saturation)) -> Self {
        let place = |seen: &Attempt| {
            (seen.rule, seen.rewrite, canonical(graph, graph.id_to_node(seen.node)))
        };
        let fired: FxHashSet<_> =
            log.attempts.iter().filter(|seen| seen.result.is_ok()).map(place).collect();
        let mut known = FxHashMap::default();
        let mut matches = Vec::new();
        for mut seen in log.attempts {
            let place = place(&seen);
            let outcome = match seen.result {
                Ok(_) => {
                    let right = &rules.rules[seen.rule].rewrites[seen.rewrite].right;
                    let mut demands = Vec::new();
                    let located = right.locate(graph, &mut seen.bindings, &mut demands);
                    let is_node = located.is_some() && matches!(right, Pattern::Node { .. });
                    let top = demands.last().filter(|_| is_node).cloned();
                    demands.retain(|node| !node.op.is_extractable());
                    Outcome::Fired { top, demands }
                }
                Err(_) if fired.contains(&place) => continue,
                Err(Some(refusal)) => Outcome::Refused(refusal.span),
                Err(None) => Outcome::IllSorted,
            };
            let found =
                Match { rule: seen.rule, left: place.2, class: graph.find(seen.node), outcome };
            known.entry((seen.rewrite, found.clone())).or_insert_with(|| matches.push(found));
        }
        Self { matches, times: log.times, saturation }
    }
}

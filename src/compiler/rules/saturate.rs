//! Applies rules until nothing changes, or a budget of steps runs out.
//!
//! egg's `Runner` searches the whole graph on each iteration, and a demand moves one node an
//! iteration, so a chain of n selects would take n² steps. Here only new nodes are matched, and
//! those whose operands changed.

use super::{
    Rewrite, RuleSet,
    guard::Guard,
    pattern::{Bindings, Pattern},
};
use crate::compiler::terms::{Graph, Kind, Op, rebuild};
use egg::Id;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{
    collections::VecDeque,
    ops::Range,
    time::{Duration, Instant},
};

/// The graph may grow to this many times its size, plus [`SPARE_NODES`].
const GROWTH: usize = 100;
const SPARE_NODES: usize = 20_000;
/// Visits and matches that are allowed for each node of the budget.
const STEPS_PER_NODE: usize = 10;
/// Each round rebuilds the whole graph. The shipped rules take five on their largest graphs.
const MOST_ROUNDS: usize = 48;

/// Why a node is in the graph.
#[derive(Clone, Copy)]
pub(crate) struct Derivation {
    /// An index into the rule set.
    pub rule: usize,
    /// The node that the rule matched.
    pub from: Id,
}

#[derive(Clone, Default)]
pub(crate) struct Saturation {
    /// By node; `None` for one that was lifted.
    pub derivations: Vec<Option<Derivation>>,
    /// The rules that added the most, the worst first, if the budget ran out.
    pub over_budget: Vec<usize>,
    /// The rules that were left out, since they used up the budget of an earlier try.
    pub muted: Vec<usize>,
    /// The rules whose right side did not fit the sorts of a match.
    pub ill_sorted: Vec<usize>,
    /// Whether the result held no plan, and was thrown away.
    pub abandoned: bool,
}

/// All that one saturation did, for the tools and for the tests of rules.
pub(crate) struct Log {
    /// In order. A node may be matched many times.
    pub attempts: Vec<Attempt>,
    /// By rule.
    pub times: Vec<Duration>,
}

/// One match of one rewrite.
pub(crate) struct Attempt {
    pub rule: usize,
    /// An index into the rule's rewrites.
    pub rewrite: usize,
    pub node: Id,
    pub bindings: Bindings,
    /// The class that the right side gave. There is no refusal for a right side of another sort.
    pub result: Result<Id, Option<Refusal>>,
}

pub(crate) struct Refusal {
    /// Of the guard that failed, in its file.
    pub span: Range<usize>,
    /// Whether `:try` refuses the match.
    pub only_prunes: bool,
}

impl Log {
    /// Saturates the graph.
    pub fn record(graph: &mut Graph, rules: &RuleSet) -> (Self, Saturation) {
        let mut log = Self { attempts: Vec::new(), times: vec![Duration::ZERO; rules.rules.len()] };
        let saturation = run(graph, rules, Some(&mut log));
        (log, saturation)
    }
}

pub(crate) fn saturate(graph: &mut Graph, rules: &RuleSet) -> Saturation {
    run(graph, rules, None)
}

fn run(graph: &mut Graph, rules: &RuleSet, log: Option<&mut Log>) -> Saturation {
    let mut by_op: FxHashMap<Op, Vec<_>> = FxHashMap::default();
    for (index, rule) in
        rules.rules.iter().enumerate().filter(|(index, _)| !rules.muted.contains(index))
    {
        for (number, rewrite) in rule.rewrites.iter().enumerate() {
            if let Pattern::Node { op, .. } = rewrite.left {
                let prunes =
                    !(rules.demand_widely && rewrite.accesses_common_space() && rule.is_shipped());
                by_op.entry(op).or_default().push(Applicable {
                    rule: index,
                    number,
                    rewrite,
                    prunes,
                });
            }
        }
    }
    let size = graph.nodes().len();
    graph.analysis.changed.clear();
    let mut run = Run {
        depth: by_op.values().flatten().map(|it| it.rewrite.left.depth()).max().unwrap_or(0),
        by_op: &by_op,
        graph,
        log,
        outcome: Saturation {
            derivations: vec![None; size],
            muted: rules.muted.clone(),
            ..Saturation::default()
        },
        queued: Vec::new(),
        pointers: VecDeque::new(),
        effects: Vec::new(),
        most_nodes: size * GROWTH + SPARE_NODES,
        steps_left: (size * GROWTH + SPARE_NODES) * STEPS_PER_NODE,
        rounds: 0,
    };
    (0..size).for_each(|node| run.enqueue(node.into()));
    let finished = run.until_stable();
    rebuild(run.graph);
    let steps = run.most_nodes * STEPS_PER_NODE - run.steps_left;
    tracing::debug!(size, nodes = run.graph.nodes().len(), rounds = run.rounds, steps);
    if finished.is_none() {
        let mut added = vec![0_usize; rules.rules.len()];
        // The later nodes tell best which rules were still going.
        run.outcome
            .derivations
            .iter()
            .rev()
            .take((run.graph.nodes().len() - size).div_ceil(2))
            .flatten()
            .for_each(|derivation| added[derivation.rule] += 1);
        // The shipped rules come to an end, unless another rule keeps feeding them.
        let is_shipped = |rule: usize| rules.rules[rule].is_shipped();
        if (0..added.len()).any(|rule| added[rule] > 0 && !is_shipped(rule)) {
            (0..added.len()).filter(|&rule| is_shipped(rule)).for_each(|rule| added[rule] = 0);
        }
        let most = added.iter().copied().max().unwrap_or(0);
        run.outcome.over_budget = (0..added.len()).filter(|&rule| added[rule] * 8 > most).collect();
        run.outcome.over_budget.sort_by_key(|&rule| std::cmp::Reverse(added[rule]));
    }
    run.outcome
}

struct Applicable<'a> {
    rule: usize,
    /// Among the rule's rewrites.
    number: usize,
    rewrite: &'a Rewrite,
    /// Whether its `:try` is asked.
    prunes: bool,
}

struct Run<'a> {
    graph: &'a mut Graph,
    by_op: &'a FxHashMap<Op, Vec<Applicable<'a>>>,
    /// Of the deepest left side.
    depth: usize,
    log: Option<&'a mut Log>,
    outcome: Saturation,
    /// By node.
    queued: Vec<bool>,
    pointers: VecDeque<Id>,
    /// These wait for a rebuild, since they start new demands on whatever looks new.
    effects: Vec<Id>,
    most_nodes: usize,
    steps_left: usize,
    rounds: usize,
}

impl Run<'_> {
    fn enqueue(&mut self, node: Id) {
        self.queued.resize(self.graph.nodes().len(), false);
        if self.by_op.contains_key(&self.graph.id_to_node(node).op)
            && !std::mem::replace(&mut self.queued[usize::from(node)], true)
        {
            match self.graph.analysis.fixed(node).sort.kind {
                Kind::Effect(_) => self.effects.push(node),
                _ => self.pointers.push_back(node),
            }
        }
    }

    /// `None` if the budget ran out.
    fn until_stable(&mut self) -> Option<()> {
        while !self.effects.is_empty() || !self.pointers.is_empty() {
            self.rounds += 1;
            for node in std::mem::take(&mut self.effects) {
                self.visit(node)?;
            }
            loop {
                while let Some(node) = self.pointers.pop_front() {
                    self.visit(node)?;
                }
                self.wake_users()?;
                if self.pointers.is_empty() {
                    break;
                }
            }
            self.spend(self.graph.nodes().len() / 4)?;
            rebuild(self.graph);
            self.wake_users()?;
        }
        Some(())
    }

    fn spend(&mut self, steps: usize) -> Option<()> {
        self.steps_left = self.steps_left.checked_sub(steps)?;
        (self.graph.nodes().len() <= self.most_nodes && self.rounds <= MOST_ROUNDS).then_some(())
    }

    /// Queues the nodes whose patterns can reach down to a class that changed.
    fn wake_users(&mut self) -> Option<()> {
        let mut seen = FxHashSet::default();
        let mut classes = std::mem::take(&mut self.graph.analysis.changed);
        let facts_changed = std::mem::take(&mut self.graph.analysis.facts_changed);
        for level in 1..self.depth.max(2) {
            classes.retain(|&class| seen.insert(self.graph.find(class)));
            classes = classes.iter().flat_map(|&class| self.graph[class].parents()).collect();
            self.spend(classes.len() / 4)?;
            for &node in &classes {
                let rewrites =
                    self.by_op.get(&self.graph.id_to_node(node).op).map_or(&[][..], Vec::as_slice);
                if facts_changed || rewrites.iter().any(|it| it.rewrite.left.depth() > level) {
                    self.enqueue(node);
                }
            }
        }
        Some(())
    }

    fn visit(&mut self, id: Id) -> Option<()> {
        self.queued[usize::from(id)] = false;
        let node = self.graph.id_to_node(id).clone();
        let mut matches = Vec::new();
        for &Applicable { rule, number, rewrite, prunes } in &self.by_op[&node.op] {
            let started = self.log.is_some().then(Instant::now);
            rewrite.left.find(self.graph, &node, &mut matches);
            self.spend(matches.len())?;
            for mut bindings in matches.drain(..) {
                let refusal = [&rewrite.worth_trying, &rewrite.when]
                    .into_iter()
                    .skip(usize::from(!prunes))
                    .find_map(|guard| guard.refusal(self.graph, &bindings));
                let result = match refusal {
                    Some(guard) => Err(Some(guard)),
                    None => self
                        .apply(Derivation { rule, from: id }, &rewrite.right, &mut bindings)
                        .ok_or(None),
                };
                if let Some(log) = &mut self.log {
                    let refusal = |guard: &Guard| Refusal {
                        span: guard.span.clone(),
                        only_prunes: rewrite.worth_trying.refusal(self.graph, &bindings).is_some(),
                    };
                    let result = result.map_err(|guard| guard.map(refusal));
                    log.attempts.push(Attempt {
                        rule,
                        rewrite: number,
                        node: id,
                        bindings,
                        result,
                    });
                }
            }
            if let (Some(log), Some(started)) = (&mut self.log, started) {
                log.times[rule] += started.elapsed();
            }
        }
        self.spend(1)
    }

    fn apply(
        &mut self,
        derivation: Derivation,
        right: &Pattern,
        bindings: &mut Bindings,
    ) -> Option<Id> {
        // A variable may stand for a pointer in a space that the right side cannot take: no match.
        let built = right.build(self.graph, bindings);
        let class = built.filter(|&class| {
            self.graph.analysis.fixed(class).can_equal(self.graph.analysis.fixed(derivation.from))
        });
        for node in self.outcome.derivations.len()..self.graph.nodes().len() {
            self.outcome.derivations.push(Some(derivation));
            self.enqueue(node.into());
        }
        match class {
            Some(class) => _ = self.graph.union(derivation.from, class),
            None if built.is_none() || self.outcome.ill_sorted.contains(&derivation.rule) => {}
            None => self.outcome.ill_sorted.push(derivation.rule),
        }
        class
    }
}

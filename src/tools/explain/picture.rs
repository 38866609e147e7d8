//! The e-graph as the extractor saw it: the nodes that some plan can hold, with their prices.
//!
//! Atoms and conditions are folded into labels, and each part of a copy is a class of its own.

use super::{
    view::SolutionView,
    words::{counted, weight},
};
use crate::compiler::{extract, plan::Kept, terms::Op};
use crate::tools::shared::names::clipped;
use egg::Id;
use rustc_hash::FxHashMap;
use std::collections::VecDeque;

/// More classes than this make a drawing that no one can read.
pub(super) const MOST_DRAWN: usize = 80;

#[derive(Default)]
pub(super) struct Picture {
    pub classes: Vec<Class>,
    /// Says what was left out, if anything was.
    pub cut: Option<String>,
}

pub(super) struct Class {
    /// The site or the value that it stands for, or else its sort.
    pub caption: String,
    pub sort: String,
    pub root: bool,
    pub nodes: Vec<Node>,
}

pub(super) struct Node {
    pub label: String,
    /// What the solver weighed, which for a call takes in what its callee saves.
    pub cost: f64,
    pub chosen: bool,
    /// The rule that made it.
    pub rule: Option<String>,
    pub edges: Vec<Edge>,
}

pub(super) struct Edge {
    pub to: usize,
    /// Whether it closes a cycle that a plan may have: a loop, or a write to the copy that needs it.
    pub closes_cycle: bool,
}

impl Class {
    pub fn live(&self) -> bool {
        self.nodes.iter().any(|node| node.chosen)
    }
}

impl SolutionView<'_> {
    /// A graph of over `limit` classes is cut to the components that cost the most.
    pub fn picture(&self, limit: usize) -> Picture {
        let problem = &self.solution.priced.problem;
        let mut kept = self.reach(problem.roots.iter().copied(), usize::MAX);
        let (total, mut cut) = (kept.len(), None);
        if total > limit {
            let (classes, shown) = self.dearest_components(limit);
            let components = counted(self.parts.members.len(), "component");
            let which = match shown {
                0 => "the start of the dearest".into(),
                1 => "the dearest".into(),
                _ => format!("the dearest {shown}"),
            };
            cut = Some(format!(
                "Cut to {} of {total} classes: {which} of {components}.",
                classes.len()
            ));
            kept = classes;
        }
        let index: FxHashMap<_, _> = kept.iter().copied().zip(0..).collect();
        let cycles = extract::cycles(problem);
        let node = |class: usize, choice: usize| {
            let (priced, id) = (&problem.classes[class][choice], self.entry(class, choice).node);
            let edge = |(position, child): (usize, usize)| {
                let carried = position >= priced.needs.len() && cycles[class] == cycles[child];
                // Of a copy and a write that need each other, the one that is wanted anyway leads.
                let follows = match (self.storage(class), self.storage(child)) {
                    (Some(_), _) => !self.is_optional(child),
                    (_, Some(_)) => self.is_optional(class) && self.fills(child, class),
                    _ => self.site_of(class).is_none(),
                };
                Some(Edge { to: *index.get(&child)?, closes_cycle: carried && follows })
            };
            let drawn =
                priced.children().enumerate().filter(|child| self.folded(child.1).is_none());
            let edges: Vec<_> = drawn.clone().filter_map(edge).collect();
            let label = id.map_or_else(|| self.storage_label(class), |id| self.node_label(id));
            let rule = id.and_then(|id| self.solution.rules_behind(id).next());
            Node {
                label: if edges.len() < drawn.count() { label + " …" } else { label },
                cost: weight(priced.cost.into()),
                chosen: self.picks()[class] == Some(choice),
                rule: rule.map(|rule| self.module.settings.rules.rules[rule].name.clone()),
                edges,
            }
        };
        let class = |&class: &usize| {
            let (caption, sort) = self.caption(class);
            let nodes = self.parts.choices(class).map(|choice| node(class, choice)).collect();
            Class { caption, sort, root: self.parts.is_root[class], nodes }
        };
        Picture { classes: kept.iter().map(class).collect(), cut }
    }

    /// The word for a class that is shown within its users' labels: a condition, or undef.
    fn folded(&self, class: usize) -> Option<String> {
        let [only] = &self.solution.priced.entries[class][..] else { return None };
        match self.graph.id_to_node(only.node?).op {
            Op::Condition(_) | Op::True | Op::False => Some(self.label(only.node?)),
            Op::Undef => Some(Op::Undef.to_string()),
            _ => None,
        }
    }

    /// `select %c · undef`: a dot holds the place of an operand that is an edge.
    fn node_label(&self, id: Id) -> String {
        let operands = self.graph.id_to_node(id).children.iter().filter_map(|&c| self.class_of(c));
        let mut words: Vec<_> = operands.map(|class| self.folded(class)).collect();
        words.truncate(words.iter().rposition(Option::is_some).map_or(0, |last| last + 1));
        let words = words.iter().map(|word| word.as_deref().unwrap_or("·"));
        words.fold(self.label(id), |label, word| label + " " + word)
    }

    /// Whether a class is a write that happens only if some read needs it.
    fn is_optional(&self, class: usize) -> bool {
        let effects = &self.solution.input.facts.storage.effects;
        let effects = self.site_of(class).and_then(|site| effects.get(site));
        effects.is_some_and(|effects| effects.optional) && !self.parts.is_root[class]
    }

    fn fills(&self, storage: usize, class: usize) -> bool {
        self.solution.priced.problem.classes[storage][0].children().any(|write| write == class)
    }

    /// Up to `limit` of the classes that `roots` reach, nearest first.
    fn reach(&self, roots: impl Iterator<Item = usize>, limit: usize) -> Vec<usize> {
        let classes = &self.solution.priced.problem.classes;
        let (mut seen, mut reached) = (vec![false; classes.len()], Vec::new());
        let mut pending: VecDeque<_> = roots.collect();
        while let Some(class) = pending.pop_front().filter(|_| reached.len() < limit) {
            if !std::mem::replace(&mut seen[class], true) && self.folded(class).is_none() {
                reached.push(class);
                let choices = self.parts.choices(class);
                pending.extend(choices.flat_map(|choice| classes[class][choice].children()));
            }
        }
        reached
    }

    /// The classes of as many whole components as fit, and how many that is.
    fn dearest_components(&self, limit: usize) -> (Vec<usize>, usize) {
        let cost = |class: usize| self.picks()[class].map_or(0.0, |pick| self.cost(class, pick));
        let priced = |members: &Vec<usize>| {
            let mut roots: Vec<_> =
                members.iter().copied().filter(|&c| self.parts.is_root[c]).collect();
            roots.sort_by(|&left, &right| cost(right).total_cmp(&cost(left)));
            (members.iter().map(|&class| cost(class)).sum::<f64>(), roots)
        };
        let mut parts: Vec<_> = self.parts.members.iter().map(priced).collect();
        parts.sort_by(|left, right| right.0.total_cmp(&left.0));
        let of = |roots: &mut dyn Iterator<Item = &usize>| self.reach(roots.copied(), limit + 1);
        let whole = |count: usize| of(&mut parts[..count].iter().flat_map(|part| &part.1));
        if let Some(count) = (1..=parts.len()).take_while(|&n| whole(n).len() <= limit).last() {
            return (whole(count), count);
        }
        // Take as many of its dearest sites as fit with all that they need.
        let roots = parts.first().map_or(&self.solution.priced.problem.roots, |part| &part.1);
        let fit = (1..=roots.len()).take_while(|&n| of(&mut roots[..n].iter()).len() <= limit);
        (self.reach(roots.iter().copied().take(fit.last().unwrap_or(1)), limit), 0)
    }

    fn caption(&self, class: usize) -> (String, String) {
        let Some(id) = self.solution.priced.candidates.classes.get(class).map(|class| class.id)
        else {
            return ("local memory".into(), "storage".into());
        };
        let (data, terms) = (&self.graph[id].data, &self.solution.terms);
        let sort = data.sort.to_string();
        let caption = match (data.site, terms.originals.get(&self.oldest(id))) {
            (Some(site), _) if site.arms > 0 => {
                format!("one side of {}", self.listing.name(terms.sites[site.index].at))
            }
            (Some(site), _) => {
                let instruction = self.site_place(site.index).instruction;
                clipped(instruction.split(", ").next().unwrap_or_default(), 24)
            }
            (None, Some(&value)) => self.listing.name(value).into(),
            (None, None) => sort.clone(),
        };
        (caption, sort)
    }

    fn storage_label(&self, class: usize) -> String {
        let priced = &self.solution.priced;
        let kept = priced.storage[class - priced.candidates.classes.len()];
        let Some((id, slice)) = kept.slice(self.solution.input) else {
            return "unroll a loop".into();
        };
        let verb = if matches!(kept, Kept::Unrolled(..)) { "hold" } else { "fill" };
        format!("{verb} {} {:?}", self.object_name(id), slice.bytes)
    }
}

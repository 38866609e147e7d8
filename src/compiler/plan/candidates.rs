//! The classes that the sites can reach, each with the nodes that can be placed in the function.
//!
//! A pointer is computed as early as its operands allow. An offset or a condition counts as an
//! operand that is ready where the original instruction stood, so code stays where it was.

use crate::compiler::{
    analysis::ObjectId,
    ir::{BlockId, ValueId},
    terms::{FunctionGraph, Graph, Kind, Node, Op, PlanInput},
};
use egg::Id;
use smallvec::SmallVec;

/// The pointer may lie in the copy or a mirror of an argument.
pub(crate) const COPY_STORAGE: u8 = 1;
/// The pointer may lie in a stack slot that exists only on demand.
pub(crate) const SLOT_STORAGE: u8 = 2;

const NOWHERE: ValueId = ValueId::MAX;

pub(crate) struct Candidates {
    pub classes: Vec<Class>,
    /// By canonical e-class.
    index: Vec<Option<u32>>,
}

pub(crate) struct Class {
    pub id: Id,
    /// Oldest first, so the function as written leads.
    pub nodes: SmallVec<[Id; 2]>,
    /// The instruction in front of which it is computed.
    pub position: ValueId,
    pub storage: u8,
    /// Of a condition: how often it can take a new value.
    pub changes: u64,
}

/// The children of a node that are computed; the others are atoms, or a mirror's source.
pub(crate) fn operands<'a>(graph: &'a Graph, node: &'a Node) -> impl Iterator<Item = Id> + 'a {
    let computed = |&child: &Id| {
        node.op != Op::Mirror
            && matches!(
                graph.analysis.fixed(child).sort.kind,
                Kind::Pointer | Kind::Condition | Kind::Effect(_)
            )
    };
    node.children.iter().copied().filter(computed)
}

/// The block of a phi.
pub(crate) fn block_of(graph: &Graph, node: &Node) -> Option<BlockId> {
    match (node.op, node.children.first().map(|&block| graph[block].nodes[0].op)) {
        (Op::Phi, Some(Op::Block(block))) => Some(BlockId::new(block as usize)),
        _ => None,
    }
}

pub(crate) fn own_storage(op: Op) -> u8 {
    match op {
        Op::Copy | Op::Mirror => COPY_STORAGE,
        Op::Slot => SLOT_STORAGE,
        _ => 0,
    }
}

impl Candidates {
    pub fn new(input: PlanInput, terms: &FunctionGraph) -> Self {
        let graph = &terms.graph;
        let mut members = vec![SmallVec::<[Id; 2]>::new(); graph.nodes().len()];
        for (id, node) in
            graph.nodes().iter().enumerate().filter(|(_, node)| node.op.is_extractable())
        {
            let known = &mut members[usize::from(graph.find(id.into()))];
            let canonical = |node: &Node| {
                node.children.iter().map(|&child| graph.find(child)).collect::<SmallVec<[_; 4]>>()
            };
            // Only rules that hit the budget make large classes, and a repeat there does no harm.
            if !known
                .iter()
                .take(16)
                .map(|&other| graph.id_to_node(other))
                .any(|other| other.op == node.op && canonical(other) == canonical(node))
            {
                known.push(id.into());
            }
        }
        let mut candidates = Self { classes: Vec::new(), index: vec![None; members.len()] };
        let mut entered = vec![false; members.len()];
        let mut pending: Vec<_> = terms
            .sites
            .iter()
            .rev()
            .filter_map(|site| Some((graph.find(site.class?), false)))
            .collect();
        while let Some((id, finished)) = pending.pop() {
            let at = usize::from(id);
            if finished {
                candidates.index[at] = Some(candidates.classes.len() as u32);
                candidates.classes.push(Class {
                    id,
                    nodes: std::mem::take(&mut members[at]),
                    position: NOWHERE,
                    storage: 0,
                    changes: 0,
                });
            } else if !std::mem::replace(&mut entered[at], true) {
                pending.push((id, true));
                pending.extend(
                    members[at]
                        .iter()
                        .flat_map(|&node| operands(graph, graph.id_to_node(node)))
                        .map(|child| (graph.find(child), false)),
                );
            }
        }
        candidates.settle(input, terms);
        while candidates.drop_early_phis(input, terms) {
            candidates.settle(input, terms);
        }
        for class in 0..candidates.classes.len() {
            let mut nodes = std::mem::take(&mut candidates.classes[class].nodes);
            nodes.retain(|&mut node| {
                candidates.can_place(input, terms, class, graph.id_to_node(node))
            });
            candidates.classes[class].nodes = nodes;
        }
        candidates
    }

    /// Of a class that a site can reach.
    pub fn index_of(&self, graph: &Graph, class: Id) -> usize {
        self.index[usize::from(graph.find(class))].expect("every operand was visited") as usize
    }

    pub fn class(&self, graph: &Graph, class: Id) -> &Class {
        &self.classes[self.index_of(graph, class)]
    }

    /// A rule may offer a phi for a value that is computed later. If that phi cannot be built, it
    /// must not draw the class to a place where nothing can. Returns whether there was any.
    fn drop_early_phis(&mut self, input: PlanInput, terms: &FunctionGraph) -> bool {
        let (graph, mut dropped) = (&terms.graph, false);
        let is_phi = |node: Id| graph.id_to_node(node).op == Op::Phi;
        for class in 0..self.classes.len() {
            let mut nodes = self.classes[class].nodes.clone();
            let can_place = |node: Id| self.can_place(input, terms, class, graph.id_to_node(node));
            if nodes.iter().any(|&node| is_phi(node)) && !nodes.iter().all(|&node| is_phi(node)) {
                nodes.retain(|&mut node| !is_phi(node) || can_place(node));
                dropped |= nodes.len() < self.classes[class].nodes.len();
                self.classes[class].nodes = nodes;
            }
        }
        for class in self.classes.iter_mut().filter(|_| dropped) {
            (class.position, class.storage, class.changes) = (NOWHERE, 0, 0);
        }
        dropped
    }

    /// Finds each class's position, storage and rate of change. Operands mostly come first.
    fn settle(&mut self, input: PlanInput, terms: &FunctionGraph) {
        let (graph, function) = (&terms.graph, input.function);
        let mut again = true;
        while std::mem::take(&mut again) {
            for index in 0..self.classes.len() {
                let class = &self.classes[index];
                let mut found = (class.position, class.storage, class.changes);
                for node in class.nodes.iter().map(|&node| graph.id_to_node(node)) {
                    let children = || operands(graph, node).map(|child| self.class(graph, child));
                    found.0 = found.0.min(self.earliest(input, terms, node));
                    found.1 |=
                        children().fold(own_storage(node.op), |all, child| all | child.storage);
                    found.2 = found.2.max(match (node.op, block_of(graph, node)) {
                        (Op::Condition(index), _) => {
                            function.frequency(terms.conditions[index as usize].0)
                        }
                        (_, Some(block)) => function.cfg.frequency[block],
                        _ => children().map(|child| child.changes).max().unwrap_or(0),
                    });
                }
                let class = &mut self.classes[index];
                again |= found != (class.position, class.storage, class.changes);
                (class.position, class.storage, class.changes) = found;
            }
        }
    }

    /// The position of the latest of a node's inputs.
    fn earliest(&self, input: PlanInput, terms: &FunctionGraph, node: &Node) -> ValueId {
        let (graph, function) = (&terms.graph, input.function);
        if let Some(site) = node
            .children
            .first()
            .and_then(|_| node.children.iter().find_map(|&child| graph.analysis.fixed(child).site))
        {
            return terms.sites[site.index].at;
        }
        match block_of(graph, node) {
            Some(block) => function.first_after_phis(block),
            None => self.inputs(input, terms, node).max().unwrap_or(function.instructions().start),
        }
    }

    fn inputs<'a>(
        &'a self,
        input: PlanInput<'a>,
        terms: &'a FunctionGraph,
        node: &'a Node,
    ) -> impl Iterator<Item = ValueId> + 'a {
        let (graph, function) = (&terms.graph, input.function);
        let own = if let Op::Condition(index) = node.op {
            Some(terms.conditions[index as usize].1)
        } else {
            None
        };
        let atoms = node.children.iter().filter_map(move |&child| {
            let data = graph.analysis.fixed(child);
            match data.sort.kind {
                Kind::Name => Some(terms.names[data.atom]),
                Kind::Offset => terms.offsets[data.atom],
                Kind::Object => Some(input.facts.storage.objects[ObjectId::new(data.atom)].value),
                _ => None,
            }
        });
        let computed = operands(graph, node).map(move |child| self.class(graph, child).position);
        atoms.map(|value| function.first_use_point(value)).chain(computed).chain(own)
    }

    /// Whether all of a node's inputs are ready at its class's position.
    fn can_place(
        &self,
        input: PlanInput,
        terms: &FunctionGraph,
        class: usize,
        node: &Node,
    ) -> bool {
        let (function, position) = (input.function, self.classes[class].position);
        let ready = |input: ValueId, at: ValueId| {
            input != NOWHERE && at != NOWHERE && function.dominates(input, at)
        };
        let Some(block) = block_of(&terms.graph, node) else {
            return self.inputs(input, terms, node).all(|input| ready(input, position));
        };
        let edges = &function.cfg.predecessors[block];
        let incoming: Vec<_> = self.inputs(input, terms, node).collect();
        ready(function.first_after_phis(block), position)
            && incoming.len() == edges.len()
            && incoming
                .iter()
                .zip(edges)
                .all(|(&input, &from)| ready(input, function.terminator(from)))
    }
}

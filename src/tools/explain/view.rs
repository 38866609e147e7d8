//! One solved version, indexed for questions.

use super::{language::Language, listing::Listing, model::Place, what_if::Parts, words::weight};
use crate::compiler::{
    analysis::{ObjectId, SiteId},
    cost::{CostModel, Key},
    ir::{FunctionId, ValueId},
    plan::{Entry, Solution},
    settings::Settings,
    target::Space,
    terms::{Graph, Node, Op},
};
use egg::Id;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;

/// The choice of each live class of the problem.
pub(super) type Picks = [Option<usize>];

/// What all versions share.
#[derive(Clone, Copy)]
pub(super) struct Setting<'a> {
    pub settings: &'a Settings,
    pub listings: &'a IndexVec<FunctionId, Listing>,
    pub language: Language,
}

pub(super) struct SolutionView<'a> {
    pub module: Setting<'a>,
    pub solution: &'a Solution<'a>,
    pub graph: &'a Graph,
    pub listing: &'a Listing,
    pub parts: Parts<'a>,
    /// By site: the classes of the problem that stand for it, or for one side of its split.
    pub classes_at: Vec<Vec<usize>>,
    /// By canonical e-class.
    classes: FxHashMap<Id, usize>,
    oldest: FxHashMap<Id, Id>,
}

impl<'a> SolutionView<'a> {
    pub fn new(module: Setting<'a>, solution: &'a Solution<'a>) -> Self {
        let graph = &solution.terms.graph;
        let mut classes_at = vec![Vec::new(); solution.terms.sites.len()];
        let mut classes = FxHashMap::default();
        for (index, class) in solution.priced.candidates.classes.iter().enumerate() {
            classes.insert(class.id, index);
            if let Some(site) = graph[class.id].data.site {
                classes_at[site.index].push(index);
            }
        }
        let mut oldest = FxHashMap::default();
        for (id, node) in graph.nodes().iter().enumerate() {
            if !matches!(node.op, Op::Pending(..)) {
                oldest.entry(graph.find(id.into())).or_insert(id.into());
            }
        }
        let listing = &module.listings[solution.input.version.function];
        let parts = Parts::new(&solution.priced.problem, &solution.selection);
        Self { module, solution, graph, listing, parts, classes_at, classes, oldest }
    }

    pub fn picks(&self) -> &'a Picks {
        &self.solution.selection.picks
    }

    /// The class of the problem, if a site can reach the e-class.
    pub fn class_of(&self, id: Id) -> Option<usize> {
        self.classes.get(&self.graph.find(id)).copied()
    }

    /// The first node of an e-class: the function as written, or else what a rule asked for.
    pub fn oldest(&self, id: Id) -> Id {
        self.oldest.get(&self.graph.find(id)).copied().unwrap_or(id)
    }

    pub fn chosen(&self, id: Id) -> Option<Id> {
        self.solution.chosen(self.class_of(id)?)
    }

    pub fn entry(&self, class: usize, choice: usize) -> &'a Entry {
        &self.solution.priced.entries[class][choice]
    }

    pub fn node(&self, class: usize, choice: usize) -> Option<&'a Node> {
        Some(self.graph.id_to_node(self.entry(class, choice).node?))
    }

    pub fn costs(&self) -> &CostModel {
        self.module.settings.costs.of(self.solution.input.function.section)
    }

    /// What the instructions of one choice cost. Unlike the solver, this leaves callees out.
    pub fn cost(&self, class: usize, choice: usize) -> f64 {
        weight(self.entry(class, choice).usage.cost(self.costs()).into())
    }

    /// How often one call pays a key for a choice.
    pub fn times(&self, class: usize, choice: usize, key: Key) -> f64 {
        let paid = self.entry(class, choice).usage.times.iter().filter(|usage| usage.0 == key);
        paid.map(|usage| weight(usage.1.into())).sum()
    }

    pub fn live(&self) -> impl Iterator<Item = (usize, usize)> + use<'a> {
        self.picks().iter().enumerate().filter_map(|(class, pick)| Some((class, (*pick)?)))
    }

    pub fn site_of(&self, class: usize) -> Option<SiteId> {
        let class = self.solution.priced.candidates.classes.get(class)?;
        self.graph[class.id].data.site.map(|site| site.index)
    }

    /// The space of the first pointer that a node takes.
    pub fn space(&self, node: &Node) -> Option<Space> {
        node.children.iter().find_map(|&child| self.graph[child].data.sort.space)
    }

    /// The object that a storage class is a part of, and the bytes of local memory that it takes.
    pub fn storage(&self, class: usize) -> Option<(ObjectId, i64)> {
        let priced = &self.solution.priced;
        let kept = priced.storage[class.checked_sub(priced.candidates.classes.len())?];
        Some((kept.indices()?.0, kept.stack_bytes(self.solution.input) as i64))
    }

    pub fn object_name(&self, object: ObjectId) -> &'a str {
        self.listing.name(self.solution.input.facts.storage.objects[object].value)
    }

    pub fn place(&self, at: ValueId) -> Place {
        self.listing.place(at)
    }

    pub fn site_place(&self, site: SiteId) -> Place {
        self.place(self.solution.terms.sites[site].at)
    }
}

//! States the choice of a plan as an extraction problem.
//!
//! Beside the e-classes, each part of an object's private storage is a class. A site that uses the
//! storage needs it, and it needs the writes that fill it, so all of that is paid once or not at all.

use super::{
    candidates::{COPY_STORAGE, Candidates, SLOT_STORAGE, block_of, operands},
    price,
    storage::Kept,
    usage::Usage,
};
use crate::compiler::{
    analysis::{SiteId, SiteKind, StorageNeed, VersionId},
    cost::{CostModel, Key},
    extract::{Choice, Problem, Selection},
    ir::{self, ENTRY_FREQUENCY},
    terms::{FunctionGraph, Graph, Node, Op, PlanInput, Role},
};
use egg::Id;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

pub(crate) struct Priced {
    pub problem: Problem,
    /// The first classes of the problem.
    pub candidates: Candidates,
    /// What each choice of each class stands for.
    pub entries: Vec<SmallVec<[Entry; 1]>>,
    /// The classes after the candidates'.
    pub storage: Vec<Kept>,
    /// What was added to calls so that no saving makes a cost negative.
    pub rebate: i128,
    /// How many words of a copy are worth spelling out, before a loop is cheaper.
    pub words_unrolled: u64,
}

pub(crate) struct Entry {
    /// `None` for storage.
    pub node: Option<Id>,
    pub usage: Usage,
}

impl Priced {
    /// A split is built as a tree, so splits that share their arms could make code without end.
    pub fn can_unfold(&self, graph: &Graph, selection: &Selection) -> bool {
        const MOST_SPLITS: usize = 64;
        let reads_below = |class: usize| {
            let pick = selection.picks[class]?;
            let op = graph.id_to_node(self.entries[class][pick].node?).op;
            (op.is_split() || op == Op::Forward).then(|| &self.problem.classes[class][pick].needs)
        };
        (0..self.candidates.classes.len()).filter_map(reads_below).all(|first| {
            let mut pending = vec![first];
            (0..=MOST_SPLITS).any(|_| {
                let next = pending.pop();
                pending.extend(next.into_iter().flatten().filter_map(|&class| reads_below(class)));
                next.is_none()
            })
        })
    }
}

pub(super) fn build(
    input: PlanInput,
    terms: &FunctionGraph,
    costs: &CostModel,
    saving: &dyn Fn(VersionId) -> Option<i64>,
) -> Priced {
    let candidates = Candidates::new(input, terms);
    let mut builder = Builder {
        input,
        terms,
        candidates: &candidates,
        storage: Vec::new(),
        storage_index: FxHashMap::default(),
    };
    let (mut problem, mut entries, mut rebate) = (Problem::default(), Vec::new(), 0);
    for class in &candidates.classes {
        let (mut choices, mut listed, mut savings) =
            (Vec::with_capacity(class.nodes.len()), SmallVec::new(), Vec::new());
        // The first of equals wins, and a tie goes to `.nc`.
        let mut nodes = class.nodes.clone();
        nodes.sort_by_key(|&id| terms.graph.id_to_node(id).op != Op::LdNc);
        for id in nodes {
            let node = terms.graph.id_to_node(id);
            let Some(usage) = price::node(input, terms, &candidates, class, node) else { continue };
            choices.push(builder.choice(class.id, node, usage.cost(costs)));
            listed.push(Entry { node: Some(id), usage });
            if matches!(node.op, Op::Call | Op::CallSpecialised | Op::CallLending) {
                // A recursive call is taken to save a little more than any other, so that it stays in its version.
                let assumed =
                    (u64::from(costs.get(Key::Clone)) + 1) * ENTRY_FREQUENCY * ENTRY_FREQUENCY;
                let targets = input.targets(class.position);
                let others = || {
                    [targets.specialised, targets.lending]
                        .into_iter()
                        .flatten()
                        .filter_map(saving)
                        .fold(0, i64::max)
                };
                let saved = price::callee(input, class.position, node.op).map_or(0, |callee| {
                    saving(callee).unwrap_or_else(|| others() + assumed as i64)
                });
                let scaled = i128::from(saved)
                    * i128::from(input.function.frequency(class.position))
                    / i128::from(ENTRY_FREQUENCY);
                // However rare the call, a saving outweighs the tie-break below.
                savings.push(if saved > 0 { scaled.max(2) } else { scaled });
            }
        }
        let best = savings.iter().copied().max().unwrap_or(0);
        for (index, (choice, saved)) in choices.iter_mut().zip(savings).enumerate() {
            // On a tie, the function as it stands wins: it adds no code.
            choice.cost = choice
                .cost
                .saturating_add((best - saved).min(1 << 55) as u64 + u64::from(index > 0));
        }
        rebate += best;
        problem.classes.push(choices);
        entries.push(listed);
    }
    while let Some(&kept) = builder.storage.get(problem.classes.len() - candidates.classes.len()) {
        let writes = kept.slice(input).into_iter().flat_map(|(_, slice)| &slice.writes);
        let mut carried: SmallVec<_> =
            writes.filter_map(|&site| builder.site_class(site)).collect();
        carried.extend(kept.needs(input).into_iter().map(|needed| builder.kept_class(needed)));
        let usage = kept.usage(input);
        problem.classes.push(vec![Choice {
            cost: usage.cost(costs),
            needs: SmallVec::new(),
            carried,
        }]);
        entries.push(SmallVec::from_buf([Entry { node: None, usage }]));
    }
    problem.roots = (0..terms.sites.len())
        .filter(|&site| builder.is_required(site))
        .filter_map(|site| builder.site_class(site))
        .collect();
    let words_unrolled = price::words_unrolled(costs);
    Priced { problem, storage: builder.storage, candidates, entries, rebate, words_unrolled }
}

struct Builder<'a> {
    input: PlanInput<'a>,
    terms: &'a FunctionGraph,
    candidates: &'a Candidates,
    storage: Vec<Kept>,
    storage_index: FxHashMap<Kept, usize>,
}

impl Builder<'_> {
    fn site_class(&self, site: SiteId) -> Option<usize> {
        Some(self.candidates.index_of(&self.terms.graph, self.terms.sites[site].class?))
    }

    fn kept_class(&mut self, kept: Kept) -> usize {
        let index = *self.storage_index.entry(kept).or_insert_with(|| {
            self.storage.push(kept);
            self.storage.len() - 1
        });
        self.candidates.classes.len() + index
    }

    /// The read that feeds a write, if that is a memcpy's.
    fn source_class(&self, write: SiteId) -> Option<usize> {
        let source = self.input.facts.sites_at(self.terms.sites[write].at).nth(1);
        self.site_class(source.filter(|_| self.is_copy(write))?)
    }

    fn is_copy(&self, site: SiteId) -> bool {
        matches!(self.input.function.values[self.terms.sites[site].at].op, ir::Op::Copy(_))
    }

    /// The others happen only as part of a call, a memcpy or some storage.
    fn is_required(&self, id: SiteId) -> bool {
        let Some(site) = self.input.facts.sites.get(id) else { return true };
        let effects = &self.input.facts.storage.effects[id];
        match site.kind {
            SiteKind::Pass => false,
            SiteKind::Read => !self.is_copy(id) || self.input.facts.sites_at(site.at).len() == 1,
            _ => !effects.optional || effects.dead,
        }
    }

    fn choice(&mut self, class: Id, node: &Node, cost: u64) -> Choice {
        let graph = &self.terms.graph;
        let mut choice = Choice { cost, needs: SmallVec::new(), carried: SmallVec::new() };
        let edges = block_of(graph, node)
            .map(|block| (block, &self.input.function.cfg.predecessors[block]));
        let mut storage = 0;
        for (index, operand) in operands(graph, node).enumerate() {
            let closes_loop = edges.is_some_and(|(block, from)| from[index] >= block);
            let operand = self.candidates.index_of(graph, operand);
            if closes_loop { &mut choice.carried } else { &mut choice.needs }.push(operand);
            let operand = &self.candidates.classes[operand];
            storage |=
                if graph.analysis.fixed(operand.id).site.is_none() { operand.storage } else { 0 };
        }
        let Some(site) = graph.analysis.fixed(class).site.map(|site| site.index) else {
            return choice;
        };
        let tracked = &self.input.facts.storage;
        if graph.analysis.facts.sites[site].role == Role::Write && node.op != Op::Drop {
            choice.carried.extend(self.source_class(site));
        } else if node.op == Op::Forward {
            let pieces = tracked.effects[site].forwards.iter().flatten();
            choice.carried.extend(pieces.filter_map(|piece| self.source_class(piece.store)));
        }
        for access in tracked.effects.get(site).iter().flat_map(|effects| &effects.accesses) {
            let kind =
                if tracked.objects[access.object].launched() { COPY_STORAGE } else { SLOT_STORAGE };
            if let StorageNeed::Slice(slice) = access.need
                && storage & kind != 0
            {
                let is_unrolled = matches!(node.op, Op::LdUnrolled | Op::StUnrolled);
                let kept = if is_unrolled { Kept::Unrolled } else { Kept::Slice };
                choice.carried.push(self.kept_class(kept(access.object, slice)));
            }
        }
        choice
    }
}

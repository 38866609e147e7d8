//! A chosen plan, written out so that it needs no e-graph.

use super::{
    candidates::{block_of, operands, own_storage},
    price,
    solution::Solution,
    storage::Kept,
};
use crate::compiler::{
    analysis::{ObjectId, VersionId},
    ir::{BlockId, ValueId},
    target::Space,
    terms::{Declared, Kind, Needs, Node, Op, SiteRef},
};
use egg::Id;
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;

index_vec::define_index_type! {
    pub(crate) struct StepId = usize;
}

pub(crate) struct Plan {
    /// Each after its operands, except a phi.
    pub steps: IndexVec<StepId, Step>,
    /// By site of the function.
    pub sites: Vec<SitePlan>,
    /// The calls of definitions, in order.
    pub calls: Vec<PlannedCall>,
    /// The private storage that it pays for.
    pub kept: Vec<Kept>,
    /// A copy of more words is a loop.
    pub words_unrolled: u64,
    pub over_budget: Vec<usize>,
    pub muted: Vec<usize>,
    pub ill_sorted: Vec<usize>,
    pub abandoned: bool,
    /// The declared instructions that it uses where one of their needs is not proved.
    pub unproved: Vec<(Declared, &'static str)>,
}

impl Plan {
    /// The version that the call `at` goes to, unless that is the function as it stands.
    pub fn redirection(&self, at: ValueId) -> Option<VersionId> {
        let call = self.calls[self.calls.binary_search_by_key(&at, |call| call.at).ok()?];
        call.redirected.then_some(call.callee)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct PlannedCall {
    pub at: ValueId,
    pub callee: VersionId,
    pub redirected: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum SitePlan {
    /// There was nothing to decide.
    Untouched,
    /// A write to storage that the plan does without, or the read that fed it.
    Gone,
    Step(StepId),
}

pub(crate) struct Step {
    pub op: Op,
    /// Of a pointer.
    pub space: Option<Space>,
    pub operands: SmallVec<[StepId; 2]>,
    pub detail: Detail,
    /// The instruction in front of which it goes.
    pub position: ValueId,
    /// The instruction that computes just this already.
    pub original: Option<ValueId>,
    /// The kinds of private storage that it may point into.
    pub storage: u8,
    /// The rules that led to it, last first.
    pub rules: SmallVec<[u32; 2]>,
}

#[derive(Clone, Copy)]
pub(crate) enum Detail {
    None,
    Value(ValueId),
    Object(ObjectId),
    /// The GEP whose indices are added.
    Gep(ValueId),
    Bytes(i64),
    Block(BlockId),
    Site(SiteRef),
}

impl Solution<'_> {
    /// The node chosen for a class of candidates.
    pub fn chosen(&self, class: usize) -> Option<Id> {
        self.priced.entries[class][self.selection.picks[class]?].node
    }

    pub fn kept(&self) -> impl Iterator<Item = Kept> {
        let picks = &self.selection.picks[self.priced.candidates.classes.len()..];
        self.priced.storage.iter().zip(picks).filter_map(|(&kept, pick)| pick.map(|_| kept))
    }

    /// The rules that led from the function as written to a node, last first.
    pub fn rules_behind(&self, node: Id) -> impl Iterator<Item = usize> {
        let derivation = |node: Id| self.saturation.derivations[usize::from(node)];
        std::iter::successors(derivation(node), move |step| derivation(step.from))
            .map(|step| step.rule)
    }

    pub fn plan(&self) -> Plan {
        let (graph, candidates) = (&self.terms.graph, &self.priced.candidates);
        let order = self.order();
        let mut step_of = vec![None; candidates.classes.len()];
        order
            .iter()
            .enumerate()
            .for_each(|(step, &(class, _))| step_of[class] = Some(StepId::new(step)));
        let step_for = |class: Id| step_of[candidates.index_of(graph, class)];
        let mut redirected = FxHashMap::default();
        let mut steps = IndexVec::<StepId, _>::with_capacity(order.len());
        let mut rewritten = IndexVec::<StepId, _>::with_capacity(order.len());
        for &(class, id) in &order {
            let (class, node) = (&candidates.classes[class], graph.id_to_node(id));
            redirected.extend(
                price::callee(self.input, class.position, node.op)
                    .map(|callee| (class.position, callee)),
            );
            rewritten.push(self.saturation.derivations[usize::from(id)].is_some());
            steps.push(Step {
                op: node.op,
                space: graph.analysis.fixed(id).sort.space,
                operands: operands(graph, node).filter_map(step_for).collect(),
                detail: self.detail(id, node),
                position: class.position,
                // Where the input casts to parameter space, its instructions differ from their terms.
                original: self.terms.originals.get(&id).copied().filter(|_| {
                    matches!(node.op, Op::Gep | Op::Select | Op::Phi)
                        && self.input.function.clonable
                }),
                storage: own_storage(node.op),
                rules: self.rules_behind(id).take(2).map(|rule| rule as u32).collect(),
            });
        }
        let mut again = true;
        while std::mem::take(&mut again) {
            for step in steps.indices() {
                let inherit = |(storage, new): (u8, bool), &operand: &StepId| {
                    (storage | steps[operand].storage, new || rewritten[operand])
                };
                let found = steps[step]
                    .operands
                    .iter()
                    .fold((steps[step].storage, rewritten[step]), inherit);
                again |= found != (steps[step].storage, rewritten[step]);
                (steps[step].storage, rewritten[step]) = found;
            }
        }
        steps
            .iter_mut()
            .zip(rewritten)
            .for_each(|(step, rewritten)| step.original = step.original.filter(|_| !rewritten));
        let site_plan = |class: Option<Id>| {
            class.map_or(SitePlan::Untouched, |class| {
                step_for(class).map_or(SitePlan::Gone, SitePlan::Step)
            })
        };
        let mut sites: Vec<_> = self.terms.sites[..self.input.facts.sites.len()]
            .iter()
            .map(|site| site_plan(site.class))
            .collect();
        // A lending call takes some operands from other classes than those that were lifted.
        for &operand in
            steps.iter().filter(|step| step.op == Op::CallLending).flat_map(|step| &step.operands)
        {
            if let Detail::Site(site) = steps[operand].detail {
                sites[site.index] = SitePlan::Step(operand);
            }
        }
        let call = |(at, function)| {
            let version = redirected.get(&at).copied();
            PlannedCall {
                at,
                callee: version.unwrap_or(VersionId::as_it_stands(function)),
                redirected: version.is_some(),
            }
        };
        Plan {
            unproved: steps.iter().filter_map(|step| self.unproved_need(step)).collect(),
            steps,
            sites,
            calls: self.input.function.callees().map(call).collect(),
            kept: self.kept().collect(),
            words_unrolled: self.priced.words_unrolled,
            over_budget: self.saturation.over_budget.clone(),
            muted: self.saturation.muted.clone(),
            ill_sorted: self.saturation.ill_sorted.clone(),
            abandoned: self.saturation.abandoned,
        }
    }

    fn unproved_need(&self, step: &Step) -> Option<(Declared, &'static str)> {
        let (Op::Declared(declared), Detail::Site(site)) = (step.op, step.detail) else {
            return None;
        };
        let facts = self.terms.graph.analysis.facts.sites[site.index];
        let unproved = Needs {
            invariant: declared.needs.invariant && !facts.invariant && !facts.marked_invariant,
            uniform: declared.needs.uniform && !facts.pattern.uniform,
        };
        Some((declared, unproved.names().next()?))
    }

    /// The live classes with their nodes, each after those that it needs.
    fn order(&self) -> Vec<(usize, Id)> {
        let count = self.priced.candidates.classes.len();
        let mut entered = vec![false; count];
        let mut order = Vec::new();
        let mut pending: Vec<_> = (0..count).rev().map(|class| (class, false)).collect();
        while let Some((class, finished)) = pending.pop() {
            let Some((pick, node)) = self.selection.picks[class].zip(self.chosen(class)) else {
                continue;
            };
            if finished {
                order.push((class, node));
            } else if !std::mem::replace(&mut entered[class], true) {
                pending.push((class, true));
                pending.extend(
                    self.priced.problem.classes[class][pick]
                        .needs
                        .iter()
                        .map(|&operand| (operand, false)),
                );
            }
        }
        order
    }

    fn detail(&self, id: Id, node: &Node) -> Detail {
        let (terms, graph) = (&self.terms, &self.terms.graph);
        if let Op::Condition(index) = node.op {
            return Detail::Value(terms.conditions[index as usize].0);
        }
        let of_atom = |&child: &Id| {
            let data = graph.analysis.fixed(child);
            match data.sort.kind {
                Kind::Name => Some(Detail::Value(terms.names[data.atom])),
                Kind::Object => Some(Detail::Object(ObjectId::new(data.atom))),
                Kind::Offset => {
                    terms.offsets[data.atom]
                        .map(Detail::Gep)
                        .or(graph.analysis.facts.offsets[data.atom].fixed.map(Detail::Bytes))
                }
                _ => None,
            }
        };
        let site = graph.analysis.fixed(id).site.map(Detail::Site);
        site.or(block_of(graph, node).map(Detail::Block))
            .or_else(|| node.children.iter().find_map(of_atom))
            .unwrap_or(Detail::None)
    }
}

//! What each node asks of the GPU, in terms of the cost model's keys.

use super::candidates::{Candidates, Class, operands};
use crate::compiler::{
    analysis::{ObjectId, ObjectKind, Passing, SiteId, StorageNeed, VersionId},
    cost::{CostModel, Key},
    ir::{self, ENTRY_FREQUENCY},
    target::Space,
    terms::{FunctionGraph, Kind, Node, Op, PlanInput, SiteRef},
};
use smallvec::{SmallVec, smallvec};

/// A memcpy of unknown length is taken to move this many bytes.
const GUESSED_BYTES: u64 = 64;
/// A longer memcpy is not unrolled for the sake of `.nc`.
const LONGEST_NONCOHERENT_COPY: u64 = 256;

/// How often each key is paid in one call, in units of 1 / [`ENTRY_FREQUENCY`].
#[derive(Clone, Default)]
pub(crate) struct Usage(pub SmallVec<[(Key, u64); 1]>);

impl Usage {
    fn of(key: Key, times: u64) -> Self {
        Self(smallvec![(key, times)])
    }

    pub fn cost(&self, costs: &CostModel) -> u64 {
        const DEAREST: u64 = 1 << 55;
        self.0
            .iter()
            .map(|&(key, times)| times.saturating_mul(costs.get(key).into()).min(DEAREST))
            .fold(0, u64::saturating_add)
    }
}

fn words(bytes: u64) -> u64 {
    bytes.div_ceil(8).max(1)
}

/// The version that a call node goes to; `None` for the function as it stands.
pub(super) fn callee(input: PlanInput, at: ir::ValueId, op: Op) -> Option<VersionId> {
    match op {
        Op::CallSpecialised => input.targets(at).specialised,
        Op::CallLending => input.targets(at).lending,
        _ => None,
    }
}

/// `None` for a node that no instruction can carry out.
pub(super) fn node(
    input: PlanInput,
    terms: &FunctionGraph,
    candidates: &Candidates,
    class: &Class,
    node: &Node,
) -> Option<Usage> {
    let graph = &terms.graph;
    let data = graph.analysis.fixed(class.id);
    let frequency = input.function.frequency(class.position);
    let first_space = || graph.analysis.fixed(node.children[0]).sort.space;
    if let Some(site) = data.site {
        return effect(input, terms, candidates, site, node);
    }
    Some(match node.op {
        Op::Cvta if first_space() == Some(Space::Param) => Usage::of(Key::CvtaParam, frequency),
        Op::Select | Op::Phi => {
            let is_trivial = |&arm: &egg::Id| {
                candidates.class(graph, arm).nodes.iter().any(|&node| {
                    matches!(graph.id_to_node(node).op, Op::Undef | Op::True | Op::False)
                })
            };
            let real = node.children[1..].iter().filter(|arm| !is_trivial(arm)).count();
            // A select with undef is its other arm, and a select of true and false is its condition.
            let free = node.op == Op::Select
                && real < if data.sort.kind == Kind::Condition { 1 } else { 2 };
            if free { Usage::default() } else { Usage::of(Key::Select, frequency) }
        }
        _ => Usage::default(),
    })
}

fn effect(
    input: PlanInput,
    terms: &FunctionGraph,
    candidates: &Candidates,
    site: SiteRef,
    node: &Node,
) -> Option<Usage> {
    let PlanInput { function, facts, .. } = input;
    let graph = &terms.graph;
    let (at, site_facts) = (terms.sites[site.index].at, graph.analysis.facts.sites[site.index]);
    let instruction = &function.values[at].op;
    // A warp runs one side of a split, unless its lanes disagree.
    let frequency =
        (function.frequency(at) >> if site_facts.spread > 1 { 0 } else { site.arms.min(8) }).max(1);
    let accesses = match instruction {
        ir::Op::Copy(_) | ir::Op::Fill(_) => words(site_facts.size.unwrap_or(GUESSED_BYTES)),
        _ => site_facts.size.unwrap_or(0).div_ceil(16).max(1),
    };
    let times = frequency.saturating_mul(accesses);
    let space =
        operands(graph, node).next().and_then(|pointer| graph.analysis.fixed(pointer).sort.space);
    let keeps_type = || space == function.space_of(facts.sites[site.index].pointer);
    // A callee that shares the bytes takes their generic address.
    let is_shared = || {
        input.targets(at).specialised.is_some_and(|callee| {
            input.versions[callee].passing[facts.sites[site.index].operand] != Passing::AsDeclared
        })
    };
    let key = match (node.op, space) {
        (Op::Ld | Op::St, Some(Space::Local)) if in_registers(input, site.index) => {
            return Some(Usage::default());
        }
        (Op::Ld, Some(Space::Param)) => {
            let indexed = site_facts.offset.is_none() || !function.kernel;
            let lanes = u64::from(site_facts.spread.saturating_sub(1));
            let usage = smallvec![
                (Key::LdParam, times),
                (Key::LdParamIndexed, times * u64::from(indexed)),
                (Key::LdParamPerLane, times.saturating_mul(lanes))
            ];
            // A device function reads kernel parameters by inline asm, which no memcpy can be.
            return (function.kernel || site_facts.size.is_some() || keeps_type())
                .then_some(Usage(usage));
        }
        (Op::Load, _) | (Op::Ld, Some(Space::Generic)) => Key::LdGeneric,
        (Op::Ld, Some(Space::Global)) => Key::LdGlobal,
        (Op::Ld, Some(Space::Shared)) => Key::LdShared,
        (Op::Ld, Some(Space::Const)) => Key::LdConst,
        (Op::Ld, _) => Key::LdLocal,
        (Op::LdNc, _) if site_facts.single || site_facts.size? <= LONGEST_NONCOHERENT_COPY => {
            Key::LdGlobalNc
        }
        (Op::Store, _) => Key::StGeneric,
        (Op::St, Some(Space::Global)) => Key::StGlobal,
        (Op::St, Some(Space::Shared)) => Key::StShared,
        (Op::St, Some(Space::Local)) => Key::StLocal,
        (Op::St, _) if keeps_type() => Key::StGeneric,
        (Op::Split, _) => {
            return Some(Usage::of(
                Key::Branch,
                candidates.class(graph, node.children[1]).changes.min(frequency),
            ));
        }
        // One comparison and one select for each store.
        (Op::Forward, _) if site_facts.forwardable => {
            return Some(Usage::of(Key::Select, 2 * frequency * site_facts.stores as u64));
        }
        (Op::Unset, _) if site_facts.single => return Some(Usage::default()),
        (Op::Drop, _) if !matches!(instruction, ir::Op::Atomic(_)) => return Some(Usage::default()),
        (Op::Pass | Op::Escape, _) if keeps_type() => return Some(Usage::default()),
        (Op::PassBytes, _) if is_shared() => return Some(Usage::of(Key::CvtaParam, frequency)),
        (Op::Compare | Op::PassBytes | Op::Lent, _) => return Some(Usage::default()),
        (Op::Call | Op::CallSpecialised | Op::CallLending, _) => {
            return call(input, terms, at, node);
        }
        _ => return None,
    };
    Some(Usage::of(key, times))
}

/// The price of the call itself. What the callee saves is added by the caller of this.
fn call(input: PlanInput, terms: &FunctionGraph, at: ir::ValueId, node: &Node) -> Option<Usage> {
    let target = callee(input, at, node.op);
    let sites = input.facts.sites_at(at);
    if (target.is_none() && node.op != Op::Call) || sites.len() + 1 != node.children.len() {
        return None;
    }
    let mut copied = 0;
    for (id, &operand) in sites.zip(&node.children[1..]) {
        let site = &input.facts.sites[id];
        let passing = target
            .map_or(Passing::AsDeclared, |target| input.versions[target].passing[site.operand]);
        terms
            .graph
            .analysis
            .fixed(operand)
            .site
            .filter(|given| given.index == id && given.lent == (passing == Passing::Lent))?;
        copied += site.bytes.filter(|_| passing == Passing::AsDeclared).map_or(0, words);
    }
    let times = input.function.frequency(at).saturating_mul(copied);
    Some(Usage(smallvec![
        (Key::LdLocal, times),
        (Key::StLocal, times),
        (Key::Clone, target.map_or(0, |_| ENTRY_FREQUENCY))
    ]))
}

fn in_registers(input: PlanInput, site: SiteId) -> bool {
    let storage = &input.facts.storage;
    matches!(&storage.effects[site].accesses[..], [access] if matches!(access.need, StorageNeed::Slice(slice) if storage.objects[access.object].slices[slice].in_registers))
}

/// The price of filling an object's storage. A slot's fills are sites, with prices of their own.
pub(super) fn storage(input: PlanInput, object: ObjectId, need: StorageNeed) -> Usage {
    let object = &input.facts.storage.objects[object];
    let (bytes, frequency, in_registers) = match need {
        _ if object.kind == ObjectKind::Slot => return Usage::default(),
        StorageNeed::Slice(slice) => {
            let slice = &object.slices[slice];
            (slice.bytes.end - slice.bytes.start, slice.frequency, slice.in_registers)
        }
        StorageNeed::Whole | StorageNeed::Nothing => (object.size, ENTRY_FREQUENCY, false),
    };
    let times = frequency * words(bytes as u64);
    Usage(smallvec![(Key::LdParam, times), (Key::StLocal, if in_registers { 0 } else { times })])
}

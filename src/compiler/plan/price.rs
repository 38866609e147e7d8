//! What each node asks of the GPU, in terms of the cost model's keys.

use super::{
    candidates::{Candidates, Class, operands},
    usage::Usage,
};
use crate::base::bytes::{accesses, power_of_two_in};
use crate::compiler::{
    analysis::{Passing, Piece, SiteId, SiteKind, VersionId, longest},
    cost::{CostModel, Key},
    ir::{self, ENTRY_FREQUENCY},
    target::Space,
    terms::{FunctionGraph, Kind, Node, Op, PlanInput, Role, SiteRef},
};

/// A memcpy of unknown length is taken to move at most this many bytes.
const GUESSED_BYTES: u64 = 64;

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
        let mut usage = effect(input, terms, candidates, site, node)?;
        // The input asked for `.nc`, so no other load may come cheaper.
        let is_noncoherent = |&other: &egg::Id| graph.id_to_node(other).op == Op::LdNc;
        if graph.analysis.facts.sites[site.index].marked_invariant
            && !node.op.is_noncoherent()
            && class.nodes.iter().any(is_noncoherent)
        {
            usage.add(Key::LdGlobalNc, access_count(input, terms, site.index, None), frequency);
        }
        return Some(usage);
    }
    Some(match node.op {
        Op::Cvta if first_space() == Some(Space::Param) => Usage::of(Key::CvtaParam, 1, frequency),
        Op::Cast if first_space() != Some(Space::Global) => {
            Usage::of(Key::Instruction, 1, frequency)
        }
        // A fixed offset becomes part of an access.
        Op::Gep => {
            let offset = graph.analysis.facts.offsets[graph.analysis.fixed(node.children[1]).atom];
            Usage::of(Key::Instruction, offset.fixed.is_none().into(), frequency)
        }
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
            let mut usage = Usage::of(Key::Select, (!free).into(), frequency);
            usage.add(Key::LiveValue, (node.op == Op::Phi).into(), frequency);
            usage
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
    let frequency = (function.frequency(at)
        >> if site_facts.spread_in_params > 1 { 0 } else { site.arms.min(8) })
    .max(1);
    let space =
        operands(graph, node).next().and_then(|pointer| graph.analysis.fixed(pointer).sort.space);
    let count = access_count(input, terms, site.index, space);
    let keeps_type = || space == function.space_of(facts.sites[site.index].pointer);
    // A callee that shares the bytes takes their generic address.
    let is_shared = || {
        input.targets(at).specialised.is_some_and(|callee| {
            input.versions[callee].passing[facts.sites[site.index].operand] != Passing::AsDeclared
        })
    };
    // A parameter is as good as a register, so nothing is gained by holding it in one.
    let is_parameter =
        site_facts.pristine && site_facts.starts_launched && site_facts.role == Role::Read;
    let from_registers =
        || Usage::of(Key::LdParam, if is_parameter { count } else { 0 }, frequency);
    let by_asm = |load, store| if facts.sites[site.index].writes { store } else { load };
    let key = match (node.op, space) {
        (Op::Ld | Op::St, Some(Space::Local))
            if facts.storage.only_slice(site.index).is_some_and(|it| it.in_registers) =>
        {
            return Some(from_registers());
        }
        (Op::LdUnrolled | Op::StUnrolled, _) => return site_facts.counted.then(from_registers),
        (Op::Ld, Some(Space::Param)) => {
            let indexed = site_facts.offset.is_none() || !function.kernel;
            let lanes = u64::from(site_facts.spread_in_params.saturating_sub(1));
            let mut usage = Usage::of(Key::LdParam, count, frequency);
            usage.add(Key::LdParamIndexed, count * u64::from(indexed), frequency);
            usage.add(Key::LdParamPerLane, count.saturating_mul(lanes), frequency);
            // A device function reads kernel parameters by inline asm, which no memcpy can be.
            return (function.kernel || site_facts.size.is_some() || keeps_type()).then_some(usage);
        }
        (Op::Load, _) | (Op::Ld, Some(Space::Generic)) => Key::LdGeneric,
        (Op::Ld, Some(Space::Global)) => Key::LdGlobal,
        (Op::Ld, Some(Space::Shared)) => Key::LdShared,
        (Op::Ld, Some(Space::Const)) => Key::LdConst,
        (Op::Ld, _) => Key::LdLocal,
        (Op::LdNc, _) => Key::LdGlobalNc,
        (Op::Declared(declared), _) if site_facts.plain && declared.is_on(input.target) => {
            declared.key
        }
        (Op::Store, _) => Key::StGeneric,
        (Op::St, Some(Space::Global)) => Key::StGlobal,
        (Op::St, Some(Space::Shared)) => Key::StShared,
        (Op::St, Some(Space::Local)) => {
            let merged = facts.storage.effects[site.index].merged_with.into();
            return Some(Usage::of(Key::StLocal, count, frequency.div_ceil(merged)));
        }
        (Op::St, _) if keeps_type() => Key::StGeneric,
        (Op::Split | Op::SplitStore, _) => {
            return Some(split(candidates.class(graph, node.children[1]).changes, frequency));
        }
        (Op::Forward, _) if site_facts.forwardable => {
            let start = &candidates.class(graph, node.children[1]).nodes;
            let is_unset = start.iter().any(|&start| graph.id_to_node(start).op == Op::Unset);
            return forward(input, site.index, is_unset, frequency);
        }
        (Op::Unset, _) if site_facts.single => return Some(Usage::default()),
        (Op::Drop, _) if !matches!(instruction, ir::Op::Atomic(_)) => return Some(Usage::default()),
        (Op::Pass, Some(Space::Global)) if site_facts.takes_global => {
            by_asm(Key::LdGlobal, Key::StGlobal)
        }
        (Op::Pass, Some(Space::Shared)) if site_facts.takes_shared => {
            by_asm(Key::LdShared, Key::StShared)
        }
        (Op::Pass, Some(Space::Generic)) if site_facts.takes_global => {
            by_asm(Key::LdGeneric, Key::StGeneric)
        }
        (Op::Pass | Op::Escape, _) if keeps_type() => return Some(Usage::default()),
        (Op::PassBytes, _) if is_shared() => return Some(Usage::of(Key::CvtaParam, 1, frequency)),
        (Op::Compare | Op::PassBytes | Op::Lent, _) => return Some(Usage::default()),
        (Op::Call | Op::CallSpecialised | Op::CallLending, _) => {
            return call(input, terms, at, node);
        }
        _ => return None,
    };
    Some(Usage::of(key, count, frequency))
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
        copied += site
            .bytes
            .filter(|_| passing == Passing::AsDeclared)
            .map_or(0, |bytes| accesses(bytes, site.align.min(8)));
    }
    let mut usage = Usage::of(Key::LdLocal, copied, input.function.frequency(at));
    usage.add(Key::StLocal, copied, input.function.frequency(at));
    usage.add(Key::Clone, target.is_some().into(), ENTRY_FREQUENCY);
    Some(usage)
}

/// A split has a test, two jumps and a second access. Even where ptxas predicates it, that one is issued.
fn split(changes: u64, frequency: u64) -> Usage {
    let mut usage = Usage::of(Key::Branch, 1, changes.min(frequency));
    usage.add(Key::Instruction, 1, frequency);
    usage.add(Key::CodeSize, 4, ENTRY_FREQUENCY);
    usage
}

/// A comparison and a select for each store, whose value stays in registers until then.
fn forward(input: PlanInput, site: SiteId, is_unset: bool, frequency: u64) -> Option<Usage> {
    let PlanInput { function, facts, .. } = input;
    let pieces = facts.storage.effects[site].forwards.as_ref()?;
    let words = facts.sites[site].bytes?.div_ceil(4);
    let is_fixed = facts.origins.of(facts.sites[site].pointer).direct()?.1.fixed().is_some();
    // What a slot holds before any store needs no select, nor does a store that is sure to be read.
    let is_sure = |piece: &Piece| is_fixed && piece.offset.is_some() && piece.has_run;
    let first = pieces.iter().rposition(is_sure).map_or(usize::from(is_unset), |sure| sure + 1);
    let selects = pieces.len().saturating_sub(first) as u64;
    let is_computed = |piece: &&Piece| {
        let write = &function.values[facts.sites[piece.store].at];
        let stored = write.args[usize::from(matches!(write.op, ir::Op::Fill(_)))];
        matches!(write.op, ir::Op::Copy(_)) || function.instructions().contains(&stored)
    };
    let mut usage = Usage::of(Key::Select, selects, frequency);
    usage.add(Key::Instruction, selects * (1 + words), frequency);
    usage.add(Key::CodeSize, selects * (1 + words), ENTRY_FREQUENCY);
    let kept = pieces[first.saturating_sub(1)..].iter().filter(is_computed).count() as u64;
    usage.add(Key::LiveValue, kept * words, ENTRY_FREQUENCY.min(frequency));
    for access in facts.storage.effects[site].accesses.iter().filter(|_| kept > 0 && selects > 0) {
        usage.add(Key::LiveValue, 1, facts.storage.objects[access.object].crowding);
    }
    Some(usage)
}

/// How many accesses a site takes, if it goes to `space`.
fn access_count(input: PlanInput, terms: &FunctionGraph, id: SiteId, space: Option<Space>) -> u64 {
    let PlanInput { function, facts, .. } = input;
    let Some(site) = facts.sites.get(id) else { return 0 };
    let claimed = terms.graph.analysis.facts.sites[id].alignment;
    let guess = || match site.kind {
        SiteKind::Pass => 0,
        _ => longest(function, site.at).unwrap_or(u64::MAX).min(GUESSED_BYTES),
    };
    let bytes = site.bytes.unwrap_or_else(guess);
    let Some((root, offsets)) = facts.origins.of(site.pointer).only() else {
        return accesses(bytes, claimed).max(1);
    };
    let object = facts.storage.object_at(root).map(|id| &facts.storage.objects[id]);
    let (start, align) = match (space, object, facts.storage.only_slice(id)) {
        (Some(Space::Local), _, Some(slice)) => (slice.bytes.start, slice.align),
        (Some(Space::Param), Some(object), _) if object.mirror.is_none() => (0, object.align),
        _ => (0, 1),
    };
    let known = align.min(offsets.alignment()).min(power_of_two_in(start) as u64);
    accesses(bytes, claimed.max(known)).max(1)
}

/// A word that is spelled out saves a loop's instructions, and costs code and a register. The
/// factor makes that 64 words with the built-in costs. 0 leaves copies to LLVM.
pub(super) fn words_unrolled(costs: &CostModel) -> u64 {
    if costs.get(Key::WidenCopies) == 0 {
        return 0;
    }
    let [saved, code, register] =
        [Key::Instruction, Key::CodeSize, Key::LiveValue].map(|key| u64::from(costs.get(key)));
    (64 * saved / (code + register).max(1)).clamp(1, 256)
}

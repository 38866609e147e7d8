//! How each site goes through memory: across the lanes of a warp, and over a thread's life.

use crate::base::sets::leader;
use crate::compiler::{
    analysis::function::{
        lane_steps::{self, Rigour},
        spread::{self, WARP},
    },
    analysis::{FunctionFacts, Passing, Site, SiteId, SiteKind, Version},
    ir::{Arith, Function, Op, ValueId},
};
use std::collections::BTreeMap;

/// Each field is explained at the guard of the same name. Only `uniform` is a proof.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AccessPattern {
    pub uniform: bool,
    pub contiguous: bool,
    pub read_once: bool,
    pub write_only: bool,
    pub spread: u8,
    pub lane_stride: Option<i64>,
    pub loop_depth: u32,
    pub trip_count: Option<u32>,
}

/// By site.
pub(crate) fn access_patterns(
    function: &Function,
    facts: &FunctionFacts,
    version: &Version,
) -> Vec<AccessPattern> {
    let [proved, estimated] = [Rigour::Proof, Rigour::Estimate]
        .map(|rigour| lane_steps::find(function, facts, &version.knowledge.unchanging, rigour));
    let of_arguments = vec![if function.kernel { 1 } else { WARP as u8 }; function.params.len()];
    let spreads = spread::estimate(function, facts, &of_arguments);
    let (loops, counters) = (&function.cfg.loops, counters(function));
    let is_lent = |pointer: ValueId| {
        let mut roots = facts.origins.of(pointer).roots.iter();
        roots.any(|root| version.passing.get(root.0) == Some(&Passing::Lent))
    };
    let pattern = |(id, site): (SiteId, &Site)| {
        let value = &function.values[site.at];
        let length = matches!(value.op, Op::Copy(_) | Op::Fill(_)).then(|| value.args[2]);
        let in_params = version.spreads.binary_search_by_key(&id, |entry| entry.0);
        let lane_stride = estimated[site.pointer];
        AccessPattern {
            uniform: length.into_iter().chain([site.pointer]).all(|it| proved[it] == Some(0)),
            contiguous: lane_stride.is_some() && lane_stride == site.bytes.map(|it| it as i64),
            spread: match in_params {
                Ok(index) => version.spreads[index].1,
                // The caller's spreads are known here, and any above 1 is listed.
                Err(_) if is_lent(site.pointer) => 1,
                Err(_) => spreads[site.pointer],
            },
            lane_stride,
            loop_depth: loops.depth(value.block),
            trip_count: loops.innermost[value.block]
                .map_or(Some(1), |id| loops.all[id].trips?.most.try_into().ok()),
            ..AccessPattern::default()
        }
    };
    let mut patterns = Vec::from_iter(facts.sites.iter().enumerate().map(pattern));
    // A device function's callers may read the same memory, or call it in a loop.
    for sites in sites_by_buffer(function, facts).into_values().filter(|_| function.kernel) {
        let reads = Vec::from_iter(sites.iter().copied().filter(|&id| facts.sites[id].reads));
        for &id in &sites {
            patterns[id].write_only = reads.is_empty() && facts.sites[id].kind == SiteKind::Write;
        }
        let step = |id: SiteId| estimated[facts.sites[id].pointer];
        let run_side_by_side = reads.iter().all(|&id| {
            facts.sites[id].kind == SiteKind::Read
                && (reads.len() == 1 || (step(id).is_some() && step(id) == step(reads[0])))
        });
        for id in apart(function, facts, &reads).into_iter().filter(|_| run_side_by_side) {
            let moves_in_each_loop = low_bits(patterns[id].loop_depth);
            patterns[id].read_once =
                counters[facts.sites[id].pointer] & moves_in_each_loop == moves_in_each_loop;
        }
    }
    patterns
}

fn low_bits(count: u32) -> u64 {
    !u64::MAX.unbounded_shl(count)
}

/// By value: the loops whose counters are added into it, as a bit for each depth.
fn counters(function: &Function) -> Vec<u64> {
    use Arith::{Add, Mul, Or, SExt, Shl, Sub, Trunc, ZExt};
    let (loops, mut counters) = (&function.cfg.loops, vec![0; function.values.len()]);
    for at in function.instructions() {
        let value = &function.values[at];
        let depth = loops.depth(value.block);
        let inherited = value.args.iter().fold(0, |all, &arg| all | counters[arg]);
        counters[at] = match value.op {
            Op::Phi(_) if function.is_loop_phi(at) => {
                inherited | (low_bits(depth) ^ low_bits(depth.saturating_sub(1)))
            }
            Op::Arith { op: Add | Sub | Mul | Shl | Or | Trunc | ZExt | SExt, .. }
            | Op::Phi(_)
            | Op::Gep(_)
            | Op::SpaceCast
            | Op::BitCast
            | Op::Freeze => inherited,
            _ => 0,
        } & low_bits(depth);
    }
    counters
}

/// Groups the sites whose pointers are made from each other.
fn sites_by_buffer(function: &Function, facts: &FunctionFacts) -> BTreeMap<ValueId, Vec<SiteId>> {
    let mut leaders = Vec::from_iter(0..function.values.len());
    let is_cast = |at: ValueId| matches!(function.values[at].op, Op::SpaceCast);
    for at in function.in_order() {
        let cast = is_cast(at).then(|| &function.values[at].args[..]);
        for &source in function.pointer_sources(at).or(cast).unwrap_or_default() {
            if !matches!(function.values[source].op, Op::Zero | Op::Undefined) {
                let joined = leader(&mut leaders, at);
                leaders[joined] = leader(&mut leaders, source);
            }
        }
    }
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (id, site) in facts.sites.iter().enumerate() {
        let is_cast = is_cast(site.at) && function.space_of(site.at).is_some();
        groups
            .entry(leader(&mut leaders, site.pointer))
            .or_default()
            .extend((!is_cast).then_some(id));
    }
    groups
}

/// Those of `reads` that share no byte with another at a fixed offset from the same pointer.
fn apart(function: &Function, facts: &FunctionFacts, reads: &[SiteId]) -> Vec<SiteId> {
    let place = |&id: &SiteId| {
        let (mut base, mut start) = (facts.sites[id].pointer, 0_i64);
        while let Op::Gep(gep) = &function.values[base].op
            && gep.scales.is_empty()
        {
            (base, start) = (function.values[base].args[0], start.wrapping_add(gep.fixed));
        }
        let end = start.saturating_add_unsigned(facts.sites[id].bytes.unwrap_or(u64::MAX));
        ((base, start), (base, end), id)
    };
    let mut places = Vec::from_iter(reads.iter().map(place));
    places.sort_unstable();
    let (mut found, mut covered) = (Vec::new(), (0, i64::MIN));
    for (index, &(start, end, id)) in places.iter().enumerate() {
        let meets_next = places.get(index + 1).is_some_and(|next| next.0 < end);
        found.extend((start >= covered && !meets_next).then_some(id));
        covered = covered.max(end);
    }
    found
}

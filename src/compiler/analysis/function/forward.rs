//! Which stores to private memory can reach a load through selects, with no memory between.

use super::{
    access::{Context, Event},
    offsets::Offsets,
    storage::Piece,
};
use crate::compiler::ir::{Limit, ValueId};
use rustc_hash::FxHashMap;

/// The most stores that are tracked one by one for a load. No thread has registers for more.
pub(super) const MOST_FORWARDED: usize = 256;
/// How many blocks the search for a way round a store may look at.
const MOST_BLOCKS: usize = 64;

/// Drops the stores that another, of the same bytes, always replaces before `read`.
pub(super) fn drop_replaced(context: &Context, read: &Event, reaching: &mut Vec<Event>) {
    let (function, read_at) = (context.function, context.sites[read.site].at);
    let place = |write: &Event| {
        let site = &context.sites[write.site];
        let is_whole = context.is_simple(write.site) && site.bytes == Some(write.bytes as u64);
        Some((write.offsets.fixed().filter(|_| is_whole && site.at != read_at)?, write.bytes))
    };
    // Of those that dominate the read, the last in order is the nearest.
    let last: FxHashMap<_, _> = (reaching.iter())
        .filter_map(|write| Some((place(write)?, context.sites[write.site].at)))
        .filter(|&(_, at)| function.dominates(at, read_at))
        .collect();
    reaching.retain(|write| {
        let at = context.sites[write.site].at;
        let later = place(write).and_then(|place| last.get(&place)).filter(|&&later| later != at);
        later.is_none_or(|&later| may_go_round(context, at, later, read_at))
    });
}

/// Whether a path may lead from `from` to `to` without passing `between`, which dominates `to`.
fn may_go_round(context: &Context, from: ValueId, between: ValueId, to: ValueId) -> bool {
    let function = context.function;
    if function.dominates(from, between) || !context.may_follow(between, from) {
        return false;
    }
    let [from_block, between_block, to_block] =
        [from, between, to].map(|it| function.values[it].block);
    if between_block == to_block {
        return (between..to).contains(&from);
    }
    let mut blocks = vec![to_block];
    for index in 0..MOST_BLOCKS {
        match blocks.get(index) {
            None => return false,
            Some(&block) if block == from_block => return true,
            Some(&block) if block == between_block => {}
            Some(&block) => {
                for &earlier in &function.cfg.predecessors[block] {
                    blocks.extend((!blocks.contains(&earlier)).then_some(earlier));
                }
            }
        }
    }
    true
}

/// The pieces of stores that, patched in order over the starting bytes, give what `read` sees.
pub(super) fn forwards(context: &Context, read: &Event, reaching: &[Event]) -> Option<Vec<Piece>> {
    let is_whole = |event: &Event| {
        let site = &context.sites[event.site];
        let is_fixed_transfer = context.is_transfer(event.site)
            && site.plain
            && site.writes
            && context.is_direct(event.site)
            && event.offsets.fixed().is_some();
        (context.is_simple(event.site) || is_fixed_transfer)
            && site.bytes == Some(event.bytes as u64)
    };
    // Only a store's last run is remembered, and in a loop it may come after a later store's.
    let ordered = |write: &Event| {
        let alone =
            || reaching.iter().all(|other| other.site == write.site || !other.may_overlap(write));
        !context.in_cycle(context.sites[write.site].at)
            || (write.offsets.fixed().is_some() && alone())
    };
    let is_too_many =
        |count: usize| context.function.limits.check(Limit::Stores, count > MOST_FORWARDED);
    if !context.function.optimise
        || !is_whole(read)
        || reaching.is_empty()
        || is_too_many(reaching.len())
    {
        return None;
    }
    let mut pieces = Vec::new();
    for write in reaching {
        if !is_whole(write)
            || !ordered(write)
            || write.bytes % read.bytes != 0
            || is_too_many((write.bytes / read.bytes) as usize)
        {
            return None;
        }
        for start in (0..write.bytes).step_by(read.bytes as usize) {
            let piece = write.offsets.plus(Offsets::exactly(start));
            if !piece.never_straddles(read.offsets, read.bytes) || is_too_many(pieces.len()) {
                return None;
            }
            if piece.may_overlap(read.bytes, read.offsets, read.bytes) {
                let [stored, loaded] = [write, read].map(|event| context.sites[event.site].at);
                let has_run = context.function.dominates(stored, loaded);
                pieces.push(Piece { store: write.site, start, offset: piece.fixed(), has_run });
            }
        }
    }
    Some(pieces)
}

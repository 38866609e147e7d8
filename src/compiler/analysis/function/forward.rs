//! Which stores to private memory can reach a load through selects, with no memory between.

use super::{
    access::{Context, Event},
    offsets::Offsets,
};
use crate::compiler::analysis::SiteId;

/// The most stores that are tracked one by one for a load.
pub(super) const MOST_FORWARDED: usize = 32;

/// The pieces of stores that, patched in order over the starting bytes, give what `read` sees.
pub(super) fn forwards(
    context: &Context,
    read: &Event,
    reaching: &[Event],
) -> Option<Vec<(SiteId, i64)>> {
    let is_whole = |event: &Event| {
        context.is_simple(event.site) && context.sites[event.site].bytes == Some(event.bytes as u64)
    };
    // Only a store's last run is remembered, and in a loop it may come after a later store's.
    let ordered = |write: &Event| {
        let alone =
            || reaching.iter().all(|other| other.site == write.site || !other.may_overlap(write));
        !context.in_cycle(context.sites[write.site].at)
            || (write.offsets.fixed().is_some() && alone())
    };
    if !context.function.optimise
        || !is_whole(read)
        || !(1..=MOST_FORWARDED).contains(&reaching.len())
    {
        return None;
    }
    let mut pieces = Vec::new();
    for write in reaching {
        if !is_whole(write) || !ordered(write) || write.bytes % read.bytes != 0 {
            return None;
        }
        for start in (0..write.bytes).step_by(read.bytes as usize) {
            let piece = write.offsets.plus(Offsets::exactly(start));
            if !piece.never_straddles(read.offsets, read.bytes) || pieces.len() == MOST_FORWARDED {
                return None;
            }
            pieces.extend(
                piece
                    .may_overlap(read.bytes, read.offsets, read.bytes)
                    .then_some((write.site, start)),
            );
        }
    }
    Some(pieces)
}

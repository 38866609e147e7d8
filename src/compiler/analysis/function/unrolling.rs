//! How much code unrolling adds. Loops that different arrays ask for multiply where they nest, so
//! the limit and the prices are those of a plan that unrolls them all.

use super::storage::{Placement, Slice, Storage};
use crate::compiler::ir::{Function, Limit, LoopId};
use std::{cmp::Reverse, collections::BTreeMap};

/// No unrolled loop is longer. LLVM has the same limit, in its own measure.
const MOST_INSTRUCTIONS: u64 = 1 << 14;

#[derive(Clone, Copy, Default)]
struct Growth {
    is_unrolled: bool,
    /// What the loops inside add to one trip.
    within: u64,
}

type Nest = BTreeMap<LoopId, Growth>;

/// Keeps the unrolling of those slices that fit together, the innermost first, and counts it.
pub(super) fn settle(function: &Function, storage: &mut Storage) {
    let loops = &function.cfg.loops.all;
    let mut groups: Vec<Vec<&mut Slice>> = Vec::new();
    for object in &mut storage.objects {
        // Those that are not apart share an alloca, which LLVM promotes whole or not at all.
        let unrolled = object.slices.iter_mut().filter(|slice| slice.unrolling.is_some());
        let (apart, together): (Vec<_>, _) =
            unrolled.partition(|it| it.placement == Placement::Apart);
        groups.extend(apart.into_iter().map(|slice| vec![slice]).chain([together]));
    }
    let wanted = |group: &[&mut Slice]| -> Vec<LoopId> {
        group.iter().flat_map(|slice| slice.unrolling.iter().flatten()).map(|it| it.0).collect()
    };
    groups.sort_by_cached_key(|it| Reverse(wanted(it).into_iter().map(|id| loops[id].depth).max()));
    let mut nest = Nest::new();
    for group in &mut groups {
        match changes(function, &nest, wanted(group)) {
            Some(changes) => nest.extend(changes),
            None => group.iter_mut().for_each(|slice| slice.unrolling = None),
        }
    }
    for (id, added) in groups.into_iter().flatten().flat_map(|it| it.unrolling.iter_mut().flatten())
    {
        *added = (loops[*id].instructions + nest[id].within) * (trips(function, *id) - 1);
    }
}

fn trips(function: &Function, id: LoopId) -> u64 {
    function.cfg.loops.all[id].trips.map_or(1, |trips| trips.most)
}

/// What changes in `nest` if `more` are unrolled too. `None` if a loop would grow too long.
fn changes(function: &Function, nest: &Nest, more: Vec<LoopId>) -> Option<Nest> {
    let loops = &function.cfg.loops;
    let mut changes = Nest::new();
    for first in more {
        let mut added = 0;
        for id in loops.around(loops.all[first].header) {
            let growth =
                changes.entry(id).or_insert_with(|| nest.get(&id).copied().unwrap_or_default());
            let length = |growth: Growth| {
                let copies = if growth.is_unrolled { trips(function, id) } else { 1 };
                (loops.all[id].instructions + growth.within).saturating_mul(copies)
            };
            let before = length(*growth);
            growth.is_unrolled |= id == first;
            growth.within += added;
            let is_too_long = growth.is_unrolled && length(*growth) > MOST_INSTRUCTIONS;
            if function.limits.check(Limit::UnrolledCode, is_too_long) {
                return None;
            }
            added = length(*growth) - before;
        }
    }
    Some(changes)
}

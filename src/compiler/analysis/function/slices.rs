//! Cuts an object into the slices that a plan pays for, and that lowering then allocates.

use super::{
    access::{Context, Event},
    storage::{Object, ObjectKind, Placement, Slice},
    trips::Counters,
};
use crate::base::bytes::{WIDEST_ACCESS, contains, merge_overlapping, power_of_two_in};
use crate::compiler::{
    analysis::{Site, SiteId, SiteKind},
    ir::{Limit, LoopId, Op, Ty},
};
use rustc_hash::FxHashMap;
use std::ops::Range;

/// The accesses to one object, by what they ask of its private storage.
pub(super) struct Uses {
    /// Writes, and reads that may see one.
    pub dirty: Vec<Event>,
    /// Reads of launched bytes, and comparisons.
    pub clean: Vec<Event>,
    /// Those that fill a mirror.
    pub fills: Vec<Event>,
}

struct Group {
    bytes: Range<i64>,
    events: Vec<Event>,
}

/// The slices, and the one that each site needs. `is_seen` tells whether a read can see a write.
pub(super) fn cut(
    context: &Context,
    object: &Object,
    Uses { dirty, clean, fills }: Uses,
    is_seen: impl Fn(SiteId) -> bool,
) -> (Vec<Slice>, FxHashMap<SiteId, usize>) {
    // A memcpy can be cut to fit, but a store must lie in one slice.
    let (copies, stores): (Vec<Event>, Vec<Event>) =
        fills.iter().partition(|fill| context.is_transfer(fill.site));
    let fills_mirror =
        |event: &Event| stores.binary_search_by_key(&event.site, |it| it.site).is_ok();
    let groups = |events: Vec<Event>| {
        let mut groups = group(context, [events, stores.clone()].concat());
        groups.retain(|group| !group.events.iter().all(fills_mirror));
        groups
    };
    let (mut slices, mut needs) = (Vec::new(), FxHashMap::default());
    let add = |slices: &mut Vec<Slice>, group: &Group, inner: Range<usize>| {
        let mut slice = Slice { inner, ..describe(context, object, group) };
        let cut_to_fit = copies.iter().filter(|copy| overlap(copy, &group.bytes));
        let writes = group.events.iter().chain(cut_to_fit).map(|event| event.site);
        slice.writes = writes.filter(|&site| is_seen(site)).collect();
        slices.push(slice);
        slices.len() - 1
    };
    let small = groups(dirty.clone());
    for group in &small {
        let index = add(&mut slices, group, 0..0);
        needs.extend(group.events.iter().map(|event| (event.site, index)));
    }
    let large = if clean.is_empty() { Vec::new() } else { groups([dirty, clean].concat()) };
    for group in &large {
        let first = small.partition_point(|it| it.bytes.start < group.bytes.start);
        let inner = first..small.partition_point(|it| it.bytes.start < group.bytes.end);
        let others: Vec<_> =
            group.events.iter().filter(|it| !needs.contains_key(&it.site)).collect();
        if others.iter().all(|event| fills_mirror(event)) {
            continue;
        }
        let slice = describe(context, object, group);
        // They can share a slice that holds their bytes, unless they would keep it in memory or
        // have it filled earlier.
        let can_share = small.get(first).is_some_and(|only| contains(&only.bytes, &group.bytes))
            && slice.in_registers == slices[first].in_registers
            && slice.filled_in == slices[first].filled_in
            && slice.unrolling == slices[first].unrolling;
        let index = if can_share {
            slices[first] = Slice { writes: std::mem::take(&mut slices[first].writes), ..slice };
            first
        } else {
            add(&mut slices, group, inner)
        };
        needs.extend(others.into_iter().map(|event| (event.site, index)));
    }
    // Those that are not apart share an alloca, which LLVM promotes whole or not at all.
    let shared = || slices[..small.len()].iter().filter(|it| it.placement != Placement::Apart);
    if shared().any(|slice| slice.unrolling.is_none()) {
        let together = slices.iter_mut().filter(|slice| slice.placement != Placement::Apart);
        together.for_each(|slice| slice.unrolling = None);
    }
    (slices, needs)
}

/// As [`Object::crowding`]. Fewer warps hide less of the latency of every instruction.
pub(super) fn crowding(context: &Context, slices: &[Slice]) -> u64 {
    let function = context.function;
    // A parameter's words are operands, and need no register.
    let copies_argument = |write: &Site| {
        let copy = &function.values[write.at];
        let source = matches!(copy.op, Op::Copy(_)).then(|| context.origins.of(copy.args[1]));
        let param = source.and_then(|it| function.params.get(it.direct()?.0));
        function.kernel && param.is_some_and(|param| param.byval.is_some())
    };
    let held = |slice: &Slice| {
        let bytes = (slice.bytes.end - slice.bytes.start) as u64;
        let writes = slice.writes.iter().map(|&write| &context.sites[write]);
        let stored = writes.filter(|it| !copies_argument(it)).map(|it| it.bytes.unwrap_or(bytes));
        // One store in a loop fills many words.
        if slice.unrolling.is_some() {
            bytes
        } else {
            stored.fold(0, u64::saturating_add).min(bytes)
        }
    };
    let indexed = slices.iter().filter(|it| it.stays_in_memory && it.inner.is_empty());
    let words = indexed.filter(|it| !it.writes.is_empty()).map(held).sum::<u64>() / 4;
    match words.saturating_sub(function.spare_registers) {
        0 => 0,
        excess => {
            let blocks = function.blocks.iter().zip(&function.cfg.frequency);
            let executed = blocks.map(|(block, &frequency)| block.values.len() as u64 * frequency);
            excess.saturating_mul(executed.fold(0, u64::saturating_add))
        }
    }
}

fn overlap(event: &Event, bytes: &Range<i64>) -> bool {
    crate::base::bytes::overlap(&event.span(), bytes)
}

fn placement(context: &Context, event: &Event) -> Placement {
    let site = &context.sites[event.site];
    let origin = context.origins.of(site.pointer);
    match site.kind {
        SiteKind::Read | SiteKind::Write if origin.direct().is_some() => Placement::Apart,
        SiteKind::Read | SiteKind::Write if origin.only().is_some() => Placement::Shifted,
        _ => Placement::Fixed,
    }
}

/// Groups the events that share bytes, and all that are fixed.
fn group(context: &Context, events: Vec<Event>) -> Vec<Group> {
    let alone = |event: Event| Group { bytes: event.span(), events: vec![event] };
    let (fixed, mut groups): (Vec<_>, Vec<_>) = events
        .into_iter()
        .map(alone)
        .partition(|group| placement(context, &group.events[0]) == Placement::Fixed);
    let join = |mut into: Group, group: Group| {
        into.bytes = into.bytes.start.min(group.bytes.start)..into.bytes.end.max(group.bytes.end);
        into.events.extend(group.events);
        into
    };
    groups.extend(fixed.into_iter().reduce(join));
    let merged = merge_overlapping(groups, |group| group.bytes.clone());
    merged.into_iter().filter_map(|(_, members)| members.into_iter().reduce(join)).collect()
}

/// With no writes and nothing inside it yet.
fn describe(context: &Context, object: &Object, Group { bytes, events }: &Group) -> Slice {
    let function = context.function;
    let sites = || events.iter().map(|event| &context.sites[event.site]);
    let needed = sites().map(|site| match site.kind {
        SiteKind::Read | SiteKind::Write => site.align,
        _ => site.align.max(object.align),
    });
    let align = needed.max().unwrap_or(1);
    let touched = bytes.clone();
    let bytes = bytes.start - bytes.start % align as i64..bytes.end;
    // More alignment makes the copy wider, and pads nothing if it divides the whole frame.
    let is_alone = context.slot_count <= usize::from(object.kind == ObjectKind::Slot);
    let widest = if is_alone { WIDEST_ACCESS } else { object.align.clamp(8, WIDEST_ACCESS) };
    let in_registers = function.optimise
        && events.iter().all(|it| context.is_simple(it.site) && it.offsets.fixed().is_some())
        && events.iter().all(|it| can_be_cut_out(context, it, &touched));
    let is_fixed = |event: &Event| {
        let site = &context.sites[event.site];
        let is_whole_transfer =
            context.is_transfer(event.site) && site.plain && site.bytes.is_some();
        (context.is_simple(event.site) || is_whole_transfer) && event.offsets.fixed().is_some()
    };
    Slice {
        align: align.max((power_of_two_in(bytes.end - bytes.start) as u64).min(widest)),
        placement: events.iter().map(|it| placement(context, it)).max().unwrap_or(Placement::Apart),
        in_registers,
        stays_in_memory: !(function.optimise && events.iter().all(is_fixed)),
        unrolling: unrolling(context, object, &bytes, events),
        filled_in: function.cfg.once_before(sites().map(|site| function.values[site.at].block)),
        writes: Vec::new(),
        inner: 0..0,
        touched,
        bytes,
    }
}

/// LLVM shifts an integer out of any place in a register, but nothing else.
fn can_be_cut_out(context: &Context, event: &Event, bytes: &Range<i64>) -> bool {
    let access = &context.function.values[context.sites[event.site].at];
    let moved = if let Op::Store(_) = access.op {
        &context.function.values[access.args[0]]
    } else {
        access
    };
    matches!(moved.ty, Ty::Int(_))
        || (event.span().start - bytes.start) % power_of_two_in(event.bytes).min(8) == 0
}

fn unrolling(
    context: &Context,
    object: &Object,
    bytes: &Range<i64>,
    events: &[Event],
) -> Option<Vec<(LoopId, u64)>> {
    let function = context.function;
    if !(function.optimise && function.clonable && function.unrollable)
        || function.cfg.loops.all.is_empty()
    {
        return None;
    }
    let mut counters = Counters::default();
    let mut settles = |event: &Event| {
        let site = &context.sites[event.site];
        let instruction = &function.values[site.at];
        let can_go = match (site.kind, &instruction.op) {
            (SiteKind::Read | SiteKind::Write, _) => site.plain && site.bytes.is_some(),
            (_, op) => matches!(op, Op::Compare(_)) && site.plain,
        };
        let mut pointers = site.pointers(function).iter();
        can_go && pointers.all(|&it| counters.settle(function, object.value, it, instruction.block))
    };
    if !events.iter().all(&mut settles) {
        return None;
    }
    // The rest of the code needs registers too, and what does not fit is spilled.
    let spills = (bytes.end - bytes.start) as u64 > function.registers * 4 * 2 / 3;
    let loops = Some(counters.loops()).filter(|loops| !loops.is_empty())?;
    (!function.limits.check(Limit::Registers, spills)).then_some(loops)
}

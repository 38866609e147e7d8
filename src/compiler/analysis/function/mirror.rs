//! Mirrors: stack slots that are filled with bytes of a kernel's arguments.

use super::{
    access::{Context, Event},
    offsets::Offsets,
    site,
    storage::{Filled, Mirror, Object, Source, Storage},
};
use crate::base::bytes::{contains, intersect, overlap};
use crate::compiler::{
    analysis::SiteKind,
    ir::{BlockId, Limit, Op, Ty, ValueId},
};
use rustc_hash::FxHashSet;
use std::{cell::Cell, ops::Range};

/// How deep a choice between words is followed, and along how many edges in all.
const DEEPEST_CHOICE: u32 = 4;
const MOST_EDGES: u32 = 256;
/// The most separate fillings of one slot that are considered.
const MOST_FILLINGS: usize = 32;

/// The fills from one source in one block.
struct Filling {
    source: Source,
    block: BlockId,
    fills: Vec<Event>,
}

impl Filling {
    fn hull(&self) -> Range<i64> {
        let spans = || self.fills.iter().map(Event::span);
        spans().map(|span| span.start).min().unwrap_or(0)
            ..spans().map(|span| span.end).max().unwrap_or(0)
    }

    fn covered(&self) -> Range<i64> {
        let mut spans: Vec<_> = self.fills.iter().map(Event::span).collect();
        spans.sort_by_key(|span| span.start);
        let end = spans.iter().fold(spans[0].start, |end, span| {
            if span.start <= end { end.max(span.end) } else { end }
        });
        spans[0].start..end
    }
}

impl Mirror {
    fn filled_before<'a>(
        &'a self,
        context: &'a Context,
        read: &Event,
    ) -> impl Iterator<Item = &'a Filled> + use<'a> {
        let at = context.sites[read.site].at;
        self.filled.iter().filter(move |filled| context.function.dominates(filled.ready, at))
    }

    /// Whether the source has one value for the whole call.
    pub(super) fn is_steady(&self, context: &Context) -> bool {
        !context.in_cycle(self.source_ready)
    }

    /// Whether `read` would find in the source what the fills put in the slot. Bytes that no fill
    /// has reached are undefined, so the source will do for them too, if it can be read.
    pub(super) fn serves(&self, context: &Context, slot: &Object, read: &Event) -> bool {
        let site = &context.sites[read.site];
        // We can lower the alignment that a load claims, but not what a callee assumes.
        if site.kind == SiteKind::Pass && self.align < slot.align {
            return false;
        }
        if !self.is_steady(context) {
            // The source changes from trip to trip. Only this trip's bytes, through an address
            // that no phi carried over from the last, are the source's.
            let fresh = |filled: &Filled| {
                self.filled.len() == 1 && contains(&filled.readable, &read.span())
            };
            return !context.origins.of(site.pointer).through_phi
                && self.filled_before(context, read).any(fresh);
        }
        (self.is_always_valid
            && context.function.dominates(self.source_ready, site.at)
            && contains(&self.in_bounds, &read.span()))
            || self
                .filled_before(context, read)
                .any(|filled| contains(&filled.readable, &read.span()))
    }

    /// Whether fills always replace all of `write` before `read`.
    pub(super) fn overwrites(&self, context: &Context, write: &Event, read: &Event) -> bool {
        let site = &context.sites[write.site];
        !site.captures
            && self
                .filled_before(context, read)
                .any(|filled| contains(&filled.covered, &write.span()))
            && self.fills.iter().all(|&fill| !context.may_follow(context.sites[fill].at, site.at))
    }

    pub(super) fn may_refill(&self, context: &Context, write: &Event) -> bool {
        self.fills
            .iter()
            .any(|&fill| context.may_follow(context.sites[write.site].at, context.sites[fill].at))
    }
}

pub(super) fn find(
    context: &Context,
    storage: &Storage,
    slot: &Object,
    events: &[Event],
) -> Option<Mirror> {
    let mut fillings: Vec<Filling> = Vec::new();
    for event in events {
        let Some(source) = fill_source(context, storage, event) else { continue };
        let block = context.function.values[context.sites[event.site].at].block;
        match fillings.iter().position(|filling| filling.block == block && filling.source == source)
        {
            Some(index) => fillings[index].fills.push(*event),
            None if !context
                .function
                .limits
                .check(Limit::Fillings, fillings.len() == MOST_FILLINGS) =>
            {
                fillings.push(Filling { source, block, fills: vec![*event] })
            }
            None => {}
        }
    }
    let largest = fillings
        .iter()
        .rev()
        .max_by_key(|filling| filling.fills.iter().map(|fill| fill.bytes).sum::<i64>())?;
    let rivals: Vec<_> =
        fillings.iter().filter(|filling| overlap(&filling.hull(), &largest.hull())).collect();
    // Where one filling follows another, bytes that the later one skips keep the earlier source.
    let alike = rivals
        .iter()
        .all(|filling| filling.covered() == largest.hull() && filling.hull() == largest.hull());
    let differ = rivals.iter().any(|filling| filling.source != largest.source);
    let (source, used, complete): (_, _, Vec<_>) =
        match (alike && differ).then(|| merged(context, &rivals, events)).flatten() {
            Some((source, ready)) => (source, rivals, vec![(ready, largest)]),
            None => {
                let used: Vec<_> =
                    fillings.iter().filter(|filling| filling.source == largest.source).collect();
                let after = |filling: &Filling| {
                    filling.fills.last().map_or(0, |fill| context.sites[fill.site].at + 1)
                };
                (
                    largest.source.clone(),
                    used.clone(),
                    used.into_iter().map(|filling| (after(filling), filling)).collect(),
                )
            }
        };
    let (in_bounds, align) = extent(context, storage, &source)?;
    let filled = |(ready, filling): (ValueId, &Filling)| {
        let hull = filling.hull();
        let readable = if overlap(&hull, &in_bounds) {
            hull.start.min(in_bounds.start)..hull.end.max(in_bounds.end)
        } else {
            hull
        };
        Filled { ready, readable, covered: filling.covered() }
    };
    let mut fills: Vec<_> =
        used.iter().flat_map(|filling| &filling.fills).map(|fill| fill.site).collect();
    fills.sort_unstable();
    Some(Mirror {
        source_ready: ready(context, storage, &source),
        is_always_valid: is_always_valid(context, storage, &source),
        source,
        fills,
        align: align.min(slot.align.max(16)),
        filled: complete.into_iter().map(filled).collect(),
        in_bounds,
    })
}

/// Whether `source` is a sound address even on a path that never reads it. A run-time index is
/// bounded only where it is used, and an arm may be unset.
fn is_always_valid(context: &Context, storage: &Storage, source: &Source) -> bool {
    let is_valid = |arm| is_always_valid(context, storage, arm);
    let pointer = match source {
        &Source::At { pointer, .. } => pointer,
        Source::Select { arms, .. } => return arms.iter().all(is_valid),
        Source::Phi { arms, .. } => return arms.iter().all(is_valid),
    };
    let (mut pending, mut seen) = (vec![pointer], FxHashSet::default());
    while let Some(at) = pending.pop() {
        let is_valid = match (&context.function.values[at].op, context.function.pointer_sources(at))
        {
            (Op::Gep(gep), _) if !gep.scales.is_empty() => false,
            (_, Some(sources)) => {
                pending.extend(sources.iter().filter(|&&source| seen.insert(source)));
                true
            }
            (_, None) => storage.object_at(at).is_some_and(|object| {
                storage.objects[object].mirror.as_ref().is_none_or(|it| it.is_always_valid)
            }),
        };
        if !is_valid {
            return false;
        }
    }
    true
}

/// The first instruction that can use the address of `source` in parameter space.
fn ready(context: &Context, storage: &Storage, source: &Source) -> ValueId {
    let function = context.function;
    match source {
        &Source::At { pointer, .. } => {
            let mirrors = context
                .origins
                .of(pointer)
                .roots
                .iter()
                .filter_map(|root| storage.objects[storage.object_at(root.0)?].mirror.as_ref());
            mirrors
                .map(|mirror| mirror.source_ready)
                .fold(function.first_use_point(pointer), ValueId::max)
        }
        Source::Select { condition, arms } => arms
            .iter()
            .map(|arm| ready(context, storage, arm))
            .fold(function.first_use_point(*condition), ValueId::max),
        &Source::Phi { block, .. } => function.first_after_phis(block),
    }
}

/// Joins fillings on different paths into a phi, in front of all the reads.
fn merged(context: &Context, fillings: &[&Filling], events: &[Event]) -> Option<(Source, ValueId)> {
    let (function, cfg) = (context.function, &context.function.cfg);
    let apart = |filling: &&Filling| {
        !cfg.in_cycle[filling.block]
            && fillings.iter().filter(|other| other.block == filling.block).count() == 1
    };
    if fillings.len() < 2 || !fillings.iter().all(apart) {
        return None;
    }
    let sites = events.iter().map(|event| &context.sites[event.site]);
    let readers = sites.filter(|site| site.reads).map(|site| function.values[site.at].block);
    cfg.dominators(cfg.common_dominator(readers))
        .filter(|&join| cfg.predecessors[join].len() > 1 && !cfg.in_cycle[join])
        .take(MOST_FILLINGS)
        .find_map(|join| {
            if fillings
                .iter()
                .any(|filling| filling.block == join || cfg.reaches(join, filling.block))
            {
                return None;
            }
            let arm = |&from: &BlockId| {
                let last = fillings
                    .iter()
                    .filter(|filling| cfg.dominates(filling.block, from))
                    .max_by_key(|filling| filling.block)?;
                let intervenes = |other: &&Filling| {
                    cfg.reaches(last.block, other.block) && cfg.reaches(other.block, from)
                };
                (!fillings.iter().any(intervenes)).then(|| last.source.clone())
            };
            let arms = cfg.predecessors[join].iter().map(arm).collect::<Option<_>>()?;
            Some((Source::Phi { block: join, arms }, function.first_after_phis(join)))
        })
}

/// Where the slot's first byte comes from, if `event` copies launched bytes into it.
fn fill_source(context: &Context, storage: &Storage, event: &Event) -> Option<Source> {
    let site = &context.sites[event.site];
    let (_, offsets) = context.origins.of(site.pointer).direct()?;
    let offset = offsets.fixed().filter(|_| {
        site.kind == SiteKind::Write
            && site.plain
            && offsets == event.offsets
            && site.bytes == Some(event.bytes as u64)
    })?;
    let value = &context.function.values[site.at];
    match value.op {
        Op::Copy(_) => read_source(context, storage, site.at, event.bytes, offset),
        Op::Store(_) => {
            let edges = Cell::new(MOST_EDGES);
            word_source(
                context,
                storage,
                value.args[0],
                event.bytes,
                offset,
                DEEPEST_CHOICE,
                &edges,
            )
        }
        _ => None,
    }
}

fn word_source(
    context: &Context,
    storage: &Storage,
    word: ValueId,
    bytes: i64,
    offset: i64,
    depth: u32,
    edges: &Cell<u32>,
) -> Option<Source> {
    let value = &context.function.values[word];
    let operand = |index: usize| {
        edges.set(edges.get().checked_sub(1)?);
        word_source(
            context,
            storage,
            value.args[index],
            bytes,
            offset,
            depth.checked_sub(1)?,
            edges,
        )
    };
    match &value.op {
        Op::Load(_) => read_source(context, storage, word, bytes, offset),
        Op::BitCast => operand(0),
        Op::IntToPtr | Op::PtrToInt
            if matches!(context.function.values[value.args[0]].op, Op::Load(_))
                && [value.ty, context.function.values[value.args[0]].ty]
                    .contains(&Ty::Int(8 * bytes as u32)) =>
        {
            operand(0)
        }
        Op::Select if context.function.values[value.args[0]].ty != Ty::Vector => {
            Some(Source::Select {
                condition: value.args[0],
                arms: Box::new([operand(1)?, operand(2)?]),
            })
        }
        Op::Phi(from)
            if from.len() <= MOST_FILLINGS && from.iter().all(|&from| from < value.block) =>
        {
            let arm = |predecessor| operand(from.iter().position(|from| from == predecessor)?);
            Some(Source::Phi {
                block: value.block,
                arms: context.function.cfg.predecessors[value.block]
                    .iter()
                    .map(arm)
                    .collect::<Option<_>>()?,
            })
        }
        _ => None,
    }
}

/// The address that the load or memcpy `at` reads, less `offset`, if it reads launched bytes.
fn read_source(
    context: &Context,
    storage: &Storage,
    at: ValueId,
    bytes: i64,
    offset: i64,
) -> Option<Source> {
    let id = site::range_at(context.sites, at).last()?;
    let site = &context.sites[id];
    let origin = context.origins.of(site.pointer);
    let launched = |root: &(ValueId, Offsets)| {
        storage.object_at(root.0).is_some_and(|object| storage.objects[object].launched())
    };
    if site.kind != SiteKind::Read
        || site.bytes != Some(bytes as u64)
        || !site.plain
        || !storage.effects[id].pristine
        || origin.other
        || origin.roots.is_empty()
        || !origin.roots.iter().all(launched)
    {
        return None;
    }
    let (mut pointer, mut offset) = (site.pointer, -offset);
    while let Op::Gep(gep) = &context.function.values[pointer].op
        && gep.scales.is_empty()
    {
        (pointer, offset) =
            (context.function.values[pointer].args[0], offset.checked_add(gep.fixed)?);
    }
    Some(Source::At { pointer, offset })
}

/// The offsets from `source` that are sure to lie within a parameter, and its alignment.
fn extent(context: &Context, storage: &Storage, source: &Source) -> Option<(Range<i64>, u64)> {
    let parts: Vec<_> = match source {
        &Source::At { pointer, offset } => {
            let part = |&(root, offsets): &(ValueId, Offsets)| {
                let object = &storage.objects[storage.object_at(root)?];
                let (bounds, align) =
                    object.mirror.as_ref().map_or((0..object.size, object.align), |mirror| {
                        (mirror.in_bounds.clone(), mirror.align)
                    });
                let offsets = offsets.plus(Offsets::exactly(offset));
                Some((
                    bounds.start - offsets.bounds().0..bounds.end - offsets.bounds().1,
                    align.min(offsets.alignment()),
                ))
            };
            context.origins.of(pointer).roots.iter().map(part).collect::<Option<_>>()?
        }
        Source::Select { arms, .. } => {
            arms.iter().map(|arm| extent(context, storage, arm)).collect::<Option<_>>()?
        }
        Source::Phi { arms, .. } => {
            arms.iter().map(|arm| extent(context, storage, arm)).collect::<Option<_>>()?
        }
    };
    parts.into_iter().reduce(|left, right| (intersect(left.0, right.0), left.1.min(right.1)))
}

//! Works out which writes each read of private memory can see, and so what storage it needs.

use super::{
    access::{ByPlace, Context, Event},
    forward::{MOST_FORWARDED, drop_replaced, forwards},
    mirror,
    offsets::Offsets,
    origin::Origins,
    range,
    slices::{self, Uses},
    storage::{Object, ObjectAccess, ObjectKind, Piece, SiteEffects, Slice, Storage, StorageNeed},
};
use crate::base::bytes::WIDEST_ACCESS;
use crate::compiler::{
    analysis::{Site, SiteId, SiteKind},
    ir::{Function, Limit, Op, Relation},
    target::{Space, Target},
};
use rustc_hash::{FxHashMap, FxHashSet};
use smallvec::SmallVec;

/// Past this many pairs of reads and writes of one object, every read may see every write.
const MOST_PAIRS: usize = 1 << 22;
/// The same for the pairs times the fills of a mirror, each of which a pair may be held against.
const MOST_TRIPLES: usize = 1 << 26;

/// What one read finds in one object.
struct Finding {
    event: Event,
    pristine: bool,
    spoiled_by: Option<SiteId>,
    forwards: Option<Vec<Piece>>,
}

impl Storage {
    pub(super) fn new(
        function: &Function,
        sites: &[Site],
        origins: &Origins,
        target: &Target,
        casts_to_local: bool,
    ) -> Self {
        let untouched = SiteEffects {
            accesses: SmallVec::new(),
            pristine: true,
            all_launched: false,
            spoiled_by: None,
            optional: false,
            merged_with: 1,
            dead: false,
            forwards: None,
        };
        let mut storage = Self::default();
        storage.effects = vec![untouched; sites.len()];
        let context = Context {
            function,
            sites,
            origins,
            has_cvta_param: target.has_cvta_param(),
            casts_to_local,
            slot_count: function
                .values
                .iter()
                .filter(|it| matches!(it.op, Op::Alloca { .. }))
                .count(),
        };
        let mut seen = vec![false; sites.len()];
        for (object, events) in trackable_objects(&context) {
            let mirror = (object.kind == ObjectKind::Slot)
                .then(|| mirror::find(&context, &storage, &object, &events))
                .flatten();
            // A mirror that serves no read may still be an array whose stores can be forwarded.
            let tracked = mirror.is_some()
                && storage.track(
                    &context,
                    Object { mirror, slices: Vec::new(), ..object },
                    &events,
                    &mut seen,
                );
            if !tracked {
                storage.track(&context, Object { mirror: None, ..object }, &events, &mut seen);
            }
        }
        for (id, site) in sites.iter().enumerate() {
            let origin = origins.of(site.pointer);
            let all = |test: fn(&Object) -> bool| {
                !origin.other
                    && !origin.roots.is_empty()
                    && origin.roots.iter().all(|root| {
                        storage
                            .object_at(root.0)
                            .is_some_and(|object| test(&storage.objects[object]))
                    })
            };
            let private = all(|object| {
                object.kind != ObjectKind::GridConstant && object.captured_at.is_none()
            });
            let all_launched = all(Object::launched);
            let effects = &mut storage.effects[id];
            effects.all_launched = all_launched;
            effects.optional =
                function.optimise && private && site.kind == SiteKind::Write && site.plain;
            effects.dead = effects.optional && !seen[id];
        }
        storage
    }

    /// Adds an object, unless it is a slot about which nothing useful is known. Returns whether it did.
    fn track(
        &mut self,
        context: &Context,
        mut object: Object,
        events: &[Event],
        seen: &mut [bool],
    ) -> bool {
        let site = |event: &Event| &context.sites[event.site];
        object.captured_at =
            events.iter().find(|event| site(event).captures).map(|event| event.site);
        // Whoever keeps the address of a `readonly` argument does not write through it either.
        let readonly =
            context.function.params.get(object.value).is_some_and(|param| param.readonly);
        if object.kind == ObjectKind::GridConstant
            || (readonly
                && object.captured_at.is_some()
                && context.has_cvta_param
                && !context.casts_to_local)
        {
            self.add(Object { kind: ObjectKind::GridConstant, ..object });
            return true;
        }
        let is_fill = |event: &Event| {
            object
                .mirror
                .as_ref()
                .is_some_and(|mirror| mirror.fills.binary_search(&event.site).is_ok())
        };
        let (fills, writes): (Vec<Event>, Vec<Event>) = events
            .iter()
            .filter(|event| site(event).writes || site(event).captures)
            .partition(|event| is_fill(event));
        let limits = &context.function.limits;
        let varies = |event: &Event| event.offsets.fixed().is_none();
        if !object.launched()
            && (object.captured_at.is_some()
                || !events.iter().any(varies)
                || limits.check(Limit::Stores, writes.len() > MOST_FORWARDED))
        {
            return false;
        }
        let reads: Vec<_> = events.iter().filter(|event| site(event).reads).collect();
        let pairs = reads.len() * writes.len();
        let tractable =
            !limits.check(Limit::Pairs, pairs > MOST_PAIRS || pairs * fills.len() > MOST_TRIPLES);
        limits.check(Limit::Blocks, pairs > 0 && !context.function.cfg.tracks_all_blocks());
        let mut visible: Vec<_> = fills
            .iter()
            .chain(writes.iter().filter(|_| !tractable))
            .map(|write| write.site)
            .collect();
        let (by_place, mut findings) = (ByPlace::new(&writes), Vec::new());
        for &read in reads {
            let reaches = |write: &Event| {
                write.may_overlap(&read) && context.may_follow(site(write).at, site(&read).at)
            };
            let mut reaching: Vec<_> = if tractable {
                by_place.near(&read).into_iter().filter(reaches).collect()
            } else {
                writes[..1].to_vec()
            };
            if tractable {
                drop_replaced(context, &read, &mut reaching);
            }
            visible.extend(reaching.iter().map(|write| write.site));
            let mirrored =
                object.mirror.as_ref().filter(|mirror| mirror.serves(context, &object, &read));
            reaching.retain(|write| {
                !tractable
                    || mirrored.is_none_or(|mirror| !mirror.overwrites(context, write, &read))
            });
            let starts_launched = object.kind == ObjectKind::Argument || mirrored.is_some();
            let refilled = |write: &Event| {
                object
                    .mirror
                    .as_ref()
                    .is_some_and(|mirror| mirrored.is_none() || mirror.may_refill(context, write))
            };
            let forwardable = tractable && !reaching.iter().any(refilled);
            findings.push(Finding {
                event: read,
                pristine: starts_launched && reaching.is_empty() && site(&read).plain,
                spoiled_by: reaching.first().map(|write| write.site),
                forwards: forwardable.then(|| forwards(context, &read, &reaching)).flatten(),
            });
        }
        let serves = |found: &Finding| found.pristine || found.forwards.is_some();
        if object.mirror.is_some() && !findings.iter().any(serves) {
            return false;
        }
        let mut findings: FxHashMap<_, _> =
            findings.into_iter().map(|found| (found.event.site, found)).collect();
        let is_pristine = |event: &Event| match site(event).kind {
            SiteKind::Compare => compares_alike(context, &object, site(event)),
            _ => findings.get(&event.site).is_some_and(|found| found.pristine),
        };
        let pristine: Vec<_> = events.iter().map(is_pristine).collect();
        let is_clean = |event: &Event| {
            is_pristine(event) || (site(event).kind == SiteKind::Compare && !site(event).captures)
        };
        let (clean, dirty) =
            events.iter().filter(|event| !is_fill(event)).partition(|it| is_clean(it));
        let visible = FxHashSet::from_iter(visible);
        let uses = Uses { dirty, clean, fills: fills.clone() };
        let (slices, mut needs) = slices::cut(context, &object, uses, |it| visible.contains(&it));
        fills.iter().for_each(|fill| _ = needs.remove(&fill.site));
        visible.into_iter().for_each(|write| seen[write] = true);
        object.crowding = slices::crowding(context, &slices);
        object.slices = slices;
        for (event, pristine) in events.iter().zip(pristine) {
            let found = findings.remove(&event.site);
            let need =
                needs.get(&event.site).map_or(StorageNeed::Nothing, |&it| StorageNeed::Slice(it));
            let effects = &mut self.effects[event.site];
            effects.accesses.push(ObjectAccess {
                object: self.objects.next_idx(),
                bytes: event.span(),
                need,
            });
            effects.pristine &= pristine || !object.launched();
            effects.spoiled_by = effects
                .spoiled_by
                .or(found.as_ref().map_or(object.captured_at, |found| found.spoiled_by));
            effects.forwards = found.and_then(|found| found.forwards);
        }
        count_neighbours(context, &object, &writes, &mut self.effects);
        self.add(object);
        true
    }
}

/// The arguments, then the slots in the order of their first use: a mirror after its source.
fn trackable_objects(context: &Context) -> Vec<(Object, Vec<Event>)> {
    let function = context.function;
    let object = |value, kind, size: u64, align| {
        (
            Object {
                value,
                kind,
                size: size as i64,
                align,
                mirror: None,
                captured_at: None,
                slices: Vec::new(),
                crowding: 0,
            },
            Vec::new(),
        )
    };
    let arguments =
        function.params.iter().enumerate().filter(|&(value, _)| {
            function.kernel && function.space_of(value) == Some(Space::Generic)
        });
    let mut found: Vec<_> = arguments
        .filter_map(|(value, param)| {
            let kind = if param.grid_constant && context.has_cvta_param {
                ObjectKind::GridConstant
            } else {
                ObjectKind::Argument
            };
            Some(object(value, kind, param.byval?, param.align?))
        })
        .collect();
    let mut index: FxHashMap<_, _> =
        found.iter().enumerate().map(|(index, (object, _))| (object.value, index)).collect();
    for (id, site) in context.sites.iter().enumerate() {
        let in_param_space =
            function.space_of(site.pointer) == Some(Space::Param) && !site.reads && !site.writes;
        for &(root, offsets) in site
            .pointers(function)
            .iter()
            .flat_map(|&pointer| &context.origins.of(pointer).roots)
            .filter(|_| !in_param_space)
        {
            if let Op::Alloca { size: Some(size @ 1..0x100_0000), align } = function.values[root].op
                && function.optimise
                && function.space_of(root) == Some(Space::Generic)
            {
                index.entry(root).or_insert_with(|| {
                    found.push(object(root, ObjectKind::Slot, size, align));
                    found.len() - 1
                });
            }
            let Some((object, events)) = index.get(&root).map(|&index| &mut found[index]) else {
                continue;
            };
            let size = object.size.max(1);
            let whole = Event { site: id, offsets: Offsets::ZERO, bytes: size };
            // An access that is out of bounds is undefined, so only the offsets within them count.
            let bounded =
                site.bytes.map(|bytes| bytes.clamp(1, 1 << 27) as i64).and_then(|bytes| {
                    Some(Event { site: id, offsets: offsets.within(0, size - bytes)?, bytes })
                });
            if events.last().is_none_or(|last: &Event| last.site != id) {
                let up_to_longest = || {
                    let (first, last) = offsets.within(0, size - 1)?.bounds();
                    let end = size
                        .min(last + range::longest(function, site.at)?.clamp(1, 1 << 27) as i64);
                    Some(Event { site: id, offsets: Offsets::exactly(first), bytes: end - first })
                };
                events.push(bounded.or_else(up_to_longest).unwrap_or(whole));
            }
        }
    }
    found
}

/// Whether a comparison comes out the same with the parameter's address as with the copy's.
fn compares_alike(context: &Context, object: &Object, site: &Site) -> bool {
    let anywhere = site.compares_alike_anywhere(context.function, context.origins);
    let tests_equality = matches!(
        context.function.values[site.at].op,
        Op::Compare(Relation::Equal | Relation::Unequal)
    );
    site.plain
        && match &object.mirror {
            Some(mirror) => anywhere && mirror.is_steady(context),
            None => {
                object.kind == ObjectKind::Argument
                    && (anywhere || (tests_equality && object.captured_at.is_none()))
            }
        }
}

/// Tells each store how many LLVM's vectoriser can merge it with.
fn count_neighbours(
    context: &Context,
    object: &Object,
    writes: &[Event],
    effects: &mut [SiteEffects],
) {
    let mut windows = FxHashMap::<_, SmallVec<[SiteId; 4]>>::default();
    for write in writes.iter().filter(|write| context.is_simple(write.site)) {
        if let Some(offset) = write.offsets.fixed()
            && let [.., ObjectAccess { need: StorageNeed::Slice(slice), .. }] =
                effects[write.site].accesses[..]
        {
            let Slice { bytes, align, .. } = &object.slices[slice];
            let window = (offset - bytes.start) / WIDEST_ACCESS.min(*align) as i64;
            let block = context.function.values[context.sites[write.site].at].block;
            windows.entry((slice, window, block, write.bytes)).or_default().push(write.site);
        }
    }
    for ((.., bytes), sites) in windows {
        let count = sites.len().min((WIDEST_ACCESS as i64 / bytes).max(1) as usize);
        sites.into_iter().for_each(|site| effects[site].merged_with = count as u8);
    }
}

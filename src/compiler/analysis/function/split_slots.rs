//! Slots that hold launched bytes, but that no one mirror describes: two arguments side by side,
//! or an argument of which a part was written first. Cut apart, each piece may be a mirror.

use super::storage::overlap;
use crate::compiler::{
    analysis::{Shape, SiteId, SiteKind},
    ir::{Function, Op, ValueId},
};
use std::{collections::BTreeMap, ops::Range};

pub(crate) struct Cut {
    pub slot: ValueId,
    /// In order. No site reads a byte outside them.
    pub pieces: Vec<Range<i64>>,
    /// With the bytes that each may touch. Only a memcpy or memset spans several pieces.
    pub sites: Vec<(SiteId, Range<i64>)>,
}

pub(crate) fn cuts(function: &Function, shape: &Shape) -> Vec<Cut> {
    let mut by_slot: BTreeMap<_, Vec<_>> = BTreeMap::new();
    let has_arguments =
        shape.storage.objects.iter().any(|object| object.value < function.params.len());
    for (id, site) in shape.sites.iter().enumerate().filter(|_| has_arguments && function.optimise)
    {
        let roots =
            site.pointers(function).iter().flat_map(|&pointer| &shape.origins.of(pointer).roots);
        roots.for_each(|root| by_slot.entry(root.0).or_default().push(id));
    }
    by_slot.into_iter().filter_map(|(slot, sites)| cut(function, shape, slot, &sites)).collect()
}

fn cut(function: &Function, shape: &Shape, slot: ValueId, ids: &[SiteId]) -> Option<Cut> {
    let Op::Alloca { size: Some(size @ ..0x100_0000), .. } = function.values[slot].op else {
        return None;
    };
    let (mut sites, mut whole) = (Vec::new(), Vec::new());
    let (mut holds_launched_bytes, mut stays) = (false, false);
    for &id in ids {
        let (site, touch) = (&shape.sites[id], &shape.storage.touches[id]);
        let value = &function.values[site.at];
        let bytes = site
            .bytes
            .filter(|_| site.plain && matches!(site.kind, SiteKind::Read | SiteKind::Write))?;
        let offsets = shape
            .origins
            .of(site.pointer)
            .direct()?
            .1
            .within(0, size.checked_sub(bytes).filter(|_| bytes > 0)? as i64)?;
        let source = match value.op {
            Op::Copy(_) if site.writes => Some(site.at),
            Op::Store(_) => {
                Some(value.args[0]).filter(|&word| matches!(function.values[word].op, Op::Load(_)))
            }
            _ => None,
        };
        let source = source.and_then(|at| shape.sites_at(at).last()).filter(|&source| source != id);
        if source.is_some_and(|source| shape.sites[source].at == site.at && ids.contains(&source)) {
            return None;
        }
        holds_launched_bytes |=
            source.is_some_and(|source| shape.storage.touches[source].all_launched);
        stays |= site.reads
            && offsets.fixed().is_none()
            && !(touch.all_launched && touch.pristine)
            && touch.forwards.is_none();
        let is_fixed = shape.origins.of(site.pointer).direct()?.1.fixed().is_some();
        sites.push((id, offsets.span(bytes as i64)));
        if !(site.writes && is_fixed && matches!(value.op, Op::Copy(_) | Op::Fill(_))) {
            whole.push(offsets.span(bytes as i64));
        }
    }
    whole.sort_by_key(|span| span.start);
    let mut pieces: Vec<Range<i64>> = Vec::new();
    for span in whole {
        match pieces.last_mut().filter(|last| overlap(last, &span)) {
            Some(last) => last.end = last.end.max(span.end),
            None => pieces.push(span),
        }
    }
    let is_smaller = pieces.iter().all(|piece| piece.end - piece.start < size as i64);
    (holds_launched_bytes && stays && is_smaller).then_some(Cut { slot, pieces, sites })
}

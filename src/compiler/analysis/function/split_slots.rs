//! Slots that hold launched bytes, but that no one mirror describes: two arguments side by side,
//! or an argument of which a part was written first. Split, each piece may be a mirror.

use crate::base::bytes::merge_overlapping;
use crate::compiler::{
    analysis::{FunctionFacts, SiteId, SiteKind},
    ir::{Function, Op, ValueId},
};
use std::ops::Range;

pub(crate) struct SplitSlot {
    pub slot: ValueId,
    /// In order. No site reads a byte outside them.
    pub pieces: Vec<Range<i64>>,
    /// With the bytes that each may touch. Only a memcpy or memset spans several pieces.
    pub sites: Vec<(SiteId, Range<i64>)>,
}

pub(crate) fn slots_to_split(function: &Function, facts: &FunctionFacts) -> Vec<SplitSlot> {
    let has_arguments =
        facts.storage.objects.iter().any(|object| object.value < function.params.len());
    let slots = if has_arguments { facts.sites_by_slot(function) } else { Default::default() };
    slots.into_iter().filter_map(|(slot, sites)| split(function, facts, slot, &sites)).collect()
}

fn split(
    function: &Function,
    facts: &FunctionFacts,
    (slot, size): (ValueId, i64),
    ids: &[SiteId],
) -> Option<SplitSlot> {
    let size = size as u64;
    let (mut sites, mut whole) = (Vec::new(), Vec::new());
    let (mut holds_launched_bytes, mut stays) = (false, false);
    for &id in ids {
        let (site, effects) = (&facts.sites[id], &facts.storage.effects[id]);
        let value = &function.values[site.at];
        let bytes = site
            .bytes
            .filter(|_| site.plain && matches!(site.kind, SiteKind::Read | SiteKind::Write))?;
        let offsets = facts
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
        let source = source.and_then(|at| facts.sites_at(at).last()).filter(|&source| source != id);
        if source.is_some_and(|source| facts.sites[source].at == site.at && ids.contains(&source)) {
            return None;
        }
        holds_launched_bytes |=
            source.is_some_and(|source| facts.storage.effects[source].all_launched);
        stays |= site.reads
            && offsets.fixed().is_none()
            && !(effects.all_launched && effects.pristine)
            && effects.forwards.is_none();
        let is_fixed = facts.origins.of(site.pointer).direct()?.1.fixed().is_some();
        sites.push((id, offsets.span(bytes as i64)));
        if !(site.writes && is_fixed && matches!(value.op, Op::Copy(_) | Op::Fill(_))) {
            whole.push(offsets.span(bytes as i64));
        }
    }
    let pieces =
        Vec::from_iter(merge_overlapping(whole, Range::clone).into_iter().map(|group| group.0));
    let is_smaller = pieces.iter().all(|piece| piece.end - piece.start < size as i64);
    (holds_launched_bytes && stays && is_smaller).then_some(SplitSlot { slot, pieces, sites })
}

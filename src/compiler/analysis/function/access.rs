//! One site's access to one object, and the function that it happens in.

use super::{
    offsets::Offsets,
    origin::Origins,
    site::{Site, SiteId, SiteKind},
};
use crate::compiler::ir::{Function, Op, ValueId};
use std::ops::Range;

/// One site's access to one object.
#[derive(Clone, Copy)]
pub(super) struct Event {
    pub site: SiteId,
    pub offsets: Offsets,
    pub bytes: i64,
}

impl Event {
    pub fn span(&self) -> Range<i64> {
        self.offsets.span(self.bytes)
    }

    pub fn may_overlap(&self, other: &Self) -> bool {
        self.offsets.may_overlap(self.bytes, other.offsets, other.bytes)
    }
}

/// Events, sorted so that those near another are quick to find.
pub(super) struct ByPlace {
    /// By their first bytes.
    short: Vec<Event>,
    long: Vec<Event>,
}

impl ByPlace {
    const SHORT: i64 = 16;

    pub fn new(events: &[Event]) -> Self {
        let is_short = |event: &&Event| event.span().end - event.span().start <= Self::SHORT;
        let (mut short, long): (Vec<Event>, _) = events.iter().partition(is_short);
        short.sort_by_key(|event| event.span().start);
        Self { short, long }
    }

    /// All that may overlap `event`, and some more, in the order of their sites.
    pub fn near(&self, event: &Event) -> Vec<Event> {
        let [first, end] = [event.span().start - Self::SHORT, event.span().end]
            .map(|start| self.short.partition_point(|it| it.span().start < start));
        let mut near = [&self.short[first..end], &self.long].concat();
        near.sort_by_key(|event| event.site);
        near
    }
}

pub(super) struct Context<'a> {
    pub function: &'a Function,
    pub sites: &'a [Site],
    pub origins: &'a Origins,
    pub has_cvta_param: bool,
    /// Whether code in the module may take a kept address to be local, which a parameter's is not.
    pub casts_to_local: bool,
    /// How many stack slots the function has.
    pub slot_count: usize,
}

impl Context<'_> {
    /// Whether `later` may run after `earlier`. A call's operands all act at once.
    pub fn may_follow(&self, earlier: ValueId, later: ValueId) -> bool {
        let (from, to) = (self.function.values[earlier].block, self.function.values[later].block);
        (from == to && earlier <= later) || self.function.cfg.reaches(from, to)
    }

    pub fn in_cycle(&self, at: ValueId) -> bool {
        self.function.cfg.in_cycle[self.function.values[at].block]
    }

    pub fn is_direct(&self, site: SiteId) -> bool {
        self.origins.of(self.sites[site].pointer).direct().is_some()
    }

    pub fn is_transfer(&self, site: SiteId) -> bool {
        matches!(self.function.values[self.sites[site].at].op, Op::Copy(_) | Op::Fill(_))
    }

    /// A plain load or store of one value at a root plus offsets.
    pub fn is_simple(&self, site: SiteId) -> bool {
        let Site { at, plain, kind, .. } = self.sites[site];
        plain
            && kind != SiteKind::Escape
            && self.is_direct(site)
            && matches!(self.function.values[at].op, Op::Load(_) | Op::Store(_))
    }
}

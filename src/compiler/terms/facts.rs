//! The facts about a term's atoms, as guards see them.

use super::Role;
use crate::compiler::{
    analysis::AccessPattern,
    target::{Space, Target},
};

pub(crate) struct GuardFacts {
    pub sites: Vec<SiteFacts>,
    pub values: Vec<ValueFacts>,
    pub objects: Vec<ObjectFacts>,
    pub offsets: Vec<OffsetFacts>,
    pub target: Target,
    /// False at -O0 and under `optnone`.
    pub optimising: bool,
    pub kernel: bool,
}

/// Each flag is explained at the guard of the same name.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SiteFacts {
    pub role: Role,
    pub plain: bool,
    pub pristine: bool,
    pub invariant: bool,
    pub marked_invariant: bool,
    pub single: bool,
    pub forwardable: bool,
    pub counted: bool,
    pub starts_launched: bool,
    pub dead: bool,
    pub by_value: bool,
    pub takes_global: bool,
    pub takes_shared: bool,
    pub lendable: bool,
    pub specialisable: bool,
    pub can_lend: bool,
    pub size: Option<u64>,
    pub alignment: u64,
    /// The spread of a site that may read parameter space, and else 1.
    pub spread_in_params: u8,
    /// Nothing is known here unless [`Wanted::patterns`](super::Wanted::patterns) asks.
    pub pattern: AccessPattern,
    /// From the start of its argument or slot, where that is fixed.
    pub offset: Option<i64>,
    pub stores: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueFacts {
    /// The space of its type.
    pub space: Space,
    pub points_into: Spaces,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct ObjectFacts {
    pub size: u64,
    pub alignment: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct OffsetFacts {
    pub fixed: Option<i64>,
}

/// The spaces that a pointer's sources are in. `Generic` stands for a source of unknown space, and
/// `Param` also for a copy or mirror of an argument.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Spaces(u8);

impl Spaces {
    pub const NULL: Self = Self(1 << Space::ALL.len());

    /// Set beside `Param` where the source is a copy or a mirror, not the argument itself.
    pub const COPY: Self = Self(2 << Space::ALL.len());

    pub fn of(space: Space) -> Self {
        Self(1 << space as u8)
    }

    pub fn union(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub fn intersection(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }

    pub fn without(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }

    pub fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    /// The marks for null and copies are left out.
    pub fn iter(self) -> impl Iterator<Item = Space> {
        Space::ALL.into_iter().filter(move |&space| self.meets(Self::of(space)))
    }
}

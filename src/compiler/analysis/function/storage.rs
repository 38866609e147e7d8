//! Private memory by byte range: which bytes of a kernel's by-value arguments and stack slots each
//! site touches, which writes it can see, and so what storage it needs.

use super::site::SiteId;
use crate::compiler::ir::{BlockId, ValueId};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use smallvec::SmallVec;
use std::ops::Range;

index_vec::define_index_type! {
    pub(crate) struct ObjectId = usize;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ObjectKind {
    /// A kernel's by-value argument, of which each thread may have a copy.
    Argument,
    /// One that is never copied, and whose one address is the parameter's.
    GridConstant,
    Slot,
}

pub(crate) struct Object {
    /// The parameter or the alloca.
    pub value: ValueId,
    pub kind: ObjectKind,
    pub size: i64,
    pub align: u64,
    pub mirror: Option<Mirror>,
    /// The first site after which anything may access it.
    pub captured_at: Option<SiteId>,
    /// The parts that are written, or read after a write, in order.
    pub slices: Vec<Slice>,
}

impl Object {
    /// Whether it starts out with bytes that parameter space also holds.
    pub fn launched(&self) -> bool {
        self.kind != ObjectKind::Slot || self.mirror.is_some()
    }
}

pub(crate) struct Slice {
    pub bytes: Range<i64>,
    /// Whether every access is at a fixed offset, so that LLVM keeps it in registers.
    pub in_registers: bool,
    /// Of the place where it would be filled.
    pub frequency: u64,
    /// The writes that must happen if it exists.
    pub writes: Vec<SiteId>,
}

/// What must exist for a site to use an object's private storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StorageNeed {
    Slice(usize),
    /// The object as it starts out.
    Whole,
    /// The site fills a mirror, and is needed only by others.
    Nothing,
}

#[derive(Clone)]
pub(crate) struct ObjectAccess {
    pub object: ObjectId,
    pub bytes: Range<i64>,
    pub need: StorageNeed,
}

/// How one site relates to the tracked objects.
#[derive(Clone)]
pub(crate) struct SiteEffects {
    pub accesses: SmallVec<[ObjectAccess; 1]>,
    /// Whether parameter space can stand in for every argument and mirror among them.
    pub pristine: bool,
    /// Whether it points into nothing but arguments and mirrors.
    pub all_launched: bool,
    /// A write or a capture that keeps it from being pristine.
    pub spoiled_by: Option<SiteId>,
    /// A write that matters only if some read uses the private storage.
    pub optional: bool,
    /// A write that no read can see.
    pub dead: bool,
    /// For a load: each store that it may see, latest last, with where a piece of the load's size starts in it.
    pub forwards: Option<Vec<(SiteId, i64)>>,
}

#[derive(Default)]
pub(crate) struct Storage {
    pub objects: IndexVec<ObjectId, Object>,
    /// By site.
    pub effects: Vec<SiteEffects>,
    by_value: FxHashMap<ValueId, ObjectId>,
}

impl Storage {
    pub fn object_at(&self, value: ValueId) -> Option<ObjectId> {
        self.by_value.get(&value).copied()
    }

    pub(super) fn add(&mut self, object: Object) {
        self.by_value.insert(object.value, self.objects.next_idx());
        self.objects.push(object);
    }
}

/// The address that a slot's first byte was copied from.
#[derive(Clone, PartialEq)]
pub(crate) enum Source {
    At {
        pointer: ValueId,
        offset: i64,
    },
    Select {
        condition: ValueId,
        arms: Box<[Source; 2]>,
    },
    /// One source for each predecessor of the block, in their order.
    Phi {
        block: BlockId,
        arms: Vec<Source>,
    },
}

pub(crate) struct Mirror {
    pub source: Source,
    /// In order.
    pub fills: Vec<SiteId>,
    /// The alignment of the source.
    pub align: u64,
    /// The offsets that lie within a parameter whatever the source's value.
    pub(super) in_bounds: Range<i64>,
    /// Whether that holds before any fill has used the source.
    pub(super) is_always_valid: bool,
    /// The first instruction that can use the source.
    pub(super) source_ready: ValueId,
    pub(super) filled: Vec<Filled>,
}

/// What holds once a filling is complete.
pub(super) struct Filled {
    /// The first instruction after it.
    pub(super) ready: ValueId,
    /// The offsets that are known to lie within a parameter.
    pub(super) readable: Range<i64>,
    /// The bytes that are filled on every path, up to their first gap.
    pub(super) covered: Range<i64>,
}

//! Private memory by byte range: which bytes of a kernel's by-value arguments and stack slots each
//! site touches, which writes it can see, and so what storage it needs.

use super::site::SiteId;
use crate::compiler::ir::{BlockId, LoopId, ValueId};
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
    /// First the parts that are written, or read after a write, in order. Then, again in order, the
    /// larger ones that it takes for the other sites to use private memory too.
    pub slices: Vec<Slice>,
    /// What it takes of occupancy to keep its indexed slices in registers: the words beyond those
    /// that a thread has to spare, times the frequency of all that the function executes.
    pub crowding: u64,
}

impl Object {
    /// Whether it starts out with bytes that parameter space also holds.
    pub fn launched(&self) -> bool {
        self.kind != ObjectKind::Slot || self.mirror.is_some()
    }
}

/// Some bytes of an object that are kept together, if a plan keeps them at all.
pub(crate) struct Slice {
    /// What its sites access.
    pub touched: Range<i64>,
    /// The same, from an offset that is as aligned as they claim to be.
    pub bytes: Range<i64>,
    pub align: u64,
    pub placement: Placement,
    /// Whether every access is at a fixed offset, so that LLVM keeps it in registers.
    pub in_registers: bool,
    /// Whether some site keeps LLVM from promoting it, as one at a run-time offset does.
    pub stays_in_memory: bool,
    /// The loops to unroll for all offsets to be fixed, each with the instructions that this adds.
    pub unrolling: Option<Vec<(LoopId, u64)>>,
    /// The last block that runs once and before all its sites, where an argument's bytes are copied.
    pub filled_in: BlockId,
    /// The writes that must happen if it exists.
    pub writes: Vec<SiteId>,
    /// The smaller slices that it takes in.
    pub inner: Range<usize>,
}

/// How freely a slice can be placed, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Placement {
    /// Each site's address can be worked out afresh from its offset.
    Apart,
    /// Each site's pointer lies in this object alone, so a constant can be added to it.
    Shifted,
    /// Some site needs the pointer as it is. All such sites share one slice.
    Fixed,
}

/// What must exist for a site to use an object's private storage.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum StorageNeed {
    Slice(usize),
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
    /// How many stores at fixed offsets, this one included, LLVM can merge into one access.
    pub merged_with: u8,
    /// A write that no read can see.
    pub dead: bool,
    /// For a load: what it may see of each store, latest last.
    pub forwards: Option<Vec<Piece>>,
}

/// As many bytes of a store as a load reads.
#[derive(Clone, Copy)]
pub(crate) struct Piece {
    pub store: SiteId,
    /// Where it starts in the store.
    pub start: i64,
    /// Where it starts in the object, if that is fixed.
    pub offset: Option<i64>,
    /// Whether the store has always run by then.
    pub has_run: bool,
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

    /// The slice that a site uses, if it uses one alone.
    pub fn only_slice(&self, site: SiteId) -> Option<&Slice> {
        match self.effects.get(site)?.accesses[..] {
            [ObjectAccess { object, need: StorageNeed::Slice(slice), .. }] => {
                Some(&self.objects[object].slices[slice])
            }
            _ => None,
        }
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

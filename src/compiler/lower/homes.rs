//! Where the tracked objects live once a plan is applied.

use crate::base::bytes::{overlap, power_of_two_in};
use crate::compiler::{
    analysis::{FunctionFacts, ObjectId, SiteId, StorageNeed},
    edit::copy::End,
    ir,
};
use crate::llvm::{Builder, Value};
use index_vec::IndexVec;
use rustc_hash::FxHashMap;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Homes {
    pub objects: IndexVec<ObjectId, Home>,
    /// The sites that go to a part of their own, each with the base that it adds its offset to.
    pub own_bases: FxHashMap<SiteId, Value>,
    /// The parts of arguments, each with its parameter and the place where it is to be filled.
    pub unfilled: Vec<(ObjectId, Value, Part, ir::ValueId)>,
}

#[derive(Default)]
pub(super) struct Home {
    /// An argument's address in parameter space.
    pub param: Option<Value>,
    /// What stands for the object's generic address in the plan's pointers.
    pub base: Option<Value>,
    /// `None` for a slot that stays as it is.
    pub parts: Option<Vec<Part>>,
}

/// An alloca that holds some bytes of an object.
#[derive(Clone)]
pub(super) struct Part {
    pub alloca: Value,
    pub bytes: Range<i64>,
}

/// A place within a part.
pub(super) struct Within(Value, i64);

impl Within {
    pub fn end(&self, builder: &Builder) -> End {
        (builder.offset(self.0, self.1), self.0.alignment().min(power_of_two_in(self.1) as u64))
    }
}

impl Homes {
    pub fn param(&self, object: ObjectId) -> Option<Value> {
        self.objects[object].param
    }

    pub fn base(&self, object: ObjectId) -> Option<Value> {
        self.objects[object].base
    }

    pub fn own_base(&self, site: SiteId) -> Option<Value> {
        self.own_bases.get(&site).copied()
    }

    /// For a memcpy that fills a mirror that lives in several parts: where each piece goes, and which of the
    /// memcpy's bytes it is.
    pub fn parts_filled_by(
        &self,
        facts: &FunctionFacts,
        site: SiteId,
    ) -> Option<Vec<(Within, Range<i64>)>> {
        let fill = facts.storage.effects[site]
            .accesses
            .first()
            .filter(|access| access.need == StorageNeed::Nothing)?;
        let piece = |part: &Part| {
            let (start, end) =
                (part.bytes.start.max(fill.bytes.start), part.bytes.end.min(fill.bytes.end));
            (
                Within(part.alloca, start - part.bytes.start),
                start - fill.bytes.start..end - fill.bytes.start,
            )
        };
        Some(
            self.objects[fill.object]
                .parts
                .as_ref()?
                .iter()
                .filter(|part| overlap(&part.bytes, &fill.bytes))
                .map(piece)
                .collect(),
        )
    }
}

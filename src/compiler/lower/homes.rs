//! Where the tracked objects live once a plan is applied.

use crate::base::bytes::{contains, overlap, power_of_two_in};
use crate::compiler::{
    analysis::{FunctionFacts, ObjectId, SiteId, StorageNeed},
    edit::copy::End,
    ir,
};
use crate::llvm::{Builder, Value};
use index_vec::IndexVec;
use std::ops::Range;

#[derive(Default)]
pub(super) struct Homes {
    pub objects: IndexVec<ObjectId, Home>,
    /// The parts of arguments, each with its parameter and the place where it is to be filled.
    pub unfilled: Vec<(ObjectId, Value, Part, ir::ValueId)>,
}

#[derive(Default)]
pub(super) struct Home {
    /// An argument's address in parameter space.
    pub param: Option<Value>,
    /// What stands for the object's generic address in the plan's pointers.
    pub base: Option<Value>,
    /// In order. `None` for a slot that stays as it is.
    pub parts: Option<Vec<Part>>,
}

/// Some bytes of an object, in an alloca.
#[derive(Clone)]
pub(super) struct Part {
    pub alloca: Value,
    /// Where they start in it.
    pub position: i64,
    pub bytes: Range<i64>,
    /// Those of them that its sites access.
    pub touched: Range<i64>,
    pub way: Way,
    pub in_registers: bool,
    pub stays_in_memory: bool,
}

/// How a site gets its address in a part.
#[derive(Clone, Copy)]
pub(super) enum Way {
    /// It adds this to the plan's pointer.
    Shifted(i64),
    /// It adds its offset in the object to this.
    From(Value),
}

impl Part {
    /// Takes an offset in the object.
    pub fn at(&self, offset: i64) -> Within {
        Within(self.alloca, self.position + offset - self.bytes.start)
    }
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

    pub fn way(&self, facts: &FunctionFacts, site: SiteId) -> Way {
        let way = || {
            let [access] = &facts.storage.effects[site].accesses[..] else { return None };
            let parts = self.objects[access.object].parts.as_ref()?;
            let index = parts.partition_point(|part| part.touched.end <= access.bytes.start);
            Some(parts.get(index).filter(|part| contains(&part.touched, &access.bytes))?.way)
        };
        way().unwrap_or(Way::Shifted(0))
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
            (part.at(start), start - fill.bytes.start..end - fill.bytes.start)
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

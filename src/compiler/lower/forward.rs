//! Gives a load the values of earlier stores through selects.

use super::{function::Lowering, pointer::Offset};
use crate::base::bytes::WIDEST_ACCESS;
use crate::compiler::{
    analysis::{Piece, SiteId},
    ir,
    plan::Detail,
    terms::Op,
};
use crate::llvm::{Predicate, Value};
use rustc_hash::FxHashSet;

/// No access is so far below its object, so a store that has not run matches no load.
const NOWHERE: i64 = i32::MIN as i64;

impl Lowering<'_> {
    /// `start` is what the load reads if it sees none of them, unless that is undefined.
    pub fn forward(&self, site: SiteId, start: Option<Value>, insert_before: Value) -> Value {
        let ty = self.value(self.facts.sites[site].at).ty();
        let (offset, narrow) = (self.offset_of(site), self.module.int_type(32));
        // Offsets within an object are small, so their low 32 bits tell them apart.
        let bytes = offset.bytes(self.builder.before(insert_before), narrow);
        let pieces = self.facts.storage.effects[site].forwards.iter().flatten();
        // Where nothing was stored before, a store that has not run is as good as what is there.
        let mut stored_at = start.is_none().then(FxHashSet::default);
        let mut value = start;
        for &Piece { store, start, offset: fixed, has_run } in pieces {
            let [offset_slot, value_slot] = self.remembered[&store];
            let builder = self.builder.before(insert_before);
            let stored = builder.load(ty, builder.offset(value_slot, start), 1);
            stored_at.take_if(|_| fixed.is_none());
            let is_first = stored_at.as_mut().is_some_and(|offsets| offsets.insert(fixed));
            let Some(earlier) = value.replace(stored) else { continue };
            let (left, right) = match fixed.filter(|_| has_run || is_first) {
                Some(fixed) => {
                    self.by_index(&offset, fixed).unwrap_or((bytes, narrow.constant(fixed)))
                }
                None => {
                    let last = builder.load(narrow, offset_slot, offset_slot.alignment());
                    (bytes, builder.add(last, narrow.constant(start)))
                }
            };
            let is_seen = builder.compare(Predicate::LLVMIntEQ, left, right);
            value = Some(builder.select(is_seen, stored, earlier));
        }
        value.unwrap_or(ty.zero())
    }

    /// The one index of `offset`, and the value with which that is `fixed`. An index can wrap round
    /// within its low 32 bits only if addresses are short.
    fn by_index(&self, offset: &Offset, fixed: i64) -> Option<(Value, Value)> {
        let [(index, scale @ 1..0x100_0000)] = offset.indices[..] else { return None };
        let (distance, narrow) = (fixed.checked_sub(offset.fixed)?, self.module.int_type(32));
        (self.module.layout().pointer_bytes(0) == 8 && distance % scale == 0)
            .then(|| (self.builder.resize(index, narrow, true), narrow.constant(distance / scale)))
    }

    /// Each write that is forwarded leaves its offset and its bytes in two slots, which LLVM turns
    /// into registers. A memcpy or memset fills the second when it is lowered itself.
    pub fn remember_forwarded_writes(&mut self) {
        for step in self.plan.steps.iter().filter(|step| step.op == Op::Forward) {
            let Detail::Site(load) = step.detail else { continue };
            for piece in self.facts.storage.effects[load.index].forwards.iter().flatten() {
                if !self.remembered.contains_key(&piece.store) {
                    self.remembered.insert(piece.store, self.remember(piece.store));
                }
            }
        }
    }

    fn remember(&self, id: SiteId) -> [Value; 2] {
        let site = &self.facts.sites[id];
        let (write, narrow) = (self.value(site.at), self.module.int_type(32));
        let is_store = matches!(self.function.values[site.at].op, ir::Op::Store(_));
        let builder = self.builder.before(self.handles.function.entry_block().first_after_phis());
        let bytes = self.module.int_type(8).array(site.bytes.unwrap_or(0));
        let slots = [
            builder.alloca(narrow, 4),
            builder.alloca(if is_store { write.operand(0).ty() } else { bytes }, WIDEST_ACCESS),
        ];
        builder.store(narrow.constant(NOWHERE), slots[0], 4);
        let offset = self.offset_of(id).bytes(builder.before(write), narrow);
        builder.store(offset, slots[0], 4);
        if is_store {
            builder.store(write.operand(0), slots[1], WIDEST_ACCESS);
        }
        slots
    }
}

//! Stack slots that are allocated outside the entry block.
//!
//! LLVM gives one whose size is, or folds to, a constant a single place in the fixed frame. All trips
//! of a loop then share it, and every thread pays for it.

use super::pin::Pinner;
use crate::compiler::target::Target;
use crate::llvm::{Block, Opcode, Place, Value};
use rustc_hash::FxHashSet;

/// No thread has more local memory.
const LARGEST_FRAME: u64 = 512 << 10;

impl Pinner<'_> {
    pub fn late_slots(&self, function: Value, target: &Target) {
        let has_alloca = target.ptx >= 73 && target.sm >= 52;
        let late = function.blocks().into_iter().skip(1).flat_map(Block::instructions);
        for slot in Vec::from_iter(late.filter(|it| it.opcode() == Some(Opcode::Alloca))) {
            let (count, size) = (slot.operand(0), self.module.layout().size(slot.allocated_type()));
            let may_be_huge = count
                .as_int()
                .is_none_or(|count| size.saturating_mul(count as u64) > LARGEST_FRAME);
            if (may_be_huge && has_alloca) || (may_be_kept(slot) && is_in_cycle(slot.block())) {
                let wide = self.builder.before(slot).resize(count, self.module.int_type(64), false);
                slot.set_operand(0, self.hidden(wide));
            }
        }
    }
}

/// Whether anything could still hold the address when the next one is allocated.
fn may_be_kept(slot: Value) -> bool {
    let (mut pending, mut seen) = (vec![slot], FxHashSet::default());
    while let Some(address) = pending.pop() {
        for user in address.each_user() {
            let is_not_captured = |index: u32| {
                let place = Place::Parameter(index);
                user.operand(index) != address
                    || user.has_attribute(place, "byval")
                    || user.attribute(place, "captures").is_some_and(|it| it.number() == 0)
            };
            match user.opcode() {
                Some(Opcode::Gep | Opcode::AddrSpaceCast | Opcode::Select | Opcode::Freeze) => {
                    pending.extend(seen.insert(user).then_some(user))
                }
                Some(Opcode::Load | Opcode::ICmp) => {}
                Some(Opcode::Store) if user.operand(0) != address => {}
                Some(Opcode::Call)
                    if ["llvm.mem", "llvm.lifetime."]
                        .iter()
                        .any(|it| user.callee().name().starts_with(it))
                        || (0..user.argument_count()).all(is_not_captured) => {}
                _ => return true,
            }
        }
    }
    false
}

fn is_in_cycle(block: Block) -> bool {
    let (mut pending, mut seen) = (Vec::from_iter(block.successors()), FxHashSet::default());
    while let Some(next) = pending.pop().filter(|_| !seen.contains(&block)) {
        if seen.insert(next) {
            pending.extend(next.successors());
        }
    }
    seen.contains(&block)
}

//! Packs the stack slots, and raises their alignment so that their accesses can be wider.
//!
//! It never pads the frame: a kernel must not take more stack for it.

use crate::base::bytes::{WIDEST_ACCESS, power_of_two_in};
use crate::compiler::edit::known_bits::InSlots;
use crate::llvm::{Module, Opcode, Value};
use std::cmp::Reverse;

/// ptxas rounds every frame up to this.
const FRAME_ALIGNMENT: u64 = 8;
/// Past this many slots, trying each in turn would take too long.
const MOST_SLOTS: usize = 64;

#[derive(Clone, Copy)]
struct Slot {
    alloca: Value,
    size: u64,
    align: u64,
}

/// As LLVM lays the slots out, in order.
fn frame_bytes(slots: &[Slot]) -> u64 {
    let end = slots.iter().fold(0, |end: u64, slot| end.next_multiple_of(slot.align) + slot.size);
    end.next_multiple_of(slots.iter().map(|slot| slot.align).fold(FRAME_ALIGNMENT, u64::max))
}

/// The most aligned come first, and among them the one that would need padding last.
fn packed(mut slots: Vec<Slot>) -> Vec<Slot> {
    let fit = |slot: &Slot| slot.align.min(power_of_two_in(slot.size as i64) as u64);
    slots.sort_by_key(|slot| Reverse((slot.align, fit(slot))));
    slots
}

pub(super) fn align_slots(module: &Module, function: Value) {
    let layout = module.layout();
    let slot = |alloca: Value| {
        let count = u32::try_from(alloca.operand(0).as_int()?).ok()?;
        let size = u32::try_from(layout.size(alloca.allocated_type())).ok()?.checked_mul(count)?;
        Some(Slot { alloca, size: size.into(), align: alloca.alignment() })
    };
    let allocas =
        function.entry_block().instructions().filter(|it| it.opcode() == Some(Opcode::Alloca));
    let Some(mut slots) = allocas.map(slot).collect::<Option<Vec<_>>>() else { return };
    let (room, tight) = (frame_bytes(&slots), packed(slots.clone()));
    let mut changed = frame_bytes(&tight) < room;
    let room = room.min(frame_bytes(&tight));
    if changed {
        slots = tight;
    }
    // Slots whose lifetimes do not overlap share their room, so any of them may make up the frame.
    let starts_lifetime = |user: Value| {
        user.opcode() == Some(Opcode::Call) && user.callee().name().starts_with("llvm.lifetime.")
    };
    let may_share =
        slots.iter().filter(|it| it.alloca.each_user().any(starts_lifetime)).count() > 1;
    let sizes = slots.iter().map(|slot| power_of_two_in(slot.size as i64) as u64);
    let most =
        sizes.min().filter(|_| may_share).map_or(WIDEST_ACCESS, |fit| fit.max(FRAME_ALIGNMENT));
    let mut largest_first = if slots.len() <= MOST_SLOTS { slots.clone() } else { Vec::new() };
    largest_first.sort_by_key(|slot| Reverse(slot.size));
    for slot in largest_first {
        let with = |align| {
            let raise =
                |&it: &Slot| if it.alloca == slot.alloca { Slot { align, ..it } } else { it };
            packed(slots.iter().map(raise).collect())
        };
        let useful = |&align: &u64| slot.align < align && align <= slot.size.min(most);
        let mut frames = [WIDEST_ACCESS, 8, 4, 2].into_iter().filter(useful).map(with);
        if let Some(frame) = frames.find(|frame| frame_bytes(frame) <= room) {
            (slots, changed) = (frame, true);
        }
    }
    let builder = module.builder();
    for slot in slots.iter().rev().filter(|_| changed) {
        slot.alloca.set_alignment(slot.align);
        let first = function.entry_block().first_after_phis();
        if first != slot.alloca {
            builder.before(first).take(slot.alloca);
        }
    }
    for access in function.instructions() {
        let address = match access.opcode() {
            Some(Opcode::Load) => access.operand(0),
            Some(Opcode::Store) => access.operand(1),
            _ => continue,
        };
        if let Some(known) = InSlots::of(layout, address) {
            access.set_alignment(access.alignment().max(known.alignment().min(WIDEST_ACCESS)));
        }
    }
}

//! What the IR shows of the low bits of a number, and of an address within stack slots.

use crate::base::bytes::power_of_two_in;
use crate::llvm::{Layout, Opcode, Value};
use rustc_hash::FxHashSet;
use smallvec::SmallVec;

const DEEPEST_NUMBER: u32 = 6;
const MOST_POINTERS: usize = 64;

/// A power of two that divides the number.
pub(crate) fn factor(number: Value) -> u64 {
    fn zeros(number: Value, depth: u32) -> u32 {
        let of = |index| zeros(number.operand(index), depth - 1);
        match (number.as_int(), number.opcode()) {
            (Some(number), _) => power_of_two_in(number).ilog2(),
            _ if depth == 0 => 0,
            (_, Some(Opcode::Shl)) => {
                of(0) + number.operand(1).as_int().map_or(0, |by| by.clamp(0, 64) as u32)
            }
            (_, Some(Opcode::Mul)) => of(0) + of(1),
            (_, Some(Opcode::And)) => of(0).max(of(1)),
            (_, Some(Opcode::Add | Opcode::Sub | Opcode::Or | Opcode::Xor)) => of(0).min(of(1)),
            (_, Some(Opcode::Select)) => of(1).min(of(2)),
            // A counter keeps the zeros that its start and its steps share.
            (_, Some(Opcode::Phi)) if number.operand_count() == 2 => {
                let steps =
                    |it: &Value| it.opcode() == Some(Opcode::Add) && it.operand(0) == number;
                let part = |it| Some(it).filter(steps).map_or(it, |sum| sum.operand(1));
                number.operands().map(|it| zeros(part(it), depth - 1)).min().unwrap_or(0)
            }
            (_, Some(Opcode::Trunc | Opcode::ZExt | Opcode::SExt)) => of(0),
            _ => 0,
        }
    }
    1 << zeros(number, DEEPEST_NUMBER).min(16)
}

/// An address that lies in one of some stack slots.
pub(crate) struct InSlots {
    pub slots: SmallVec<[Value; 1]>,
    /// A power of two that divides its offset from that slot.
    pub step: u64,
}

impl InSlots {
    pub fn of(layout: Layout, address: Value) -> Option<Self> {
        let mut found = Self { slots: SmallVec::new(), step: u64::MAX };
        let (mut pending, mut seen) = (vec![address], FxHashSet::default());
        while let Some(mut pointer) = pending.pop() {
            // Fixed offsets in a row may cancel.
            let mut fixed = 0_i64;
            while pointer.is_instruction() && pointer.ty().address_space().is_some() {
                match pointer.opcode()? {
                    Opcode::Gep => fixed = fixed.wrapping_add(found.pass(layout, pointer)),
                    Opcode::AddrSpaceCast => {}
                    _ => break,
                }
                pointer = pointer.operand(0);
            }
            found.step = found.step.min(power_of_two_in(fixed) as u64);
            match pointer.opcode()? {
                _ if !seen.insert(pointer) => {}
                _ if seen.len() > MOST_POINTERS => return None,
                Opcode::Alloca => found.slots.push(pointer),
                Opcode::Select => pending.extend(pointer.operands().skip(1)),
                Opcode::Phi => pending.extend(pointer.operands()),
                _ => return None,
            }
        }
        Some(found)
    }

    pub fn alignment(&self) -> u64 {
        self.slots.iter().map(|slot| slot.alignment()).fold(self.step, u64::min)
    }

    /// Takes in a GEP's run-time indices, and returns what the others add.
    fn pass(&mut self, layout: Layout, gep: Value) -> i64 {
        let (mut within, mut fixed) = (gep.gep_source_type().array(0), 0_i64);
        for index in gep.operands().skip(1) {
            match index.as_int() {
                Some(number) => {
                    fixed = fixed.wrapping_add(layout.member_offset(within, number as u64) as i64)
                }
                None => {
                    let stride = power_of_two_in(layout.stride(within) as i64) as u64;
                    self.step = self.step.min(stride * factor(index));
                }
            }
            within = within.member(index.as_int().unwrap_or(0) as u64);
        }
        fixed
    }
}

//! Addresses that are computed as integers from that of a stack slot or a variable.
//!
//! Instruction selection takes an object's address plus any index to lie in that object. As
//! integers, the sum may be another object's address, whose accesses it would then pass.

use super::pin::Pinner;
use crate::llvm::{Opcode, TypeKind, Value};
use rustc_hash::FxHashSet;
use std::collections::VecDeque;

/// The search from one sum, which takes the nearest terms first, gives up after this many.
const MOST_TERMS: usize = 256;

impl Pinner<'_> {
    pub fn sums_that_leave_an_object(&self, function: Value) {
        let layout = self.module.layout();
        for user in function.instructions() {
            // Put in memory or in another value, the sum may be forwarded to what reads a pointer.
            let operand = match user.opcode() {
                Some(Opcode::IntToPtr | Opcode::Store | Opcode::BitCast) => 0,
                Some(Opcode::InsertValue | Opcode::InsertElement) => 1,
                _ => continue,
            };
            let (sum, is_address) =
                (user.operand(operand), user.opcode() == Some(Opcode::IntToPtr));
            if !matches!(sum.ty().kind(), TypeKind::Int(_)) {
                continue;
            }
            let bits = layout.bits(if is_address { user.ty() } else { sum.ty() });
            if matches!(bits, 32 | 64) && moves_object(sum, is_address) {
                let word =
                    self.builder.before(user).resize(sum, self.module.int_type(bits as u32), false);
                user.set_operand(operand, self.hidden(word));
            }
        }
    }
}

/// Whether both an object's address and something else that is not a number go into `sum`.
/// `is_address` is the answer if the search gives up before it meets an object.
fn moves_object(sum: Value, is_address: bool) -> bool {
    let (mut pending, mut seen) = (VecDeque::from([sum]), FxHashSet::default());
    let (mut objects, mut others) = (0, 0);
    while let Some(term) = pending.pop_front() {
        if !seen.insert(term) || term.as_int().is_some() {
            continue;
        } else if seen.len() > MOST_TERMS {
            return objects > 0 || is_address;
        }
        match term.opcode() {
            Some(Opcode::Alloca) => objects += 1,
            None if term.is_variable() => objects += 1,
            None | Some(Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg) => others += 1,
            // An intrinsic such as `umin` may fold to one of its operands.
            Some(Opcode::Call) => {
                others += 1;
                pending.extend(term.arguments().into_iter().filter(|it| it.ty() == term.ty()));
            }
            Some(_) => pending.extend(term.operands()),
        }
    }
    objects > 0 && objects + others > 1
}

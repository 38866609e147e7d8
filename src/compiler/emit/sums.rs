//! Addresses that are computed as integers from that of a stack slot or a variable.
//!
//! Instruction selection takes an object's address plus any index to lie in that object. As
//! integers, the sum may be another object's address, whose accesses it would then pass.

use super::pin::Pinner;
use crate::llvm::{Opcode, TypeKind, Value};
use rustc_hash::FxHashSet;

/// A longer computation is taken to be such a sum.
const MOST_TERMS: usize = 256;

impl Pinner<'_> {
    pub fn sums_that_leave_an_object(&self, function: Value) {
        for cast in function.instructions() {
            if cast.opcode() == Some(Opcode::IntToPtr)
                && matches!(cast.operand(0).ty().kind(), TypeKind::Int(_))
                && moves_object(cast.operand(0))
            {
                let word = self.module.int_type(self.module.layout().bits(cast.ty()) as u32);
                let sum = self.builder.before(cast).resize(cast.operand(0), word, false);
                cast.set_operand(0, self.hidden(sum));
            }
        }
    }
}

/// Whether both an object's address and something else that is not a number go into `sum`.
fn moves_object(sum: Value) -> bool {
    let (mut pending, mut seen) = (vec![sum], FxHashSet::default());
    let (mut objects, mut others) = (0, 0);
    while let Some(term) = pending.pop() {
        if !seen.insert(term) || term.as_int().is_some() {
            continue;
        } else if seen.len() > MOST_TERMS {
            return true;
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

//! Offsets from one pointer that count in elements of different sizes.
//!
//! When LLVM merges neighbouring accesses, it compares two GEPs with as many operands by their last
//! index alone. So it takes `words[i]` and `bytes[i]` for one address. Leading zeros, which change
//! no address, give each size a number of operands of its own.

use super::pin::Pinner;
use crate::llvm::{Opcode, TypeKind, Value};
use rustc_hash::FxHashMap;

/// Dead code may hold a cycle of offsets.
const LONGEST_CHAIN: usize = 64;

impl Pinner<'_> {
    pub fn offsets_of_several_strides(&self, function: Value) {
        let mut shapes = FxHashMap::default();
        for gep in function.instructions() {
            let count = gep.operand_count();
            if gep.opcode() != Some(Opcode::Gep)
                || gep.ty().kind() == TypeKind::Vector
                || count < 2
                || gep.operand(count - 1).is_constant()
            {
                continue;
            }
            let (source, family) = (gep.gep_source_type(), family(gep));
            let shape = (self.module.layout().size(source), (count > 2).then_some(source));
            let mut zeros = 0;
            while *shapes.entry((family, count + zeros)).or_insert((shape, zeros)) != (shape, zeros)
            {
                zeros += 1;
            }
            if zeros > 0 {
                let outer = (0..zeros).fold(source, |ty, _| ty.array(0));
                let leading = (0..zeros).map(|_| self.module.int_type(64).zero());
                let indices = Vec::from_iter(leading.chain(gep.operands().skip(1)));
                let builder = self.builder.before(gep);
                gep.replace_uses_with(builder.gep(
                    outer,
                    gep.operand(0),
                    &indices,
                    gep.gep_flags(),
                ));
                gep.erase();
            }
        }
    }
}

/// The same for any two addresses that LLVM's passes may come to compute from one pointer.
fn family(mut pointer: Value) -> Option<Value> {
    use Opcode::{AddrSpaceCast, BitCast, Freeze, Gep, IntToPtr, Load, PtrToInt};
    for _ in 0..LONGEST_CHAIN {
        match pointer.opcode() {
            Some(Gep | AddrSpaceCast | BitCast | Freeze | IntToPtr | PtrToInt | Load) => {
                pointer = pointer.operand(0)
            }
            _ => return Some(pointer),
        }
    }
    None
}

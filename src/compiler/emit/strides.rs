//! Offsets that count in elements of different sizes.
//!
//! When LLVM merges neighbouring accesses, it compares two GEPs from one pointer by their last index
//! alone. So it takes `words[i]` and `bytes[i]` for one address. Its passes may find any two pointers
//! equal, and add offsets in bytes, so in a function with several sizes each other GEP ends in a zero.

use super::pin::Pinner;
use crate::llvm::{Opcode, Type, TypeKind, Value};
use rustc_hash::FxHashSet;

impl Pinner<'_> {
    pub fn offsets_of_several_strides(&self, function: Value) {
        let layout = self.module.layout();
        let varies = |gep: &Value| {
            gep.opcode() == Some(Opcode::Gep)
                && gep.ty().kind() != TypeKind::Vector
                && !gep.operands().skip(1).all(Value::is_constant)
        };
        let shape = |gep: &Value| {
            let source = gep.gep_source_type();
            (layout.size(source), (gep.operand_count() > 2).then_some(source))
        };
        let geps = Vec::from_iter(function.instructions().into_iter().filter(varies));
        if FxHashSet::from_iter(geps.iter().map(shape)).len() > 1 {
            for gep in geps.into_iter().filter(|gep| shape(gep) != (1, None)) {
                self.end_in_zero(gep);
            }
        }
    }

    fn end_in_zero(&self, gep: Value) {
        let (source, flags) = (gep.gep_source_type(), gep.gep_flags());
        let mut leading = Vec::from_iter(gep.operands().skip(1));
        let Some(last) = leading.pop().filter(|last| !last.is_constant()) else { return };
        let descend = |ty: Type, index: &Value| ty.member(index.as_int().unwrap_or(0) as u64);
        let indexed = leading.iter().fold(source.array(0), descend);
        let element = self.module.int_type(8).array(self.module.layout().stride(indexed));
        let (builder, mut start) = (self.builder.before(gep), gep.operand(0));
        if !leading.iter().all(|index| index.is_zero()) {
            let first_element = [&leading[..], &[last.ty().zero()]].concat();
            start = builder.gep(source, start, &first_element, flags);
        }
        let indices = [last, last.ty().zero()];
        gep.replace_uses_with(builder.gep(element, start, &indices, flags));
        gep.erase();
    }
}

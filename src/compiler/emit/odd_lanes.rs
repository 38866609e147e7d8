//! Loads of vectors such as `<3 x i16>`.
//!
//! LLVM reads one in pieces, and joins those in a pair of words. From sm_100 on it cannot select that
//! pair if a `freeze` keeps it from being folded away.

use super::pin::Pinner;
use crate::base::bytes::power_of_two_in;
use crate::llvm::{Layout, Opcode, Type, TypeKind, Value};

impl Pinner<'_> {
    pub fn loads_of_odd_lanes(&self, function: Value) {
        let instructions = function.instructions();
        if !instructions.iter().any(|it| it.opcode() == Some(Opcode::Freeze)) {
            return;
        }
        for load in instructions {
            if load.is_plain(Opcode::Load) && has_odd_lanes(self.module.layout(), load.ty()) {
                self.builder.before(load);
                load.replace_uses_with(self.load_by_members(load, load.ty(), 0));
                load.erase();
            }
        }
    }

    fn load_by_members(&self, load: Value, ty: Type, offset: u64) -> Value {
        let (builder, layout) = (&self.builder, self.module.layout());
        if has_odd_lanes(layout, ty) {
            return (0..ty.member_count()).fold(ty.poison(), |whole, index| {
                let offset = offset + layout.member_offset(ty, index);
                builder.insert(
                    whole,
                    self.load_by_members(load, ty.member(index), offset),
                    index as u32,
                )
            });
        }
        let align = load.alignment().min(power_of_two_in(offset as i64) as u64);
        let member = builder.load(ty, builder.offset(load.operand(0), offset as i64), align);
        let invariant = self.module.metadata_kind("invariant.load");
        member.set_metadata(invariant, load.metadata(invariant));
        member
    }
}

/// Whether it holds a vector of short lanes that takes more than a word, and no whole words.
fn has_odd_lanes(layout: Layout, ty: Type) -> bool {
    match ty.kind() {
        TypeKind::Vector => {
            let bytes = layout.store_size(ty);
            matches!(layout.bits(ty.scalar()), 8 | 16) && bytes > 4 && !bytes.is_multiple_of(4)
        }
        TypeKind::Struct => {
            (0..ty.member_count()).any(|index| has_odd_lanes(layout, ty.member(index)))
        }
        _ => ty.is_aggregate() && has_odd_lanes(layout, ty.member(0)),
    }
}

//! Results that LLVM leaves open: poison, the bits of a NaN, and fast arithmetic.
//!
//! Each gets the value that a GPU would likely give, changed by the run's leeway. So whatever
//! depends on one differs from variant to variant, and is not compared.

use super::{Action, Instrumenter};
use crate::llvm::{Opcode, Predicate, TypeKind, Value, host::Promise};
use crate::tools::check::address::WINDOW;

impl Instrumenter<'_> {
    /// Made at the function's entry. Moves the builder.
    fn leeway(&mut self) -> Value {
        if let Some(made) = self.leeway {
            return made;
        }
        self.builder.before(self.reached[self.position.0].entry_block().first_after_phis());
        let made = self.ask(Action::Leeway, &[], self.word);
        *self.leeway.insert(made)
    }

    /// Gives the users of `value` what `settle` builds from it and the leeway.
    fn settle(&mut self, value: Value, settle: impl FnOnce(&Self, Value) -> Value) {
        let (users, Some(next)) = (value.users(), value.next()) else { return };
        let leeway = self.leeway();
        self.builder.before(next);
        let settled = settle(self, leeway);
        for user in users {
            for index in (0..user.operand_count()).filter(|&at| user.operand(at) == value) {
                user.set_operand(index, settled);
            }
        }
    }

    /// For any instruction that computes a floating-point number. Moves the builder.
    pub(super) fn settle_float(&mut self, instruction: Value) {
        let ty = instruction.ty();
        let lane = if ty.kind() == TypeKind::Vector { ty.member(0) } else { ty };
        let is_inexact = instruction.take_fast_math();
        if lane.kind() != TypeKind::Float || self.layout.bits(lane) > 64 {
            return;
        }
        self.settle(instruction, |this, leeway| {
            let (build, bits) = (&this.builder, this.layout.bits(lane));
            // The sign, and the payload below the bit that makes it quiet in each format.
            let payload = match bits {
                16 => 6,
                32 => 22,
                _ => 51,
            };
            let open =
                build.and(leeway, this.word.constant(1 << (bits - 1) | ((1 << payload) - 1)));
            let nan = build.xor(open, this.word.constant(i64::MAX >> (64 - bits)));
            let mut number = instruction;
            if is_inexact {
                let whole = this.module.int_type(this.layout.bits(ty) as u32);
                let noise = build.resize(build.and(leeway, this.word.constant(15)), whole, false);
                number = build.bit_cast(build.xor(build.bit_cast(number, whole), noise), ty);
            }
            build.select(build.is_nan(instruction), this.value_from_word(nan, ty), number)
        });
    }

    /// For an integer that is poison where a flag's promise is broken. Moves the builder.
    pub(super) fn settle_integer(&mut self, instruction: Value, opcode: Opcode) {
        let (ty, promises) = (instruction.ty(), instruction.promises());
        let shifts = matches!(opcode, Opcode::Shl | Opcode::LShr | Opcode::AShr)
            && !instruction.operand(1).is_constant();
        let is_narrow = |value: Value| matches!(value.ty().kind(), TypeKind::Int(..=64));
        if (promises.is_empty() && !shifts)
            || !is_narrow(instruction)
            || !is_narrow(instruction.operand(0))
        {
            return;
        }
        self.settle(instruction, |this, leeway| {
            let build = &this.builder;
            let broken =
                promises.iter().map(|&promise| this.is_broken(instruction, opcode, promise));
            let too_far = shifts.then(|| {
                build.compare(
                    Predicate::LLVMIntUGE,
                    instruction.operand(1),
                    ty.constant(this.layout.bits(ty) as i64),
                )
            });
            let is_poison = broken
                .chain(too_far)
                .fold(this.module.int_type(1).zero(), |any, one| build.or(any, one));
            this.spoil(instruction, is_poison, leeway)
        });
    }

    fn spoil(&self, number: Value, is_poison: Value, leeway: Value) -> Value {
        let build = &self.builder;
        build.select(is_poison, build.add(number, build.resize(leeway, number.ty(), true)), number)
    }

    fn is_broken(&self, result: Value, opcode: Opcode, promise: Promise) -> Value {
        let (build, left) = (&self.builder, result.operand(0));
        let right = || result.operand(1);
        let differs = |one, other| build.compare(Predicate::LLVMIntNE, one, other);
        let is_negative =
            |number: Value| build.compare(Predicate::LLVMIntSLT, number, number.ty().zero());
        let signed = promise == Promise::NoSignedWrap;
        match opcode {
            Opcode::Add | Opcode::Sub | Opcode::Mul => {
                let name =
                    format!("llvm.{}{opcode:?}.with.overflow", if signed { 's' } else { 'u' });
                let checked = self.module.intrinsic(&name.to_lowercase(), &[left.ty()]);
                build.extract(build.call(checked, &[left, right()]), 1)
            }
            Opcode::Shl => differs(build.shift_right(result, right(), signed), left),
            Opcode::Trunc => differs(build.resize(result, left.ty(), signed), left),
            Opcode::LShr | Opcode::AShr => differs(build.shl(result, right()), left),
            Opcode::UDiv | Opcode::SDiv => differs(build.mul(result, right()), left),
            Opcode::Or => differs(build.and(left, right()), left.ty().zero()),
            Opcode::ICmp => is_negative(build.xor(left, right())),
            _ => is_negative(left),
        }
    }

    /// Saturates, as a GPU does. A result at either end may be out of range, and so poison.
    pub(super) fn float_to_integer(&mut self, conversion: Value, signed: bool) -> Value {
        let (number, ty) = (conversion.operand(0), conversion.ty());
        let leeway = self.leeway();
        let build = self.builder.before(conversion);
        let name = if signed { "llvm.fptosi.sat" } else { "llvm.fptoui.sat" };
        let result = build.call(self.module.intrinsic(name, &[ty, number.ty()]), &[number]);
        let TypeKind::Int(bits @ 2..=64) = ty.kind() else { return result };
        let equals = |limit: i64| build.compare(Predicate::LLVMIntEQ, result, ty.constant(limit));
        let ends = match signed {
            true => build.or(equals(i64::MAX >> (64 - bits)), equals(i64::MIN >> (64 - bits))),
            false => build.or(equals(-1), build.is_below_zero(number)),
        };
        self.spoil(result, build.or(ends, build.is_nan(number)), leeway)
    }

    /// An `inbounds` offset that is larger than any object is poison. Only a comparison shows that,
    /// as an access there faults anyway.
    pub(super) fn settle_bounds(&mut self, gep: Value, moved: Value) -> Value {
        let is_compared = gep.users().iter().any(|user| user.opcode() == Some(Opcode::ICmp));
        if gep.gep_flags() == 0 || !is_compared || gep.ty().kind() == TypeKind::Vector {
            return moved;
        }
        let leeway = self.leeway();
        let build = self.builder.before(gep);
        let offset = build
            .sub(build.ptr_to_int(moved, self.word), build.ptr_to_int(gep.operand(0), self.word));
        let [half, whole] = [WINDOW / 2, WINDOW].map(|bytes| self.word.constant(bytes as i64));
        let is_poison = build.compare(Predicate::LLVMIntUGT, build.add(offset, half), whole);
        build.select(is_poison, build.offset_by(moved, leeway), moved)
    }

    /// For a loaded integer with `!range`.
    pub(super) fn settle_range(&mut self, load: Value, loaded: Value) -> Value {
        let range = load.metadata(self.module.metadata_kind("range"));
        let Some(range) = range.filter(|_| matches!(load.ty().kind(), TypeKind::Int(..=64))) else {
            return loaded;
        };
        let leeway = self.leeway();
        let build = self.builder.before(load);
        let is_outside = Vec::from_iter(range.operands()).chunks(2).fold(
            self.module.int_type(1).constant(1),
            |all, ends| {
                build.and(
                    all,
                    build.compare(
                        Predicate::LLVMIntUGE,
                        build.sub(loaded, ends[0]),
                        build.sub(ends[1], ends[0]),
                    ),
                )
            },
        );
        self.spoil(loaded, is_outside, leeway)
    }
}

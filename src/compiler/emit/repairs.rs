//! Rewrites the instructions that the back end compiles wrongly, or dies on, whatever the plan.

use super::pin::Pinner;
use crate::compiler::{edit::copy, target::Space};
use crate::llvm::{Opcode, Place, TypeKind, Value};
use rustc_hash::FxHashSet;

impl Pinner<'_> {
    pub fn repair_intrinsics(&self) -> Result<(), String> {
        let module = self.module;
        let calls_of = |prefix| {
            module
                .functions()
                .into_iter()
                .filter(move |function| function.name().starts_with(prefix))
                .flat_map(Value::users)
        };
        calls_of("llvm.memmove.p").for_each(|call| self.memmove(call));
        calls_of("llvm.ptrmask.p0.").for_each(|call| self.mask(call));
        calls_of("llvm.masked.load.").for_each(|call| self.masked_load(call));
        // Until it expands a histogram, LLVM misses that it writes through a vector of pointers.
        let histograms = calls_of("llvm.experimental.vector.histogram.");
        for function in histograms.map(|call| call.block().function()).collect::<FxHashSet<_>>() {
            module.run_passes("scalarize-masked-mem-intrin", Some(function), None)?;
        }
        Ok(())
    }

    /// It comes last, as other pins add freezes.
    pub fn repair(&self, function: Value) {
        self.pairs_of_short_pointers(function);
        self.wide_stores(function);
        self.odd_vectors(function);
        self.loads_of_wide_floats(function);
        self.sums_that_leave_an_object(function);
        self.variable_arguments(function);
        self.repair_for_merging(function);
        self.writes_to_constants(function);
        self.atomic_accesses(function);
        self.calls_that_do_not_fit(function);
        self.addresses_of_callees(function);
    }

    /// What the passes that merge accesses would spoil. It may be done twice.
    pub fn repair_for_merging(&self, function: Value) {
        self.ordered_reads_of_constants(function);
        self.offsets_of_one_lane(function);
        self.offsets_of_several_strides(function);
    }

    /// LLVM's alias analysis looks through the cast of such a vector to a pointer, and then crashes.
    fn offsets_of_one_lane(&self, function: Value) {
        let is_vector = |value: Value| value.ty().kind() == TypeKind::Vector;
        for gep in function.instructions() {
            if gep.opcode() == Some(Opcode::Gep) && is_vector(gep) && gep.ty().member_count() == 1 {
                let builder = self.builder.before(gep);
                let lane = |it| if is_vector(it) { builder.extract(it, 0) } else { it };
                let lanes = Vec::from_iter(gep.operands().map(lane));
                let one =
                    builder.gep(gep.gep_source_type(), lanes[0], &lanes[1..], gep.gep_flags());
                gep.replace_uses_with(builder.insert(gep.ty().poison(), one, 0));
                gep.erase();
            }
        }
    }

    /// An address, or an integer of an address's width, that LLVM cannot see through.
    pub fn hidden(&self, address: Value) -> Value {
        let bits = self.module.layout().bits(address.ty());
        let register = if bits == 64 { 'l' } else { 'r' };
        let (template, constraints) =
            (format!("mov.b{bits} $0, $1;"), format!("={register},{register}"));
        self.builder.memoryless_asm(address.ty(), &template, &constraints, &[address], false)
    }

    /// A plan may bring out the callee of a call that never runs, and that passes by value what the
    /// callee does not take so, or names a kernel. ptxas refuses that, unless the call is indirect.
    fn calls_that_do_not_fit(&self, function: Value) {
        let layout = self.module.layout();
        for call in function.instructions() {
            if call.opcode() != Some(Opcode::Call) || !call.callee().is_function() {
                continue;
            }
            let callee = call.callee();
            let differs = |index: u32| {
                let [given, taken] = [call, callee].map(|holder| {
                    holder
                        .attribute(Place::Parameter(index), "byval")
                        .map(|it| layout.size(it.ty()))
                });
                given.is_some() && given != taken
            };
            let fixed = call.argument_count().min(callee.parameters().len() as u32);
            if callee.is_kernel() || (0..fixed).any(differs) {
                self.builder.before(call);
                call.set_operand(call.operand_count() - 1, self.hidden(callee));
            }
        }
    }

    /// LLVM 22 cannot select a direct call if the callee's address reaches a `freeze` nearby.
    fn addresses_of_callees(&self, function: Value) {
        let instructions = function.instructions();
        let with = |opcode| instructions.iter().filter(move |it| it.opcode() == Some(opcode));
        if with(Opcode::Freeze).next().is_none() {
            return;
        }
        let callees: FxHashSet<_> = with(Opcode::Call).map(|call| call.callee()).collect();
        let is_callee = |operand: &Value| {
            let as_integer = operand.is_constant()
                && operand.opcode() == Some(Opcode::PtrToInt)
                && self.module.layout().bits(operand.ty())
                    == u64::from(self.register(Space::Generic).0);
            let address = if as_integer { operand.operand(0) } else { *operand };
            address.is_function() && callees.contains(&address)
        };
        for &user in &instructions {
            if !matches!(user.opcode(), Some(Opcode::Call | Opcode::Invoke | Opcode::Phi)) {
                self.builder.before(user);
                for address in user.operands().filter(is_callee) {
                    user.replace_operand(address, self.hidden(address));
                }
            }
        }
    }

    /// LLVM reads a variable argument with `ld.local`, though its address is a generic one.
    fn variable_arguments(&self, function: Value) {
        let (layout, generic) =
            (self.module.layout(), self.module.pointer_type(Space::Generic.number()));
        let word = self.module.int_type(layout.bits(generic) as u32);
        for read in function.instructions() {
            if read.opcode() == Some(Opcode::VaArg) {
                let (builder, list, ty) = (self.builder.before(read), read.operand(0), read.ty());
                let cursor = builder.load(generic, list, layout.align(generic));
                let missing = builder.sub(word.constant(0), builder.ptr_to_int(cursor, word));
                let padding = builder.and(missing, word.constant(layout.align(ty) as i64 - 1));
                let at = builder.offset_by(cursor, padding);
                builder.store(
                    builder.offset(at, layout.size(ty) as i64),
                    list,
                    layout.align(generic),
                );
                read.replace_uses_with(builder.load(ty, at, layout.align(ty)));
                read.erase();
            }
        }
    }

    /// Under a constant mask LLVM loads every lane, and forgets what the others should hold.
    fn masked_load(&self, call: Value) {
        let (mask, others) = (call.operand(1), call.operand(2));
        if let Some(next) = call.next().filter(|_| !others.is_undefined()) {
            call.set_operand(2, others.ty().poison());
            let merged = self.builder.before(next).select(mask, call, others);
            call.replace_uses_with(merged);
            merged.set_operand(1, call);
        }
    }

    /// LLVM 22 crashes when it infers a space through `llvm.ptrmask`, so that becomes an offset.
    fn mask(&self, call: Value) {
        let (builder, pointer, mask) =
            (self.builder.before(call), call.operand(0), call.operand(1));
        let bits = builder.ptr_to_int(pointer, mask.ty());
        call.replace_uses_with(
            builder.offset_by(pointer, builder.sub(builder.and(bits, mask), bits)),
        );
        call.erase();
    }

    /// LLVM silently drops a long memmove whose ends it finds in different spaces, so unless they
    /// are in one named space, both become generic addresses that it cannot see through.
    fn memmove(&self, call: Value) {
        const LONGEST_INLINE: i64 = 64;
        let (length, generic) =
            (call.operand(2), self.module.pointer_type(Space::Generic.number()));
        let in_one_space =
            call.operand(0).ty() == call.operand(1).ty() && call.operand(0).ty() != generic;
        if in_one_space
            || length.as_int().is_some_and(|bytes| (0..=LONGEST_INLINE).contains(&bytes))
        {
            return;
        }
        let builder = self.builder.before(call);
        let ends = [0, 1].map(|index| {
            let hidden = self.hidden(builder.space_cast(call.operand(index), generic));
            (hidden, call.stated_alignment(index))
        });
        copy::call_intrinsic(
            self.module,
            builder,
            "llvm.memmove",
            ends,
            length,
            !call.operand(3).is_zero(),
        );
        call.erase();
    }

    /// From sm_100 on, LLVM cannot select a load such as one of `i56` that it makes a vector's.
    fn odd_vectors(&self, function: Value) {
        for cast in function.instructions() {
            if cast.opcode() == Some(Opcode::BitCast)
                && let ty = cast.ty()
                && ty.kind() == TypeKind::Vector
                && cast.operand(0).opcode() == Some(Opcode::Load)
                && let TypeKind::Int(bits) = cast.operand(0).ty().kind()
                && let lane_bits = self.module.layout().bits(ty.scalar()) as u32
                && !bits.is_power_of_two()
                && lane_bits.is_power_of_two()
            {
                let (builder, whole) = (self.builder.before(cast), bits.next_power_of_two());
                let widened = builder.resize(cast.operand(0), self.module.int_type(whole), false);
                let lanes = builder.bit_cast(widened, ty.scalar().vector(whole / lane_bits));
                let take =
                    |vector, index| builder.insert(vector, builder.extract(lanes, index), index);
                cast.replace_uses_with((0..bits / lane_bits).fold(ty.poison(), take));
                cast.erase();
            }
        }
    }

    /// LLVM reads such a float as an integer, and then forgets that the load is invariant.
    fn loads_of_wide_floats(&self, function: Value) {
        let invariant = self.module.metadata_kind("invariant.load");
        for load in function.instructions() {
            if load.is_plain(Opcode::Load)
                && load.ty().kind() == TypeKind::Float
                && self.module.layout().bits(load.ty()) == 128
                && let mark @ Some(_) = load.metadata(invariant)
            {
                let (builder, integer) = (self.builder.before(load), self.module.int_type(128));
                let bits = builder.load(integer, load.operand(0), load.alignment());
                bits.set_metadata(invariant, mark);
                load.replace_uses_with(builder.bit_cast(builder.freeze(bits), load.ty()));
                load.erase();
            }
        }
    }

    /// From sm_100 on two 32-bit lanes share a register, which LLVM converts as if it were one.
    fn pairs_of_short_pointers(&self, function: Value) {
        let is_short = |value: Value| self.module.layout().bits(value.ty().scalar()) == 32;
        for cast in function.instructions() {
            if cast.opcode() == Some(Opcode::AddrSpaceCast)
                && cast.ty().kind() == TypeKind::Vector
                && (is_short(cast) || is_short(cast.operand(0)))
            {
                let (builder, ty) = (self.builder.before(cast), cast.ty());
                let convert = |whole, index| {
                    let lane = builder.extract(cast.operand(0), index);
                    builder.insert(whole, builder.space_cast(lane, ty.scalar()), index)
                };
                cast.replace_uses_with((0..ty.member_count() as u32).fold(ty.poison(), convert));
                cast.erase();
            }
        }
    }

    /// LLVM turns a wide load that only a store uses into a forward loop over bytes at the store,
    /// though the source may overlap, or have changed by then. Its own passes make such pairs too.
    fn wide_stores(&self, function: Value) {
        const NARROWEST_LOOP: u64 = 128;
        let is_wide = |value: Value| {
            !value.is_constant() && self.module.layout().store_size(value.ty()) >= NARROWEST_LOOP
        };
        for instruction in function.instructions() {
            let stores = match instruction.opcode() {
                Some(Opcode::Load) if is_wide(instruction) => {
                    // With this, LLVM would drop the freeze.
                    instruction.set_metadata(self.module.metadata_kind("noundef"), None);
                    false
                }
                Some(Opcode::Call) => instruction.callee().name().starts_with("llvm.masked.store"),
                opcode => opcode == Some(Opcode::Store),
            };
            if stores && is_wide(instruction.operand(0)) {
                let frozen = self.builder.before(instruction).freeze(instruction.operand(0));
                instruction.set_operand(0, frozen);
            }
        }
    }
}

//! Gives private storage to just the bytes of each argument and slot that the plan keeps there.

use super::{
    function::Lowering,
    homes::{Home, Part, Way},
};
use crate::base::bytes::{contains, power_of_two_in};
use crate::compiler::{
    analysis::{ObjectId, ObjectKind, Placement, Slice},
    edit::copy::Copier,
    ir,
    plan::Kept,
    target::Space,
};
use crate::llvm::{Opcode, Value};
use index_vec::{IndexVec, index_vec};

impl<'a> Lowering<'a> {
    pub fn place_storage(&mut self) {
        let objects = &self.facts.storage.objects;
        let mut kept: IndexVec<ObjectId, Vec<&Slice>> = index_vec![Vec::new(); objects.len()];
        for (id, slice) in self.plan.kept.iter().filter_map(|kept| kept.indices()) {
            kept[id].push(&objects[id].slices[slice]);
        }
        for (id, mut slices) in kept.into_iter_enumerated() {
            // A slice takes in those that lie inside it.
            slices.sort_by_key(|it| (it.touched.start, -it.touched.end, it.inner.is_empty()));
            slices.dedup_by(|inner, outer| contains(&outer.touched, &inner.touched));
            let home = self.place(id, &slices);
            self.homes.objects.push(home);
        }
        self.release_markers_and_bounds();
    }

    /// Copies the parts of arguments from parameter space. This may split blocks.
    pub fn fill_storage(&mut self) {
        for (id, param, part, at) in std::mem::take(&mut self.homes.unfilled) {
            // A split moves these to the new entry block, so none can mark the place.
            let at = at + (at..).take_while(|&at| self.value(at).belongs_in_entry()).count();
            let (object, insert_before) = (&self.facts.storage.objects[id], self.value(at));
            let builder = self.builder.before(insert_before);
            // Above -O0 LLVM names the space itself, also for what its SROA makes of the copy.
            let space = if self.function.optimise { Space::Generic } else { Space::Local };
            let (start, align) = part.at(part.bytes.start).end(builder);
            let to = (builder.space_cast(start, self.pointer_type(space)), align);
            let from = (
                builder.offset(param, part.bytes.start),
                object.align.min(power_of_two_in(part.bytes.start) as u64),
            );
            let bytes = part.bytes.end.min(object.size) - part.bytes.start;
            // A loop would keep the part in memory.
            let words_unrolled =
                if part.in_registers { bytes as u64 } else { self.plan.words_unrolled };
            let copy = if part.stays_in_memory { Copier::copy_on_stack } else { Copier::copy };
            let (module, finish) = (self.module, &|_, _| {});
            let copier = Copier { module, builder, insert_before, words_unrolled, finish };
            copy(&copier, [to, from], bytes as u64);
        }
    }

    fn place(&mut self, id: ObjectId, slices: &[&'a Slice]) -> Home {
        let object = &self.facts.storage.objects[id];
        let (original, entry) =
            (self.value(object.value), self.value(self.function.instructions().start));
        if object.kind == ObjectKind::Slot
            && matches!(slices, [only] if only.bytes == (0..object.size))
        {
            return Home { base: Some(original), ..Home::default() };
        }
        let in_param_space = self.pointer_type(Space::Param);
        let param = (object.kind != ObjectKind::Slot)
            .then(|| self.builder.before(entry).space_cast(original, in_param_space));
        let mut base = param
            .filter(|_| object.kind == ObjectKind::GridConstant)
            .map(|param| self.builder.space_cast(param, original.ty()));
        let (mut together, apart): (Vec<_>, Vec<_>) = (slices.iter().copied())
            .partition(|slice| slice.placement != Placement::Apart || slices.len() == 1);
        // The plan's pointers lead straight into the first.
        together.sort_by_key(|slice| slice.placement != Placement::Fixed);
        let mut parts = Vec::new();
        for (index, group) in [&together[..]].into_iter().chain(apart.chunks(1)).enumerate() {
            let Some(first) = group.first() else { continue };
            let (alloca, positions) = self.allocate(group, entry);
            let start = self.builder.offset(alloca, -first.bytes.start);
            if index == 0 {
                base = Some(start);
            }
            for (slice, position) in group.iter().zip(positions) {
                let way = match index {
                    0 => Way::Shifted(position - slice.bytes.start + first.bytes.start),
                    _ => Way::From(start),
                };
                let (bytes, touched) = (slice.bytes.clone(), slice.touched.clone());
                let in_registers = slice.in_registers || self.is_unrolled(id, slice);
                let stays_in_memory = slice.stays_in_memory && !in_registers;
                let part =
                    Part { in_registers, stays_in_memory, alloca, position, bytes, touched, way };
                // As late as can be, so that a cold path pays for its own copy.
                let at = self.function.first_after_phis(slice.filled_in);
                self.homes.unfilled.extend(param.map(|param| (id, param, part.clone(), at)));
                parts.push(part);
            }
        }
        parts.sort_by_key(|part| part.touched.start);
        self.take_over(
            original,
            param,
            base.filter(|_| object.kind != ObjectKind::GridConstant),
            base,
        );
        if object.kind == ObjectKind::Slot {
            self.to_erase.push((original, None));
        }
        Home { param, base, parts: Some(parts) }
    }

    fn is_unrolled(&self, id: ObjectId, slice: &Slice) -> bool {
        let slices = &self.facts.storage.objects[id].slices;
        let is_it = |kept: &Kept| matches!(*kept, Kept::Unrolled(object, index) if object == id && std::ptr::eq(&slices[index], slice));
        slice.unrolling.is_some() && self.plan.kept.iter().any(is_it)
    }

    /// One alloca for all the slices, and where each lies in it. Leaves the builder in front of `entry`.
    fn allocate(&self, slices: &[&Slice], entry: Value) -> (Value, Vec<i64>) {
        let mut end = 0_u64;
        let position = |slice: &&Slice| {
            let start = end.next_multiple_of(slice.align);
            end = start + (slice.bytes.end - slice.bytes.start) as u64;
            start as i64
        };
        let positions = slices.iter().map(position).collect();
        let align = slices.iter().map(|slice| slice.align).max().unwrap_or(1);
        let ty = self.module.int_type(8).array(end);
        (self.builder.before(entry).alloca(ty, align), positions)
    }

    /// Turns the uses of an argument or slot to its new base. Debug info follows only a copy.
    fn take_over(
        &self,
        original: Value,
        own_cast: Option<Value>,
        copy: Option<Value>,
        base: Option<Value>,
    ) {
        if let Some(copy) = copy {
            original.replace_uses_with(copy);
            own_cast.inspect(|cast| cast.set_operand(0, original));
            return;
        }
        for user in original.users().into_iter().filter(|&user| Some(user) != own_cast) {
            user.replace_operand(original, base.unwrap_or(original.ty().poison()));
        }
    }

    /// What was said of an object that moved or shrank no longer holds.
    fn release_markers_and_bounds(&mut self) {
        let storage = &self.facts.storage;
        if storage.objects.is_empty() {
            return;
        }
        let parts = |pointer| {
            self.facts
                .objects_of(pointer)
                .filter_map(|id| Some((id, self.homes.objects[id].parts.as_ref()?)))
        };
        let mut markers = Vec::new();
        for at in self.function.instructions() {
            let value = &self.function.values[at];
            match value.op {
                ir::Op::Marker
                    if value.args.iter().any(|&pointer| parts(pointer).next().is_some()) =>
                {
                    // A slot's parts may share their room with other slots, as it could.
                    let marker = self.value(at);
                    if marker.opcode() == Some(Opcode::Call)
                        && marker.callee().name().starts_with("llvm.lifetime.")
                        && let Some((_, parts)) = parts(value.args[0]).next()
                        && matches!(self.function.values[value.args[0]].op, ir::Op::Alloca { .. })
                    {
                        for part in parts.iter().filter(|part| part.position == 0) {
                            self.builder
                                .before(marker)
                                .duplicate(marker)
                                .set_operand(0, part.alloca);
                        }
                    }
                    markers.push((marker, None))
                }
                ir::Op::Gep(_)
                    if parts(at).any(|(id, parts)| {
                        parts.iter().any(|part| part.bytes != (0..storage.objects[id].size))
                    }) =>
                {
                    self.value(at).clear_gep_flags()
                }
                _ => {}
            }
        }
        self.to_erase.extend(markers);
    }
}

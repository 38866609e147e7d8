//! Copies of memory: as an intrinsic, or spelled out as the widest aligned loads and stores.
//!
//! LLVM 22 turns a memcpy of more than 64 bytes into a loop over bytes, and moves no more than 8 at
//! a time in a shorter one.

use super::known_bits::InSlots;
use crate::base::bytes::{WIDEST_ACCESS, power_of_two_in};
use crate::compiler::target::Space;
use crate::llvm::{Builder, Module, Place, Predicate, Type, Value};

/// How many times longer a copy may be spelled out if it reads a parameter, whose words are mere
/// operands at fixed offsets, or if a slot could not be promoted with a loop.
const PRIVATE_FACTOR: u64 = 4;
/// LLVM makes a loop of a copy of more bytes.
pub(crate) const SPELLED_OUT_BY_LLVM: u64 = 64;
/// ptxas sees that the stack is apart from the other end, and loads all that is spelled out before it
/// stores any. With the addresses, more bytes than this take more registers than full occupancy has.
const SPELLED_OUT_ON_STACK: u64 = 96;
const WORDS_PER_TRIP: u64 = 8;
/// How many bytes are loaded before any of them is stored. ptxas cannot tell that the ends are
/// apart, and would wait for each load in turn.
const BYTES_IN_FLIGHT: u64 = 64;
/// Nor are more values than this held: each takes a whole register, however small.
const WORDS_IN_FLIGHT: usize = 8;
/// A move of up to this many words between ends that may overlap loads them all first.
const MOST_WORDS_HELD: u64 = 16;

/// An address and its alignment. The source of a memset is its byte, aligned to [`WIDEST_ACCESS`].
pub(crate) type End = (Value, u64);

/// `llvm.memcpy` for `llvm.memcpy.p0.p0.i64`.
pub(crate) fn base_name(intrinsic: &str) -> &str {
    &intrinsic[..intrinsic.find(".p").unwrap_or(intrinsic.len())]
}

/// Calls memcpy, memmove or memset. The second end of a memset is its byte.
pub(crate) fn call_intrinsic(
    module: &Module,
    builder: &Builder,
    name: &str,
    ends: [End; 2],
    length: Value,
    volatile: bool,
) -> Value {
    let pointers: Vec<_> =
        ends.into_iter().filter(|end| end.0.ty().address_space().is_some()).collect();
    let overloads: Vec<_> = pointers.iter().map(|end| end.0.ty()).chain([length.ty()]).collect();
    let call = builder.call(
        module.intrinsic(name, &overloads),
        &[ends[0].0, ends[1].0, length, module.int_type(1).constant(volatile.into())],
    );
    for (index, (_, align)) in (0..).zip(pointers) {
        call.add_number_attribute(Place::Parameter(index), "align", align);
    }
    call
}

/// The ends of a memcpy, memmove or memset, as the call states them.
pub(crate) fn ends_of(call: Value) -> [End; 2] {
    [0, 1].map(|index| {
        let (end, stated) = (call.operand(index), call.attribute(Place::Parameter(index), "align"));
        (end, stated.map_or(if is_address(end) { 1 } else { WIDEST_ACCESS }, |it| it.number()))
    })
}

fn is_address(end: Value) -> bool {
    end.ty().address_space().is_some()
}

fn is_parameter(end: Value) -> bool {
    end.ty().address_space() == Some(Space::Param.number())
}

fn word_bytes([to, from]: [End; 2]) -> u64 {
    to.1.min(from.1).min(WIDEST_ACCESS)
}

/// Spells out copies of bytes, padding and all. A loop splits the block.
pub(crate) struct Copier<'a> {
    pub module: &'a Module,
    pub builder: &'a Builder,
    pub insert_before: Value,
    /// A copy of more words is a loop, and no more are loaded at once. With 0, it is a loop where
    /// it would be with LLVM.
    pub words_unrolled: u64,
    /// Sees each access, and whether it is a load.
    pub finish: &'a dyn Fn(Value, bool),
}

impl Copier<'_> {
    /// The ends must be the same, or not overlap.
    pub fn copy(&self, ends: [End; 2], bytes: u64) {
        let is_private =
            is_parameter(ends[1].0) || InSlots::of(self.module.layout(), ends[0].0).is_some();
        let spelled_out = match self.words_unrolled {
            0 => SPELLED_OUT_BY_LLVM,
            words => words * word_bytes(ends) * if is_private { PRIVATE_FACTOR } else { 1 },
        };
        self.copy_in_trips(ends, bytes, spelled_out, self.may_unroll());
    }

    /// The same where one end is a slot that stays in memory.
    pub fn copy_on_stack(&self, ends: [End; 2], bytes: u64) {
        if bytes > SPELLED_OUT_ON_STACK && is_address(ends[1].0) {
            self.copy_in_trips(ends, bytes, 0, false);
        } else {
            self.copy(ends, bytes);
        }
    }

    /// The same for a run-time length, which is a multiple of `unit`, a power of two.
    pub fn copy_run(&self, mut ends: [End; 2], mut length: Value, unit: u64) {
        let word = word_bytes(ends);
        if unit < word {
            let mask = length.ty().constant(-(word as i64));
            let whole = self.builder.before(self.insert_before).and(length, mask);
            self.repeat(ends, whole, word, false, self.may_unroll());
            (ends, length) = (self.advanced(ends, whole, word), self.builder.sub(length, whole));
        }
        self.repeat(ends, length, unit.min(word), false, self.may_unroll());
    }

    /// The ends may overlap, and have one type. The length is a multiple of `unit`, a power of two.
    /// A few words, or up to `held` bytes, are all loaded first.
    pub fn shift(&self, ends: [End; 2], length: Value, unit: u64, held: u64) {
        let (builder, word) = (self.builder.before(self.insert_before), word_bytes(ends));
        if let Some(bytes @ 0..) = length.as_int()
            && bytes as u64 <= held.max(MOST_WORDS_HELD * word)
        {
            return self.spell_out(ends, bytes as u64, u64::MAX);
        }
        let upwards = builder.compare(Predicate::LLVMIntUGT, ends[0].0, ends[1].0);
        let arms = builder.fork_before(self.insert_before, upwards);
        for (insert_before, from_the_end) in arms.into_iter().zip([true, false]) {
            Copier { insert_before, ..*self }.repeat(
                ends,
                length,
                unit.min(word),
                from_the_end,
                self.may_unroll(),
            );
        }
    }

    /// A loop and then the rest, if there are more bytes than `spelled_out`.
    fn copy_in_trips(
        &self,
        mut ends: [End; 2],
        mut bytes: u64,
        spelled_out: u64,
        may_unroll: bool,
    ) {
        if bytes > spelled_out.max(WIDEST_ACCESS) {
            let words = WORDS_PER_TRIP.min(1 << self.words_unrolled.max(1).ilog2());
            let stride = (words * word_bytes(ends)).clamp(WIDEST_ACCESS, BYTES_IN_FLIGHT);
            let whole = self.module.int_type(64).constant((bytes - bytes % stride) as i64);
            self.repeat(ends, whole, stride, false, may_unroll);
            (ends, bytes) = (self.advanced(ends, whole, stride), bytes % stride);
        }
        self.builder.before(self.insert_before);
        self.spell_out(ends, bytes, if is_parameter(ends[1].0) { 0 } else { BYTES_IN_FLIGHT });
    }

    /// Whether ptxas may spend registers on unrolling a loop, or the costs are sparing them.
    fn may_unroll(&self) -> bool {
        self.words_unrolled >= WORDS_PER_TRIP
    }

    /// `by` is a multiple of `stride`.
    fn advanced(&self, ends: [End; 2], by: Value, stride: u64) -> [End; 2] {
        ends.map(|(end, align)| match is_address(end) {
            true => (self.builder.offset_by(end, by), align.min(stride)),
            false => (end, align),
        })
    }

    /// Moves `length` bytes in a loop, a stride at a time, and leaves the builder behind the loop.
    fn repeat(
        &self,
        ends: [End; 2],
        length: Value,
        stride: u64,
        from_the_end: bool,
        may_unroll: bool,
    ) {
        let (builder, ty) = (self.builder.before(self.insert_before), length.ty());
        let has_any = builder.compare(Predicate::LLVMIntNE, length, ty.zero());
        let [jump, _] = builder.fork_before(self.insert_before, has_any);
        let body = jump.block();
        let head = body.as_value().users()[0].block();
        let count = builder.phi(body, ty);
        let step = ty.constant(if from_the_end { -(stride as i64) } else { stride as i64 });
        let next = builder.before(jump).add(count, step);
        let (first, at, last) =
            if from_the_end { (length, next, ty.zero()) } else { (ty.zero(), count, length) };
        self.spell_out(self.advanced(ends, at, stride), stride, stride);
        let more = builder.compare(Predicate::LLVMIntNE, next, last);
        let latch = builder.branch(more, body, self.insert_before.block());
        if !may_unroll {
            self.module.forbid_unrolling(latch);
        }
        jump.erase();
        count.add_incoming(first, head);
        count.add_incoming(next, body);
        builder.before(self.insert_before);
    }

    /// Where the builder stands. Stores wait until `in_flight` bytes are loaded.
    fn spell_out(&self, [to, from]: [End; 2], bytes: u64, in_flight: u64) {
        let Self { module, builder, finish, .. } = *self;
        let align_at = |end: End, offset: u64| end.1.min(power_of_two_in(offset as i64) as u64);
        let load = |ty, offset| {
            if !is_address(from.0) {
                return repeat_byte(builder, from.0, ty);
            }
            let address = builder.offset(from.0, offset as i64);
            let load = builder.load(ty, address, align_at(from, offset));
            finish(load, true);
            load
        };
        let (mut done, mut stored, mut held) = (0, 0, Vec::new());
        while done < bytes {
            let [to_align, from_align] = [to, from].map(|end| align_at(end, done));
            let chunk = WIDEST_ACCESS
                .min(if is_address(from.0) { to_align.max(from_align) } else { to_align })
                .min(1 << (bytes - done).ilog2());
            // The end that is less aligned moves the chunk piece by piece.
            let piece = chunk.min(to_align).min(from_align).min(8);
            let (count, piece_type) = ((chunk / piece) as u32, module.int_type(8 * piece as u32));
            let offsets = (0..count).map(|index| (index, done + u64::from(index) * piece));
            match (count, from_align >= chunk, to_align >= chunk) {
                (1, ..) => held.push((load(piece_type, done), done)),
                (_, true, true) => held.push((load(piece_type.vector(count), done), done)),
                (_, true, false) => {
                    let whole = load(piece_type.vector(count), done);
                    held.extend(offsets.map(|(index, at)| (builder.extract(whole, index), at)));
                }
                (_, false, _) => {
                    let gather =
                        |whole, (index, at)| builder.insert(whole, load(piece_type, at), index);
                    held.push((offsets.fold(piece_type.vector(count).poison(), gather), done));
                }
            }
            done += chunk;
            let is_full = in_flight < u64::MAX && held.len() >= WORDS_IN_FLIGHT;
            if done == bytes || done - stored >= in_flight || is_full {
                for (value, at) in held.drain(..) {
                    let address = builder.offset(to.0, at as i64);
                    finish(builder.store(value, address, align_at(to, at)), false);
                }
                stored = done;
            }
        }
    }
}

/// An integer, or a vector of them, all of whose bytes are `byte`.
fn repeat_byte(builder: &Builder, byte: Value, ty: Type) -> Value {
    match ty.member_count() {
        0 => builder.mul(builder.resize(byte, ty, false), ty.constant(0x0101_0101_0101_0101)),
        count => {
            let member = repeat_byte(builder, byte, ty.member(0));
            (0..count as u32).fold(ty.poison(), |whole, index| builder.insert(whole, member, index))
        }
    }
}

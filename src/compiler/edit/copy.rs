//! Copies of memory: as an intrinsic, or spelled out as the widest aligned loads and stores.
//!
//! LLVM 22 turns a memcpy of more than 64 bytes into a loop over bytes.

use crate::base::bytes::power_of_two_in;
use crate::llvm::{Builder, Module, Place, Predicate, Type, Value};

pub(crate) const WIDEST: u64 = 16;
const MOST_WORDS_UNROLLED: u64 = 256;
const WORDS_PER_TRIP: u64 = 8;

/// An address and its alignment. The source of a memset is its byte, aligned to [`WIDEST`].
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

/// Copies bytes, padding and all, between ends that do not overlap, in front of `insert_before`.
/// `finish` sees each access, and whether it is a load. A long copy is a loop, which splits the block.
pub(crate) fn copy(
    module: &Module,
    builder: &Builder,
    insert_before: Value,
    mut ends: [End; 2],
    mut bytes: u64,
    finish: &dyn Fn(Value, bool),
) {
    let stride = WORDS_PER_TRIP * word_bytes(ends);
    if bytes > MOST_WORDS_UNROLLED * word_bytes(ends) {
        ends = loop_over(
            module,
            builder,
            insert_before,
            ends,
            module.int_type(64).constant(bytes as i64),
            stride,
            finish,
        )
        .0;
        bytes %= stride;
    }
    spell_out(module, builder.before(insert_before), ends, bytes, finish);
}

fn spell_out(
    module: &Module,
    builder: &Builder,
    [to, from]: [End; 2],
    bytes: u64,
    finish: &dyn Fn(Value, bool),
) {
    let (mut done, is_fill) = (0, from.0.ty().address_space().is_none());
    while done < bytes {
        let align_at = |end: End, offset: u64| end.1.min(power_of_two_in(offset as i64) as u64);
        let [to_align, from_align] = [to, from].map(|end| align_at(end, done));
        let chunk = WIDEST
            .min(if is_fill { to_align } else { to_align.max(from_align) })
            .min(1 << (bytes - done).ilog2());
        // The end that is less aligned moves the chunk piece by piece.
        let piece = chunk.min(to_align).min(from_align).min(8);
        let (count, piece_type) = ((chunk / piece) as u32, module.int_type(8 * piece as u32));
        let load = |ty, offset| {
            if is_fill {
                return repeat_byte(builder, from.0, ty);
            }
            let load =
                builder.load(ty, builder.offset(from.0, offset as i64), align_at(from, offset));
            finish(load, true);
            load
        };
        let store = |value, offset| {
            finish(
                builder.store(value, builder.offset(to.0, offset as i64), align_at(to, offset)),
                false,
            )
        };
        let offsets = (0..count).map(|index| (index, done + u64::from(index) * piece));
        match (count, from_align >= chunk, to_align >= chunk) {
            (1, ..) => store(load(piece_type, done), done),
            (_, true, true) => store(load(piece_type.vector(count), done), done),
            (_, true, false) => {
                let whole = load(piece_type.vector(count), done);
                offsets.for_each(|(index, offset)| store(builder.extract(whole, index), offset));
            }
            (_, false, _) => {
                let gather =
                    |whole, (index, offset)| builder.insert(whole, load(piece_type, offset), index);
                store(offsets.fold(piece_type.vector(count).poison(), gather), done);
            }
        }
        done += chunk;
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

pub(crate) fn word_bytes([to, from]: [End; 2]) -> u64 {
    to.1.min(from.1).min(8)
}

/// Moves whole strides, each a power of two, in a loop in front of `insert_before`, and leaves the
/// builder there. Returns the ends and the length of what is left.
pub(crate) fn loop_over(
    module: &Module,
    builder: &Builder,
    insert_before: Value,
    ends: [End; 2],
    length: Value,
    stride: u64,
    finish: &dyn Fn(Value, bool),
) -> ([End; 2], Value) {
    let ty = length.ty();
    let advanced = |by: Value| {
        ends.map(|(end, align)| {
            (
                if end.ty().address_space().is_some() { builder.offset_by(end, by) } else { end },
                align.min(stride),
            )
        })
    };
    let whole = builder.before(insert_before).and(length, ty.constant(-(stride as i64)));
    let [jump, _] =
        builder.fork_before(insert_before, builder.compare(Predicate::LLVMIntNE, whole, ty.zero()));
    let body = jump.block();
    let head = body.as_value().users()[0].block();
    let done = builder.phi(body, ty);
    builder.before(jump);
    spell_out(module, builder, advanced(done), stride, finish);
    let next = builder.add(done, ty.constant(stride as i64));
    builder.branch(
        builder.compare(Predicate::LLVMIntULT, next, whole),
        body,
        insert_before.block(),
    );
    jump.erase();
    done.add_incoming(ty.zero(), head);
    done.add_incoming(next, body);
    builder.before(insert_before);
    (advanced(whole), builder.sub(length, whole))
}

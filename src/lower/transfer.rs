//! Copies of memory: as an intrinsic, or spelled out as the widest aligned loads and stores.
//!
//! LLVM 22 turns a memcpy of more than 64 bytes into a loop over bytes.

use crate::facts::power_of_two_in;
use crate::llvm::{Builder, Module, Place, Value};

const WIDEST: u64 = 16;

/// An address and its alignment.
pub(super) type End = (Value, u64);

/// Calls memcpy, memmove or memset. The second end of a memset is its byte.
pub(super) fn call_intrinsic(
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

/// Copies bytes, padding and all, between ends that do not overlap. `finish` sees each access,
/// and whether it is a load.
pub(super) fn spell_out(
    module: &Module,
    builder: &Builder,
    [to, from]: [End; 2],
    bytes: u64,
    finish: impl Fn(Value, bool),
) {
    let mut done = 0;
    while done < bytes {
        let align_at = |end: End, offset: u64| end.1.min(power_of_two_in(offset as i64) as u64);
        let [to_align, from_align] = [to, from].map(|end| align_at(end, done));
        let chunk = WIDEST.min(to_align.max(from_align)).min(1 << (bytes - done).ilog2());
        // The end that is less aligned moves the chunk piece by piece.
        let piece = chunk.min(to_align).min(from_align).min(8);
        let (count, piece_type) = ((chunk / piece) as u32, module.int_type(8 * piece as u32));
        let load = |ty, offset| {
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

//! What a computation is given, and ways to make one.

use crate::tools::check::ptx::types::{Type, low_bits};

/// A computation reads only the low bits of each operand. Its result is extended as its type says.
pub(in crate::tools::check) type Computation = Box<dyn Fn([u64; 4], &mut Unit) -> u64>;

/// A thread's arithmetic state.
#[derive(Default)]
pub(in crate::tools::check) struct Unit {
    pub carry: bool,
    /// Flips the bits that a result leaves open, such as those of a NaN.
    pub leeway: u64,
}

pub(super) fn stateful(work: impl Fn([u64; 4], &mut Unit) -> u64 + 'static) -> Option<Computation> {
    Some(Box::new(work))
}

pub(super) fn plain(work: impl Fn([u64; 4]) -> u64 + 'static) -> Option<Computation> {
    stateful(move |operands, _| work(operands))
}

/// A computation on operands that are all integers of one type.
pub(super) fn numeric(ty: Type, work: impl Fn([i128; 4]) -> i128 + 'static) -> Option<Computation> {
    plain(move |operands| work(operands.map(|operand| ty.read(operand))) as u64)
}

pub(super) fn on_each_lane(ty: Type, of_lane: Computation) -> Computation {
    if !ty.packed {
        return of_lane;
    }
    Box::new(move |operands, unit| {
        let high = of_lane(operands.map(|operand| operand >> ty.bits), unit);
        high << ty.bits | low_bits(of_lane(operands, unit), ty.bits)
    })
}

//! Sets of byte offsets: an interval, thinned by a stride.

use crate::base::bytes::power_of_two_in;
use num_integer::gcd;
use std::ops::Range;

/// Stands for "no bound". Far above the size of any parameter or stack slot.
pub(crate) const UNBOUNDED: i64 = 1 << 28;

/// The offsets from `low` to `high` that leave the remainder `phase` when divided by `stride`.
/// A single offset has stride 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Offsets {
    low: i32,
    high: i32,
    stride: i32,
    phase: i32,
}

impl Offsets {
    pub const ZERO: Self = Self { low: 0, high: 0, stride: 0, phase: 0 };
    pub const ANY: Self =
        Self { low: -UNBOUNDED as i32, high: UNBOUNDED as i32, stride: 1, phase: 0 };

    /// `member` is any number in the progression, within the bounds or not.
    pub fn new(low: i64, high: i64, stride: i64, member: i64) -> Self {
        // A range that lies wholly beyond the bounds may have wrapped round.
        if low >= UNBOUNDED || high <= -UNBOUNDED || stride >= UNBOUNDED {
            return Self::wrapping(stride, member);
        }
        let (low, high) = (low.max(-UNBOUNDED), high.min(UNBOUNDED));
        let stride = if low == high { 0 } else { stride.max(1) };
        Self {
            low: low as i32,
            high: high as i32,
            stride: stride as i32,
            phase: if stride == 0 { low } else { member.rem_euclid(stride) } as i32,
        }
    }

    /// A progression that may wrap round, of which only the low bits are known.
    pub fn wrapping(stride: i64, member: i64) -> Self {
        let stride = power_of_two_in(stride).min(UNBOUNDED / 2);
        Self { stride: stride as i32, phase: member.rem_euclid(stride) as i32, ..Self::ANY }
    }

    pub fn exactly(offset: i64) -> Self {
        Self::new(offset, offset, 0, offset)
    }

    fn parts(self) -> [i64; 4] {
        [self.low, self.high, self.stride, self.phase].map(i64::from)
    }

    pub fn fixed(self) -> Option<i64> {
        (self.stride == 0).then_some(self.low.into())
    }

    pub fn bounds(self) -> (i64, i64) {
        (self.low.into(), self.high.into())
    }

    pub fn plus(self, other: Self) -> Self {
        let ([low, high, stride, phase], [other_low, other_high, other_stride, other_phase]) =
            (self.parts(), other.parts());
        let sum = |left: i64, right: i64, none: i64| {
            if left == none || right == none { none } else { left + right }
        };
        let (low, high) = (sum(low, other_low, -UNBOUNDED), sum(high, other_high, UNBOUNDED));
        let (stride, member) = (gcd(stride, other_stride), phase + other_phase);
        if low < -UNBOUNDED || high > UNBOUNDED {
            Self::wrapping(stride, member)
        } else {
            Self::new(low, high, stride, member)
        }
    }

    pub fn minus(self, other: Self) -> Self {
        let [low, high, stride, phase] = other.parts();
        self.plus(Self::new(-high, -low, stride, -phase))
    }

    pub fn join(self, other: Self) -> Self {
        let ([low, high, stride, phase], [other_low, other_high, other_stride, other_phase]) =
            (self.parts(), other.parts());
        Self::new(
            low.min(other_low),
            high.max(other_high),
            gcd(gcd(stride, other_stride), phase - other_phase),
            phase,
        )
    }

    /// A join that gives up on each bound that moves, so that loops settle.
    pub fn widen(self, other: Self) -> Self {
        let [low, high, stride, phase] = self.join(other).parts();
        if self.stride == 0 {
            return Self::new(low, high, stride, phase);
        }
        Self::new(
            if low < self.low.into() { -UNBOUNDED } else { low },
            if high > self.high.into() { UNBOUNDED } else { high },
            stride,
            phase,
        )
    }

    /// Those from `least` to `most`, if any.
    pub fn within(self, least: i64, most: i64) -> Option<Self> {
        let [low, high, stride, phase] = self.parts();
        let (mut low, mut high) = (low.max(least), high.min(most));
        if stride != 0 {
            low += (phase - low).rem_euclid(stride);
            high -= (high - phase).rem_euclid(stride);
        }
        (low <= high).then(|| Self::new(low, high, stride, phase))
    }

    /// The bytes that an access of `bytes` at any of these offsets can touch.
    pub fn span(self, bytes: i64) -> Range<i64> {
        self.low.into()..i64::from(self.high) + bytes
    }

    /// The largest power of two that divides them all.
    pub fn alignment(self) -> u64 {
        power_of_two_in((self.stride | self.phase).into()) as u64
    }

    /// How far after an access here another may start, where the two share a byte.
    fn distances(self, bytes: i64, other: Self, other_bytes: i64) -> Option<Self> {
        other.minus(self).within(1 - other_bytes, bytes - 1)
    }

    pub fn may_overlap(self, bytes: i64, other: Self, other_bytes: i64) -> bool {
        let (mine, theirs) = (self.span(bytes), other.span(other_bytes));
        mine.start < theirs.end
            && theirs.start < mine.end
            && self.distances(bytes, other, other_bytes).is_some()
    }

    /// Whether two accesses of `bytes` either coincide or share no byte.
    pub fn never_straddles(self, other: Self, bytes: i64) -> bool {
        self.distances(bytes, other, bytes).is_none_or(|distance| distance == Self::ZERO)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn members(set: Offsets) -> Vec<i64> {
        (-200..200).filter(|&offset| set.within(offset, offset).is_some()).collect()
    }

    #[test]
    fn every_operation_covers_the_true_result() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut set = || {
            let (low, stride) = (random.i64(-20..20), random.i64(1..13));
            Offsets::new(low, low + stride * random.i64(0..4), stride, low)
        };
        for _ in 0..300 {
            let (left, right) = (set(), set());
            let [sum, difference, joined, widened] =
                [left.plus(right), left.minus(right), left.join(right), left.widen(right)]
                    .map(members);
            let mut overlap = false;
            for (a, b) in members(left)
                .into_iter()
                .flat_map(|a| members(right).into_iter().map(move |b| (a, b)))
            {
                assert!(sum.contains(&(a + b)) && difference.contains(&(a - b)));
                assert!(
                    [a, b].iter().all(|offset| joined.contains(offset) && widened.contains(offset))
                );
                assert!(!left.never_straddles(right, 4) || a == b || (a - b).abs() >= 4);
                overlap |= a < b + 2 && b < a + 4;
            }
            assert!(!overlap || left.may_overlap(4, right, 2));
        }
    }

    #[test]
    fn fields_of_an_array_of_structs_stay_apart() {
        let (pointers, lengths) = (Offsets::new(0, 160, 16, 0), Offsets::new(8, 168, 16, 8));
        assert!(!pointers.may_overlap(8, lengths, 8) && pointers.may_overlap(9, lengths, 8));
    }
}

//! Finds where the plan changes, by asking the planner at few points.
//!
//! A plan's cost is linear in the keys, so the costs under which it is the cheapest form a convex
//! set: a plan that wins at two points wins between them. Every change is seen by planning on both
//! of its sides. Counts only say where to look.

use crate::base::Error;
use crate::compiler::cost::{CostModel, Key};
use crate::tools::tune::explorer::{AlternativeId, Explorer};

/// Values of a key, from the end of the span before up to `last`, that share something.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Span<T> {
    pub last: u32,
    pub shared: T,
}

pub(crate) type Row = Vec<Span<AlternativeId>>;

/// Each span with its first and last value.
pub(crate) fn bounds<T>(spans: &[Span<T>]) -> impl Iterator<Item = (u32, u32, &T)> {
    let firsts = std::iter::once(0).chain(spans.iter().map(|span| span.last.wrapping_add(1)));
    firsts.zip(spans).map(|(first, span)| (first, span.last, &span.shared))
}

/// The plans along one key, from 0 to `max`.
pub(crate) fn line(
    explorer: &mut Explorer,
    base: &CostModel,
    key: Key,
    max: u32,
) -> Result<Row, Error> {
    spans(max, &mut Line { explorer, base, key })
}

/// The plans along the first key, for each value of the second.
pub(crate) fn plane(
    explorer: &mut Explorer,
    base: &CostModel,
    across: (Key, u32),
    (key, max): (Key, u32),
) -> Result<Vec<Span<Row>>, Error> {
    spans(max, &mut Plane { explorer, base, across, key })
}

/// Something that depends on a cost, and never returns to a value that it has left.
trait Stepped {
    type Value: Clone + PartialEq;

    fn at(&mut self, cost: u32) -> Result<Self::Value, Error>;

    /// About the last cost at which `below` holds.
    fn guess(&self, _below: &Self::Value, _above: &Self::Value) -> Option<u32> {
        None
    }
}

/// Guesses in a row that may find nothing new. A right one takes three: its own value and both
/// neighbours, if there is a tie.
const PATIENCE: u32 = 3;

fn spans<S: Stepped>(max: u32, stepped: &mut S) -> Result<Vec<Span<S::Value>>, Error> {
    let mut done = Vec::new();
    let mut current = Span { last: 0, shared: stepped.at(0)? };
    // Known points beyond `current`, the nearest last.
    let mut ahead = vec![Span { last: max, shared: stepped.at(max)? }];
    let mut misses = 0;
    while let Some(next) = ahead.pop() {
        if next.shared == current.shared {
            current.last = next.last;
        } else if next.last - current.last == 1 {
            done.push(std::mem::replace(&mut current, next));
            misses = 0;
        } else {
            let guess = stepped.guess(&current.shared, &next.shared).filter(|_| misses < PATIENCE);
            let cost = guess.unwrap_or(current.last.midpoint(next.last));
            let cost = cost.clamp(current.last + 1, next.last - 1);
            let shared = stepped.at(cost)?;
            misses = if shared == current.shared || shared == next.shared { misses + 1 } else { 0 };
            ahead.extend([next, Span { last: cost, shared }]);
        }
    }
    done.push(current);
    Ok(done)
}

struct Line<'a, 'b> {
    explorer: &'a mut Explorer<'b>,
    base: &'a CostModel,
    key: Key,
}

impl Stepped for Line<'_, '_> {
    type Value = AlternativeId;

    fn at(&mut self, cost: u32) -> Result<AlternativeId, Error> {
        self.explorer.choose(&self.base.with(self.key, cost))
    }

    fn guess(&self, &below: &AlternativeId, &above: &AlternativeId) -> Option<u32> {
        break_even(self.explorer, self.base, self.key, [below, above]).map(|cost| cost as u32)
    }
}

/// The value of a key at which two plans cost the same, if there is just one.
pub(super) fn break_even(
    explorer: &Explorer,
    base: &CostModel,
    key: Key,
    plans: [AlternativeId; 2],
) -> Option<f64> {
    let [below, above] = plans.map(|plan| &explorer.alternatives[plan].counts);
    let others = base.with(key, 0);
    let cost = (above.price(&others) - below.price(&others)) / (below.of(key) - above.of(key));
    cost.is_finite().then_some(cost)
}

struct Plane<'a, 'b> {
    explorer: &'a mut Explorer<'b>,
    base: &'a CostModel,
    across: (Key, u32),
    key: Key,
}

impl Stepped for Plane<'_, '_> {
    type Value = Row;

    fn at(&mut self, cost: u32) -> Result<Row, Error> {
        line(self.explorer, &self.base.with(self.key, cost), self.across.0, self.across.1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Counts the steps at or below a cost, and guesses with a fixed error.
    struct Stairs {
        steps: Vec<u32>,
        error: Option<i32>,
        asked: usize,
    }

    impl Stepped for Stairs {
        type Value = usize;

        fn at(&mut self, cost: u32) -> Result<usize, Error> {
            self.asked += 1;
            Ok(self.steps.partition_point(|&step| step <= cost))
        }

        fn guess(&self, &below: &usize, _: &usize) -> Option<u32> {
            Some((self.steps[below] - 1).saturating_add_signed(self.error?))
        }
    }

    #[test]
    fn finds_every_step_however_good_the_guesses() {
        let steps = vec![1, 2, 40, 41, 70_000, u32::MAX];
        let wanted = [0, 1, 39, 40, 69_999, u32::MAX - 1, u32::MAX];
        for (error, most_asked) in
            [(Some(0), 14), (Some(1), 20), (Some(-9_999), 200), (Some(i32::MAX), 200), (None, 200)]
        {
            let mut stairs = Stairs { steps: steps.clone(), error, asked: 0 };
            let found = spans(u32::MAX, &mut stairs).unwrap();
            assert_eq!(Vec::from_iter(found.iter().map(|span| span.last)), wanted, "{error:?}");
            assert!(stairs.asked <= most_asked, "{error:?}: {}", stairs.asked);
        }
    }

    #[test]
    fn a_range_of_one_value_has_one_span() {
        let mut stairs = Stairs { steps: vec![1], error: None, asked: 0 };
        assert_eq!(spans(0, &mut stairs).unwrap(), [Span { last: 0, shared: 0 }]);
    }
}

//! Counted loops: how often they run, and which addresses become fixed once they are unrolled.
//!
//! Both only steer costs. LLVM does the unrolling, and proves what it needs for that itself.

use super::range::{bounds, condition};
use crate::compiler::ir::{
    Arith, BlockId, Function, Guesses, LoopId, Op, Program, Relation, Trips, Ty, ValueId,
};
use rayon::prelude::*;
use smallvec::SmallVec;
use std::collections::BTreeSet;

/// LLVM unrolls a loop whose length is only bounded if the bound is at most this.
const MOST_BOUNDED_TRIPS: u64 = 8;
/// How many values the search from one address may look at.
const MOST_VALUES: usize = 128;

pub(crate) fn estimate_frequencies(
    program: &mut Program,
    guesses: impl Fn(&Function) -> Guesses + Sync,
) {
    program.functions.raw.par_iter_mut().for_each(|function| {
        for id in function.cfg.loops.all.indices() {
            function.cfg.loops.all[id].trips = trips(function, id);
        }
        let guesses = guesses(function);
        function.cfg.estimate_frequency(&function.blocks, guesses);
    });
}

fn trips(function: &Function, id: LoopId) -> Option<Trips> {
    let cfg = &function.cfg;
    let found = &cfg.loops.all[id];
    let [latch] = found.latches[..] else { return None };
    let tests = found
        .exits
        .iter()
        .filter(|&&(from, _)| cfg.loops.innermost[from] == Some(id) && cfg.dominates(from, latch));
    let shortest = tests
        .filter_map(|&(from, to)| trips_until(function, found.header, from, to))
        .min_by_key(|trips| (trips.varying_test.is_some(), trips.most))?;
    let ways_out = found.exits.iter().filter(|exit| !function.blocks[exit.1].cold).count();
    Some(Trips { exact: shortest.exact && ways_out <= 1, ..shortest })
}

/// How often the header runs before the edge out of the loop is taken.
fn trips_until(function: &Function, header: BlockId, from: BlockId, to: BlockId) -> Option<Trips> {
    let (left, right, leaves_if) = condition(function, from, to)?;
    let test = function.values[function.terminator(from)].args[0];
    [(left, right, false), (right, left, true)].into_iter().find_map(|(tested, end, flipped)| {
        let (Some(counter), ahead) = split_sum(function, tested) else { return None };
        let phi = &function.values[counter];
        let (Op::Phi(edges), &[first, second]) = (&phi.op, &phi.args[..]) else { return None };
        let (start, next) = if edges[0] < header { (first, second) } else { (second, first) };
        let (stepped, step) = split_sum(function, next);
        if phi.block != header || stepped != Some(counter) || step == 0 {
            return None;
        }
        let [from, to] = [start, end].map(|value| split_sum(function, value));
        let exact = from.0 == to.0;
        let distance = match phi.ty {
            _ if exact => to.1 - from.1,
            Ty::Int(_) if step > 0 => {
                bounds(function, end, header).1 - bounds(function, start, header).0
            }
            Ty::Int(_) => bounds(function, end, header).0 - bounds(function, start, header).1,
            _ => return None,
        };
        let (distance, stride) = ((distance - ahead) * step.signum(), step.abs());
        // A counter that starts past its end goes all the way round.
        let starts_in_front = || {
            let [start, end] = [start, end].map(|value| bounds(function, value, header));
            let least = if step > 0 { end.0 - start.1 - ahead } else { start.0 + ahead - end.1 };
            least >= 0 || matches!(function.values[next].op, Op::Arith { no_signed_wrap: true, .. })
        };
        let steps = match leaves_if {
            Relation::Equal if exact && distance % stride == 0 => distance / stride,
            Relation::Equal if !exact && starts_in_front() => distance / stride,
            // It leaves once the counter is past the end, or at it.
            Relation::Below { or_equal, swapped, .. } if (swapped != flipped) == (step > 0) => {
                (distance + i128::from(!or_equal) + stride - 1).div_euclid(stride)
            }
            _ => return None,
        };
        Some(Trips {
            most: u64::try_from(steps).ok()?.checked_add(1)?,
            exact,
            varying_test: (!exact).then_some(test),
        })
    })
}

/// A number or a pointer as another plus a constant. A cast of a variable is taken to change nothing.
fn split_sum(function: &Function, mut at: ValueId) -> (Option<ValueId>, i128) {
    let mut sum = 0;
    for _ in 0..MOST_VALUES {
        let value = &function.values[at];
        let last = value.args.last().map(|&last| &function.values[last].op);
        sum += i128::from(match (&value.op, last) {
            (&Op::Int(number), _) => return (None, sum + i128::from(number)),
            (Op::Arith { op: Arith::Add | Arith::Or, .. }, Some(&Op::Int(number))) => number,
            (Op::Arith { op: Arith::Sub, .. }, Some(&Op::Int(number))) => number.wrapping_neg(),
            (Op::Arith { op: Arith::Trunc | Arith::ZExt, .. }, Some(Op::Int(_))) => break,
            (Op::Arith { op: Arith::Trunc | Arith::ZExt | Arith::SExt, .. }, _) => 0,
            (Op::Gep(gep), _) if gep.scales.is_empty() => gep.fixed,
            _ => break,
        });
        at = value.args[0];
    }
    (Some(at), sum)
}

/// Whether LLVM can read the bound off a loop's test. It does not reason about a select's arms,
/// and sees a remainder as a difference.
fn shows_bound(function: &Function, test: ValueId) -> bool {
    let mut starts =
        function.values[test].args.iter().filter_map(|&side| split_sum(function, side).0);
    !starts.any(|start| {
        matches!(function.values[start].op, Op::Select | Op::Arith { op: Arith::URem, .. })
    })
}

/// LLVM reads the order to unroll off the jump that closes a loop, so that must close no other.
fn can_be_marked(function: &Function, latch: BlockId) -> bool {
    let block = &function.blocks[latch];
    !block.keeps_loop && block.successors.iter().filter(|edge| edge.0 <= latch).count() == 1
}

/// The loops that must be unrolled for some addresses to be fixed.
#[derive(Default)]
pub(super) struct Counters(BTreeSet<LoopId>);

impl Counters {
    /// Takes in `value` as the block `user` sees it. Returns whether that is a constant, or `root`
    /// plus one, once the loops are unrolled.
    pub fn settle(
        &mut self,
        function: &Function,
        root: ValueId,
        value: ValueId,
        user: BlockId,
    ) -> bool {
        let loops = &function.cfg.loops;
        let mut seen = SmallVec::<[_; 16]>::from_slice(&[value]);
        for index in 0..MOST_VALUES {
            let Some(&at) = seen.get(index) else { return true };
            let value = &function.values[at];
            let mut test = None;
            match (&value.op, loops.headed_by(value.block)) {
                _ if at == root => continue,
                (Op::Int(_) | Op::Arith { .. } | Op::Compare(_) | Op::Select | Op::Freeze, _) => {}
                (Op::Gep(_) | Op::SpaceCast | Op::BitCast, _) => {}
                (Op::Phi(from), _) if from.len() == 1 => {}
                (Op::Phi(_), Some(id)) => {
                    let found = &loops.all[id];
                    let Some(trips) = found.trips.filter(|trips| {
                        can_be_marked(function, found.latches[0])
                            && (trips.exact || loops.contains(id, user))
                    }) else {
                        return false;
                    };
                    // Any other must get its length from the counters of loops around it.
                    let is_bounded = |&test: &ValueId| {
                        trips.most <= MOST_BOUNDED_TRIPS && shows_bound(function, test)
                    };
                    test = trips.varying_test.filter(|test| !is_bounded(test));
                    self.0.insert(id);
                }
                _ => return false,
            }
            for operand in value.args.iter().copied().chain(test) {
                if !seen.contains(&operand) {
                    seen.push(operand);
                }
            }
        }
        false
    }

    /// Each loop, with no added instructions yet: [`super::unrolling`] counts those.
    pub fn loops(&self) -> Vec<(LoopId, u64)> {
        self.0.iter().map(|&id| (id, 0)).collect()
    }
}

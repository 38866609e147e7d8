//! Which of a kernel's plans is best, and why.

use super::figures::Figures;
use serde::Serialize;
use std::cmp::Reverse;

/// Instructions are an estimate, and the costs know more than their number. So they overrule the
/// costs only where a plan saves more than one in this many.
const NOTABLE_SHARE: u64 = 50;
/// No gain pays for adding over one in this many to the plain plan's instructions.
const TOLERATED_SHARE: u64 = 33;

/// What the winner has over the plan that the costs chose, or over the next best if it is that plan.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Reason {
    Occupancy,
    Spills,
    Stack,
    Instructions,
    /// The other is worse than the plain plan in some figure.
    RivalLosesToPlain,
    /// Nothing notable, so the costs decide.
    Costs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Verdict {
    pub winner: usize,
    pub rival: usize,
    pub reason: Reason,
}

/// Of two or more. The first is the choice of the costs, and `plain` the closest to LLVM's own.
pub(super) fn judge(all: &[Figures], plain: usize) -> Verdict {
    let rank = |place: usize| {
        let (it, plain) = (all[place], all[plain]);
        let is_longer = it.weighted_instructions.saturating_sub(plain.weighted_instructions)
            > plain.weighted_instructions / TOLERATED_SHARE;
        let loses = it.warps < plain.warps
            || it.spill_bytes > plain.spill_bytes
            || it.stack_bytes > plain.stack_bytes
            || is_longer;
        let head_start = if place == 0 { it.weighted_instructions / NOTABLE_SHARE } else { 0 };
        let instructions = it.weighted_instructions - head_start;
        (loses, Reverse(it.warps), it.spill_bytes, it.stack_bytes, instructions)
    };
    let mut order = Vec::from_iter(0..all.len());
    order.sort_by_key(|&place| rank(place));
    let (winner, rival) = (order[0], if order[0] == 0 { order[1] } else { 0 });
    let (won, lost) = (all[winner], all[rival]);
    let by_figure = [
        (Reason::Occupancy, lost.warps.cmp(&won.warps)),
        (Reason::Spills, won.spill_bytes.cmp(&lost.spill_bytes)),
        (Reason::Stack, won.stack_bytes.cmp(&lost.stack_bytes)),
    ];
    let reason = match by_figure.into_iter().find(|(_, order)| order.is_ne()) {
        Some((reason, order)) if order.is_lt() => reason,
        Some(_) => Reason::RivalLosesToPlain,
        None if won.weighted_instructions < lost.weighted_instructions => Reason::Instructions,
        None => Reason::Costs,
    };
    Verdict { winner, rival, reason }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each is warps, spills, stack and instructions. The second is the plain plan.
    fn verdict(all: &[[u64; 4]]) -> (usize, Reason) {
        let figures = |&[warps, spill_bytes, stack_bytes, weighted_instructions]: &[u64; 4]| {
            Figures { warps, registers: 0, spill_bytes, stack_bytes, weighted_instructions }
        };
        let Verdict { winner, reason, .. } = judge(&Vec::from_iter(all.iter().map(figures)), 1);
        (winner, reason)
    }

    #[test]
    fn each_figure_counts_before_the_next() {
        assert_eq!(verdict(&[[48, 0, 0, 10], [64, 8, 8, 90]]), (1, Reason::Occupancy));
        assert_eq!(verdict(&[[64, 0, 0, 103], [48, 0, 0, 100]]), (0, Reason::Occupancy));
        assert_eq!(verdict(&[[64, 8, 8, 10], [64, 0, 64, 90]]), (1, Reason::Spills));
        assert_eq!(verdict(&[[64, 0, 0, 103], [64, 0, 64, 100]]), (0, Reason::Stack));
        let three = [[64, 0, 0, 100], [64, 0, 0, 95], [64, 0, 0, 90]];
        assert_eq!(verdict(&three), (2, Reason::Instructions));
    }

    #[test]
    fn a_few_instructions_do_not_overrule_the_costs() {
        assert_eq!(verdict(&[[64, 0, 0, 100], [64, 0, 0, 98]]), (0, Reason::Costs));
    }

    #[test]
    fn no_gain_makes_up_for_a_loss_to_the_plain_plan() {
        assert_eq!(verdict(&[[64, 0, 32, 10], [48, 0, 0, 10]]), (1, Reason::RivalLosesToPlain));
        assert_eq!(verdict(&[[64, 0, 0, 104], [64, 0, 64, 100]]), (1, Reason::RivalLosesToPlain));
        assert_eq!(verdict(&[[64, 0, 0, 104], [48, 8, 8, 100]]), (1, Reason::RivalLosesToPlain));
    }
}

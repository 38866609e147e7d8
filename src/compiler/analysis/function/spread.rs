//! Lane spread: an estimate of how many distinct values the lanes of a warp hold, from 1 to 32.
//!
//! It only steers costs, so a wrong guess is never a wrong kernel.

use super::range;
use crate::compiler::{
    analysis::FunctionFacts,
    ir::{Arith, BlockId, Callee, Function, Lanes, Op, Ty},
};

pub(crate) const WARP: u32 = 32;
/// Spreads only grow, so stopping early merely underestimates a long loop-carried chain.
const PASSES: usize = 6;

/// The spread of every value, given those of the parameters.
pub(crate) fn estimate(function: &Function, facts: &FunctionFacts, params: &[u8]) -> Vec<u8> {
    let mut spread = vec![1; function.values.len()];
    spread[..params.len()].copy_from_slice(params);
    // Whether neighbouring lanes hold neighbouring numbers, which a division then merges.
    let mut dense = vec![false; spread.len()];
    for _ in 0..PASSES {
        let mut changed = false;
        for at in function.instructions() {
            let value = &function.values[at];
            let of = |index: usize| u32::from(spread[value.args[index]]);
            let each = || (0..value.args.len()).map(of);
            let product = || each().fold(1, |product, spread| (product * spread).min(WARP));
            let divisor = || match function.values[value.args[1]].op {
                Op::Int(number @ 0..) if dense[value.args[0]] => {
                    Some(number.min(WARP.into()) as u32)
                }
                _ => None,
            };
            let estimate = match &value.op {
                &Op::Register { spread, .. } => spread.into(),
                Op::Load(_) if facts.reads_thread_private_data(at) => WARP,
                Op::Atomic(_) => WARP,
                Op::Call(call) => match call.callee {
                    Callee::Opaque(effects) if effects.unknown => WARP,
                    Callee::Opaque(effects) => match effects.lanes {
                        Lanes::Computed => product(),
                        Lanes::WithRegister(spread) => product() * u32::from(spread),
                        Lanes::Uniform => 1,
                        Lanes::Fetched { value, lane, segments } => of(value.into())
                            .min(lane.map_or(1, |lane| of(lane.into())) * u32::from(segments)),
                    },
                    Callee::Defined(_) => product(),
                },
                Op::Select if of(0) == 1 => of(1).max(of(2)),
                Op::Select => of(1) + of(2),
                Op::Phi(from) => {
                    let fork = &function.values
                        [function.terminator(function.cfg.immediate_dominator[value.block])];
                    let joins_lanes = from.iter().all(|&from| from < value.block)
                        && fork.args.first().is_some_and(|&condition| spread[condition] > 1);
                    if joins_lanes { each().sum() } else { each().max().unwrap_or(1) }
                }
                Op::Arith { op: Arith::LShr | Arith::AShr, .. } => {
                    divisor().map_or(product(), |shift| of(0) >> shift.min(5))
                }
                Op::Arith { op: Arith::UDiv, .. } => {
                    divisor().map_or(product(), |by| of(0).div_ceil(by.max(1)))
                }
                _ => product(),
            };
            let limit = match (value.ty, &value.op) {
                (Ty::Int(1), _) => 2,
                (
                    Ty::Int(_),
                    Op::Arith { op: Arith::And | Arith::URem | Arith::UMin | Arith::LShr, .. },
                ) if estimate > 1 => {
                    let (low, high) = range::bounds(function, at, BlockId::ENTRY);
                    (high - low + 1).clamp(1, WARP.into()) as u32
                }
                _ => WARP,
            };
            let estimate = estimate.clamp(1, limit) as u8;
            dense[at] = match &value.op {
                &Op::Register { spread, .. } => u32::from(spread) == WARP,
                Op::Call(call) => {
                    let whole_warp = Lanes::WithRegister(WARP as u8);
                    value.args.is_empty()
                        && matches!(call.callee, Callee::Opaque(effects) if effects.lanes == whole_warp)
                }
                Op::Arith {
                    op: Arith::Add | Arith::Or | Arith::ZExt | Arith::SExt | Arith::Trunc,
                    ..
                } => value
                    .args
                    .iter()
                    .filter(|&&arg| spread[arg] > 1)
                    .map(|&arg| dense[arg])
                    .eq([true]),
                _ => false,
            };
            changed |= estimate > spread[at];
            spread[at] = spread[at].max(estimate);
        }
        if !changed {
            break;
        }
    }
    spread
}

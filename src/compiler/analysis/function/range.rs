//! The values that a run-time index can take, from its arithmetic and the branches above it.

use super::offsets::{Offsets, UNBOUNDED};
use crate::compiler::ir::{Arith, BlockId, Function, Op, Relation, Ty, ValueId};
use num_integer::gcd;
use std::cell::Cell;

/// How many values one question may look at.
const STEPS: u32 = 64;
/// How many dominating branches are read for each value.
const BRANCHES: usize = 24;

/// Inclusive bounds on a value, read as signed.
pub(crate) type Bounds = (i128, i128);

/// The bytes that the GEP `at` can add.
pub(crate) fn gep_offsets(
    function: &Function,
    at: ValueId,
    pointer_bytes: u64,
    find_bounds: bool,
) -> Offsets {
    let value = &function.values[at];
    let Op::Gep(gep) = &value.op else { return Offsets::ZERO };
    let (mut low, mut high, mut stride) = (i128::from(gep.fixed), i128::from(gep.fixed), 0);
    let mut exact = true;
    for (&index, &scale) in value.args[1..].iter().zip(&gep.scales) {
        let (mut least, most) = if find_bounds {
            bounds(function, index, value.block)
        } else {
            (i64::MIN.into(), i64::MAX.into())
        };
        if gep.no_signed_wrap && gep.no_unsigned_wrap {
            least = least.max(0);
        }
        // An index wider than a pointer is cut to fit.
        exact &= gep.no_signed_wrap
            && matches!(function.values[index].ty, Ty::Int(bits) if u64::from(bits) <= 8 * pointer_bytes);
        low = low.saturating_add(least.saturating_mul(scale.into()));
        high = high.saturating_add(most.saturating_mul(scale.into()));
        stride =
            gcd(stride, scale.clamp(0, i64::MAX).checked_mul(factor(function, index)).unwrap_or(1));
    }
    let limit = i128::from(UNBOUNDED);
    if low > high || (!exact && (low <= -limit || high >= limit)) {
        return Offsets::wrapping(stride, gep.fixed);
    }
    Offsets::new(
        low.clamp(-limit, limit) as i64,
        high.clamp(-limit, limit) as i64,
        stride,
        gep.fixed,
    )
}

/// The bounds that hold for `value` wherever `block` runs.
pub(crate) fn bounds(function: &Function, value: ValueId, block: BlockId) -> Bounds {
    Search { function, steps: Cell::new(STEPS) }.bounds(value, block)
}

/// The most bytes that `at` may move, if it is a memcpy or memset of a run-time length.
pub(crate) fn longest(function: &Function, at: ValueId) -> Option<u64> {
    let value = &function.values[at];
    let is_run = matches!(value.op, Op::Copy(how) | Op::Fill(how) if how.bytes.is_none());
    let (least, most) = is_run.then(|| bounds(function, value.args[2], value.block))?;
    u64::try_from(most).ok().filter(|_| least >= 0)
}

/// A number that divides an index.
fn factor(function: &Function, index: ValueId) -> i64 {
    const MOST_ARMS: usize = 32;
    let (mut pending, mut common) = (vec![index], 0);
    for _ in 0..2 * MOST_ARMS {
        let Some(value) = pending.pop().map(|at| &function.values[at]) else {
            return common.max(1);
        };
        match value.op {
            Op::Int(number @ 0..0x1_0000) => common = gcd(common, number),
            Op::Select => pending.extend(&value.args[1..]),
            _ => break,
        }
    }
    1 << trailing_zeros(function, index, 6).min(16)
}

fn trailing_zeros(function: &Function, value: ValueId, depth: u32) -> u32 {
    let value = &function.values[value];
    let of = |index: usize| trailing_zeros(function, value.args[index], depth - 1);
    match value.op {
        Op::Int(number) => number.trailing_zeros(),
        Op::Arith { op, .. } if depth > 0 => {
            match (op, &function.values[value.args[value.args.len() - 1]].op) {
                (Arith::Shl, &Op::Int(by @ 0..64)) => of(0) + by as u32,
                (Arith::Mul, _) => of(0) + of(1),
                (Arith::And, _) => of(0).max(of(1)),
                (Arith::Add | Arith::Sub | Arith::Or | Arith::Xor, _) => of(0).min(of(1)),
                (Arith::Trunc | Arith::ZExt | Arith::SExt, _) => of(0),
                _ => 0,
            }
        }
        _ => 0,
    }
}

struct Search<'a> {
    function: &'a Function,
    steps: Cell<u32>,
}

impl Search<'_> {
    fn whole(&self, value: ValueId) -> Bounds {
        let bits =
            if let Ty::Int(bits) = self.function.values[value].ty { bits.min(100) } else { 100 };
        (-1 << (bits - 1), (1 << (bits - 1)) - 1)
    }

    fn bounds(&self, value: ValueId, block: BlockId) -> Bounds {
        let whole = self.whole(value);
        match self.function.values[value].op {
            Op::Int(number) => return (number.into(), number.into()),
            _ if self.steps.get() == 0 || whole.1 > i64::MAX.into() => return whole,
            _ => self.steps.set(self.steps.get() - 1),
        }
        let fits = |&(low, high): &Bounds| whole.0 <= low && high <= whole.1;
        let mut found = self.by_definition(value, block).filter(fits).unwrap_or(whole);
        let cfg = &self.function.cfg;
        for below in cfg.dominators(block).take(BRANCHES) {
            if let [above] = cfg.predecessors[below][..] {
                found = self.along_edge(value, found, above, below);
            }
        }
        // Contradictory bounds mean dead code, of which we claim nothing.
        if found.0 <= found.1 { found } else { whole }
    }

    fn by_definition(&self, id: ValueId, block: BlockId) -> Option<Bounds> {
        let value = &self.function.values[id];
        let operand = |index: usize| self.bounds(value.args[index], block);
        let hull = |a: Bounds, b: Bounds| (a.0.min(b.0), a.1.max(b.1));
        let (op, no_signed_wrap) = match &value.op {
            &Op::Register { max, .. } => return Some((0, max.into())).filter(|_| max < i64::MAX),
            Op::Select => return Some(hull(operand(1), operand(2))),
            Op::Phi(from) => {
                let incoming = value.args.iter().zip(from).map(|(&operand, &from)| {
                    self.induction(id, operand, from).unwrap_or_else(|| {
                        self.along_edge(operand, self.bounds(operand, from), from, value.block)
                    })
                });
                return incoming.reduce(hull);
            }
            &Op::Arith { op, no_signed_wrap } => (op, no_signed_wrap),
            _ => return None,
        };
        let (a, b) = (operand(0), if value.args.len() > 1 { operand(1) } else { (0, 0) });
        let whole = self.whole(value.args[0]);
        if whole.1 > i64::MAX.into() {
            return None;
        }
        let unsigned =
            |(low, high): Bounds| if low >= 0 { (low, high) } else { (0, 2 * whole.1 + 1) };
        let shift = (b.0 == b.1 && (0..64).contains(&b.0)).then_some(b.0 as u32);
        let product = |b: Bounds| {
            [a.0 * b.0, a.0 * b.1, a.1 * b.0, a.1 * b.1]
                .into_iter()
                .map(|corner| (corner, corner))
                .reduce(hull)
        };
        let (low, high) = match op {
            Arith::Add => (a.0 + b.0, a.1 + b.1),
            Arith::Sub => (a.0 - b.1, a.1 - b.0),
            Arith::Mul => product(b)?,
            Arith::Shl => product((1 << shift?, 1 << shift?))?,
            Arith::LShr => (unsigned(a).0 >> shift?, unsigned(a).1 >> shift?),
            Arith::AShr => (a.0 >> shift?, a.1 >> shift?),
            Arith::UDiv if b.0 > 0 => (unsigned(a).0 / b.1, unsigned(a).1 / b.0),
            Arith::URem => (0, unsigned(a).1.min(unsigned(b).1 - 1).max(0)),
            Arith::And | Arith::UMin => (0, unsigned(a).1.min(unsigned(b).1)),
            Arith::Or | Arith::Xor if a.0 >= 0 && b.0 >= 0 => {
                (0, ((a.1.max(b.1) as u128 + 1).next_power_of_two() as i128 - 1).min(a.1 + b.1))
            }
            Arith::SMin => (a.0.min(b.0), a.1.min(b.1)),
            Arith::SMax => (a.0.max(b.0), a.1.max(b.1)),
            Arith::ZExt => unsigned(a),
            Arith::SExt | Arith::Trunc => a,
            _ => return None,
        };
        Some(if no_signed_wrap { (low.max(whole.0), high.min(whole.1)) } else { (low, high) })
    }

    /// Bounds `next`, which reaches `phi` from `latch`, where it is the phi plus a positive step.
    fn induction(&self, phi: ValueId, next: ValueId, latch: BlockId) -> Option<Bounds> {
        let values = &self.function.values;
        let (Op::Arith { op: Arith::Add, no_signed_wrap }, Op::Phi(from)) =
            (&values[next].op, &values[phi].op)
        else {
            return None;
        };
        let (&[counter, step], &[first, second]) = (&values[next].args[..], &values[phi].args[..])
        else {
            return None;
        };
        let Op::Int(step @ 1..) = values[step].op else { return None };
        if counter != phi || first == second {
            return None;
        }
        let (step, header, whole) = (i128::from(step), values[phi].block, self.whole(phi));
        let entry = usize::from(first == next);
        let start = self.bounds(values[phi].args[entry], from[entry]);
        if let Some((left, right, Relation::Unequal)) = condition(self.function, latch, header)
            && let Op::Int(end) = values[right].op
            && left == next
            && start.1 < end.into()
            && (step == 1 || (start.0 == start.1 && (i128::from(end) - start.0) % step == 0))
        {
            return Some((start.0, i128::from(end) - step));
        }
        let high = self.along_edge(next, whole, latch, header).1;
        (*no_signed_wrap || high.max(start.1) + step <= whole.1)
            .then_some((start.0, high.max(start.0)))
    }

    fn along_edge(
        &self,
        value: ValueId,
        (low, high): Bounds,
        from: BlockId,
        to: BlockId,
    ) -> Bounds {
        let Some((left, right, relation)) = condition(self.function, from, to)
            .filter(|&(left, right, _)| (left == value) != (right == value))
        else {
            return (low, high);
        };
        let other = self.bounds(if left == value { right } else { left }, from);
        match relation {
            Relation::Equal => (low.max(other.0), high.min(other.1)),
            Relation::Unequal => (low, high),
            Relation::Below { signed, or_equal, swapped } => {
                let gap = i128::from(!or_equal);
                match ((left == value) != swapped, signed) {
                    (true, true) => (low, high.min(other.1 - gap)),
                    (true, false) if other.0 >= 0 => (low.max(0), high.min(other.1 - gap)),
                    (false, _) if signed || (low >= 0 && other.0 >= 0) => {
                        (low.max(other.0 + gap), high)
                    }
                    _ => (low, high),
                }
            }
        }
    }
}

/// The comparison that holds on the edge between two blocks.
pub(super) fn condition(
    function: &Function,
    from: BlockId,
    to: BlockId,
) -> Option<(ValueId, ValueId, Relation)> {
    let values = &function.values;
    let branch = &values[function.terminator(from)];
    let (Op::Branch, &[(taken, _), (other, _)]) =
        (&branch.op, &function.blocks[from].successors[..])
    else {
        return None;
    };
    let compare = &values[branch.args[0]];
    let Op::Compare(relation) = compare.op else { return None };
    let relation = match relation {
        _ if taken == other => return None,
        _ if to == taken => relation,
        Relation::Equal => Relation::Unequal,
        Relation::Unequal => Relation::Equal,
        Relation::Below { signed, or_equal, swapped } => {
            Relation::Below { signed, or_equal: !or_equal, swapped: !swapped }
        }
    };
    Some((compare.args[0], compare.args[1], relation))
}

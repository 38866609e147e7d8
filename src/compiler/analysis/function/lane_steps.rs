//! What each value gains from one lane of a warp to the next. A step of 0 is a uniform value.
//!
//! Lanes run together until a branch parts them, and again from where their paths join. So a value
//! is uniform if it is computed from uniform ones, and is no phi that tells such paths apart.

use crate::compiler::{
    analysis::{FunctionFacts, SiteId},
    ir::{Arith, Axis, BlockId, Function, Op, ValueId},
    target::Space,
};
use index_vec::{IndexVec, index_vec};
use std::collections::BTreeMap;

/// Visits that are allowed for each value of the function. Past that, no step is known.
const WORK_PER_VALUE: usize = 256;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Rigour {
    /// Every step is 0 or unknown, whatever the launch.
    Proof,
    /// A warp is taken to lie in one row of its block and to go round a loop together, and no
    /// number to wrap round.
    Estimate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    /// No way to it has been looked at yet.
    Pending,
    Of(i64),
    Unknown,
}

const UNIFORM: Step = Step::Of(0);

impl Step {
    fn meet(self, other: Self) -> Self {
        match (self, other) {
            (Self::Pending, known) | (known, Self::Pending) => known,
            _ if self == other => self,
            _ => Self::Unknown,
        }
    }

    fn known(self) -> Option<i64> {
        if let Self::Of(step) = self { Some(step) } else { None }
    }
}

struct Walk<'a> {
    function: &'a Function,
    facts: &'a FunctionFacts,
    unchanging: &'a [SiteId],
    rigour: Rigour,
    steps: Vec<Step>,
    /// Whether lanes may come to the block by different edges, or on different trips of its loop.
    mixes_lanes: IndexVec<BlockId, bool>,
    work_left: usize,
}

/// By value. `unchanging` has the reads of memory that nothing writes, in order.
pub(crate) fn find(
    function: &Function,
    facts: &FunctionFacts,
    unchanging: &[SiteId],
    rigour: Rigour,
) -> Vec<Option<i64>> {
    let count = function.values.len();
    let is_irreducible = function.blocks.iter_enumerated().any(|(from, block)| {
        block.successors.iter().any(|&(to, _)| to <= from && !function.cfg.dominates(to, from))
    });
    let mut walk = Walk {
        function,
        facts,
        unchanging,
        rigour,
        steps: vec![Step::Pending; count],
        mixes_lanes: index_vec![is_irreducible; function.blocks.len()],
        work_left: count * WORK_PER_VALUE,
    };
    match walk.until_stable() {
        Some(()) => walk.steps.into_iter().map(Step::known).collect(),
        None => vec![None; count],
    }
}

impl Walk<'_> {
    /// `None` if the work ran out.
    fn until_stable(&mut self) -> Option<()> {
        let function = self.function;
        let mut again = true;
        while std::mem::take(&mut again) {
            self.work_left = self.work_left.checked_sub(self.steps.len())?;
            for at in function.in_order() {
                let step = self.steps[at].meet(self.step(at));
                if std::mem::replace(&mut self.steps[at], step) == step {
                    continue;
                }
                again = true;
                let block = function.values[at].block;
                if at == function.terminator(block) && step != UNIFORM {
                    self.part_lanes_at(block)?;
                }
            }
        }
        Some(())
    }

    fn step(&self, at: ValueId) -> Step {
        let (function, value) = (self.function, &self.function.values[at]);
        let each = || value.args.iter().map(|&arg| self.steps[arg]);
        let uniform_if = |holds: bool| if holds { UNIFORM } else { Step::Unknown };
        let all_uniform = each().all(|step| step == UNIFORM);
        let estimates = self.rigour == Rigour::Estimate;
        match &value.op {
            Op::Int(_) | Op::Zero | Op::Variable(_) => UNIFORM,
            Op::Param => uniform_if(function.kernel),
            Op::Register { axis: Axis::Block, .. } => UNIFORM,
            Op::Register { axis: Axis::Rows, .. } if estimates => UNIFORM,
            Op::Register { axis: Axis::Lanes, .. } if estimates => Step::Of(1),
            Op::Phi(_) if self.mixes_lanes[value.block] => Step::Unknown,
            Op::Phi(_) => each().fold(Step::Pending, Step::meet),
            Op::Select if self.steps[value.args[0]] == UNIFORM => {
                each().skip(1).fold(Step::Pending, Step::meet)
            }
            Op::Load(access) => uniform_if(
                all_uniform
                    && !access.volatile
                    && !access.atomic
                    && (access.invariant || self.reads_common_memory(at)),
            ),
            Op::Gep(_) | Op::SpaceCast | Op::BitCast if function.pointer_sources(at).is_some() => {
                self.sum(at).map_or(Step::Unknown, Step::Of)
            }
            Op::Compare(_) | Op::Distance | Op::Branch => uniform_if(all_uniform),
            // A thread's copy of an argument has an address of its own.
            _ if value.args.iter().any(|&arg| self.may_be_in_argument(arg)) => Step::Unknown,
            Op::Arith { .. } | Op::Gep(_) | Op::SpaceCast | Op::BitCast if !all_uniform => {
                self.sum(at).map_or(Step::Unknown, Step::Of)
            }
            Op::PtrToInt | Op::IntToPtr | Op::Freeze => self.steps[value.args[0]],
            Op::Arith { .. }
            | Op::Gep(_)
            | Op::SpaceCast
            | Op::BitCast
            | Op::Member { .. }
            | Op::Lane
            | Op::Other => uniform_if(all_uniform),
            _ => Step::Unknown,
        }
    }

    /// The step of a value that adds up multiples of its operands.
    fn sum(&self, at: ValueId) -> Option<i64> {
        let value = &self.function.values[at];
        let step = |index: usize| self.steps[value.args[index]].known();
        let number = |index: usize| match self.function.values[value.args[index]].op {
            Op::Int(number) => Some(number),
            _ => None,
        };
        match &value.op {
            Op::Gep(gep) => (1..).zip(&gep.scales).try_fold(step(0)?, |sum, (index, &scale)| {
                sum.checked_add(step(index)?.checked_mul(scale)?)
            }),
            Op::Arith { op, .. } => match op {
                // Front ends write `or` for a sum whose terms share no bit.
                Arith::Add | Arith::Or => step(0)?.checked_add(step(1)?),
                Arith::Sub => step(0)?.checked_sub(step(1)?),
                Arith::Mul => (0..2).find_map(|side| step(side)?.checked_mul(number(1 - side)?)),
                Arith::Shl => step(0)?.checked_mul(2_i64.checked_pow(number(1)?.try_into().ok()?)?),
                Arith::Trunc | Arith::ZExt | Arith::SExt => step(0),
                _ => None,
            },
            _ => step(0),
        }
    }

    fn may_be_in_argument(&self, value: ValueId) -> bool {
        let is_by_value =
            |root: ValueId| self.function.params.get(root).is_some_and(|it| it.byval.is_some());
        self.facts.origins.of(value).roots.iter().any(|root| is_by_value(root.0))
    }

    /// Whether a load finds the same bytes at one address, whichever lane asks and whenever.
    fn reads_common_memory(&self, at: ValueId) -> bool {
        self.facts.sites_at(at).any(|id| {
            let effects = &self.facts.storage.effects[id];
            let stays = effects.all_launched
                || self.unchanging.binary_search(&id).is_ok()
                || self.function.space_of(self.facts.sites[id].pointer) == Some(Space::Const);
            (stays || self.rigour == Rigour::Estimate) && !self.facts.reads_thread_private_data(at)
        })
    }

    /// Follows each edge out of `fork` until the lanes are all in one block again. A block is
    /// labelled with the last place where its lanes were known to be together.
    fn part_lanes_at(&mut self, fork: BlockId) -> Option<()> {
        let (blocks, loops) = (&self.function.blocks, &self.function.cfg.loops);
        let Some(&(first, _)) = blocks[fork].successors.first() else { return Some(()) };
        if blocks[fork].successors.iter().all(|edge| edge.0 == first) {
            return Some(());
        }
        let mut frontier = BTreeMap::new();
        let mut next = Some((fork, None));
        while let Some((from, label)) = next {
            self.work_left = self.work_left.checked_sub(blocks[from].successors.len())?;
            for &(to, _) in &blocks[from].successors {
                // Some lanes leave these loops while others go round again.
                for left in loops.around(fork).take_while(|&id| !loops.contains(id, to)) {
                    self.mixes_lanes[loops.all[left].header] |= self.rigour == Rigour::Proof;
                }
                if to <= fork {
                    // All that changes from trip to trip comes from the header's phis.
                    self.mixes_lanes[to] |= self.rigour == Rigour::Proof;
                } else if to > from {
                    let label = label.unwrap_or((fork, to));
                    let known = frontier.entry(to).or_insert(label);
                    if *known != label {
                        (*known, self.mixes_lanes[to]) = ((to, to), true);
                    }
                }
            }
            next =
                frontier.pop_first().filter(|_| !frontier.is_empty()).map(|it| (it.0, Some(it.1)));
        }
        Some(())
    }
}

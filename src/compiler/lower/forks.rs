//! Lets split loads that follow each other share one branch, if they have one condition.

use crate::llvm::{Block, Module, Opcode, Value};
use rustc_hash::FxHashSet;

/// The values that one branch loads are all alive after it.
const MOST_LOADS: usize = 8;

/// A branch whose two arms only load, and meet again.
struct Fork {
    branch: Value,
    condition: Value,
    arms: [Block; 2],
    join: Block,
}

impl Fork {
    fn ending(block: Block) -> Option<Self> {
        let branch = Some(block.terminator()).filter(|it| it.opcode() == Some(Opcode::Br))?;
        let condition = branch.branch_condition().filter(|condition| !condition.is_constant())?;
        let arms: [Block; 2] = Vec::from_iter(block.successors()).try_into().ok()?;
        let join = arms[0].successors().next()?;
        let edges_into = |block: Block| block.as_value().each_user().count();
        let is_arm = |&arm: &Block| {
            edges_into(arm) == 1
                && arm.terminator().opcode() == Some(Opcode::Br)
                && arm.successors().eq([join])
                && body(arm).all(|it| it.is_plain(Opcode::Load) || is_pure(it))
        };
        (arms.iter().all(is_arm) && edges_into(join) == 2).then_some(Self {
            branch,
            condition,
            arms,
            join,
        })
    }
}

pub(super) fn share_branches(module: &Module, function: Value) {
    for block in function.blocks() {
        let Some(first) = Fork::ending(block) else { continue };
        // The blocks that run between the first fork and the next.
        let mut between = vec![first.join];
        while between.len() < MOST_LOADS
            && let last = between[between.len() - 1]
            && body(last).all(|it| it.is_plain(Opcode::Load) || is_pure(it) || is_phi(it))
            && let Some(next) = Fork::ending(last)
            && next.condition == first.condition
            && let Some(addresses) = needed_from(&between, &next)
        {
            absorb(module, &first, &next, &addresses);
            between.push(next.join);
        }
    }
}

/// What the arms of `next` need of the blocks `between`, in order, if all that can come earlier.
fn needed_from(between: &[Block], next: &Fork) -> Option<Vec<Value>> {
    let users = next.arms.into_iter().flat_map(body).chain(phis(next.join));
    let mut pending = Vec::from_iter(users.flat_map(Value::operands));
    let mut needed = FxHashSet::default();
    while let Some(value) = pending.pop() {
        if value.is_instruction() && between.contains(&value.block()) && needed.insert(value) {
            is_pure(value).then(|| pending.extend(value.operands()))?;
        }
    }
    Some(between.iter().flat_map(|&block| body(block)).filter(|it| needed.contains(it)).collect())
}

/// Leaves `next` empty and with a constant condition, for the back end to remove.
fn absorb(module: &Module, first: &Fork, next: &Fork, addresses: &[Value]) {
    let builder = module.builder();
    addresses.iter().for_each(|&address| builder.before(first.branch).take(address));
    for (from, to) in next.arms.into_iter().zip(first.arms) {
        Vec::from_iter(body(from))
            .into_iter()
            .for_each(|it| builder.before(to.terminator()).take(it));
    }
    for old in Vec::from_iter(phis(next.join)) {
        let new = builder.phi(first.join, old.ty());
        for (value, from) in old.incoming() {
            new.add_incoming(value, first.arms[usize::from(from == next.arms[1])]);
        }
        old.replace_uses_with(new);
        old.erase();
    }
    next.branch.replace_operand(next.condition, module.int_type(1).constant(1));
}

/// Without its terminator.
fn body(block: Block) -> impl Iterator<Item = Value> {
    block.instructions().filter(|it| it.next().is_some())
}

fn phis(block: Block) -> impl Iterator<Item = Value> {
    block.instructions().take_while(|&it| is_phi(it))
}

fn is_phi(instruction: Value) -> bool {
    instruction.opcode() == Some(Opcode::Phi)
}

/// Whether it may run earlier, and a load may pass it.
fn is_pure(instruction: Value) -> bool {
    use Opcode::*;
    instruction.is_float_arithmetic()
        || matches!(
            instruction.opcode(),
            Some(Gep | AddrSpaceCast | Add | Sub | Mul | Shl | And | Or | SExt | ZExt | Trunc)
        )
}

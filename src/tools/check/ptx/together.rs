//! Which lanes of a warp run an instruction together, though here they run one after another.
//!
//! Lanes part at a branch, and meet again at its nearest post-dominator. So they are together where
//! they have gone the same way at each branch that they have not yet come out of.

use super::code::{Instruction, Operation, Source};
use petgraph::{algo::dominators, graph::DiGraph};
use std::hash::BuildHasher;

/// By instruction: where lanes that part there meet again, if they may part. Past the end if never.
pub(super) fn meeting_points(instructions: &[Instruction]) -> Vec<Option<usize>> {
    let end = instructions.len();
    let successors = |index: usize| {
        let mut next = match &instructions[index].operation {
            &Operation::Jump(target) => vec![target],
            Operation::JumpTable(targets) => targets.clone(),
            Operation::Return | Operation::Exit => vec![end],
            Operation::Stop(_) => Vec::new(),
            _ => return vec![index + 1],
        };
        next.extend((!matches!(instructions[index].guard, Source::Number(1))).then_some(index + 1));
        next
    };
    let backwards = |from| successors(from).into_iter().map(move |to| (to as u32, from as u32));
    let graph = DiGraph::<(), ()>::from_edges(
        (0..end).flat_map(backwards).chain([(end as u32, end as u32)]),
    );
    let tree = dominators::simple_fast(&graph, (end as u32).into());
    let meeting = |index: usize| tree.immediate_dominator((index as u32).into());
    let may_part = |index: &usize| successors(*index).len() > 1;
    (0..end)
        .map(|index| {
            Some(index).filter(may_part).map(|it| meeting(it).map_or(end, |at| at.index()))
        })
        .collect()
}

/// The way that one thread has gone through one call.
#[derive(Default)]
pub(super) struct Way {
    /// Equal for lanes that are together.
    pub hash: u64,
    /// The meeting points ahead, the nearest last, each with the hash from before the lanes parted.
    ahead: Vec<(usize, u64)>,
    last: Option<usize>,
}

impl Way {
    /// That of a call which this thread makes now.
    pub fn called(&self) -> Self {
        Self { hash: mix(self.hash, self.last.unwrap_or(0)), ..Self::default() }
    }

    /// Call this in front of each instruction.
    pub fn arrive(&mut self, index: usize, meeting_points: &[Option<usize>]) {
        if let Some(last) = self.last.replace(index).filter(|&last| last != index) {
            if let Some(meeting) = meeting_points[last]
                && self.ahead.last().is_none_or(|known| known.0 != meeting)
            {
                self.ahead.push((meeting, self.hash));
            }
            if meeting_points[last].is_some() || index < last {
                self.hash = mix(self.hash, index);
            }
        }
        while let Some((_, hash)) = self.ahead.pop_if(|known| known.0 == index) {
            self.hash = hash;
        }
    }
}

fn mix(hash: u64, place: usize) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::new().hash_one((hash, place))
}

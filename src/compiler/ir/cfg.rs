//! Dominance, cycles, reachability and estimated frequency of a function's blocks.

use super::{Block, BlockId};
use smallvec::SmallVec;
use std::sync::OnceLock;

/// The frequency of a block that runs once for each call.
pub(crate) const ENTRY_FREQUENCY: u64 = 256;
/// How often a loop is taken to run.
const TRIPS: f64 = 8.0;
const DEEPEST_LOOP: u32 = 6;
/// How much rarer a cold edge is than an ordinary one.
const COLD: f64 = 64.0;
/// Past this, the reachability matrix is too large, and every later block counts as reachable.
const MOST_BLOCKS_TRACKED: usize = 1 << 14;

pub(crate) struct Cfg {
    pub predecessors: Vec<SmallVec<[BlockId; 2]>>,
    /// The entry is its own.
    pub immediate_dominator: Vec<BlockId>,
    /// Whether the block can run twice in one call.
    pub in_cycle: Vec<bool>,
    /// A static estimate, at least 1.
    pub frequency: Vec<u64>,
    /// Each block's interval in a walk of the dominator tree.
    subtree: Vec<(usize, usize)>,
    /// The first block of each block's strongly connected component.
    component: Vec<BlockId>,
    ancestors: OnceLock<Vec<Vec<u64>>>,
}

impl Cfg {
    pub fn new(blocks: &[Block]) -> Self {
        let mut predecessors = vec![SmallVec::new(); blocks.len()];
        for (from, block) in blocks.iter().enumerate() {
            for &(to, _) in &block.successors {
                predecessors[to].push(from);
            }
        }
        let immediate_dominator = dominators(&predecessors);
        let component = components(&predecessors);
        let in_cycle = (0..blocks.len())
            .map(|block| {
                predecessors[block].iter().any(|&from| component[from] == component[block])
            })
            .collect();
        let subtree = subtrees(&immediate_dominator);
        let mut cfg = Self {
            predecessors,
            immediate_dominator,
            in_cycle,
            frequency: Vec::new(),
            subtree,
            component,
            ancestors: OnceLock::new(),
        };
        cfg.frequency = cfg.estimate_frequency(blocks);
        cfg
    }

    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        (self.subtree[above].0..self.subtree[above].1).contains(&self.subtree[below].0)
    }

    /// The block and its dominators, nearest first.
    pub fn dominators(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(Some(block), |&block| {
            (block != 0).then(|| self.immediate_dominator[block])
        })
    }

    pub fn common_dominator(&self, blocks: impl IntoIterator<Item = BlockId>) -> BlockId {
        let meet = |mut above: BlockId, below| {
            while !self.dominates(above, below) {
                above = self.immediate_dominator[above];
            }
            above
        };
        blocks.into_iter().reduce(meet).unwrap_or(0)
    }

    /// The nearest block that runs at most once, and before all of `blocks`.
    pub fn once_before(&self, blocks: impl IntoIterator<Item = BlockId>) -> BlockId {
        self.dominators(self.common_dominator(blocks))
            .find(|&block| !self.in_cycle[block])
            .unwrap_or(0)
    }

    /// Whether a path of at least one edge may lead from one block to the other.
    pub fn reaches(&self, from: BlockId, to: BlockId) -> bool {
        let (source, sink) = (self.component[from], self.component[to]);
        if source >= sink {
            return source == sink && self.in_cycle[from];
        }
        self.component.len() > MOST_BLOCKS_TRACKED
            || self.ancestors.get_or_init(|| self.ancestors())[sink][source / 64] >> (source % 64)
                & 1
                == 1
    }

    /// For each component, the set of components that lead to it.
    fn ancestors(&self) -> Vec<Vec<u64>> {
        let mut order: Vec<_> = (0..self.component.len()).collect();
        order.sort_by_key(|&block| self.component[block]);
        let mut sets: Vec<Vec<u64>> =
            (0..order.len()).map(|block| vec![0; block / 64 + 1]).collect();
        for block in order {
            let sink = self.component[block];
            let (earlier, later) = sets.split_at_mut(sink);
            for source in self.predecessors[block]
                .iter()
                .map(|&from| self.component[from])
                .filter(|&source| source != sink)
            {
                later[0].iter_mut().zip(&earlier[source]).for_each(|(word, more)| *word |= more);
                later[0][source / 64] |= 1 << (source % 64);
            }
        }
        sets
    }

    fn loop_depths(&self) -> Vec<u32> {
        let mut depth = vec![0; self.predecessors.len()];
        let mut counted_for = vec![usize::MAX; depth.len()];
        for header in 0..depth.len() {
            let mut pending: Vec<_> = self.predecessors[header]
                .iter()
                .copied()
                .filter(|&from| self.dominates(header, from))
                .collect();
            if pending.is_empty() || depth[header] >= DEEPEST_LOOP {
                continue;
            }
            pending.push(header);
            while let Some(block) = pending.pop() {
                if std::mem::replace(&mut counted_for[block], header) != header {
                    depth[block] += 1;
                    pending.extend(self.predecessors[block].iter().filter(|_| block != header));
                }
            }
        }
        depth.iter().zip(&self.in_cycle).map(|(&depth, &cyclic)| depth.max(cyclic.into())).collect()
    }

    /// The chance of running at all, times the trips of the enclosing loops.
    fn estimate_frequency(&self, blocks: &[Block]) -> Vec<u64> {
        let depth = self.loop_depths();
        let mut cold = vec![false; blocks.len()];
        for (index, block) in blocks.iter().enumerate().rev() {
            cold[index] = block.cold
                || (!block.successors.is_empty()
                    && block.successors.iter().all(|&(to, _)| cold[to]));
        }
        let mut chance = vec![0.0_f64; blocks.len()];
        chance[0] = 1.0;
        for (from, block) in blocks.iter().enumerate() {
            chance[from] = chance[from].min(chance[self.immediate_dominator[from]]);
            let weight = |&(to, weight): &(BlockId, u32)| {
                f64::from(weight.max(1)) / if cold[to] { COLD } else { 1.0 }
            };
            // A loop is left in the end, so its exits take nothing from the edges that stay.
            let leaves = |to: BlockId| depth[to] < depth[from] && !cold[to];
            let staying: f64 =
                block.successors.iter().filter(|edge| !leaves(edge.0)).map(weight).sum();
            for edge in block.successors.iter().filter(|edge| edge.0 > from) {
                chance[edge.0] +=
                    chance[from] * if leaves(edge.0) { 1.0 } else { weight(edge) / staying };
            }
        }
        let frequency = |(chance, depth): (&f64, u32)| {
            chance * TRIPS.powi(depth as i32) * ENTRY_FREQUENCY as f64
        };
        chance.iter().zip(depth).map(|block| (frequency(block).round() as u64).max(1)).collect()
    }
}

/// Iterates to a fixed point, which reverse post-order makes quick.
fn dominators(predecessors: &[SmallVec<[BlockId; 2]>]) -> Vec<BlockId> {
    const UNKNOWN: BlockId = usize::MAX;
    let mut dominator = vec![UNKNOWN; predecessors.len()];
    dominator[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in 1..predecessors.len() {
            let meet = |mut left: BlockId, mut right: BlockId| {
                while left != right {
                    if left > right { left = dominator[left] } else { right = dominator[right] }
                }
                left
            };
            let known = predecessors[block]
                .iter()
                .rev()
                .copied()
                .filter(|&from| dominator[from] != UNKNOWN);
            let nearest = known.reduce(meet).unwrap_or(0);
            changed |= std::mem::replace(&mut dominator[block], nearest) != nearest;
        }
    }
    dominator
}

fn subtrees(dominator: &[BlockId]) -> Vec<(usize, usize)> {
    let mut size = vec![1; dominator.len()];
    for block in (1..dominator.len()).rev() {
        size[dominator[block]] += size[block];
    }
    let mut subtree = vec![(0, dominator.len()); dominator.len()];
    let mut next_child = vec![1; dominator.len()];
    for block in 1..dominator.len() {
        let start = next_child[dominator[block]];
        next_child[dominator[block]] += size[block];
        next_child[block] = start + 1;
        subtree[block] = (start, start + size[block]);
    }
    subtree
}

/// Walks backwards from each block in reverse post-order, which finds one component at a time.
fn components(predecessors: &[SmallVec<[BlockId; 2]>]) -> Vec<BlockId> {
    let mut component = vec![usize::MAX; predecessors.len()];
    let mut pending = Vec::new();
    for first in 0..predecessors.len() {
        pending.push(first);
        while let Some(block) = pending.pop() {
            if component[block] == usize::MAX {
                component[block] = first;
                pending.extend(&predecessors[block]);
            }
        }
    }
    component
}

#[cfg(test)]
mod tests {
    use super::*;

    fn cfg(edges: &[&[BlockId]]) -> Cfg {
        let block = |to: &&[BlockId]| Block {
            values: 0..0,
            successors: to.iter().map(|&to| (to, 1)).collect(),
            cold: false,
        };
        Cfg::new(&edges.iter().map(block).collect::<Vec<_>>())
    }

    #[test]
    fn a_diamond_halves_and_a_loop_multiplies() {
        let cfg = cfg(&[&[1, 2], &[3], &[3], &[4, 5], &[3], &[]]);
        assert_eq!(cfg.frequency, [256, 128, 128, 2048, 2048, 256]);
        assert_eq!(cfg.immediate_dominator, [0, 0, 0, 0, 3, 3]);
        assert!(cfg.reaches(1, 5) && cfg.reaches(4, 3) && cfg.reaches(4, 4));
        assert!(!cfg.reaches(1, 2) && !cfg.reaches(1, 1) && !cfg.reaches(5, 4));
        assert_eq!(cfg.once_before([4]), 0);
    }

    #[test]
    fn a_cycle_with_two_entries_is_a_cycle() {
        let cfg = cfg(&[&[1, 2], &[2], &[1, 3], &[]]);
        assert_eq!(cfg.in_cycle, [false, true, true, false]);
        assert!(cfg.reaches(2, 1) && !cfg.dominates(1, 2));
    }
}

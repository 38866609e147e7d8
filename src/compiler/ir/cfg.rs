//! Dominance, cycles and reachability of a function's blocks.

use super::{Block, BlockId, ByBlock, Loops};
use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;
use std::sync::OnceLock;

/// Past this, the reachability matrix is too large, and every later block counts as reachable.
const MOST_BLOCKS_TRACKED: usize = 1 << 14;

/// Stands for a block that is not known yet.
const UNKNOWN: BlockId = BlockId::from_raw_unchecked(usize::MAX);

pub(crate) struct Cfg {
    pub predecessors: ByBlock<SmallVec<[BlockId; 2]>>,
    /// The entry is its own.
    pub immediate_dominator: ByBlock<BlockId>,
    /// Whether the block can run twice in one call.
    pub in_cycle: ByBlock<bool>,
    pub loops: Loops,
    /// A static estimate, at least 1. Empty until [`Self::estimate_frequency`] has run.
    pub frequency: ByBlock<u64>,
    /// Each block's interval in a walk of the dominator tree.
    subtree: ByBlock<(usize, usize)>,
    /// The first block of each block's strongly connected component.
    component: ByBlock<BlockId>,
    ancestors: OnceLock<ByBlock<Vec<u64>>>,
}

impl Cfg {
    pub fn new(blocks: &ByBlock<Block>) -> Self {
        let mut predecessors = index_vec![SmallVec::new(); blocks.len()];
        for (from, block) in blocks.iter_enumerated() {
            for &(to, _) in &block.successors {
                predecessors[to].push(from);
            }
        }
        let immediate_dominator = dominators(&predecessors);
        let component = components(&predecessors);
        let in_cycle = blocks
            .indices()
            .map(|block| {
                predecessors[block].iter().any(|&from| component[from] == component[block])
            })
            .collect();
        let subtree = subtrees(&immediate_dominator);
        let mut cfg = Self {
            predecessors,
            immediate_dominator,
            in_cycle,
            loops: Loops::default(),
            frequency: IndexVec::new(),
            subtree,
            component,
            ancestors: OnceLock::new(),
        };
        cfg.loops =
            Loops::new(blocks, &cfg.predecessors, |above, below| cfg.dominates(above, below));
        cfg
    }

    pub fn dominates(&self, above: BlockId, below: BlockId) -> bool {
        (self.subtree[above].0..self.subtree[above].1).contains(&self.subtree[below].0)
    }

    /// The block and its dominators, nearest first.
    pub fn dominators(&self, block: BlockId) -> impl Iterator<Item = BlockId> {
        std::iter::successors(Some(block), |&block| {
            (block != BlockId::ENTRY).then(|| self.immediate_dominator[block])
        })
    }

    pub fn common_dominator(&self, blocks: impl IntoIterator<Item = BlockId>) -> BlockId {
        let meet = |mut above: BlockId, below| {
            while !self.dominates(above, below) {
                above = self.immediate_dominator[above];
            }
            above
        };
        blocks.into_iter().reduce(meet).unwrap_or(BlockId::ENTRY)
    }

    /// The nearest block that runs at most once, and before all of `blocks`.
    pub fn once_before(&self, blocks: impl IntoIterator<Item = BlockId>) -> BlockId {
        self.dominators(self.common_dominator(blocks))
            .find(|&block| !self.in_cycle[block])
            .unwrap_or(BlockId::ENTRY)
    }

    /// Whether a path of at least one edge may lead from one block to the other.
    pub fn reaches(&self, from: BlockId, to: BlockId) -> bool {
        let (source, sink) = (self.component[from], self.component[to]);
        if source >= sink {
            return source == sink && self.in_cycle[from];
        }
        !self.tracks_all_blocks()
            || self.ancestors.get_or_init(|| self.ancestors())[sink][source.index() / 64]
                >> (source.index() % 64)
                & 1
                == 1
    }

    pub fn tracks_all_blocks(&self) -> bool {
        self.component.len() <= MOST_BLOCKS_TRACKED
    }

    /// For each component, the set of components that lead to it.
    fn ancestors(&self) -> ByBlock<Vec<u64>> {
        let mut order: Vec<_> = self.component.indices().collect();
        order.sort_by_key(|&block| self.component[block]);
        let mut sets: ByBlock<Vec<u64>> =
            (0..order.len()).map(|block| vec![0; block / 64 + 1]).collect();
        for block in order {
            let sink = self.component[block];
            let (earlier, later) = sets.raw.split_at_mut(sink.index());
            for source in self.predecessors[block]
                .iter()
                .map(|&from| self.component[from])
                .filter(|&source| source != sink)
            {
                later[0]
                    .iter_mut()
                    .zip(&earlier[source.index()])
                    .for_each(|(word, more)| *word |= more);
                later[0][source.index() / 64] |= 1 << (source.index() % 64);
            }
        }
        sets
    }
}

/// Iterates to a fixed point, which reverse post-order makes quick.
fn dominators(predecessors: &ByBlock<SmallVec<[BlockId; 2]>>) -> ByBlock<BlockId> {
    let mut dominator = index_vec![UNKNOWN; predecessors.len()];
    dominator[BlockId::ENTRY] = BlockId::ENTRY;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for block in predecessors.indices().skip(1) {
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
            let nearest = known.reduce(meet).unwrap_or(BlockId::ENTRY);
            changed |= std::mem::replace(&mut dominator[block], nearest) != nearest;
        }
    }
    dominator
}

fn subtrees(dominator: &ByBlock<BlockId>) -> ByBlock<(usize, usize)> {
    let mut size = index_vec![1; dominator.len()];
    for block in dominator.indices().skip(1).rev() {
        size[dominator[block]] += size[block];
    }
    let mut subtree = index_vec![(0, dominator.len()); dominator.len()];
    let mut next_child = index_vec![1; dominator.len()];
    for block in dominator.indices().skip(1) {
        let start = next_child[dominator[block]];
        next_child[dominator[block]] += size[block];
        next_child[block] = start + 1;
        subtree[block] = (start, start + size[block]);
    }
    subtree
}

/// Walks backwards from each block in reverse post-order, which finds one component at a time.
fn components(predecessors: &ByBlock<SmallVec<[BlockId; 2]>>) -> ByBlock<BlockId> {
    let mut component = index_vec![UNKNOWN; predecessors.len()];
    let mut pending = Vec::new();
    for first in predecessors.indices() {
        pending.push(first);
        while let Some(block) = pending.pop() {
            if component[block] == UNKNOWN {
                component[block] = first;
                pending.extend(&predecessors[block]);
            }
        }
    }
    component
}

#[cfg(test)]
mod tests {
    use super::{super::Guesses, *};

    fn cfg(edges: &[&[usize]]) -> Cfg {
        let block = |to: &&[usize]| Block {
            values: 0..0,
            successors: to.iter().map(|&to| (to.into(), 1)).collect(),
            cold: false,
            keeps_loop: false,
        };
        let blocks = edges.iter().map(block).collect();
        let mut cfg = Cfg::new(&blocks);
        cfg.estimate_frequency(&blocks, Guesses { loop_trips: 8, cold_path: 64 });
        cfg
    }

    #[test]
    fn a_diamond_halves_and_a_loop_multiplies() {
        let cfg = cfg(&[&[1, 2], &[3], &[3], &[4, 5], &[3], &[]]);
        assert_eq!(cfg.frequency.raw, [256, 128, 128, 2048, 2048, 256]);
        assert_eq!(cfg.immediate_dominator.raw, [0, 0, 0, 0, 3, 3]);
        assert!(
            cfg.reaches(1.into(), 5.into())
                && cfg.reaches(4.into(), 3.into())
                && cfg.reaches(4.into(), 4.into())
        );
        assert!(
            !cfg.reaches(1.into(), 2.into())
                && !cfg.reaches(1.into(), 1.into())
                && !cfg.reaches(5.into(), 4.into())
        );
        assert_eq!(cfg.once_before([4.into()]), 0);
    }

    #[test]
    fn a_cycle_with_two_entries_is_a_cycle() {
        let cfg = cfg(&[&[1, 2], &[2], &[1, 3], &[]]);
        assert_eq!(cfg.in_cycle.raw, [false, true, true, false]);
        assert!(cfg.reaches(2.into(), 1.into()) && !cfg.dominates(1.into(), 2.into()));
    }
}

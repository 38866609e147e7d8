//! How often each block is estimated to run.

use super::{Block, BlockId, ByBlock, Cfg, Trips};
use index_vec::index_vec;

/// The frequency of a block that runs once for each call.
pub(crate) const ENTRY_FREQUENCY: u64 = 256;
/// No block counts as running more often than this in one call, so that costs cannot overflow.
const MOST_RUNS: f64 = (1 << 22) as f64;

/// What to assume where the IR does not say.
#[derive(Clone, Copy)]
pub(crate) struct Guesses {
    /// How often a loop runs.
    pub loop_trips: u32,
    /// How much rarer a cold edge is than an ordinary one.
    pub cold_path: u32,
}

impl Cfg {
    /// The chance of running at all, times the trips of the enclosing loops.
    pub fn estimate_frequency(&mut self, blocks: &ByBlock<Block>, guesses: Guesses) {
        let [guessed, rarity] = [guesses.loop_trips, guesses.cold_path].map(|it| it.max(1).into());
        let mut runs = index_vec![1.0_f64; self.loops.all.len()];
        for (id, found) in self.loops.all.iter_enumerated().rev() {
            let trips = match found.trips {
                Some(Trips { most, exact: true, .. }) => most as f64,
                Some(Trips { most, .. }) => (most as f64).min(guessed),
                None => guessed,
            };
            runs[id] = (trips * found.parent.map_or(1.0, |outer| runs[outer])).min(MOST_RUNS);
        }
        // A cycle with two entries is no loop, but runs as one.
        let runs = |block: BlockId| match self.loops.innermost[block] {
            Some(id) => runs[id],
            None if self.in_cycle[block] => guessed.min(MOST_RUNS),
            None => 1.0,
        };
        let chance = self.chances(blocks, rarity);
        let frequency = |block| chance[block] * runs(block) * ENTRY_FREQUENCY as f64;
        self.frequency = blocks
            .indices()
            .map(|block: BlockId| (frequency(block).round() as u64).max(1))
            .collect();
    }

    fn chances(&self, blocks: &ByBlock<Block>, rarity: f64) -> ByBlock<f64> {
        let depth = |block| self.loops.depth(block).max(self.in_cycle[block].into());
        let mut cold = index_vec![false; blocks.len()];
        for (index, block) in blocks.iter_enumerated().rev() {
            cold[index] = block.cold
                || (!block.successors.is_empty()
                    && block.successors.iter().all(|&(to, _)| cold[to]));
        }
        let mut chance = index_vec![0.0_f64; blocks.len()];
        chance[BlockId::ENTRY] = 1.0;
        for (from, block) in blocks.iter_enumerated() {
            chance[from] = chance[from].min(chance[self.immediate_dominator[from]]);
            let weight = |&(to, weight): &(BlockId, u32)| {
                f64::from(weight.max(1)) / if cold[to] { rarity } else { 1.0 }
            };
            // A loop is left in the end, so its exits take nothing from the edges that stay.
            let leaves = |to: BlockId| depth(to) < depth(from) && !cold[to];
            let staying: f64 =
                block.successors.iter().filter(|edge| !leaves(edge.0)).map(weight).sum();
            for edge in block.successors.iter().filter(|edge| edge.0 > from) {
                chance[edge.0] +=
                    chance[from] * if leaves(edge.0) { 1.0 } else { weight(edge) / staying };
            }
        }
        chance
    }
}

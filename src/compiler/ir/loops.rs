//! A function's natural loops, and how they nest.

use super::{Block, BlockId, ByBlock, ValueId};
use index_vec::{IndexVec, index_vec};
use smallvec::SmallVec;

index_vec::define_index_type! {
    /// A loop comes before those around it.
    pub(crate) struct LoopId = usize;
}

pub(crate) struct Loop {
    pub header: BlockId,
    pub parent: Option<LoopId>,
    /// 1 for a loop that is in no other.
    pub depth: u32,
    /// The blocks that jump back to the header.
    pub latches: SmallVec<[BlockId; 1]>,
    /// The edges that leave it.
    pub exits: SmallVec<[(BlockId, BlockId); 1]>,
    /// Those of inner loops too.
    pub instructions: u64,
    pub trips: Option<Trips>,
}

/// How often a loop's header runs. It is an estimate: the counter is taken not to wrap round.
#[derive(Clone, Copy)]
pub(crate) struct Trips {
    pub most: u64,
    /// Whether it always runs that often, unless it traps.
    pub exact: bool,
    /// The comparison that ends it, unless `most` is read off the instruction's own numbers.
    pub varying_test: Option<ValueId>,
}

#[derive(Default)]
pub(crate) struct Loops {
    pub all: IndexVec<LoopId, Loop>,
    pub innermost: ByBlock<Option<LoopId>>,
}

impl Loops {
    pub(super) fn new(
        blocks: &ByBlock<Block>,
        predecessors: &ByBlock<SmallVec<[BlockId; 2]>>,
        dominates: impl Fn(BlockId, BlockId) -> bool,
    ) -> Self {
        let mut loops =
            Self { all: IndexVec::new(), innermost: index_vec![None::<LoopId>; blocks.len()] };
        // For each loop, one around it that was the outermost when it was last looked at.
        let mut outermost = IndexVec::<LoopId, LoopId>::new();
        for header in blocks.indices().rev() {
            let edges = predecessors[header].iter().copied();
            let latches: SmallVec<[BlockId; 1]> =
                edges.filter(|&from| dominates(header, from)).collect();
            if latches.is_empty() {
                continue;
            }
            let id = outermost.push(loops.all.next_idx());
            let (mut pending, mut instructions) = (latches.to_vec(), blocks[header].values.len());
            loops.innermost[header] = Some(id);
            while let Some(block) = pending.pop() {
                let Some(first) = loops.innermost[block] else {
                    loops.innermost[block] = Some(id);
                    instructions += blocks[block].values.len();
                    pending.extend(&predecessors[block]);
                    continue;
                };
                let mut inner = first;
                while outermost[inner] != inner {
                    inner = outermost[inner];
                }
                (outermost[first], outermost[inner]) = (id, id);
                if inner != id {
                    loops.all[inner].parent = Some(id);
                    instructions += loops.all[inner].instructions as usize;
                    pending.extend(&predecessors[loops.all[inner].header]);
                }
            }
            let (exits, instructions) = (SmallVec::new(), instructions as u64);
            loops.all.push(Loop {
                header,
                parent: None,
                depth: 1,
                latches,
                exits,
                instructions,
                trips: None,
            });
        }
        for id in loops.all.indices().rev() {
            loops.all[id].depth += loops.all[id].parent.map_or(0, |outer| loops.all[outer].depth);
        }
        for (from, block) in blocks.iter_enumerated() {
            for &(to, _) in &block.successors {
                let left = loops.around(from).take_while(|&id| !loops.contains(id, to));
                for id in left.collect::<SmallVec<[_; 2]>>() {
                    loops.all[id].exits.push((from, to));
                }
            }
        }
        loops
    }

    /// Innermost first.
    pub fn around(&self, block: BlockId) -> impl Iterator<Item = LoopId> {
        std::iter::successors(self.innermost[block], |&id| self.all[id].parent)
    }

    pub fn contains(&self, id: LoopId, block: BlockId) -> bool {
        self.around(block).take_while(|&other| other <= id).any(|other| other == id)
    }

    pub fn depth(&self, block: BlockId) -> u32 {
        self.innermost[block].map_or(0, |id| self.all[id].depth)
    }

    pub fn headed_by(&self, block: BlockId) -> Option<LoopId> {
        self.innermost[block].filter(|&id| self.all[id].header == block)
    }
}

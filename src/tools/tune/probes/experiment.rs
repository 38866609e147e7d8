//! Probes that are timed against each other, and their launch.

use super::kernel::{ProbeKernel, STRIDE};
use crate::tools::tune::format::manifest::{Buffer, Contents, Fill, Kind, KitLaunch};

pub(super) const BLOCK: u32 = 256;
/// Several blocks for each multiprocessor of the largest cards.
const GRID: u32 = 2048;

/// Kernels that write the same result, and the arguments under which they are compared.
pub(super) struct Experiment {
    pub name: String,
    /// The size of the by-value table, and of its twin in global memory.
    pub table: u32,
    /// How often each thread does what is timed.
    pub steps: u32,
    /// The distinct addresses in a warp.
    pub lanes: u32,
    /// Bytes of global memory for each thread to store to, in place of the table's twin.
    pub scratch: Option<u32>,
    /// False where the time depends on something that no cost key names.
    pub priced: bool,
    pub experimental: bool,
    /// Where it needs a later version than the other probes.
    pub least_ptx: u32,
    pub kernels: Vec<ProbeKernel>,
}

impl Experiment {
    pub fn new(name: impl Into<String>, table: u32, steps: u32, kernels: Vec<ProbeKernel>) -> Self {
        let name = name.into();
        let (lanes, scratch, priced, experimental) = (1, None, true, false);
        Self { name, table, steps, lanes, scratch, priced, experimental, least_ptx: 0, kernels }
    }

    pub fn launch(&self, kind: Kind) -> KitLaunch {
        let (grid, block) = if kind == Kind::Latency { (1, 32) } else { (GRID, BLOCK) };
        let zeroes = |size: u32| Contents { size: size as usize, ..Contents::default() };
        let ring = Contents { fill: Fill::Ring { stride: STRIDE }, ..zeroes(self.table) };
        let memory = self.scratch.map_or(ring.clone(), |bytes| zeroes(grid * BLOCK * bytes));
        let words = [self.steps, self.lanes, 0].map(|word| Contents::literal(&word.to_le_bytes()));
        KitLaunch {
            grid: [grid, 1, 1],
            block: [block, 1, 1],
            shared_bytes: 0,
            arguments: [[ring, Contents::pointer(0), Contents::pointer(1)], words].concat(),
            buffers: vec![
                Buffer { contents: memory, scratch: self.scratch.is_some() },
                Buffer { contents: zeroes(grid * block * 4), scratch: false },
            ],
        }
    }
}

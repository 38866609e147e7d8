//! Small kernels that each time one kind of instruction.
//!
//! Every group starts with a version that writes the same result without that instruction, so the
//! difference between the two is what the instruction costs.

mod chase;
mod fixed;
mod kernel;
mod stores;

use super::{
    format::manifest::{Buffer, Contents, Fill, Group, Kind, KitLaunch},
    kit::Kit,
};
use crate::compiler::target::{PtxVersion, Target};
use kernel::{ProbeKernel, STRIDE};

/// What `ld.param::entry` needs, the newest thing that a probe uses.
pub(crate) const LEAST_PTX: u32 = 83;

const BLOCK: u32 = 256;
/// Several blocks for each multiprocessor of the largest cards.
const GRID: u32 = 2048;

/// Kernels that write the same result, and the arguments under which they are compared.
struct Experiment {
    name: String,
    /// The size of the by-value table, and of its twin in global memory.
    table: u32,
    /// How often each thread does what is timed.
    steps: u32,
    /// The distinct addresses in a warp.
    lanes: u32,
    /// Bytes of global memory for each thread to store to, in place of the table's twin.
    scratch: Option<u32>,
    /// False where the time depends on something that no cost key names.
    priced: bool,
    experimental: bool,
    kernels: Vec<ProbeKernel>,
}

impl Experiment {
    fn new(name: impl Into<String>, table: u32, steps: u32, kernels: Vec<ProbeKernel>) -> Self {
        let name = name.into();
        let (lanes, scratch, priced, experimental) = (1, None, true, false);
        Self { name, table, steps, lanes, scratch, priced, experimental, kernels }
    }

    fn launch(&self, kind: Kind) -> KitLaunch {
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

/// The experiments for one kind of launch.
fn experiments(kind: Kind) -> Vec<Experiment> {
    // One warp needs more steps to outlast the launch; a full GPU needs independent loads.
    let (length, chains) = if kind == Kind::Latency { (15, 1) } else { (1, 4) };
    let mut all = vec![fixed::experiment(length), stores::experiment(length)];
    all.extend(chase::experiments(length, chains));
    all
}

pub(super) fn add_all(kit: &mut Kit, target: &Target) -> Result<(), String> {
    if !target.has_entry_loads() {
        let (arch, ptx) = (&target.arch, PtxVersion(target.ptx));
        return Err(format!(
            "the probes need sm_70 and PTX 8.3 or newer, not {arch} and PTX {ptx}"
        ));
    }
    for (kind, label) in [(Kind::Latency, "latency"), (Kind::Throughput, "throughput")] {
        for experiment in experiments(kind) {
            let versions = experiment.kernels.iter().map(|kernel| {
                let entry = kernel.entry();
                let counts = kernel.counts(experiment.steps, experiment.lanes);
                let counts = experiment.priced.then_some(counts.as_slice());
                kit.add_version(kernel.name, &entry, kernel.module(target), &entry, counts)
            });
            let group = Group {
                name: format!("{label}/{}", experiment.name),
                kind,
                experimental: experiment.experimental,
                launch: experiment.launch(kind),
                versions: versions.collect(),
            };
            kit.add_group(group);
        }
    }
    Ok(())
}

#[cfg(test)]
mod tests;

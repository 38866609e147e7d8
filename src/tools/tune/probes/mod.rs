//! Small kernels that each time one kind of instruction.
//!
//! Every group starts with a version that writes the same result without that instruction, so the
//! difference between the two is what the instruction costs.

mod arithmetic;
mod chase;
mod declared;
mod experiment;
mod fixed;
mod kernel;
mod stores;

use super::{
    format::manifest::{Group, Kind},
    kit::Kit,
};
use crate::compiler::{
    rules::RuleSet,
    target::{PtxVersion, Target, oldest_ptx, sm_of},
    terms::Declared,
};
use experiment::Experiment;

/// What `ld.param::entry` needs, the newest thing that a probe uses.
const LEAST_PTX: u32 = 83;

/// With the oldest PTX that the probes can use, which the most drivers accept.
pub(crate) fn target(arch: &str) -> Result<Target, String> {
    let ptx = oldest_ptx(arch)?.max(LEAST_PTX);
    let sm = sm_of(arch).unwrap_or_default();
    Ok(Target { arch: arch.into(), sm, ptx, cuda: true })
}

/// The experiments for one kind of launch.
fn experiments(kind: Kind, instructions: &[Declared]) -> Vec<Experiment> {
    // One warp needs more steps to outlast the launch.
    let length = if kind == Kind::Latency { 15 } else { 1 };
    let mut all =
        vec![fixed::experiment(length), stores::experiment(length), arithmetic::experiment(length)];
    let fills_gpu = kind != Kind::Latency;
    all.extend(chase::experiments(length, fills_gpu));
    let instructions = instructions.iter().enumerate();
    all.extend(
        instructions.map(|(number, it)| declared::experiment(it, number, length, fills_gpu)),
    );
    all
}

/// A kit that holds the probes for a target, and for those of the rules' instructions that its GPU has.
pub(crate) fn kit(target: &Target, rules: &RuleSet) -> Result<Kit, String> {
    if !target.has_entry_loads() {
        let (arch, ptx) = (&target.arch, PtxVersion(target.ptx));
        return Err(format!(
            "the probes need sm_70 and PTX 8.3 or newer, not {arch} and PTX {ptx}"
        ));
    }
    let mut kit = Kit::new(target);
    kit.manifest.declared = super::declared::costs(rules);
    let instructions = rules.instructions.iter().copied().filter(|it| it.least_sm <= target.sm);
    let instructions = Vec::from_iter(instructions);
    for (kind, label) in [(Kind::Latency, "latency"), (Kind::Throughput, "throughput")] {
        for experiment in experiments(kind, &instructions) {
            let target = &Target { ptx: target.ptx.max(experiment.least_ptx), ..target.clone() };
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
    Ok(kit)
}

#[cfg(test)]
mod tests;

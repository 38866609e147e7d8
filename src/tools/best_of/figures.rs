//! What is known of one plan of a kernel once it has been assembled.

use super::{occupancy::resident_warps, weight::weighted_instructions};
use crate::compiler::{emit::scan::Function, target::Target};
use crate::llvm::threads::in_parallel;
use crate::tools::shared::ptxas::Ptxas;
use rayon::prelude::*;
use serde::Serialize;

/// Each run of ptxas reads the whole PTX, and takes its kernels' names in one word.
const KERNELS_IN_A_RUN: usize = 16;
const NAME_BYTES_IN_A_RUN: usize = 64 << 10;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub(super) struct Figures {
    /// Resident on one multiprocessor.
    pub warps: u64,
    pub registers: u64,
    pub spill_bytes: u64,
    pub stack_bytes: u64,
    pub weighted_instructions: u64,
}

/// A kernel and then its callees, with the PTX that they are in.
pub(super) struct Entry<'a> {
    pub ptx: &'a str,
    pub functions: &'a [&'a Function<'a>],
}

/// In the order of `entries`, of which those in one PTX are next to each other.
pub(super) fn measure(
    entries: &[Entry],
    target: &Target,
    ptxas: &Ptxas,
) -> Result<Vec<Figures>, String> {
    let longest = entries.iter().map(|entry| entry.functions[0].name.len() + 1).max().unwrap_or(1);
    let modules = entries.chunk_by(|one, other| std::ptr::eq(one.ptx, other.ptx));
    let most = (NAME_BYTES_IN_A_RUN / longest).clamp(1, KERNELS_IN_A_RUN);
    let runs = Vec::from_iter(modules.flat_map(|module| module.chunks(most)));
    let measured: Vec<_> =
        in_parallel(|| runs.par_iter().map(|run| assemble(run, target, ptxas)).collect());
    Ok(measured.into_iter().collect::<Result<Vec<_>, _>>()?.concat())
}

fn assemble(run: &[Entry], target: &Target, ptxas: &Ptxas) -> Result<Vec<Figures>, String> {
    let names = Vec::from_iter(run.iter().map(|entry| entry.functions[0].name));
    let report = ptxas.resources_of(&names, run[0].ptx, &target.arch)?;
    let figures = |entry: &Entry| {
        let Function { name, signature, .. } = entry.functions[0];
        let resources = report.get(*name).ok_or(format!("ptxas reported nothing of `{name}`"))?;
        Ok(Figures {
            warps: resident_warps(target.sm, resources, signature),
            registers: resources.registers,
            spill_bytes: resources.spill_bytes,
            stack_bytes: resources.stack_bytes,
            weighted_instructions: weighted_instructions(entry.functions),
        })
    };
    run.iter().map(figures).collect()
}

//! `--best-of`: tries several plans for each kernel, and lets ptxas say which is best.
//!
//! Every plan is right, and so is any mixture of the plans of different functions. So each kernel
//! chooses for itself, and for the versions that no other kernel may call.

mod contest;
mod figures;
mod occupancy;
mod report;
mod stances;
mod trial;
mod verdict;
mod weight;

pub(crate) use contest::Contest;
pub(crate) use report::{json, text};

use crate::base::Error;
use crate::compiler::{
    options::Emit,
    pipeline::{Annotate, Loaded, Output},
};
use crate::tools::shared::{
    kernels::{Overloads, select},
    ptxas::Ptxas,
};
use std::time::Instant;
use trial::Trial;

/// All the stages, with the best of up to `most` plans for each kernel.
pub(crate) fn compile(loaded: Loaded, most: usize, emit: Emit) -> Result<Output, Error> {
    let ptxas = find_ptxas()?;
    let analysed = loaded.analyse()?;
    let (plans, judging) = {
        let mut trial = Trial::new(&analysed)?;
        let started = Instant::now();
        let contests = trial.run(Vec::from_iter(0..trial.symbols().len()), most, &ptxas)?;
        (trial.winning_plans(&contests), started.elapsed())
    };
    let mut output = analysed.lower(&plans, Annotate::No).emit_last(emit)?;
    let after_planning = output.timings.iter().position(|stage| stage.0 == "lower");
    output.timings.insert(after_planning.unwrap_or(0), ("judge", judging));
    Ok(output)
}

/// The contests of the kernels that `patterns` name, as [`compile`] holds them.
pub(crate) fn contests(
    loaded: Loaded,
    most: usize,
    patterns: &[String],
) -> Result<Vec<Contest>, Error> {
    let ptxas = find_ptxas()?;
    let analysed = loaded.analyse()?;
    let mut trial = Trial::new(&analysed)?;
    let kernels = select((0..).zip(trial.symbols()), patterns, Overloads::Included)?;
    trial.run(kernels, most, &ptxas)
}

/// Also where no kernel will need it, so that a build does not start to fail when a kernel changes.
fn find_ptxas() -> Result<Ptxas, String> {
    let ptxas = Ptxas::find(None);
    let advice = "--best-of needs NVIDIA's ptxas, on PATH or in $PTXAS.";
    ptxas.locate().map_err(|cause| format!("{cause}\n{advice}"))?;
    Ok(ptxas)
}

//! `--best-of`: tries several plans for each kernel, and lets ptxas say which is best.
//!
//! Each kernel chooses for itself and for its callees. Kernels that choose differently get a copy
//! each of a callee that they share.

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
    cost::Key,
    options::Emit,
    pipeline::{Analysed, Annotate, Loaded, Output},
};
use crate::tools::shared::{
    kernels::{Overloads, select},
    ptxas::Ptxas,
};
use rustc_hash::FxHashMap;
use stances::DEFAULT;
use std::time::Instant;
use trial::Trial;

/// All the stages, with the best of up to `most` plans for each kernel.
pub(crate) fn compile(loaded: Loaded, most: usize, emit: Emit) -> Result<Output, Error> {
    let ptxas = find_ptxas()?;
    let analysed = loaded.analyse()?;
    let started = Instant::now();
    let (contests, plans) = {
        let as_written = as_written(&analysed)?;
        let trial = Trial::new(&analysed, as_written.as_ref())?;
        (trial.run(Vec::from_iter(0..trial.symbols().len()), most, &ptxas)?, trial.default_plans())
    };
    let judging = started.elapsed();
    let winners =
        FxHashMap::from_iter(contests.iter().map(|it| (&*it.symbol, it.winning_stance())));
    let mut output = if winners.values().all(|&stance| stance == DEFAULT) {
        analysed.lower(&plans, Annotate::No).emit_last(emit)?
    } else {
        let (loaded, costs) = (analysed.read_again()?, stances::costs(&analysed.settings().costs)?);
        drop(analysed);
        loaded.compile_apart(&costs, &|kernel| *winners.get(kernel).unwrap_or(&DEFAULT), emit)?
    };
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
    let as_written = as_written(&analysed)?;
    let trial = Trial::new(&analysed, as_written.as_ref())?;
    let kernels = select((0..).zip(trial.symbols()), patterns, Overloads::Included)?;
    trial.run(kernels, most, &ptxas)
}

/// The module with none of its slots rewritten, unless it is that already.
fn as_written(analysed: &Analysed) -> Result<Option<Analysed>, Error> {
    if analysed.rewritten.is_empty() {
        return Ok(None);
    }
    let mut loaded = analysed.read_again()?;
    loaded.settings.costs.set(Key::RewriteSlots, 0);
    loaded.analyse().map(Some)
}

/// Also where no kernel will need it, so that a build does not start to fail when a kernel changes.
fn find_ptxas() -> Result<Ptxas, String> {
    let ptxas = Ptxas::find(None);
    let advice = "--best-of needs NVIDIA's ptxas, on PATH or in $PTXAS.";
    ptxas.locate().map_err(|cause| format!("{cause}\n{advice}"))?;
    Ok(ptxas)
}

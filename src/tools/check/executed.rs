//! Counts what several compilers' PTX for one kernel executes, all on the same launches.

use super::{
    Options, blame::Blame, busy, compare::Trial, for_each_kernel, grid, program::Original,
    program::Program, run_given, tally::Tally,
};
use crate::compiler::settings::Settings;
use crate::llvm::Module;
use serde::{Deserialize, Serialize};

/// One step of the original, such as a copy, can be thousands in PTX.
const STEPS_PER_STEP: u64 = 10_000;
const MOST_STEPS: u64 = 200_000_000;

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Executed {
    /// The grid and the block of each launch.
    pub shapes: Vec<([u32; 3], [u32; 3])>,
    /// Of all launches.
    pub threads: u64,
    /// For each version of the PTX, in order.
    pub versions: Vec<Outcome>,
}

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Outcome {
    /// Or why it did not run to its end.
    pub tally: Result<Tally, String>,
    /// What `check` would hold against it on these launches.
    pub failure: Option<String>,
}

/// A kernel's symbol, and its counts or why it has no launch.
pub(crate) type KernelCounts = (String, Result<Executed, String>);

/// `versions` are PTX modules. The error is for bad options.
pub(crate) fn count_executed(
    module: &Module,
    versions: &[&str],
    settings: &Settings,
    options: &Options,
) -> Result<Vec<KernelCounts>, String> {
    let mut original = Original::new(module, settings);
    versions.iter().for_each(|ptx| original.accept_spellings_of(ptx));
    let count = |kernel: &str| count_kernel(&original, kernel, versions, settings, options);
    for_each_kernel(module, options, count, Err)
}

fn count_kernel(
    original: &Original,
    kernel: &str,
    versions: &[&str],
    settings: &Settings,
    options: &Options,
) -> Result<Result<Executed, String>, String> {
    let reference = match original.reference(kernel) {
        Ok(reference) => reference,
        Err(reason) => return Ok(Err(reason)),
    };
    let given = options.inputs.launches(kernel, &reference, options.seed)?;
    let found = match given.is_empty() {
        true => busy::find(&reference, settings, options).map(|found| vec![found]),
        false => run_given(&reference, given, settings),
    };
    Ok(found.map(|found| {
        let trial = |(launch, run)| Trial::new(&reference, settings, launch, run);
        let trials = Vec::from_iter(found.into_iter().map(trial));
        let mut outcomes = Vec::<Outcome>::new();
        for (index, ptx) in versions.iter().enumerate() {
            let twin = versions[..index].iter().position(|earlier| earlier == ptx);
            outcomes.push(twin.map(|twin| outcomes[twin].clone()).unwrap_or_else(|| {
                match link(original, kernel, ptx, &reference) {
                    Ok(program) => run_version(&program, &trials, settings),
                    Err(reason) => Outcome { tally: Err(reason), failure: None },
                }
            }));
        }
        Executed {
            shapes: trials.iter().map(|trial| (trial.launch.grid, trial.launch.block)).collect(),
            threads: trials.iter().map(|trial| trial.launch.threads() as u64).sum(),
            versions: outcomes,
        }
    }))
}

fn link(original: &Original, kernel: &str, ptx: &str, to: &Program) -> Result<Program, String> {
    let program = original.plan(kernel, ptx, to)?;
    let sizes = |program: &Program| Vec::from_iter(program.parameters.iter().map(|it| it.size));
    match (sizes(&program), sizes(to)) {
        (found, wanted) if found == wanted => Ok(program),
        (found, wanted) => Err(format!("its parameters have {found:?} bytes, not {wanted:?}")),
    }
}

fn run_version(program: &Program, trials: &[Trial], settings: &Settings) -> Outcome {
    let (mut tally, mut failure) = (Tally::default(), None);
    for trial in trials {
        let most_steps = MOST_STEPS.min(STEPS_PER_STEP * (trial.expected.steps + 100));
        let run = grid::run(program, &trial.launch, settings, 0, most_steps);
        let fault =
            run.fault.map(|fault| format!("it stopped with {}", program.describe_fault(fault)));
        tally += run.tally;
        failure = failure.or_else(|| Some(trial.judge(program, run, &Blame::default())?.problem));
        if let Some(reason) = fault {
            return Outcome { tally: Err(reason), failure };
        }
    }
    Outcome { tally: Ok(tally), failure }
}

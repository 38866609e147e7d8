//! Executes the PTX of each kernel, and compares what it does with what the original IR does.
//!
//! `ptx` interprets the PTX. The IR is compiled by LLVM's JIT, after `instrument` has made it ask
//! before every access. `grid` runs both in one `world`. `guess` finds launches on which the
//! original is defined, and `compare` holds each plan to them. `executed` counts the work of each
//! compiler's PTX on the launch that `busy` picks.

mod address;
mod blame;
mod busy;
mod compare;
mod cooperate;
mod executed;
mod external;
mod full;
mod given;
mod grid;
mod guess;
mod hazards;
mod host_thread;
mod image;
mod instrument;
mod launch;
mod memory;
mod program;
mod ptx;
mod signature;
mod site;
mod symbols;
mod tally;
#[cfg(test)]
mod tests;
mod verdict;
mod world;

pub(crate) use executed::{Executed, Outcome, count_executed};
pub(crate) use full::{FullLaunch, find_full_launch};
pub(crate) use given::GivenInputs;
pub(crate) use launch::{Launch, Region, RegionKind};
pub(crate) use tally::Tally;
pub(crate) use verdict::{Counts, Failure, KernelVerdict, Verdict};

use crate::base::Error;
use crate::compiler::{
    options::Emit,
    pipeline::{Annotate, Loaded, Lowered},
    plan::Pick,
    settings::Settings,
};
use crate::llvm::{Module, host::Child};
use crate::tools::shared::kernels::{Overloads, require_symbols, select};
use blame::Blame;
use compare::Trial;
use grid::Run;
use guess::{Guesser, Manner};
use program::{Original, Program};
use rustc_hash::FxHashSet;
use serde::{Serialize, de::DeserializeOwned};

/// The longest that an isolated kernel may take. Steps bound the runs; this bounds LLVM.
const MOST_SECONDS: u32 = 600;
const MOST_STEPS_OF_GIVEN_LAUNCH: u64 = 100_000_000;
const NO_WRITE: &str = "no launch reached a write; give one with --inputs";

#[derive(Clone)]
pub(crate) struct Options {
    /// Decides the launches and the random plans.
    pub seed: u64,
    /// Random plans to check beside the one that the settings pick.
    pub plans: usize,
    /// Launches to look for, for each kernel that has none in `inputs`.
    pub launches: usize,
    pub inputs: GivenInputs,
    /// The kernels to check; all, if it is empty.
    pub kernels: Vec<String>,
    /// Whether each kernel gets a process of its own, in case this machine's back end dies on it.
    /// No other thread may be busy then.
    pub isolate: bool,
}

impl Default for Options {
    fn default() -> Self {
        let (inputs, kernels) = (GivenInputs::default(), Vec::new());
        Self { seed: 0, plans: 0, launches: 16, inputs, kernels, isolate: false }
    }
}

/// One way to compile a module.
pub(crate) struct PrintedPlan {
    /// As [`Failure::plan`] counts.
    pub number: usize,
    /// Or why there is none.
    pub ptx: Result<String, String>,
    blame: Blame,
}

impl PrintedPlan {
    /// The module must be lowered with its rules.
    pub fn new(number: usize, lowered: Result<Lowered, Error>) -> Self {
        let blame =
            lowered.as_ref().map_or(Blame::default(), |lowered| Blame::new(lowered.module()));
        let output = lowered.and_then(|lowered| lowered.emit(Emit::Ptx));
        let ptx = output.map(|output| String::from_utf8_lossy(&output.bytes).into_owned());
        let ptx = ptx.inspect(|ptx| tracing::trace!("plan {number}:\n{ptx}"));
        Self { number, ptx: ptx.map_err(|error| error.to_string()), blame }
    }
}

/// Compiles a module in several ways, and checks each kernel.
pub(crate) fn check_module(
    loaded: Loaded,
    options: &Options,
) -> Result<Vec<KernelVerdict>, String> {
    let (original, settings) =
        (Module::parse("", &loaded.module().to_bitcode())?, loaded.settings.clone());
    check_plans(&original, &print_plans(loaded, options), &settings, options)
}

/// The plan that the settings pick, then those of the random ones that differ.
pub(crate) fn print_plans(loaded: Loaded, options: &Options) -> Vec<PrintedPlan> {
    let (settings, analysed) = (loaded.settings.clone(), loaded.analyse());
    let lower = |number| -> Result<Lowered, Error> {
        let analysed = analysed.as_ref().map_err(Error::clone)?;
        let plans = analysed.solve(&settings.costs, pick(&settings, options.seed, number))?.plans();
        analysed.lower_copy(&plans, Annotate::WithRules)
    };
    let (mut plans, mut seen) = (Vec::<PrintedPlan>::new(), FxHashSet::default());
    for number in 0..=options.plans {
        let lowered = lower(number);
        // The back end takes most of the time, so it is spared IR that it has seen.
        if seen.insert(lowered.as_ref().ok().map(|lowered| lowered.module().to_bitcode())) {
            let plan = PrintedPlan::new(number, lowered);
            plans.extend(plans.iter().all(|known| known.ptx != plan.ptx).then_some(plan));
        }
    }
    plans
}

/// Which plan [`Failure::plan`] is.
fn pick(settings: &Settings, seed: u64, plan: usize) -> Pick {
    match plan {
        0 => settings.pick,
        _ => Pick::Random(fastrand::Rng::with_seed(seed).u64(..).wrapping_add(plan as u64)),
    }
}

/// Holds each kernel of each plan to the module as the user gave it.
pub(crate) fn check_plans(
    original: &Module,
    plans: &[PrintedPlan],
    settings: &Settings,
    options: &Options,
) -> Result<Vec<KernelVerdict>, String> {
    let prepared = Original::new(original, settings);
    let check = |kernel: &str| check_kernel(&prepared, kernel, plans, settings, options);
    let verdicts = for_each_kernel(original, options, check, Verdict::NotChecked)?;
    Ok(verdicts.into_iter().map(|(kernel, verdict)| KernelVerdict { kernel, verdict }).collect())
}

/// Does `work` for each kernel that the options name. `stopped` stands in where it crashes.
fn for_each_kernel<T: Serialize + DeserializeOwned>(
    module: &Module,
    options: &Options,
    work: impl Fn(&str) -> Result<T, String>,
    stopped: impl Fn(String) -> T,
) -> Result<Vec<(String, T)>, String> {
    let functions = module.functions().into_iter();
    let kernels = functions.filter(|function| function.is_kernel() && !function.is_declaration());
    let symbols: Vec<_> = kernels.map(|kernel| kernel.name()).collect();
    let named = symbols.iter().map(|symbol| (symbol.clone(), symbol.clone()));
    let kernels = select(named, &options.kernels, Overloads::Excluded)?;
    require_symbols(options.inputs.kernels(), &symbols)?;
    let run = |kernel: String| {
        let outcome = if options.isolate {
            Child::run(MOST_SECONDS, || work(&kernel)).unwrap_or_else(|end| {
                Ok(stopped(format!("the process that ran it stopped: {end}")))
            })
        } else {
            work(&kernel)
        }?;
        Ok((kernel, outcome))
    };
    kernels.into_iter().map(run).collect()
}

fn check_kernel(
    original: &Original,
    kernel: &str,
    plans: &[PrintedPlan],
    settings: &Settings,
    options: &Options,
) -> Result<Verdict, String> {
    let failed = |plan: &PrintedPlan, failure| {
        Verdict::Failed(Failure { plan: plan.number, seed: options.seed, ..failure })
    };
    let failure = |problem| Failure { problem, ..Failure::default() };
    let mut texts = Vec::new();
    for plan in plans {
        match &plan.ptx {
            Ok(ptx) => texts.push(ptx),
            Err(problem) => return Ok(failed(plan, failure(format!("no PTX: {problem}")))),
        }
    }
    let programs = original.reference(kernel).and_then(|reference| {
        let lowered = texts.iter().map(|ptx| original.plan(kernel, ptx, &reference));
        Ok((lowered.collect::<Result<Vec<_>, _>>()?, reference))
    });
    let (lowered, reference) = match programs {
        Ok(programs) => programs,
        Err(reason) => return Ok(Verdict::NotChecked(reason)),
    };
    let given = options.inputs.launches(kernel, &reference, options.seed)?;
    let (mut trials, mut discarded) = match trials(&reference, given, settings, options) {
        Ok(found) => found,
        Err(reason) => return Ok(Verdict::NotChecked(reason)),
    };
    for (plan, lowered) in plans.iter().zip(&lowered) {
        let refuted = || trials.iter().find_map(|trial| trial.refute(lowered, &plan.blame));
        if let Some(failure) = changed_parameter(&reference, lowered).map(failure).or_else(refuted)
        {
            return Ok(failed(plan, Failure { against_stock: reference.is_ptx(), ..failure }));
        }
    }
    discarded += trials.extract_if(.., |trial| trial.is_void()).count();
    Ok(conclude(&reference, &trials, plans.len(), discarded))
}

/// The launches to compare on, and how many were discarded.
fn trials<'a>(
    original: &'a Program,
    given: Vec<Launch>,
    settings: &'a Settings,
    options: &Options,
) -> Result<(Vec<Trial<'a>>, usize), String> {
    let mut guesser = Guesser::new(original, settings, options.seed, Manner::Varied);
    let found = match given.is_empty() {
        true => guesser.find(options.launches),
        false => run_given(original, given, settings)?,
    };
    if found.is_empty() && guesser.last_fault.is_some() {
        return Err(guesser.lament());
    }
    let trials = found.into_iter().map(|(launch, run)| Trial::new(original, settings, launch, run));
    Ok((trials.collect(), guesser.discarded))
}

fn run_given(
    original: &Program,
    given: Vec<Launch>,
    settings: &Settings,
) -> Result<Vec<(Launch, Run)>, String> {
    let run = |launch| {
        let run = grid::run(original, &launch, settings, 0, MOST_STEPS_OF_GIVEN_LAUNCH);
        match run.fault.map(|fault| original.describe_fault(fault)) {
            Some(fault) => Err(format!("the original is undefined on a given launch: {fault}")),
            None => Ok((launch, run)),
        }
    };
    given.into_iter().map(run).collect()
}

/// Whether the kernel can write, and never did.
fn misses_every_write(original: &Program, ran: impl Fn(usize) -> bool) -> bool {
    let sites = 0..original.sites.len();
    let mut writes = sites.filter(|&site| original.sites[site].action.writes()).peekable();
    writes.peek().is_some() && !writes.any(ran)
}

/// The host's view of the parameters must stay as it is.
fn changed_parameter(original: &Program, lowered: &Program) -> Option<String> {
    let [before, after] =
        [original, lowered].map(|program| Vec::from_iter(program.parameter_layout()));
    (before != after).then(|| {
        format!("the parameters' sizes and alignments changed from {before:?} to {after:?}")
    })
}

/// No plan failed. That is a pass only if the launches got the kernel to do something.
fn conclude(original: &Program, trials: &[Trial], plans: usize, discarded: usize) -> Verdict {
    let ran = |site: usize| trials.iter().any(|trial| trial.expected.reached(site));
    let accesses =
        || (0..original.sites.len()).filter(|&site| original.sites[site].action.touches_memory());
    if trials.is_empty() {
        return Verdict::NotChecked(
            "no valid input was found: it depends on uninitialised memory or on addresses".into(),
        );
    }
    if misses_every_write(original, ran) {
        return Verdict::NotChecked(NO_WRITE.into());
    }
    Verdict::Passed(Counts {
        plans,
        launches: trials.len(),
        overlapping: trials.iter().filter(|trial| trial.launch.has_overlap()).count(),
        discarded,
        accesses: accesses().count(),
        accesses_reached: accesses().filter(|&site| ran(site)).count(),
        against_stock: original.is_ptx(),
    })
}

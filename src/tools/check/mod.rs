//! Runs the original and the lowered IR of each kernel on this machine, and compares them.
//!
//! Both are compiled by LLVM's JIT, after `instrument` has made them ask `grid` before every access.
//! `guess` finds launches on which the original is defined, and `compare` holds each plan to them.

mod address;
mod compare;
mod constants;
mod full;
mod given;
mod grid;
mod guess;
mod instrument;
mod launch;
mod memory;
mod program;
mod signature;
mod site;
#[cfg(test)]
mod tests;
mod verdict;

pub(crate) use full::{FullLaunch, find_full_launch};
pub(crate) use given::GivenInputs;
pub(crate) use launch::{Launch, Region, RegionKind};
pub(crate) use verdict::{Counts, Failure, KernelVerdict, Verdict};

use crate::base::Error;
use crate::compiler::{
    pipeline::{Annotate, Loaded, Lowered},
    plan::Pick,
    settings::Settings,
};
use crate::llvm::{Module, host::Child};
use crate::tools::shared::kernels::{Overloads, require_symbols, select};
use compare::Trial;
use constants::Symbols;
use guess::Guesser;
use program::Program;
use site::{Fault, Role};
use std::rc::Rc;

/// The longest that an isolated kernel may take. Steps bound the runs; this bounds LLVM.
const MOST_SECONDS: u32 = 600;
const MOST_STEPS_OF_GIVEN_LAUNCH: u64 = 100_000_000;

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

/// One lowering of a module, as bitcode, or why there is none.
struct LoweredPlan {
    number: usize,
    lowered: Result<Rc<[u8]>, String>,
}

/// Lowers a module in several ways, and checks each kernel.
pub(crate) fn check_module(
    loaded: Loaded,
    options: &Options,
) -> Result<Vec<KernelVerdict>, String> {
    let (original, settings) = (loaded.module().to_bitcode(), loaded.settings.clone());
    let analysed = loaded.analyse();
    let lower = |number| -> Result<Lowered, Error> {
        let analysed = analysed.as_ref().map_err(Error::clone)?;
        let plans = analysed.solve(&settings.costs, pick(&settings, options.seed, number))?.plans();
        analysed.lower_copy(&plans, Annotate::WithRules)
    };
    let mut plans: Vec<LoweredPlan> = Vec::new();
    for number in 0..=options.plans {
        let lowered = lower(number)
            .map_err(|error| format!("the optimiser failed: {error}"))
            .and_then(|lowered| verified_bitcode(lowered.module()));
        if plans.iter().all(|plan| plan.lowered != lowered) {
            plans.push(LoweredPlan { number, lowered });
        }
    }
    check_plans(&Module::parse("", &original)?, original.into(), &plans, &settings, options)
}

/// Checks a module that is lowered already, and not yet pinned, against its original.
pub(crate) fn check_lowered(
    original: &Module,
    lowered: &Module,
    settings: &Settings,
    options: &Options,
) -> Result<Vec<KernelVerdict>, String> {
    let plan = LoweredPlan { number: 0, lowered: verified_bitcode(lowered) };
    check_plans(original, original.to_bitcode().into(), &[plan], settings, options)
}

/// Which plan [`Failure::plan`] is.
pub(crate) fn pick(settings: &Settings, seed: u64, plan: usize) -> Pick {
    match plan {
        0 => settings.pick,
        _ => Pick::Random(fastrand::Rng::with_seed(seed).u64(..).wrapping_add(plan as u64)),
    }
}

fn verified_bitcode(module: &Module) -> Result<Rc<[u8]>, String> {
    module.verify().map_err(|error| format!("the lowered IR is invalid: {}", error.trim()))?;
    Ok(module.to_bitcode().into())
}

fn check_plans(
    original: &Module,
    bitcode: Rc<[u8]>,
    plans: &[LoweredPlan],
    settings: &Settings,
    options: &Options,
) -> Result<Vec<KernelVerdict>, String> {
    let functions = original.functions().into_iter();
    let kernels = functions.filter(|function| function.is_kernel() && !function.is_declaration());
    let symbols: Vec<_> = kernels.map(|kernel| kernel.name()).collect();
    let named = symbols.iter().map(|symbol| (symbol.clone(), symbol.clone()));
    let kernels = select(named, &options.kernels, Overloads::Excluded)?;
    require_symbols(options.inputs.kernels(), &symbols)?;
    let check = |kernel: String| {
        let work = || check_kernel(bitcode.clone(), &kernel, plans, settings, options);
        let verdict = if options.isolate {
            Child::run(MOST_SECONDS, work).unwrap_or_else(|end| {
                Ok(Verdict::NotChecked(format!("the process that ran it stopped: {end}")))
            })
        } else {
            work()
        }?;
        Ok(KernelVerdict { kernel, verdict })
    };
    kernels.into_iter().map(check).collect()
}

fn check_kernel(
    bitcode: Rc<[u8]>,
    kernel: &str,
    plans: &[LoweredPlan],
    settings: &Settings,
    options: &Options,
) -> Result<Verdict, String> {
    let failed = |plan: &LoweredPlan, failure| {
        Verdict::Failed(Failure { plan: plan.number, seed: options.seed, ..failure })
    };
    let failure = |problem| Failure { problem, ..Failure::default() };
    let mut lowerings = Vec::new();
    for plan in plans {
        match &plan.lowered {
            Ok(lowered) => lowerings.push((plan, lowered.clone())),
            Err(problem) => return Ok(failed(plan, failure(problem.clone()))),
        }
    }
    let original = match Program::compile(bitcode, kernel, Role::Original, Symbols::default()) {
        Ok(original) => original,
        Err(reason) => return Ok(Verdict::NotChecked(reason)),
    };
    let given = options.inputs.launches(kernel, &original, options.seed)?;
    let (mut trials, mut discarded) = match trials(&original, given, settings, options) {
        Ok(found) => found,
        Err(reason) => return Ok(Verdict::NotChecked(reason)),
    };
    for (plan, bitcode) in lowerings {
        let refuted =
            match Program::compile(bitcode, kernel, Role::Lowered, original.symbols.clone()) {
                Err(reason) => Some(failure(format!("the lowered kernel cannot be run: {reason}"))),
                Ok(lowered) => changed_parameter(&original, &lowered)
                    .map(failure)
                    .or_else(|| trials.iter().find_map(|trial| trial.refute(&lowered))),
            };
        if let Some(failure) = refuted {
            return Ok(failed(plan, failure));
        }
    }
    discarded += trials.extract_if(.., |trial| trial.is_void()).count();
    Ok(conclude(&original, &trials, plans.len(), discarded))
}

/// The launches to compare on, and how many were discarded.
fn trials<'a>(
    original: &'a Program,
    given: Vec<Launch>,
    settings: &'a Settings,
    options: &Options,
) -> Result<(Vec<Trial<'a>>, usize), String> {
    let describe = |fault| describe_fault(original, fault);
    let mut guesser = Guesser::new(original, settings, options.seed);
    let mut found = if given.is_empty() { guesser.find(options.launches) } else { Vec::new() };
    for launch in given {
        let run = grid::run(original, &launch, settings, 0, MOST_STEPS_OF_GIVEN_LAUNCH);
        if let Some(fault) = run.fault {
            return Err(format!(
                "the original is undefined on a given launch: {}",
                describe(fault)
            ));
        }
        found.push((launch, run));
    }
    if let Some(fault) = guesser.last_fault.filter(|_| found.is_empty()) {
        let last = describe(fault);
        return Err(format!(
            "no valid input was found; give one with --inputs. The last had {last}"
        ));
    }
    let trials = found.into_iter().map(|(launch, run)| Trial::new(original, settings, launch, run));
    Ok((trials.collect(), guesser.discarded))
}

fn describe_fault(program: &Program, Fault { problem, site }: Fault) -> String {
    format!("{problem}, at {}", program.describe(&[site]).0.unwrap_or("its start".into()))
}

/// The host's view of the parameters must stay as it is.
fn changed_parameter(original: &Program, lowered: &Program) -> Option<String> {
    let [before, after] = [original, lowered].map(|program| {
        Vec::from_iter(program.parameters.iter().map(|parameter| (parameter.size, parameter.align)))
    });
    (before != after).then(|| {
        format!("the parameters' sizes and alignments changed from {before:?} to {after:?}")
    })
}

/// No plan failed. That is a pass only if the launches got the kernel to do something.
fn conclude(original: &Program, trials: &[Trial], plans: usize, discarded: usize) -> Verdict {
    let ran = |&site: &usize| trials.iter().any(|trial| trial.expected.reached[site]);
    let sites = |test: fn(site::Action) -> bool| {
        (0..original.sites.len()).filter(move |&site| test(original.sites[site].action))
    };
    if trials.is_empty() {
        return Verdict::NotChecked(
            "no valid input was found: it depends on uninitialised memory or on addresses".into(),
        );
    }
    let mut writes = sites(site::Action::writes).peekable();
    if writes.peek().is_some() && !writes.any(|site| ran(&site)) {
        return Verdict::NotChecked("no launch reached a write; give one with --inputs".into());
    }
    Verdict::Passed(Counts {
        plans,
        launches: trials.len(),
        overlapping: trials.iter().filter(|trial| trial.launch.has_overlap()).count(),
        discarded,
        accesses: sites(site::Action::touches_memory).count(),
        accesses_reached: sites(site::Action::touches_memory).filter(ran).count(),
    })
}

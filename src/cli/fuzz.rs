//! `ptxsat fuzz`: random kernels through `check`.

use super::{Status, print};
use crate::base::Error;
use crate::compiler::{options::Options, rules::RuleSet, session::load_rules};
use crate::llvm::host::Child;
use crate::tools::{
    check::{Failure, Verdict},
    fuzz::{self, RandomKernel},
};
use serde::{Deserialize, Serialize};
use std::{collections::VecDeque, ops::Range, path::PathBuf, process::Command, thread};

/// Kernels run in child processes, this many in each, so that a crash is one more failure.
const BATCH: u64 = 50;
const SECONDS_PER_KERNEL: u32 = 30;

#[derive(clap::Args)]
#[group(id = "fuzz")]
pub(super) struct Args {
    /// How many kernels to check
    #[arg(long, value_name = "N", default_value_t = 1000)]
    count: u32,
    /// The first kernel's seed; the others follow it
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u64).range(..1 << 63))]
    seed: u64,
    /// Random plans to check for each kernel, beside the cheapest
    #[arg(long, value_name = "N", default_value_t = 2)]
    plans: u16,
    /// Also compile each plan to PTX, and assemble it with ptxas
    #[arg(long)]
    assemble: bool,
    /// The assembler
    #[arg(long, value_name = "PROGRAM", default_value = "ptxas")]
    ptxas: PathBuf,
    /// Stop after this many failures
    #[arg(long, value_name = "N", default_value_t = 1)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    failures: u32,
    /// Print the kernels with their flags, and check nothing
    #[arg(long)]
    print: bool,
    /// Add a rule file, or a folder of them
    #[arg(long, value_name = "FILE_OR_DIR")]
    rules: Vec<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long)]
    no_default_rules: bool,
    /// Leave out one rule
    #[arg(long, value_name = "NAME")]
    disable_rule: Vec<String>,
    /// Use this many processes [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

#[derive(Serialize, Deserialize)]
struct FuzzOutcome {
    verdict: Verdict,
    assembled: bool,
}

#[derive(Default)]
struct Tally {
    passed: u32,
    failed: u32,
    not_checked: u32,
    assembled: u32,
    plans: usize,
    launches: usize,
}

struct Fuzzer<'a> {
    args: &'a Args,
    rules: RuleSet,
    tally: Tally,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    let seeds = args.seed..args.seed + u64::from(args.count);
    if args.print {
        return seeds
            .map(fuzz::generate)
            .try_for_each(|it| print(&listing(&it)))
            .map(|()| Status::Done);
    }
    if args.assemble {
        Command::new(&args.ptxas).arg("--version").output().map_err(|error| {
            format!("--assemble cannot run {}: {error}; see --ptxas", args.ptxas.display())
        })?;
    }
    let rules = load_rules(&Options {
        rules: args.rules.clone(),
        default_rules: !args.no_default_rules,
        disabled_rules: args.disable_rule.clone(),
        ..Options::default()
    })?;
    let mut fuzzer = Fuzzer { args, rules, tally: Tally::default() };
    fuzzer.run(seeds)?;
    let Tally { passed, failed, not_checked, assembled, plans, launches } = fuzzer.tally;
    let assembled = if args.assemble { format!(", {assembled} assembled") } else { String::new() };
    print(&format!(
        "{} kernels: {passed} executed and passed ({plans} plans, {launches} launches{assembled}), \
         {failed} failed, {not_checked} not checked\n",
        passed + failed + not_checked
    ))?;
    Ok(match (failed, not_checked) {
        (1.., _) => Status::Failed,
        (_, 1..) => Status::NotChecked,
        _ => Status::Done,
    })
}

fn listing(kernel: &RandomKernel) -> String {
    format!("; seed {}, flags: {}\n{}\n", kernel.seed, kernel.flags().join(" "), kernel.text)
}

impl Fuzzer<'_> {
    fn run(&mut self, seeds: Range<u64>) -> Result<(), Error> {
        let cores = || thread::available_parallelism().map_or(1, usize::from);
        let jobs = self.args.jobs.map_or_else(cores, usize::from);
        let size = u64::from(self.args.count).div_ceil(jobs as u64).clamp(1, BATCH);
        let starts = seeds.clone().step_by(size as usize);
        let mut batches = starts.map(|start| start..(start + size).min(seeds.end));
        let mut running = VecDeque::new();
        while self.tally.failed < self.args.failures {
            for batch in batches.by_ref().take(jobs - running.len()) {
                let work = || batch.clone().map(|seed| self.test(&fuzz::generate(seed))).collect();
                let child =
                    Child::<Vec<FuzzOutcome>>::start(SECONDS_PER_KERNEL * size as u32, work);
                running.push_back((batch, child.map_err(|error| format!("cannot fork: {error}"))?));
            }
            let Some((batch, child)) = running.pop_front() else { break };
            // After a crash, each kernel of the batch gets a process of its own.
            let mut outcomes = child.finish().unwrap_or_default().into_iter();
            for seed in batch {
                if self.tally.failed < self.args.failures {
                    let outcome = outcomes.next();
                    self.record(
                        outcome.unwrap_or_else(|| self.test_alone(&fuzz::generate(seed))),
                        seed,
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Call it in a child process.
    fn test(&self, kernel: &RandomKernel) -> FuzzOutcome {
        // The processes fill the cores already. This fails from the second call on.
        let _ = rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build_global();
        let plans = self.args.plans.into();
        let verdict = kernel.check(&self.rules, plans);
        if !self.args.assemble || matches!(verdict, Verdict::Failed(_)) {
            return FuzzOutcome { verdict, assembled: false };
        }
        match kernel.assemble(&self.rules, plans, &self.args.ptxas) {
            Ok(assembled) => FuzzOutcome { verdict, assembled },
            Err(failure) => FuzzOutcome { verdict: Verdict::Failed(failure), assembled: false },
        }
    }

    fn test_alone(&self, kernel: &RandomKernel) -> FuzzOutcome {
        Child::run(SECONDS_PER_KERNEL, || self.test(kernel)).unwrap_or_else(|end| {
            let failure = kernel.failure(format!("a crash: {end}"), self.args.plans.into());
            FuzzOutcome { verdict: Verdict::Failed(failure), assembled: false }
        })
    }

    fn record(&mut self, outcome: FuzzOutcome, seed: u64) -> Result<(), Error> {
        match outcome.verdict {
            Verdict::Passed(counts) => {
                self.tally.passed += 1;
                self.tally.assembled += u32::from(outcome.assembled);
                self.tally.plans += counts.plans;
                self.tally.launches += counts.launches;
                Ok(())
            }
            Verdict::NotChecked(reason) => {
                self.tally.not_checked += 1;
                print(&format!("seed {seed}: not checked: {reason}\n"))
            }
            Verdict::Failed(failure) => {
                self.tally.failed += 1;
                self.report(seed, failure)
            }
        }
    }

    /// Prints a module that `ptxsat check` can read, with the failure in comments.
    fn report(&self, seed: u64, failure: Failure) -> Result<(), Error> {
        let (kernel, failure) =
            fuzz::shrink(seed, failure, |kernel| match self.test_alone(kernel).verdict {
                Verdict::Failed(failure) => Some(failure),
                _ => None,
            });
        let verdict = Verdict::Failed(failure).to_string().replace('\n', "\n; ");
        print(&format!("; {verdict}\n{}", listing(&kernel)))
    }
}

//! Tests many random kernels in child processes, and shrinks those that fail.

use super::{
    kernel::{Language, RandomKernel},
    trial::shrink,
};
use crate::base::Error;
use crate::compiler::rules::RuleSet;
use crate::llvm::host::{Child, restart_clock};
use crate::tools::{
    check::{Failure, Verdict},
    shared::ptxas::Ptxas,
};
use serde::{Deserialize, Serialize};
use std::{collections::VecDeque, ops::Range};

/// Kernels run in child processes, this many in each, so that a crash is one more failure.
const BATCH: u64 = 50;

pub(crate) struct Fuzzer {
    pub language: Language,
    pub rules: RuleSet,
    /// Random plans to check for each kernel, beside the cheapest.
    pub plans: usize,
    /// With one, each plan is also compiled to PTX and assembled.
    pub assembler: Option<Ptxas>,
    /// It stops after this many.
    pub most_failures: u32,
    pub processes: usize,
    /// A kernel that takes longer has failed.
    pub seconds: u32,
    pub shrinks: bool,
}

#[derive(Serialize, Deserialize)]
struct FuzzOutcome {
    verdict: Verdict,
    assembled: bool,
}

#[derive(Default)]
pub(crate) struct Tally {
    pub passed: u32,
    pub failed: u32,
    pub not_checked: u32,
    pub assembled: u32,
    pub plans: usize,
    pub launches: usize,
}

impl Fuzzer {
    /// Calls `report` with a text for each kernel that did not pass, in the order of the seeds.
    pub fn run(
        &self,
        seeds: Range<u64>,
        mut report: impl FnMut(&str) -> Result<(), Error>,
    ) -> Result<Tally, Error> {
        let size = (seeds.end - seeds.start).div_ceil(self.processes as u64).clamp(1, BATCH);
        let starts = seeds.clone().step_by(size as usize);
        let mut batches = starts.map(|start| start..(start + size).min(seeds.end));
        let (mut running, mut tally) = (VecDeque::new(), Tally::default());
        let generate = |seed| self.language.generate(seed);
        while tally.failed < self.most_failures {
            for batch in batches.by_ref().take(self.processes - running.len()) {
                let work = || batch.clone().map(|seed| self.test(&generate(seed))).collect();
                let child = Child::<Vec<FuzzOutcome>>::start(self.seconds, work);
                running.push_back((batch, child.map_err(|error| format!("cannot fork: {error}"))?));
            }
            let Some((batch, child)) = running.pop_front() else { break };
            // After a crash, each kernel of the batch gets a process of its own.
            let mut outcomes = child.finish().unwrap_or_default().into_iter();
            for seed in batch {
                if tally.failed == self.most_failures {
                    break;
                }
                let outcome = outcomes.next().unwrap_or_else(|| self.test_alone(&generate(seed)));
                tally.add(&outcome);
                match outcome.verdict {
                    Verdict::Passed(_) => {}
                    Verdict::NotChecked(reason) => {
                        report(&format!("seed {seed}: not checked: {reason}\n"))?
                    }
                    Verdict::Failed(failure) => report(&self.smallest_failing(seed, failure))?,
                }
            }
        }
        Ok(tally)
    }

    /// Call it in a child process.
    fn test(&self, kernel: &RandomKernel) -> FuzzOutcome {
        restart_clock(self.seconds);
        let (verdict, assembled) = kernel.check(&self.rules, self.plans, self.assembler.as_ref());
        FuzzOutcome { verdict, assembled }
    }

    fn test_alone(&self, kernel: &RandomKernel) -> FuzzOutcome {
        Child::run(self.seconds, || self.test(kernel)).unwrap_or_else(|end| {
            let failure = kernel.failure(format!("a crash: {end}"), self.plans);
            FuzzOutcome { verdict: Verdict::Failed(failure), assembled: false }
        })
    }

    /// The kernel's listing, with the failure in comments.
    fn smallest_failing(&self, seed: u64, mut failure: Failure) -> String {
        let mut kernel = self.language.generate(seed);
        if self.shrinks {
            (kernel, failure) =
                shrink(&kernel, failure, |kernel| match self.test_alone(kernel).verdict {
                    Verdict::Failed(failure) => Some(failure),
                    _ => None,
                });
        }
        kernel.listing(&format!("{}\n", Verdict::Failed(failure)))
    }
}

impl Tally {
    fn add(&mut self, outcome: &FuzzOutcome) {
        match &outcome.verdict {
            Verdict::Passed(counts) => {
                self.passed += 1;
                self.assembled += u32::from(outcome.assembled);
                self.plans += counts.plans;
                self.launches += counts.launches;
            }
            Verdict::NotChecked(_) => self.not_checked += 1,
            Verdict::Failed(_) => self.failed += 1,
        }
    }
}

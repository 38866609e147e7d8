//! Searches for kernels in which each rule fires, and checks plans that are forced to use it.
//!
//! One plan serves as many rules as fit in it. Kernels are tried in child processes, in rounds
//! that all force the same rules, so the result does not depend on the number of processes.

use super::{
    Suite,
    attempt::{Attempt, LAUNCHES, Reach},
};
use crate::compiler::{rules::RuleSet, session::Session};
use crate::llvm::host::{Child, restart_clock};
use crate::tools::{
    check::{Failure, Verdict},
    fuzz::{self, RandomKernel},
};

const ROUND: usize = 24;
const SECONDS_PER_KERNEL: u32 = 120;
/// Each of the user's modules is tried with this many plans.
const PLANS_PER_INPUT: usize = 8;
/// Of those, this many share a round. So rules that compete for one access take turns.
const PLANS_PER_ROUND: usize = 2;

pub(crate) struct Budget {
    /// The passing instances after which a rule is left alone.
    pub instances: usize,
    /// The most random kernels to look at.
    pub kernels: usize,
    pub seed: u64,
    pub jobs: usize,
}

pub(crate) enum Finding {
    /// In this many kernels, of which there is at least one.
    Passed(usize),
    /// An index into the counterexamples.
    Refuted(usize),
    NotExercised(&'static str),
}

pub(crate) struct Counterexample {
    /// Empty if the kernel fails without any of the rules under test.
    pub rules: Vec<String>,
    pub failure: Failure,
    /// The shrunk kernel, or the name of the user's module.
    pub module: Result<RandomKernel, String>,
    /// What `ptxsat check` needs to fail in the same way, beside the rules and the kernel's flags.
    pub flags: Vec<String>,
}

pub(crate) struct Report {
    /// By subject.
    pub findings: Vec<Finding>,
    pub counterexamples: Vec<Counterexample>,
    pub searched: usize,
    pub checked: usize,
}

#[derive(Clone, Copy)]
enum Specimen<'a> {
    Random(&'a RandomKernel),
    Input(&'a Session, u64),
}

#[derive(Clone, Default)]
struct Progress {
    reach: Reach,
    passed: usize,
    refuted: Option<usize>,
}

struct Verifier<'a> {
    subjects: &'a [String],
    budget: &'a Budget,
    /// Without those that were refuted, which would break the others' kernels too.
    rules: RuleSet,
    /// By subject.
    progress: Vec<Progress>,
    report: Report,
}

/// No other thread may be busy. `advance` is told how much is done, in thousandths.
pub(crate) fn verify(
    suite: &Suite,
    inputs: &[Session],
    budget: &Budget,
    advance: impl Fn(u64),
) -> Result<Report, String> {
    let mut verifier = Verifier {
        subjects: &suite.subjects,
        budget,
        rules: suite.rules.clone(),
        progress: vec![Progress::default(); suite.subjects.len()],
        report: Report { findings: vec![], counterexamples: vec![], searched: 0, checked: 0 },
    };
    let given = inputs.len() * PLANS_PER_INPUT;
    let total = given + budget.kernels;
    while verifier.report.searched < total {
        let first = verifier.report.searched;
        // The user's modules are all tried, however many instances they give.
        let forced = verifier.wanted(if first < given { usize::MAX } else { budget.instances });
        if forced.is_empty() {
            break;
        }
        let (length, end) =
            if first < given { (PLANS_PER_ROUND * inputs.len(), given) } else { (ROUND, total) };
        let numbers = first..(first + length).min(end);
        let seed = |number: usize| budget.seed + number as u64;
        let generate = |number: usize| Some(fuzz::generate(seed(number.checked_sub(given)?)));
        let kernels: Vec<_> = numbers.clone().map(generate).collect();
        let specimen = |(number, kernel): (usize, _)| match kernel {
            Some(kernel) => Specimen::Random(kernel),
            None => Specimen::Input(&inputs[number / PLANS_PER_ROUND % inputs.len()], seed(number)),
        };
        let round: Vec<_> = numbers.zip(kernels.iter().map(Option::as_ref)).map(specimen).collect();
        verifier.run_round(&round, &forced)?;
        let fewest = verifier.open().map(|(_, it)| it.passed).min().unwrap_or(budget.instances);
        advance((1000 * fewest / budget.instances).max(1000 * first / total).min(1000) as u64);
    }
    let findings = verifier.progress.iter().map(Progress::finding).collect();
    Ok(Report { findings, ..verifier.report })
}

impl Progress {
    fn finding(&self) -> Finding {
        match (self.refuted, self.passed, self.reach) {
            (Some(index), ..) => Finding::Refuted(index),
            (_, 1.., _) => Finding::Passed(self.passed),
            (.., Reach::Unmatched) => Finding::NotExercised("its left side matched in no kernel"),
            (.., Reach::Refused) => Finding::NotExercised("every match was refused"),
            (.., Reach::Fired) => Finding::NotExercised("no plan could hold its right side"),
            (.., Reach::Used) => Finding::NotExercised("no kernel that used it could be checked"),
        }
    }
}

impl Specimen<'_> {
    fn seed(self) -> u64 {
        match self {
            Self::Random(kernel) => kernel.seed,
            Self::Input(_, seed) => seed,
        }
    }

    /// Call it in a child process.
    fn attempt(self, rules: &RuleSet, forced: &[String]) -> Attempt {
        restart_clock(SECONDS_PER_KERNEL);
        let loaded = match self {
            Self::Random(kernel) => kernel.load(rules),
            Self::Input(session, _) => session.load(),
        };
        match loaded {
            Ok(mut loaded) => {
                loaded.settings.rules = rules.clone();
                Attempt::run(loaded, forced, self.seed())
            }
            Err(error) => Attempt::crashed(error.to_string(), &[]),
        }
    }

    fn attempt_alone(self, rules: &RuleSet, forced: &[String]) -> Attempt {
        Child::run(SECONDS_PER_KERNEL, || self.attempt(rules, forced))
            .unwrap_or_else(|end| Attempt::crashed(format!("a crash: {end}"), forced))
    }
}

impl Verifier<'_> {
    fn open(&self) -> impl Iterator<Item = (&String, &Progress)> {
        self.subjects.iter().zip(&self.progress).filter(|(_, it)| it.refuted.is_none())
    }

    /// The rules that need more instances, the neediest first.
    fn wanted(&self, instances: usize) -> Vec<String> {
        let mut wanted: Vec<_> = self.open().filter(|(_, it)| it.passed < instances).collect();
        wanted.sort_by_key(|(_, it)| it.passed);
        wanted.into_iter().map(|(name, _)| name.clone()).collect()
    }

    /// Stops early at a counterexample, after which the rules are different.
    fn run_round(&mut self, round: &[Specimen], forced: &[String]) -> Result<(), String> {
        let start = |batch: &[Specimen]| {
            let work = || {
                let mut attempts: Vec<Attempt> = Vec::new();
                for specimen in batch {
                    if attempts.last().is_none_or(|last| last.failure().is_none()) {
                        attempts.push(specimen.attempt(&self.rules, forced));
                    }
                }
                attempts
            };
            Child::start(SECONDS_PER_KERNEL, work)
        };
        let batches = round.chunks(round.len().div_ceil(self.budget.jobs));
        let children: Result<Vec<_>, _> = batches.clone().map(start).collect();
        let children = children.map_err(|error| format!("cannot fork: {error}"))?;
        for (batch, child) in batches.zip(children) {
            // After a crash, each kernel of the batch gets a process of its own.
            let mut attempts = child.finish().unwrap_or_default().into_iter();
            for &specimen in batch {
                let alone = || specimen.attempt_alone(&self.rules, forced);
                let attempt = attempts.next().unwrap_or_else(alone);
                self.record(&attempt);
                if attempt.failure().is_some() && self.blame(specimen, forced, attempt) {
                    return Ok(());
                }
            }
        }
        Ok(())
    }

    fn record(&mut self, attempt: &Attempt) {
        let passed = matches!(attempt.verdict, Some(Verdict::Passed(_)));
        self.report.searched += 1;
        self.report.checked += usize::from(passed || attempt.failure().is_some());
        for (name, progress) in self.subjects.iter().zip(&mut self.progress) {
            progress.reach =
                progress.reach.max(attempt.reach.get(name).copied().unwrap_or_default());
            progress.passed += usize::from(passed && attempt.uses(name));
        }
    }

    /// Returns whether a rule was refuted.
    fn blame(&mut self, specimen: Specimen, forced: &[String], mut attempt: Attempt) -> bool {
        let mut module = match specimen {
            Specimen::Random(kernel) => Ok(fuzz::generate(kernel.seed)),
            Specimen::Input(session, _) => Err(session.name().to_owned()),
        };
        let stray_is_known = self.report.counterexamples.iter().any(|it| it.rules.is_empty());
        if stray_is_known && self.culprits(specimen, &attempt).is_empty() {
            return false;
        }
        if let (Ok(kernel), Some(failure)) = (&mut module, attempt.failure()) {
            let test =
                |kernel: &RandomKernel| Specimen::Random(kernel).attempt_alone(&self.rules, forced);
            *kernel = fuzz::shrink(kernel, failure.clone(), |it| test(it).failure().cloned()).0;
            attempt = test(kernel);
        }
        let specimen = module.as_ref().map_or(specimen, Specimen::Random);
        let (rules, mut forced) = (self.culprits(specimen, &attempt), forced);
        // The culprits alone make for shorter flags, if they are enough.
        if !rules.is_empty() && rules != forced {
            let narrower = specimen.attempt_alone(&self.rules, &rules);
            if narrower.failure().is_some() {
                (attempt, forced) = (narrower, &rules);
            }
        }
        let earlier = self.report.counterexamples.iter().flat_map(|it| &it.rules);
        let mut flags = Vec::from_iter(earlier.map(|name| format!("--disable-rule={name}")));
        flags.push(format!("--force={}", forced.join(",")));
        flags.extend([format!("--seed={}", specimen.seed()), format!("--launches={LAUNCHES}")]);
        for (name, progress) in self.subjects.iter().zip(&mut self.progress) {
            if rules.contains(name) {
                progress.refuted = Some(self.report.counterexamples.len());
            }
        }
        self.rules = self.rules.without(&rules);
        let (refuted, failure) =
            (!rules.is_empty(), attempt.failure().cloned().unwrap_or_default());
        self.report.counterexamples.push(Counterexample { rules, failure, module, flags });
        refuted
    }

    /// The rules under test without which a failing plan passes. A plan needs right rules as well
    /// as the wrong one, so those that are just as shipped are blamed last.
    fn culprits(&self, specimen: Specimen, attempt: &Attempt) -> Vec<String> {
        let used = Vec::from_iter(attempt.reach.keys().filter(|it| attempt.uses(it)).cloned());
        let is_new = |name: &String| {
            self.rules.rules.iter().any(|rule| rule.name == *name && !rule.is_shipped())
        };
        let passes_without = |names: &[String]| {
            let mut rest = Vec::from_iter(used.iter().filter(|it| !names.contains(it)).cloned());
            // The first rules are forced first, and a shipped one must not crowd a suspect out.
            rest.sort_by_key(|name| !is_new(name));
            specimen.attempt_alone(&self.rules.without(names), &rest).failure().is_none()
        };
        // An equality that is wrong can do harm from outside the plan.
        let fired = |name: &&String| attempt.reach.get(*name) >= Some(&Reach::Fired);
        let (new, old): (Vec<_>, Vec<_>) =
            self.subjects.iter().filter(fired).cloned().partition(is_new);
        let in_plan =
            |names: &[String]| Vec::from_iter(names.iter().filter(|it| attempt.uses(it)).cloned());
        let groups = [in_plan(&new), new, in_plan(&old)];
        let Some(group) = groups.into_iter().find(|it| !it.is_empty() && passes_without(it)) else {
            return Vec::new();
        };
        let is_needed =
            |name: &&String| group.len() == 1 || passes_without(std::slice::from_ref(name));
        let needed = Vec::from_iter(group.iter().filter(is_needed).cloned());
        if !needed.is_empty() {
            return needed;
        }
        // Several are wrong, each on its own.
        let fails_alone = |name: &&String| {
            !passes_without(&Vec::from_iter(group.iter().filter(|it| it != name).cloned()))
        };
        group.iter().find(fails_alone).map_or(group.clone(), |name| vec![name.clone()])
    }
}

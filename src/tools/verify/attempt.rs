//! Forces rules into the plan of one module, and checks that plan.

use super::force;
use crate::compiler::{
    pipeline::{Annotate, Loaded},
    plan::Pick,
    settings::Settings,
};
use crate::llvm::Module;
use crate::tools::check::{self, Failure, KernelVerdict, PrintedPlan, Verdict};
use fastrand::Rng;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Enough for each side of most conditions, as each launch has several threads.
pub(super) const LAUNCHES: usize = 6;

/// How far a rule got.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) enum Reach {
    #[default]
    Unmatched,
    Refused,
    Fired,
    /// The plan rests on it.
    Used,
}

#[derive(Default, Serialize, Deserialize)]
pub(super) struct Attempt {
    /// By name, for the rules that matched.
    pub reach: BTreeMap<String, Reach>,
    /// `None` if the plan uses none of the forced rules, and so was not run.
    pub verdict: Option<Verdict>,
}

impl Attempt {
    /// With no rule to force, it checks a random plan.
    pub fn run(loaded: Loaded, forced: &[String], seed: u64) -> Self {
        let mut attempt = Self::default();
        let options = check::Options { seed, launches: LAUNCHES, ..<_>::default() };
        attempt.verdict = match attempt.check(loaded, forced, &options) {
            Ok(kernels) => kernels.map(Verdict::overall),
            Err(problem) => Some(failed(problem)),
        };
        attempt
    }

    /// An attempt that got no plan. Any of the forced rules may be to blame.
    pub fn crashed(problem: String, forced: &[String]) -> Self {
        let reach = forced.iter().map(|name| (name.clone(), Reach::Used)).collect();
        Self { reach, verdict: Some(failed(problem)) }
    }

    pub fn uses(&self, rule: &str) -> bool {
        self.reach.get(rule) == Some(&Reach::Used)
    }

    pub fn failure(&self) -> Option<&Failure> {
        if let Some(Verdict::Failed(failure)) = &self.verdict { Some(failure) } else { None }
    }

    fn check(
        &mut self,
        mut loaded: Loaded,
        forced: &[String],
        options: &check::Options,
    ) -> Result<Option<Vec<KernelVerdict>>, String> {
        let seed = options.seed;
        vary(&mut loaded.settings, seed);
        let original = Module::parse("", &loaded.module().to_bitcode())?;
        let settings = &loaded.settings.clone();
        let rules = &settings.rules;
        let analysed = loaded.analyse().map_err(|error| error.to_string())?;
        let indices: Vec<_> = forced.iter().filter_map(|name| rules.position(name).ok()).collect();
        let mut solutions =
            analysed.solve(&settings.costs, settings.pick).map_err(|error| error.to_string())?;
        let reaches = solutions.map(|solution| {
            let matches = solution.trace(rules).matches;
            let mut rng = Rng::with_seed(seed ^ (solution.id.index() as u64) << 32);
            force::force(solution, &matches, &indices, &mut rng);
            let all = matches
                .iter()
                .map(|it| (it.rule, if it.fired() { Reach::Fired } else { Reach::Refused }));
            let used = force::used(solution, &matches).into_iter().map(|it| (it.rule, Reach::Used));
            Vec::from_iter(all.chain(used))
        });
        let plans = solutions.plans();
        drop(solutions);

        let running = force::running(&analysed.program, &plans);
        let mut furthest = vec![Reach::Unmatched; rules.rules.len()];
        for &(rule, reach) in running.iter().filter_map(|&id| reaches.get(id)).flatten() {
            furthest[rule] = furthest[rule].max(reach);
        }
        let named = rules.rules.iter().map(|rule| rule.name.clone()).zip(furthest);
        self.reach = named.filter(|&(_, reach)| reach != Reach::Unmatched).collect();
        if !forced.is_empty() && !forced.iter().any(|name| self.uses(name)) {
            return Ok(None);
        }

        let plan = PrintedPlan::new(0, Ok(analysed.lower(&plans, Annotate::WithRules)));
        check::check_plans(&original, &[plan], settings, options).map(Some)
    }
}

/// Checks the plan that an attempt with the same rules and seed does. `None` if it uses none of the
/// forced rules.
pub(crate) fn check_forced(
    loaded: Loaded,
    forced: &[String],
    options: &check::Options,
) -> Result<Option<Vec<KernelVerdict>>, String> {
    Attempt::default().check(loaded, forced, options)
}

/// The pick stands in the functions where no forced rule fires.
pub(super) fn vary(settings: &mut Settings, seed: u64) {
    settings.pick = Pick::Random(seed);
    settings.rules.demand_widely = seed % 2 == 1;
}

fn failed(problem: String) -> Verdict {
    Verdict::Failed(Failure { problem, ..Failure::default() })
}

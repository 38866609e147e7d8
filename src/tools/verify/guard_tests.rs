//! Takes the guards out of the shipped rules, one at a time. `--nocapture` shows what catches each.

use super::{
    Suite,
    attempt::{self, Attempt},
};
use crate::compiler::rules::{
    Outcome, Rewrite, RuleSet,
    guard::{Guard, Test},
};
use crate::tools::{check::Verdict, fuzz};
use rayon::prelude::*;
use std::{
    collections::{BTreeMap, BTreeSet},
    ops::Range,
    path::Path,
    process::Command,
    sync::LazyLock,
};

const KERNELS: u64 = 320;

/// A rule, and the start and end of a guard in its file.
type Place = (usize, usize, usize);

/// For each guard, the random kernels in which it refuses a match: the length and seed of each.
static REFUSALS: LazyLock<BTreeMap<Place, BTreeSet<(usize, u64)>>> = LazyLock::new(|| {
    let rules = RuleSet::builtin();
    let refusals = |seed| {
        let kernel = fuzz::generate(seed);
        let (mut loaded, key) = (kernel.load(&rules).unwrap(), (kernel.text.len(), seed));
        attempt::vary(&mut loaded.settings, seed);
        let analysed = loaded.analyse().unwrap();
        let settings = analysed.settings();
        let solutions = analysed.solve(&settings.costs, settings.pick).unwrap();
        let matches = solutions.iter().flat_map(|(_, it)| it.trace(&settings.rules).matches);
        Vec::from_iter(matches.filter_map(|found| match found.outcome {
            Outcome::Refused(guard) => Some(((found.rule, guard.start, guard.end), key)),
            _ => None,
        }))
    };
    let mut all: BTreeMap<_, BTreeSet<_>> = BTreeMap::new();
    for (place, key) in Vec::from_par_iter((0..KERNELS).into_par_iter().flat_map_iter(refusals)) {
        all.entry(place).or_default().insert(key);
    }
    all
});

/// The shipped rules and tests, less one guard.
struct Mutant {
    rules: RuleSet,
    title: String,
    rule: String,
    place: Place,
}

impl Mutant {
    fn all(guards: fn(&Rewrite) -> Vec<Range<usize>>) -> Vec<Self> {
        let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("rules");
        let tests = Suite::load(&[folder], RuleSet::default()).unwrap().rules.tests;
        let (shipped, mut mutants) = (RuleSet::builtin(), Vec::new());
        for (index, rule) in shipped.rules.iter().enumerate() {
            for span in guards(&rule.rewrites[0]).into_iter().filter(|span| !span.is_empty()) {
                let (mut text, mut edited) = (rule.file.text.clone(), RuleSet::default());
                text.replace_range(span.clone(), "(and)");
                edited.add(&rule.file.name, &text).unwrap();
                let mut rules = shipped.clone();
                edited.rules.into_iter().for_each(|rule| rules.replace(rule));
                rules.tests = tests.clone();

                mutants.push(Self {
                    rules,
                    title: format!("{} without {}", rule.name, &rule.file.text[span.clone()]),
                    rule: rule.name.clone(),
                    place: (index, span.start, span.end),
                });
            }
        }
        mutants
    }

    /// The shortest kernels in which the guard made a difference.
    fn seeds(&self) -> Vec<u64> {
        let (rule, start, end) = self.place;
        let inside = REFUSALS.range((rule, start, 0)..(rule, end, 0)).flat_map(|(_, seeds)| seeds);
        BTreeSet::from_iter(inside).into_iter().take(8).map(|&(_, seed)| seed).collect()
    }

    /// Forces the rule into the plans of these kernels.
    fn verdicts(&self, seeds: Vec<u64>) -> impl Iterator<Item = (u64, Verdict)> {
        seeds.into_iter().filter_map(|seed| {
            let loaded = fuzz::generate(seed).load(&self.rules).unwrap();
            Some((seed, Attempt::run(loaded, std::slice::from_ref(&self.rule), seed).verdict?))
        })
    }
}

fn conjuncts(guard: &Guard) -> Vec<Range<usize>> {
    match &guard.test {
        Test::All(parts) => parts.iter().flat_map(conjuncts).collect(),
        _ => vec![guard.span.clone()],
    }
}

#[test]
fn removing_any_soundness_guard_fails_a_test() {
    let mutants = Mutant::all(|rewrite| conjuncts(&rewrite.when));
    // LLVM may die on a wrong plan, so this test runs again for each mutant, in a new process.
    const JOB: &str = "PTXSAT_TEST_MUTANT";
    if let Ok(job) = std::env::var(JOB) {
        let (index, seeds): (usize, _) = serde_json::from_str(&job).unwrap();
        for (seed, verdict) in mutants[index].verdicts(seeds) {
            assert!(!matches!(verdict, Verdict::Failed(_)), "seed {seed}: {verdict}");
        }
        return;
    }
    // Before the parallel work, which would wait for it on the threads that it needs.
    LazyLock::force(&REFUSALS);
    let test = "tools::verify::guard_tests::removing_any_soundness_guard_fails_a_test";
    let catch = |(index, mutant): (usize, &Mutant)| {
        let job = serde_json::to_string(&(index, mutant.seeds())).unwrap();
        let mut alone = Command::new(std::env::current_exe().unwrap());
        let status = alone.args(["--exact", test]).env(JOB, job).output().unwrap().status;
        let by_check = (!status.success()).then_some(status);
        let by_test =
            mutant.rules.tests.iter().any(|test| {
                !test.must && test.rule == mutant.rule && test.run(&mutant.rules).is_err()
            });
        (by_check, by_test)
    };
    let caught: Vec<_> = mutants.par_iter().enumerate().map(catch).collect();
    let mut missed = Vec::new();
    for (mutant, (by_check, by_test)) in mutants.iter().zip(&caught) {
        println!("{}: must-not test {by_test}, check {by_check:?}", mutant.title);
        missed.extend((by_check.is_none() && !by_test).then_some(&mutant.title));
    }
    let by_check = caught.iter().filter(|caught| caught.0.is_some()).count();
    let by_test = caught.iter().filter(|caught| caught.0.is_none() && caught.1).count();
    println!("{} guards: {by_check} fail a check, {by_test} only a must-not test", mutants.len());
    assert!(missed.is_empty(), "no test fails for: {missed:#?}");
    assert!(by_check * 3 > mutants.len(), "only {by_check} guards are shown to matter by a run");
}

#[test]
fn no_rule_needs_its_try_to_be_right() {
    let mutants = Mutant::all(|rewrite| vec![rewrite.worth_trying.span.clone()]);
    LazyLock::force(&REFUSALS);
    let verdicts = |mutant: &Mutant| Vec::from_iter(mutant.verdicts(mutant.seeds()).take(2));
    let verdicts: Vec<_> = mutants.par_iter().map(verdicts).collect();
    let mut wrong = Vec::new();
    for (mutant, verdicts) in mutants.iter().zip(&verdicts) {
        println!("{}: {} kernels", mutant.title, verdicts.len());
        let failures = verdicts.iter().filter(|(_, verdict)| matches!(verdict, Verdict::Failed(_)));
        wrong.extend(
            failures.map(|(seed, verdict)| format!("{}, seed {seed}: {verdict}", mutant.title)),
        );
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
    assert!(verdicts.iter().flatten().count() >= mutants.len());
}

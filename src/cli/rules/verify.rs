//! `ptxsat rules verify`.

use super::suite::{SuiteArgs, count};
use crate::base::Error;
use crate::cli::{Status, print};
use crate::compiler::{load::Source, options::Options, session::Session};
use crate::tools::{
    shared::progress,
    verify::{self, Budget, Counterexample, Finding, Report},
};
use std::{fmt::Write, path::PathBuf, thread};

#[derive(clap::Args)]
#[group(id = "verify")]
pub(super) struct Args {
    #[command(flatten)]
    suite: SuiteArgs,
    /// Verify only this rule
    #[arg(long, value_name = "NAME")]
    rule: Vec<String>,
    /// Go on until each rule has passed in this many kernels
    #[arg(long, value_name = "N", default_value_t = 200)]
    #[arg(value_parser = clap::value_parser!(u32).range(1..))]
    instances: u32,
    /// Look at no more random kernels than this
    #[arg(long, value_name = "N", default_value_t = 3000)]
    kernels: u32,
    /// Try this module first, for a shape that random kernels lack
    #[arg(long, value_name = "FILE")]
    input: Vec<PathBuf>,
    /// The first kernel's seed; the others follow it
    #[arg(long, default_value_t = 0, value_parser = clap::value_parser!(u64).range(..1 << 63))]
    seed: u64,
    /// Use this many processes [default: all cores]
    #[arg(short, long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    jobs: Option<u16>,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    let mut suite = args.suite.load()?;
    for name in &args.rule {
        suite.rules.position(name)?;
        if !suite.subjects.contains(name) {
            return Err(args.suite.lacks(&format!("rule `{name}`")));
        }
    }
    suite.subjects.retain(|name| args.rule.is_empty() || args.rule.contains(name));
    if suite.subjects.is_empty() {
        return Err(args.suite.lacks("rule"));
    }
    if let Some(refusal) = suite.refused_opcodes().into_iter().next() {
        return Err(Error::Input(refusal));
    }
    let read = |path: &PathBuf| {
        let session = Session::joining(Source::read_all(&[path])?, Options::default())?;
        session.load().map(|_| session)
    };
    let inputs: Vec<_> = args.input.iter().map(read).collect::<Result<_, _>>()?;
    let cores = || thread::available_parallelism().map_or(1, usize::from);
    let budget = Budget {
        instances: args.instances as usize,
        kernels: args.kernels as usize,
        seed: args.seed,
        jobs: args.jobs.map_or_else(cores, usize::from),
    };
    let bar = progress::bar("verifying", 1000);
    bar.tick();
    let report = verify::verify(&suite, &inputs, &budget, |done| bar.set_position(done))?;
    drop(bar);
    print(&describe(args, &suite.subjects, &report))?;
    let is_open = |finding: &Finding| matches!(finding, Finding::NotExercised(_));
    Ok(match (report.counterexamples.is_empty(), report.findings.iter().any(is_open)) {
        (false, _) => Status::Failed,
        (true, true) => Status::NotChecked,
        (true, false) => Status::Done,
    })
}

fn describe(args: &Args, names: &[String], report: &Report) -> String {
    let (rule_flags, wanted) = (args.suite.check_flags(), args.instances as usize);
    let mut text: String =
        report.counterexamples.iter().map(|it| listing(it, &rule_flags)).collect();
    let [mut passed, mut refuted, mut open, mut short] = [0; 4];
    for (name, finding) in names.iter().zip(&report.findings) {
        let (tally, verdict) = match finding {
            &Finding::Passed(kernels) if kernels < wanted => {
                short += 1;
                let kernels = count(kernels, "kernel");
                (&mut passed, format!("passed in only {kernels}, of the {wanted} asked for"))
            }
            &Finding::Passed(kernels) => {
                (&mut passed, format!("passed in {}", count(kernels, "kernel")))
            }
            &Finding::Refuted(index) => (
                &mut refuted,
                format!("REFUTED: {}", report.counterexamples[index].failure.problem),
            ),
            Finding::NotExercised(reason) => (&mut open, format!("not exercised: {reason}")),
        };
        *tally += 1;
        let _ = writeln!(text, "{name}: {verdict}");
    }
    let mut hint = String::new();
    if short > 0 {
        let rules = count(short, "rule");
        hint += &format!("{rules} passed in fewer kernels than were asked for; raise --kernels.\n");
    }
    if open > 0 {
        hint += "Name a module that a rule applies to with --input.\n";
    }
    format!(
        "{text}\n{}: {passed} passed, {refuted} refuted, {open} not exercised; {} of {} checked\n\
         {hint}This is testing, not proof: a rule that passes may still be wrong.\n",
        count(names.len(), "rule"),
        report.checked,
        count(report.searched, "kernel"),
    )
}

/// A module that `ptxsat check` can read, with the failure in comments.
fn listing(counterexample: &Counterexample, rule_flags: &[String]) -> String {
    let Counterexample { rules, failure, module, flags } = counterexample;
    let mut lines = vec![match &rules[..] {
        [] => "FAILED, also without the rules under test".into(),
        _ => format!("A counterexample to {}", rules.join(" together with ")),
    }];
    lines.push(format!("problem: {}", failure.problem));
    lines.extend(failure.access.iter().map(|access| format!("access:  {access}")));
    lines.extend(
        (!failure.rules.is_empty()).then(|| format!("rules:   {}", failure.rules.join(", "))),
    );
    lines.extend(failure.launch.iter().map(|launch| format!("launch:  {launch}")));
    let own = module.as_ref().map_or(Vec::new(), |kernel| kernel.flags());
    lines.push(format!("flags:   {}", [&own[..], rule_flags, flags].concat().join(" ")));
    let notes = lines.join("\n");
    match module {
        Ok(kernel) => kernel.annotated(&format!("{notes}\nshrunk from seed {}", kernel.seed)),
        Err(name) => format!("; {}\n\n", format!("{notes}\nmodule:  {name}").replace('\n', "\n; ")),
    }
}

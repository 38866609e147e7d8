//! `ptxsat rules`: lists, tests and verifies rules.

mod list;
mod verify;

use super::{Status, print};
use crate::base::Error;
use crate::compiler::{options::Options, session::load_rules};
use crate::tools::verify::Suite;
use std::path::PathBuf;

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show the rules, operators and guards; with inputs, what each rule did on them
    List(Box<list::Args>),
    /// Run the tests that stand beside rules
    Test(SuiteArgs),
    /// Force rules into the plans of random kernels, and check those on the CPU
    ///
    /// This is testing, not proof. The exit status is 1 if a rule is refuted, and otherwise 3 if
    /// one could not be exercised.
    Verify(verify::Args),
}

#[derive(clap::Args)]
struct SuiteArgs {
    /// Rule files, or folders of them. A rule replaces the built-in one of the same name
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also load these rules, but do not put them under test
    #[arg(long, value_name = "FILE_OR_DIR")]
    rules: Vec<PathBuf>,
    /// Leave out the built-in rules
    #[arg(long)]
    no_default_rules: bool,
}

impl SuiteArgs {
    fn load(&self) -> Result<Suite, Error> {
        let (rules, default_rules) = (self.rules.clone(), !self.no_default_rules);
        let others = load_rules(&Options { rules, default_rules, ..Options::default() })?;
        Ok(Suite::load(&self.paths, others)?)
    }

    fn lacks(&self, what: &str) -> Error {
        let paths: Vec<_> = self.paths.iter().map(|path| path.display().to_string()).collect();
        Error::Input(format!("there is no {what} in {}", paths.join(", ")))
    }
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    match &args.command {
        Command::List(args) => list::run(args),
        Command::Test(args) => test(args),
        Command::Verify(args) => verify::run(args),
    }
}

fn test(args: &SuiteArgs) -> Result<Status, Error> {
    let suite = args.load()?;
    let (tests, rules) = (suite.rules.tests.len(), suite.subjects.len());
    if tests + rules == 0 {
        return Err(args.lacks("rule or test"));
    }
    let failures = suite.test();
    for failure in &failures {
        print(&format!("FAILED: {failure}\n\n"))?;
    }
    let verdict =
        if failures.is_empty() { "all passed".into() } else { count(failures.len(), "failure") };
    print(&format!("{}, {}: {verdict}\n", count(rules, "rule"), count(tests, "test")))?;
    Ok(if failures.is_empty() { Status::Done } else { Status::Failed })
}

fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

//! `ptxsat rules`: lists, tests and verifies rules.

mod list;
mod suite;
mod test;
mod verify;

use super::Status;
use crate::base::Error;
use suite::SuiteArgs;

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

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    match &args.command {
        Command::List(args) => list::run(args),
        Command::Test(args) => test::run(args),
        Command::Verify(args) => verify::run(args),
    }
}

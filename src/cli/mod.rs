//! The command line. Each subcommand has a file, with its `Args` and a `run`.

mod args;
mod check;
mod compare;
mod compile;
mod completions;
mod cost;
mod explain;
mod fuzz;
mod llc;
mod output;
mod rules;
mod status;

pub(crate) use args::CommonArgs;
pub(crate) use output::{print, refuse_to_overwrite, warn, write_output};
pub(crate) use status::Status;

use crate::base::Error;
use crate::llvm;
use clap::{CommandFactory, Parser, Subcommand};
use std::{
    io::{self, Write},
    process::ExitCode,
};

/// Compiles NVPTX LLVM IR to PTX, planning all of a kernel's arguments together.
#[derive(Parser)]
#[command(name = "ptxsat", version = version(), args_conflicts_with_subcommands = true)]
#[command(
    after_help = "llc's spellings work too: -mcpu=sm_90 -mattr=+ptx87 -mtriple=... -march=nvptx64"
)]
struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    compile: compile::Args,
}

#[derive(Subcommand)]
enum Command {
    /// Execute the PTX on the CPU, and compare it with the original IR
    Check(check::Args),
    /// Say how each argument is accessed, what that costs, and why
    Explain(explain::Args),
    /// Put random kernels through check
    Fuzz(fuzz::Args),
    /// List, test and verify rules
    Rules(rules::Args),
    /// Show the cost model, or tune it on a GPU
    Cost(cost::Args),
    /// Show each kernel's static figures beside stock LLVM's
    Compare(compare::Args),
    /// Print a completion script for a shell
    Completions(completions::Args),
}

fn version() -> &'static str {
    format!("{} (LLVM {})", env!("CARGO_PKG_VERSION"), llvm::major_version()).leak()
}

fn run(cli: Cli) -> Result<Status, Error> {
    let Some(command) = cli.command else { return compile::run(&cli.compile) };
    match command {
        Command::Rules(args) => rules::run(&args),
        Command::Cost(args) => cost::run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Completions(args) => completions::run(&args, Cli::command()),
        Command::Check(args) => check::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Fuzz(args) => fuzz::run(&args),
    }
}

/// The `ptxsat` program. It takes over the process's signals, logging and thread pool.
pub fn main() -> ExitCode {
    let cli = Cli::parse_from(llc::translate(std::env::args_os()));
    llvm::exit_on_death();
    std::panic::set_hook(Box::new(|panic| report(&Error::Internal(panic.to_string()))));
    let guarded = || llvm::survive_fatal_errors(|| run(cli))?;
    match std::panic::catch_unwind(std::panic::AssertUnwindSafe(guarded)) {
        Ok(Ok(status)) => ExitCode::from(status as u8),
        Ok(Err(error)) => {
            report(&error);
            ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
        }
        Err(_already_reported) => ExitCode::from(1),
    }
}

fn report(error: &Error) {
    // If standard error is closed, the exit status still tells.
    let _ = writeln!(io::stderr(), "error: {error}");
}

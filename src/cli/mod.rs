//! The command line. Each subcommand has a file, with its `Args` and a `run`.

mod args;
mod best_of;
mod build_flags;
mod check;
mod compare;
mod compile;
mod completions;
mod cost;
mod explain;
mod fuzz;
mod launch;
mod linker;
mod llc;
mod output;
mod rules;
mod status;

pub(crate) use args::CommonArgs;
pub(crate) use output::{print, refuse_to_overwrite, warn, write_output};
pub(crate) use status::Status;

use crate::base::{Error, diagnostic::suggest};
use crate::llvm;
use clap::{CommandFactory, Parser, Subcommand};
use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    path::Path,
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
    /// Run clang with ptxsat as the back end for device code
    Launch(launch::Args),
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
    let (ours, [major, minor, patch]) = (env!("CARGO_PKG_VERSION"), llvm::version());
    // Tools that call llc look for the second line.
    format!("{ours} (LLVM {major})\nLLVM version {major}.{minor}.{patch}").leak()
}

fn run(cli: Cli) -> Result<Status, Error> {
    let Some(command) = cli.command else {
        refuse_misspelt_subcommand(&cli.compile.common.inputs[0])?;
        return compile::run(&cli.compile);
    };
    match command {
        Command::Launch(args) => launch::run(args),
        Command::Rules(args) => rules::run(&args),
        Command::Cost(args) => cost::run(&args),
        Command::Compare(args) => compare::run(&args),
        Command::Completions(args) => completions::run(&args, Cli::command()),
        Command::Check(args) => check::run(&args),
        Command::Explain(args) => explain::run(&args),
        Command::Fuzz(args) => fuzz::run(&args),
    }
}

/// Any word that is no subcommand is taken for an input.
fn refuse_misspelt_subcommand(input: &Path) -> Result<(), String> {
    let Some(word) = input.to_str().filter(|_| input.extension().is_none() && !input.exists())
    else {
        return Ok(());
    };
    let mut program = Cli::command();
    program.build();
    match suggest(word, program.get_subcommands().map(clap::Command::get_name)) {
        Some(same) if same == word => {
            Err(format!("the subcommand `{word}` must come before any flag"))
        }
        Some(near) => Err(format!(
            "`{word}` is neither a file nor a subcommand; did you mean `ptxsat {near}`?"
        )),
        None => Ok(()),
    }
}

/// The `ptxsat` program. It takes over the process's signals, logging and thread pool.
pub fn main() -> ExitCode {
    if let Some(args) = launch::Args::verbatim(env::args_os()) {
        launch::run(args)
    }
    main_with(env::args_os())
}

/// The `ptxsat-linker` program.
pub fn linker_main() -> ExitCode {
    let arguments = Vec::from_iter(env::args_os().skip(1));
    if arguments.is_empty() || arguments.iter().any(|word| word == "--help" || word == "-h") {
        return exit_code(print(linker::HELP).map(|()| Status::Done));
    }
    match linker::command_lines(&arguments) {
        Ok(lines) => lines
            .into_iter()
            .map(main_with)
            .find(|&code| code != ExitCode::SUCCESS)
            .unwrap_or_default(),
        Err(cause) => exit_code(Err(cause.into())),
    }
}

/// As [`main`], for a command line that starts with the program's name.
fn main_with(arguments: impl IntoIterator<Item = OsString>) -> ExitCode {
    let cli: Cli = llc::parse(arguments).unwrap_or_else(|error| error.exit());
    llvm::exit_on_death();
    std::panic::set_hook(Box::new(|panic| report(&Error::Internal(panic.to_string()))));
    let guarded = || llvm::survive_fatal_errors(|| run(cli))?;
    // The hook has reported a panic.
    std::panic::catch_unwind(std::panic::AssertUnwindSafe(guarded)).map_or(1.into(), exit_code)
}

fn exit_code(result: Result<Status, Error>) -> ExitCode {
    match result {
        Ok(status) => ExitCode::from(status as u8),
        Err(error) => {
            report(&error);
            ExitCode::from(if matches!(error, Error::Input(_)) { 2 } else { 1 })
        }
    }
}

fn report(error: &Error) {
    // If standard error is closed, the exit status still tells.
    let _ = writeln!(io::stderr(), "error: {error}");
}

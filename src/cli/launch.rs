//! `ptxsat launch`.

use super::build_flags::{self, BuildFlags};
use crate::tools::launch::{Invocation, Outcome, Settings, die_of, launch};
use std::{
    ffi::OsString,
    io::{self, ErrorKind, Write},
    os::unix::process::{CommandExt, ExitStatusExt},
    process::exit,
};

#[derive(clap::Args)]
#[command(after_help = "\
Examples:
  cmake -B build -DCMAKE_CUDA_COMPILER=clang++ -DCMAKE_CUDA_COMPILER_LAUNCHER=\"ptxsat;launch\"
  make CXX=\"ptxsat launch clang++\"

Environment:
  PTXSAT_FLAGS  Flags for ptxsat, such as --assume no-alias or --stock
  PTXSAT_KEEP   A folder in which to leave each device module, for compare, explain or a report")]
pub(super) struct Args {
    /// clang, and its arguments
    #[arg(value_name = "COMPILER", required = true, trailing_var_arg = true)]
    #[arg(value_hint = clap::ValueHint::CommandWithArguments)]
    command: Vec<OsString>,
}

impl Args {
    /// The arguments after `launch COMPILER` are the compiler's, so no parser may touch them.
    pub fn verbatim(mut words: impl Iterator<Item = OsString>) -> Option<Self> {
        words.nth(1).filter(|subcommand| subcommand == "launch")?;
        let compiler = words.next().filter(|word| !word.as_encoded_bytes().starts_with(b"-"))?;
        Some(Self { command: [compiler].into_iter().chain(words).collect() })
    }
}

/// Ends the process as the compiler ends, or as a shell does if that cannot start.
pub(super) fn run(args: Args) -> ! {
    let invocation = Invocation::new(args.command).expect("the compiler is a required argument");
    if let Outcome::Finished(status) = launch(&invocation, settings) {
        status.signal().map_or_else(|| exit(status.code().unwrap_or(1)), |signal| die_of(signal))
    }
    let (error, program) = (invocation.command().exec(), invocation.program().display());
    let _ = writeln!(io::stderr(), "ptxsat: error: cannot run {program}: {error}");
    exit(if error.kind() == ErrorKind::NotFound { 127 } else { 126 })
}

fn settings() -> Result<Settings, String> {
    let BuildFlags { words: flags, files } = build_flags::from_environment()?;
    Ok(Settings { flags, files, keep: build_flags::keep_folder() })
}

//! The main command.

use super::{CommonArgs, Status, best_of::BestOf, warn, write_output};
use crate::base::Error;
use crate::compiler::options::{Emit, Options};
use crate::llvm;
use crate::tools::{best_of, shared::ptxas::Ptxas};
use std::{
    io::{self, IsTerminal, Write},
    path::PathBuf,
    time::Instant,
};

#[derive(clap::Args)]
#[group(id = "compile")]
pub(super) struct Args {
    /// Where to write; - is standard output
    #[arg(short, long, value_name = "OUT", default_value = "-")]
    output: PathBuf,
    /// What to write
    #[arg(long, value_name = "KIND", default_value = "ptx")]
    emit: Product,
    /// Print how long each stage took
    #[arg(long)]
    timings: bool,
    #[arg(long, hide = true, value_parser = ["asm"])]
    filetype: Option<String>,
    /// From the launcher: other compilers may be running, whether or not a jobserver tells.
    #[arg(long, hide = true)]
    in_build: bool,
    #[command(flatten)]
    pub common: CommonArgs,
    #[command(flatten)]
    best_of: BestOf,
}

/// What the library can emit, and what needs ptxas.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Product {
    /// PTX assembly
    Ptx,
    /// The lowered module as text, ready for llc
    LlvmIr,
    /// The lowered module as bitcode, ready for llc
    LlvmBc,
    /// Machine code, from $PTXAS or the ptxas on PATH
    Cubin,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    let (emit, binary) = match args.emit {
        Product::Ptx => (Emit::Ptx, None),
        Product::LlvmIr => (Emit::LlvmIr, None),
        Product::LlvmBc => (Emit::LlvmBc, Some("bitcode")),
        Product::Cubin => (Emit::Ptx, Some("a cubin")),
    };
    if let Some(binary) = binary
        && args.output.as_os_str() == "-"
        && io::stdout().is_terminal()
    {
        return Err(format!("{binary} is not for a terminal; name a file with -o").into());
    }
    if args.common.jobs.is_none() {
        llvm::threads::share_with_build(args.in_build);
    }
    args.common.protect_inputs(&args.output)?;
    let start = Instant::now();
    let session =
        args.common.session_with(Options { emit, is_last: true, ..args.common.options()? })?;
    let reading_files = start.elapsed();
    let mut output = match args.best_of.plans().filter(|_| !args.common.stock) {
        Some(most) => best_of::compile(session.load()?, most, emit)?,
        None => session.compile()?,
    };
    output.warnings.iter().for_each(|warning| warn(warning));
    if args.emit == Product::Cubin {
        let start = Instant::now();
        let (cubin, remarks) = Ptxas::find(None)
            .cubin(&output.bytes)
            .map_err(|cause| format!("{}: {cause}", session.name()))?;
        remarks.lines().for_each(warn);
        output.bytes = cubin;
        output.timings.push(("assemble", start.elapsed()));
    }
    write_output(&args.output, &output.bytes)?;
    if args.emit == Product::Ptx && args.output.extension().is_some_and(|it| it == "cubin") {
        warn(&format!(
            "{} holds PTX, not a cubin; pass --emit cubin to assemble it",
            args.output.display()
        ));
    }
    if args.timings {
        output.timings[0].1 += reading_files;
        for (stage, time) in output.timings {
            let _ = writeln!(io::stderr(), "timing: {stage} {:.6}", time.as_secs_f64());
        }
    }
    Ok(Status::Done)
}

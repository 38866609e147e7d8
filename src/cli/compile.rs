//! The main command.

use super::{CommonArgs, Status, warn, write_output};
use crate::base::Error;
use crate::compiler::options::{Emit, Options};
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
    emit: Emit,
    /// Print how long each stage took
    #[arg(long)]
    timings: bool,
    #[arg(long, hide = true, value_parser = ["asm"])]
    filetype: Option<String>,
    #[command(flatten)]
    common: CommonArgs,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    if args.emit == Emit::LlvmBc && args.output.as_os_str() == "-" && io::stdout().is_terminal() {
        return Err(Error::Input("bitcode is not for a terminal; name a file with -o".into()));
    }
    args.common.protect_inputs(&args.output)?;
    let start = Instant::now();
    let session =
        args.common.session_with(Options { emit: args.emit, ..args.common.options()? })?;
    let reading_files = start.elapsed();
    let mut output = session.compile()?;
    output.warnings.iter().for_each(|warning| warn(warning));
    write_output(&args.output, &output.bytes)?;
    if args.timings {
        output.timings[0].1 += reading_files;
        for (stage, time) in output.timings {
            let _ = writeln!(io::stderr(), "timing: {stage} {:.6}", time.as_secs_f64());
        }
    }
    Ok(Status::Done)
}

//! `ptxsat completions`.

use super::{Cli, Status, write_output};
use crate::base::Error;
use clap::CommandFactory;
use std::path::Path;

#[derive(clap::Args)]
pub(super) struct Args {
    shell: clap_complete::Shell,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut Cli::command(), "ptxsat", &mut script);
    write_output(Path::new("-"), &script)?;
    Ok(Status::Done)
}

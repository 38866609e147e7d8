//! `ptxsat completions`.

use super::{Status, write_output};
use crate::base::Error;
use std::path::Path;

#[derive(clap::Args)]
pub(super) struct Args {
    shell: clap_complete::Shell,
}

pub(super) fn run(args: &Args, mut program: clap::Command) -> Result<Status, Error> {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut program, "ptxsat", &mut script);
    write_output(Path::new("-"), &script)?;
    Ok(Status::Done)
}

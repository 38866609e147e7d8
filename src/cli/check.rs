//! `ptxsat check`.

use super::{CommonArgs, Status, print, warn};
use crate::base::{Error, files};
use crate::tools::check::{self, GivenInputs, Options, Verdict};
use std::path::PathBuf;

#[derive(clap::Args)]
#[group(id = "check")]
pub(super) struct Args {
    /// Also check this many random plans
    #[arg(long, value_name = "N", default_value_t = 0, help_heading = "Checking")]
    plans: u16,
    /// Decides the launches and the random plans
    #[arg(long, default_value_t = 0, help_heading = "Checking")]
    seed: u64,
    /// How many launches to make for each kernel
    #[arg(long, value_name = "N", default_value_t = 16, help_heading = "Checking")]
    #[arg(value_parser = clap::value_parser!(u16).range(1..))]
    launches: u16,
    /// Take the launches of some kernels from this TOML file
    #[arg(long, value_name = "FILE", help_heading = "Checking")]
    inputs: Option<PathBuf>,
    /// Check only this kernel
    #[arg(long, value_name = "NAME", help_heading = "Checking")]
    kernel: Vec<String>,
    #[command(flatten)]
    common: CommonArgs,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    if args.common.stock {
        return Err(Error::Input("--stock lowers nothing, so there is nothing to check".into()));
    }
    let inputs = match &args.inputs {
        Some(path) => GivenInputs::parse(&path.display().to_string(), &files::read_text(path)?)?,
        None => GivenInputs::default(),
    };
    let options = Options {
        seed: args.seed,
        plans: args.plans.into(),
        launches: args.launches.into(),
        inputs,
        kernels: args.kernel.clone(),
        isolate: true,
    };
    let loaded = args.common.session()?.load()?;
    loaded.warnings.iter().for_each(|warning| warn(warning));
    let name = loaded.name.clone();
    let kernels =
        check::check_module(loaded, &options).map_err(|cause| format!("{name}: {cause}"))?;
    for kernel in &kernels {
        print(&format!("{}: {}\n", kernel.kernel, kernel.verdict))?;
    }
    if kernels.is_empty() {
        print(&format!("{name}: not checked: the module has no kernel\n"))?;
    }
    Ok(match Verdict::overall(kernels) {
        Verdict::Passed(_) => Status::Done,
        Verdict::Failed(_) => Status::Failed,
        Verdict::NotChecked(_) => Status::NotChecked,
    })
}

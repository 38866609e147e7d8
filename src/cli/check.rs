//! `ptxsat check`.

use super::{CommonArgs, Status, print, warn};
use crate::base::{Error, files};
use crate::compiler::pipeline::Loaded;
use crate::tools::{
    check::{self, GivenInputs, Options, Verdict},
    verify::{self, Suite},
};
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
    /// Check a plan that is forced to use these rules, as `rules verify` makes it from the seed
    #[arg(long, value_name = "RULE", value_delimiter = ',', help_heading = "Checking")]
    force: Vec<String>,
    /// Add a rule file, or a folder of them. A rule replaces the one of the same name
    #[arg(long, value_name = "FILE_OR_DIR", help_heading = "Checking")]
    replace_rules: Vec<PathBuf>,
    #[command(flatten)]
    common: CommonArgs,
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    if args.common.stock {
        return Err(Error::Input("--stock lowers nothing, so there is nothing to check".into()));
    }
    if !args.force.is_empty() && args.plans > 0 {
        return Err(Error::Input("--force checks one plan, so it takes no --plans".into()));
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
    let loaded = load(args)?;
    loaded.warnings.iter().for_each(|warning| warn(warning));
    let name = loaded.name.clone();
    let kernels = if args.force.is_empty() {
        check::check_module(loaded, &options).map(Some)
    } else {
        args.force.iter().try_for_each(|rule| loaded.settings.rules.position(rule).map(drop))?;
        verify::check_forced(loaded, &args.force, &options)
    };
    let Some(kernels) = kernels.map_err(|cause| format!("{name}: {cause}"))? else {
        print(&format!("{name}: not checked: no plan uses a rule that --force names\n"))?;
        return Ok(Status::NotChecked);
    };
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

/// Rules are disabled last, so that a replacing one can be.
fn load(args: &Args) -> Result<Loaded, Error> {
    let mut options = args.common.options()?;
    let disabled = std::mem::take(&mut options.disabled_rules);
    let mut loaded = args.common.session_with(options)?.load()?;
    let mut rules = Suite::load(&args.replace_rules, loaded.settings.rules)?.rules;
    disabled.iter().try_for_each(|name| rules.disable(name))?;
    loaded.settings.rules = rules;
    Ok(loaded)
}

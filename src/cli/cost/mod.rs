//! `ptxsat cost`: shows the cost model, and tunes it.

mod kit;
mod sweep;

use super::{Status, print, warn, write_output};
use crate::base::{Error, files::read_text};
use crate::compiler::{
    cost::{Key, Profile},
    options::Options,
    rules::RuleSet,
    session::load_rules,
};
use crate::tools::tune::{
    self,
    fit::{self, Data, Regime},
    probes,
};
use std::{
    io::{self, Write},
    path::{Path, PathBuf},
};

#[derive(clap::Args)]
pub(super) struct Args {
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Print the profile in force, as TOML that --cost reads
    Show {
        /// The GPU
        #[arg(long, value_name = "sm_NN", alias = "mcpu", default_value = "sm_90")]
        arch: String,
        #[command(flatten)]
        profile: ProfileArgs,
    },
    /// Find the values of a cost at which the plan changes
    Sweep(Box<sweep::Args>),
    /// Write kernels for ptxsat-gpu to time
    Kit(Box<kit::Args>),
    /// Fit a profile to the timings from ptxsat-gpu
    ///
    /// The report goes to standard error. Costs that the timings do not determine are those of the
    /// card's built-in profile, or of --cost and --set.
    Fit {
        /// Files from ptxsat-gpu, or the kits that hold them
        #[arg(required = true)]
        measurements: Vec<PathBuf>,
        /// Where to write the profile; - is standard output
        #[arg(short, long, value_name = "FILE", default_value = "-")]
        output: PathBuf,
        /// Which timings to fit
        #[arg(long, default_value = "throughput")]
        by: Regime,
        #[command(flatten)]
        profile: ProfileArgs,
    },
}

#[derive(clap::Args)]
struct ProfileArgs {
    /// Start from this cost profile
    #[arg(long, value_name = "FILE")]
    cost: Option<PathBuf>,
    /// Override one cost
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
    /// Take the costs that this rule file declares, or a folder of them
    #[arg(long, value_name = "FILE_OR_DIR")]
    rules: Vec<PathBuf>,
}

impl ProfileArgs {
    fn rules(&self) -> Result<RuleSet, Error> {
        load_rules(&Options { rules: self.rules.clone(), ..<_>::default() })
    }

    fn load(&self, sm: u32, keys: &[Key]) -> Result<Profile, String> {
        let profile = Profile::new(self.cost.as_deref(), &self.set, sm, keys)?;
        profile.likely_slips(keys).iter().for_each(|slip| warn(slip));
        Ok(profile)
    }
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    match &args.command {
        Command::Show { arch, profile } => print(
            &profile.load(probes::target(arch)?.sm, &profile.rules()?.cost_keys())?.to_string(),
        )?,
        Command::Sweep(args) => sweep::run(args)?,
        Command::Kit(args) => kit::run(args)?,
        Command::Fit { measurements, output, by, profile } => {
            let files = measurements.iter().map(|path| read_measurements(path, output));
            let data = Data::parse(
                &files.collect::<Result<Vec<_>, _>>()?,
                tune::declared::costs(&profile.rules()?),
            )?;
            let fit = fit::fit(&data, *by, &profile.load(data.sm, &data.keys)?)?;
            let _ = write!(io::stderr(), "{fit}");
            write_output(output, fit.profile.to_string().as_bytes())?;
        }
    }
    Ok(Status::Done)
}

/// The file's name and text. It may have cost a trip to a GPU, so `output` must not replace it.
fn read_measurements(path: &Path, output: &Path) -> Result<(String, String), String> {
    let path = if path.is_dir() { &path.join(tune::format::measurements::FILE_NAME) } else { path };
    let (name, text) = (path.display().to_string(), read_text(path)?);
    super::refuse_to_overwrite(path, output)?;
    Ok((name, text))
}

//! `ptxsat cost`: shows the cost model, and tunes it.

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use super::{Status, print, write_output};
use crate::{
    Error,
    cost::Profile,
    input::read_text,
    target::{self, Target},
    tune::{
        self,
        fit::{self, Data, Regime},
        format::manifest::{self, Manifest},
        kit::Kit,
    },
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
        #[command(flatten)]
        arch: ArchArgs,
        #[command(flatten)]
        profile: ProfileArgs,
    },
    /// Write kernels for ptxsat-gpu to time
    Kit {
        /// The folder to write
        #[arg(short, long, value_name = "DIR")]
        output: PathBuf,
        #[command(flatten)]
        arch: ArchArgs,
    },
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
struct ArchArgs {
    /// The GPU
    #[arg(long, value_name = "sm_NN", alias = "mcpu", default_value = "sm_90")]
    arch: String,
}

impl ArchArgs {
    /// With the oldest PTX that the probes can use, which the most drivers accept.
    fn target(&self) -> Result<Target, String> {
        let ptx = target::oldest_ptx(&self.arch)?.max(tune::LEAST_PTX);
        let sm = target::sm_of(&self.arch).unwrap_or_default();
        Ok(Target { arch: self.arch.clone(), sm, ptx, cuda: true })
    }
}

#[derive(clap::Args)]
struct ProfileArgs {
    /// Start from this cost profile
    #[arg(long, value_name = "FILE")]
    cost: Option<PathBuf>,
    /// Override one cost
    #[arg(long, value_name = "KEY=VALUE")]
    set: Vec<String>,
}

impl ProfileArgs {
    fn load(&self, sm: u32) -> Result<Profile, String> {
        let mut profile = match &self.cost {
            Some(path) => Profile::load(path, sm)?,
            None => Profile::for_sm(sm),
        };
        self.set.iter().try_for_each(|setting| profile.apply(setting))?;
        Ok(profile)
    }
}

pub(super) fn run(args: &Args) -> Result<Status, Error> {
    match &args.command {
        Command::Show { arch, profile } => print(&profile.load(arch.target()?.sm)?.to_string())?,
        Command::Kit { output, arch } => write_kit(&Kit::with_probes(&arch.target()?)?, output)?,
        Command::Fit { measurements, output, by, profile } => {
            let files = measurements.iter().map(|path| read_measurements(path, output));
            let data = Data::parse(&files.collect::<Result<Vec<_>, _>>()?)?;
            let fit = fit::fit(&data, *by, &profile.load(data.sm)?)?;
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
    if fs::canonicalize(path).is_ok_and(|path| fs::canonicalize(output).is_ok_and(|it| it == path))
    {
        return Err(format!("the profile would overwrite {name}; give -o another file"));
    }
    Ok((name, text))
}

/// A folder without a manifest is no kit, so an old one goes first and the new one comes last.
fn write_kit(kit: &Kit, folder: &Path) -> Result<(), Error> {
    let (path, json) = (folder.join(manifest::FILE_NAME), kit.manifest_json()?);
    let failed = |error| format!("cannot write the kit to {}: {error}", folder.display());
    fs::create_dir_all(folder).map_err(failed)?;
    if path.exists() {
        if !Manifest::is_one(&read_text(&path)?) {
            Err(format!("{} is not a kit's manifest; choose another folder", path.display()))?;
        }
        fs::remove_file(&path).map_err(failed)?;
    }
    for (name, ptx) in &kit.files {
        write_output(&folder.join(name), ptx.as_bytes())?;
    }
    write_output(&path, json.as_bytes())?;
    let Manifest { groups, arch, .. } = &kit.manifest;
    let (groups, folder) = (groups.len(), folder.display());
    print(&format!("Wrote {groups} groups of kernels for {arch}. Time them: ptxsat-gpu {folder}\n"))
}

//! Times a kit on a GPU.
//!
//! This program must not name the `ptxsat` library, which would link it to LLVM.

mod bench;
mod contents;
mod cuda;
#[allow(dead_code, reason = "the library compiles this module too, and uses the rest")]
#[path = "../../tools/tune/format/mod.rs"]
mod format;
mod group;
mod worker;

use std::{
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
};

use clap::{Parser, value_parser};
use indicatif::{ProgressBar, ProgressStyle};
use tempfile::NamedTempFile;

use crate::format::{
    manifest::{self, Manifest},
    measurements::{self, Measurements},
};

/// Times the kernels of a kit from `ptxsat cost kit`, for `ptxsat cost fit`.
///
/// Needs only NVIDIA's driver. Exits with 0 when done, 1 when a group of kernels failed (the others
/// are still written), and 2 on bad input or with no driver or GPU.
#[derive(Parser)]
#[command(name = "ptxsat-gpu", version)]
struct Options {
    /// The kit's folder
    kit: PathBuf,
    /// Where to write the timings [default: KIT/measurements.json]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Which GPU to use
    #[arg(long, default_value_t = 0, value_name = "N")]
    device: u16,
    /// Timed batches of each version
    #[arg(long, default_value_t = 21, value_name = "N", value_parser = value_parser!(u32).range(1..))]
    samples: u32,
    /// Give up on a group after this long
    #[arg(long, default_value_t = 120, value_name = "SECONDS", value_parser = value_parser!(u32).range(1..))]
    timeout: u32,
    /// Run the groups that standard input names, and write their outcomes
    #[arg(long, hide = true)]
    worker: bool,
}

fn main() -> ExitCode {
    let options = Options::parse();
    let output =
        options.output.clone().unwrap_or_else(|| options.kit.join(measurements::FILE_NAME));
    let outcome = read_kit(&options.kit).and_then(|manifest| match options.worker {
        true => worker::serve(&options, &manifest, &output).map(|()| ExitCode::SUCCESS),
        false => run(&options, &manifest, &output),
    });
    outcome.unwrap_or_else(|message| {
        say(&format!("error: {message}"));
        ExitCode::from(2)
    })
}

fn read_kit(folder: &Path) -> Result<Manifest, String> {
    let path = folder.join(manifest::FILE_NAME);
    let text = fs::read_to_string(&path).map_err(|error| {
        format!("cannot read {}: {error}; `ptxsat cost kit -o DIR` makes a kit", path.display())
    })?;
    Manifest::parse(&text).map_err(|fault| format!("{}: {fault}", path.display()))
}

fn run(options: &Options, manifest: &Manifest, output: &Path) -> Result<ExitCode, String> {
    let card = cuda::Device::open(options.device)?.card()?;
    let digits = manifest.arch.trim_matches(|c: char| !c.is_ascii_digit());
    if digits.parse().is_ok_and(|sm: u32| sm > card.sm) {
        return Err(format!(
            "the kit is for {}, which the {} cannot run; make it with `--arch sm_{}`",
            manifest.arch, card.name, card.sm
        ));
    }
    // Whatever can be known to fail does so before the long run.
    for version in manifest.groups.iter().flat_map(|group| &group.versions) {
        group::read_ptx(&options.kit, version)?;
    }
    let unwritable = |error| format!("cannot write {}: {error}", output.display());
    drop(draft_of(output).map_err(unwritable)?);

    say(&format!("{} (sm_{}), driver {}", card.name, card.sm, card.driver));
    let mut measurements = Measurements::new(card, manifest);
    let failures = time_groups(options, manifest, &mut measurements, output);
    let timed = count_timed(&measurements);
    if timed == 0 {
        say("error: no group could be timed, so nothing was written");
        return Ok(ExitCode::FAILURE);
    }
    save(output, &measurements).map_err(unwritable)?;
    say(&format!("wrote {}: {timed} of {} groups timed", output.display(), manifest.groups.len()));
    Ok(if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn count_timed(measurements: &Measurements) -> usize {
    measurements.groups.iter().filter(|group| group.error.is_none()).count()
}

/// Saves after each group, so that a run that is cut off loses none that ended. Returns how many
/// groups should have worked and did not.
fn time_groups(
    options: &Options,
    manifest: &Manifest,
    measurements: &mut Measurements,
    output: &Path,
) -> usize {
    let total = manifest.groups.len();
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}");
    let bar = ProgressBar::new(total as u64).with_style(style.expect("the template is valid"));
    let mut failures = 0;
    let mut supervisor = worker::Supervisor::new(options);
    for (index, group) in manifest.groups.iter().enumerate() {
        bar.set_message(group.name.clone());
        let outcome = supervisor.time(index);
        let summary = match &outcome {
            Ok((_, timings)) => {
                let medians =
                    timings.iter().map(|it| format!("{} {:.1} us", it.name, it.median_ns / 1e3));
                medians.collect::<Vec<_>>().join(", ")
            }
            Err(error) if group.experimental => format!("does not work on this card: {error}"),
            Err(error) => {
                failures += 1;
                format!("FAILED: {error}")
            }
        };
        bar.suspend(|| say(&format!("[{}/{total}] {}: {summary}", index + 1, group.name)));
        bar.inc(1);
        let timed = &mut measurements.groups[index];
        timed.error = outcome.as_ref().err().cloned();
        (timed.method, timed.versions) = outcome.unwrap_or_default();
        // A later attempt may work, so the run goes on.
        if count_timed(measurements) > 0
            && let Err(error) = save(output, measurements)
        {
            bar.suspend(|| say(&format!("warning: cannot write {}: {error}", output.display())));
        }
    }
    bar.finish_and_clear();
    failures
}

/// A file beside `path`, to be renamed to it once it is whole.
fn draft_of(path: &Path) -> io::Result<NamedTempFile> {
    if fs::metadata(path).is_ok_and(|existing| !existing.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let folder = path.parent().unwrap_or(Path::new("."));
    tempfile::Builder::new().make_in(folder, |draft| fs::File::create_new(draft))
}

fn save(path: &Path, measurements: &Measurements) -> io::Result<()> {
    let mut draft = draft_of(path)?;
    writeln!(draft, "{}", serde_json::to_string_pretty(measurements)?)?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}

/// A closed terminal must not cost the run.
fn say(line: &str) {
    let _ = writeln!(io::stderr(), "{line}");
}

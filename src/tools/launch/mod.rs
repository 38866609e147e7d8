//! `ptxsat launch`: runs a clang command with ptxsat as the back end for device code.
//!
//! `clang -###` lists the jobs that it would run. We run them, and cut the one that makes PTX in
//! two. Whatever goes wrong, the command is run as it was given, and its result stands.

mod ccache;
mod device;
mod driver;
mod invocation;
mod jobs;
mod listing;
mod settings;
mod supervisor;

pub(crate) use invocation::Invocation;
pub(crate) use settings::Settings;
pub(crate) use supervisor::die_of;

use crate::llvm;
use device::DeviceJob;
use driver::CRASH_FOLDER;
use listing::{Job, Listing};
use std::{
    env,
    fs::File,
    io::{self, Seek, Write},
    path::Path,
    process::{Command, ExitStatus},
};
use supervisor::Supervisor;

const HOW_TO_REPORT: &str = "To report this, run the command again with PTXSAT_KEEP=FOLDER set, \
    and send ptxsat's maintainers that folder, this message and the output of `ptxsat --version`.";

pub(crate) enum Outcome {
    Finished(ExitStatus),
    /// Nothing was compiled, and the command is to be run as it is.
    PassThrough,
}

/// `settings` is called only if there is device code. This takes over the process's signals.
pub(crate) fn launch(
    invocation: &Invocation,
    settings: impl FnOnce() -> Result<Settings, String>,
) -> Outcome {
    try_launch(invocation, settings).unwrap_or_else(|reason| {
        warn_of_no_use(&reason);
        Outcome::PassThrough
    })
}

/// The error says why device code is left to the compiler.
fn try_launch(
    invocation: &Invocation,
    settings: impl FnOnce() -> Result<Settings, String>,
) -> Result<Outcome, String> {
    if invocation.is_nvcc() {
        return Err("nvcc has no place for another back end. Build with clang; \
                    in CMake, set CMAKE_CUDA_COMPILER to clang++"
            .into());
    }
    if invocation.has("-###") || invocation.has("-fdriver-only") {
        return Ok(Outcome::PassThrough);
    }
    if let Some(pipe) = invocation.piped_response_file() {
        return Err(read_only_once(pipe));
    }
    let unknown = |reason: String| match invocation.looks_like_cuda() {
        true => Err(reason),
        false => Ok(Outcome::PassThrough),
    };
    let mut supervisor = match Supervisor::new() {
        Ok(supervisor) => supervisor,
        Err(error) => return unknown(format!("cannot make a temporary folder: {error}")),
    };
    // A compiler that cannot start, or that refuses the command, is about to say so itself.
    let Ok((listing, accepted)) = driver::list(invocation, &mut supervisor) else {
        return Ok(Outcome::PassThrough);
    };
    if listing.version.is_none() && !listing.jobs.iter().any(Job::is_cc1) {
        return unknown(format!(
            "{} does not answer as clang does",
            invocation.program().display()
        ));
    }
    if !accepted || !has_work(&listing)? {
        return Ok(Outcome::PassThrough);
    }
    let settings = settings()?;
    let finished = match invocation.ccache() {
        Some(ccache) => ccache::run(&ccache, invocation, &settings, &mut supervisor),
        None => compile(invocation, &listing, &settings, &mut supervisor),
    };
    finished.map(Outcome::Finished).map_err(|error| error.to_string())
}

/// Whether a job makes PTX. The error says why we cannot make it instead.
fn has_work(listing: &Listing) -> Result<bool, String> {
    if listing.jobs.iter().any(device::leaves_code_to_the_linker) {
        return Err("under -foffload-lto the linker makes the PTX. Leave that flag out".into());
    }
    if !listing.jobs.iter().any(|job| DeviceJob::of(job).is_some()) {
        return Ok(false);
    }
    if listing.jobs.iter().filter_map(DeviceJob::of).any(|job| job.gpu().is_none()) {
        return Err("the command names no GPU. Name one, as in -march=sm_90".into());
    }
    let ours = llvm::major_version();
    if let Some(theirs) = listing.version.filter(|&theirs| theirs > ours) {
        return Err(format!(
            "clang {theirs} writes IR that ptxsat's LLVM {ours} cannot be trusted to read. \
             Use clang {ours} or older, or a ptxsat that is built with a newer LLVM"
        ));
    }
    let pipe = listing.jobs.iter().filter_map(Job::input).find(|input| invocation::is_pipe(input));
    pipe.map_or(Ok(true), |pipe| Err(read_only_once(pipe)))
}

fn compile(
    invocation: &Invocation,
    listing: &Listing,
    settings: &Settings,
    supervisor: &mut Supervisor,
) -> io::Result<ExitStatus> {
    driver::write_database(invocation, supervisor)?;
    let reads_stdin = listing.jobs.iter().any(|job| job.input() == Some(Path::new("-")));
    let stdin = reads_stdin.then(|| copy_stdin(supervisor)).transpose()?;
    let echo = listing.jobs.iter().any(|job| job.is_cc1() && job.has("-v"));
    let folder = &driver::working_folder(invocation, listing);
    let mut runner = jobs::Runner {
        supervisor,
        settings,
        folder,
        stdin: stdin.as_ref(),
        echo,
        messages: Vec::new(),
    };
    let cause = match runner.run(listing) {
        Ok(()) => {
            let _ = io::stderr().write_all(&runner.messages);
            return Ok(ExitStatus::default());
        }
        Err(cause) => cause,
    };
    let mut alone = invocation.command();
    // Those files are the user's to keep, and our folder is about to go.
    alone.env(CRASH_FOLDER, env::var_os(CRASH_FOLDER).unwrap_or(env::temp_dir().into()));
    if let Some(mut stdin) = stdin {
        stdin.rewind()?;
        alone.stdin(stdin);
    }
    let status = supervisor.run(alone)?;
    // If clang fails too, the fault is not ours, and clang has said best what it is.
    if status.success() {
        warn_of_no_use(&format!("{}\n{HOW_TO_REPORT}", cause.trim_end()));
    }
    Ok(status)
}

/// So that clang can read it again. A child does the waiting, where a signal can end it.
fn copy_stdin(supervisor: &mut Supervisor) -> io::Result<File> {
    let mut copy = tempfile::tempfile_in(supervisor.folder())?;
    let mut cat = Command::new("cat");
    cat.stdout(copy.try_clone()?);
    if !supervisor.run(cat)?.success() {
        return Err(io::Error::other("cannot copy standard input"));
    }
    copy.rewind().map(|()| copy)
}

fn read_only_once(pipe: &Path) -> String {
    format!("{} is a pipe, which can be read only once. Name a file", pipe.display())
}

fn warn_of_no_use(reason: &str) {
    // Indented, so that nothing that reads a build's log takes a quoted error for a new one.
    let reason = reason.trim_end().replace('\n', "\n  ");
    let _ = writeln!(io::stderr(), "ptxsat: warning: compiling without ptxsat: {reason}");
}

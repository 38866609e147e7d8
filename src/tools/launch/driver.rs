//! Runs clang's driver without its jobs.

use super::{invocation::Invocation, listing::Listing, supervisor::Supervisor};
use rustix::termios::{OutputModes, tcgetattr, tcgetwinsize};
use std::{
    ffi::OsStr,
    fs::{self, File},
    io::{self, Read},
    path::{Path, PathBuf},
    process::{Command, ExitStatus, Stdio},
    thread,
};

const DRIVER_ONLY: &str = "-fdriver-only";
/// Where clang leaves what repeats its own crash. It puts all its temporary files there too.
pub(super) const CRASH_FOLDER: &str = "CLANG_CRASH_DIAGNOSTICS_DIR";

/// The jobs and messages, and whether the driver accepts the command.
pub(super) fn list(
    invocation: &Invocation,
    supervisor: &mut Supervisor,
) -> io::Result<(Listing, bool)> {
    let (status, text) = ask(invocation, "-###", supervisor)?;
    Ok((Listing::parse(&text), status.success()))
}

/// Where the driver would start its jobs. An option or a wrapper may have changed folder.
pub(super) fn working_folder(invocation: &Invocation, listing: &Listing) -> PathBuf {
    let Some(job) = listing.jobs.iter().find(|job| job.is_cc1()) else { return ".".into() };
    // The driver notes its own folder for the debugger, unless the command names one.
    let noted = job.suffixes("-fdebug-compilation-dir=").last().map(OsStr::new);
    let noted = noted.filter(|_| !invocation.mentions("-compilation-dir"));
    noted.or(job.value("-working-directory")).map_or(".".into(), PathBuf::from)
}

/// Writes the entries for a compilation database that the command asks for, as `-###` does not.
pub(super) fn write_database(
    invocation: &Invocation,
    supervisor: &mut Supervisor,
) -> io::Result<()> {
    let file = invocation.value_of("-MJ").map(Path::new);
    if file.is_none() && !invocation.has("-gen-cdb-fragment-path") {
        return Ok(());
    }
    let (status, text) = ask(invocation, DRIVER_ONLY, supervisor)?;
    if !status.success() {
        return Err(io::Error::other(String::from_utf8_lossy(&text)));
    }
    let Some(file) = file.filter(|file| file.is_file()) else { return Ok(()) };
    fs::write(file, fs::read_to_string(file)?.replace(&format!(", \"{DRIVER_ONLY}\""), ""))
}

fn ask(
    invocation: &Invocation,
    option: &str,
    supervisor: &mut Supervisor,
) -> io::Result<(ExitStatus, Vec<u8>)> {
    let mut command = invocation.command_with(option);
    command.env_remove(CRASH_FOLDER);
    // ccache would store this answer, with the names of temporary files in it.
    command.env("CCACHE_DISABLE", "1").stdin(Stdio::null()).stdout(Stdio::null());
    // The driver chooses colours and a width for all jobs by looking at its standard error.
    let Ok((mut screen, terminal)) = terminal_like_ours() else {
        return supervisor.capture(command, Command::stderr);
    };
    command.stderr(terminal);
    thread::scope(|scope| {
        let reader = scope.spawn(move || {
            let mut text = Vec::new();
            // A terminal's end is reported as an error.
            let _ = screen.read_to_end(&mut text);
            text
        });
        Ok((supervisor.run(command)?, reader.join().unwrap_or_default()))
    })
}

/// Both ends of a new terminal. It fails if our standard error is none.
fn terminal_like_ours() -> io::Result<(File, File)> {
    let (mut modes, size) = (tcgetattr(io::stderr())?, tcgetwinsize(io::stderr())?);
    modes.output_modes.remove(OutputModes::OPOST);
    let ends = rustix_openpty::openpty(Some(&modes), Some(&size))?;
    Ok((ends.controller.into(), ends.user.into()))
}

//! `ptxsat launch ccache clang++`: ccache looks first, and calls the launcher when it misses.

use super::{Settings, invocation::Invocation, supervisor::Supervisor};
use crate::llvm;
use std::{
    env,
    ffi::OsString,
    fs, io,
    os::unix::{ffi::OsStringExt, fs::symlink},
    path::Path,
    process::{Command, ExitStatus},
};

/// A prefix must be made of programs, which the word `launch` is not.
const PREFIX: &str = "exec \"${0%/*}/ptxsat\" launch \"$@\"\n";

pub(super) fn run(
    ccache: &Path,
    invocation: &Invocation,
    settings: &Settings,
    supervisor: &mut Supervisor,
) -> io::Result<ExitStatus> {
    let [program, prefix, key] = ["ptxsat", "launch", "key"].map(|it| supervisor.folder().join(it));
    symlink(env::current_exe()?, &program)?;
    fs::write(&prefix, PREFIX)?;
    fs::write(&key, what_decides_the_code(settings)?)?;

    let mut query = Command::new(ccache);
    query.args(["--get-config", "extra_files_to_hash"]);
    let (_, configured) = supervisor.capture(query, Command::stdout)?;
    let mut hashed = env::join_paths([program, key]).map_err(io::Error::other)?;
    if !configured.trim_ascii().is_empty() {
        hashed.extend([":".into(), OsString::from_vec(configured.trim_ascii().into())]);
    }

    let mut command = invocation.command();
    command.env("CCACHE_PREFIX", OsString::from_iter(["/bin/sh ".as_ref(), prefix.as_os_str()]));
    command.env("CCACHE_EXTRAFILES", hashed);
    // A hit would leave nothing to keep.
    command.envs(settings.keep.as_ref().map(|_| ("CCACHE_RECACHE", "1")));
    supervisor.run(command)
}

/// Besides the program itself, and what ccache knows of.
fn what_decides_the_code(settings: &Settings) -> io::Result<Vec<u8>> {
    let mut key = format!("LLVM {} {:?}\n", llvm::major_version(), settings.flags).into_bytes();
    for file in &settings.files {
        let named = |error| io::Error::other(format!("cannot read {}: {error}", file.display()));
        key.extend(fs::read(file).map_err(named)?);
    }
    Ok(key)
}

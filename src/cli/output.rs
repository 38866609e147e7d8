//! Writing results: whole or not at all, and quietly when the reader has gone.

use crate::base::Error;
use std::{
    fs::{self, File, Permissions},
    io::{self, ErrorKind, Write},
    os::unix::fs::{MetadataExt, PermissionsExt},
    path::{Path, PathBuf},
};

/// Writes to standard output. Unlike `print!`, it does not panic on a closed pipe.
pub(crate) fn print(text: &str) -> Result<(), Error> {
    write_output(Path::new("-"), text.as_bytes())
}

pub(crate) fn warn(message: &str) {
    let _ = writeln!(io::stderr(), "warning: {message}");
}

/// Refuses an output that is the file `input`, under any name. `-` is standard input or output.
pub(crate) fn refuse_to_overwrite(input: &Path, output: &Path) -> Result<(), String> {
    let identity = |path: &Path| {
        let facts = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
        Some((facts.dev(), facts.ino()))
    };
    let input = if input == Path::new("-") { Path::new("/dev/stdin") } else { input };
    if output != Path::new("-") && identity(input).is_some_and(|it| Some(it) == identity(output)) {
        return Err(format!(
            "the output would overwrite {}; give -o another file",
            input.display()
        ));
    }
    Ok(())
}

/// Writes a file atomically, or standard output for `-`.
pub(crate) fn write_output(path: &Path, bytes: &[u8]) -> Result<(), Error> {
    let (name, written) = if path == Path::new("-") {
        let mut out = io::stdout().lock();
        ("standard output".into(), out.write_all(bytes).and_then(|()| out.flush()))
    } else {
        (path.display().to_string(), write_file(path, bytes))
    };
    match written {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::Input(format!("cannot write {name}: {error}")))
        }
        _ => Ok(()),
    }
}

fn write_file(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let existing = fs::metadata(path).ok();
    let is_special = existing.as_ref().is_some_and(|facts| !facts.is_file());
    let Some(path) = follow_links(path)?.filter(|_| !is_special) else {
        // Appending keeps what a shell's `>>` has behind /dev/stdout.
        return File::options().append(true).open(path)?.write_all(bytes);
    };
    if existing.is_some() {
        // A rename would replace a read-only file without asking.
        File::options().write(true).open(&path)?;
    }
    let folder = path.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
    fs::metadata(folder)?;
    let mut file = tempfile::Builder::new()
        .prefix(".ptxsat-")
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    file.write_all(bytes)?;
    if let Some(existing) = existing {
        file.as_file().set_permissions(existing.permissions())?;
    }
    file.persist(path)?;
    Ok(())
}

/// The file that `path` leads to, which need not exist. None if it leads to an open descriptor.
fn follow_links(path: &Path) -> io::Result<Option<PathBuf>> {
    let mut path = path.to_owned();
    for _ in 0..40 {
        if path.starts_with("/dev/fd") || path.starts_with("/proc") {
            return Ok(None);
        }
        let Ok(target) = fs::read_link(&path) else { return Ok(Some(path)) };
        path.set_file_name(target);
    }
    Err(io::Error::other("too many levels of symbolic links"))
}

//! Runs children and gives them a private folder. Neither outlasts a signal.

use rustix::process::{Pid, Signal, WaitOptions, getpid, kill_process, set_child_subreaper, wait};
use signal_hook::{
    consts::{SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    flag::register_conditional_default,
    iterator::Signals,
    low_level::emulate_default_handler,
};
use std::{
    env,
    fs::{self, File},
    io::{self, Read, Seek},
    os::unix::ffi::OsStrExt,
    path::{self, Path, PathBuf},
    process::{self, Command, ExitStatus},
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    thread,
    time::{Duration, Instant},
};

/// How long children have to remove their own files before they are killed.
const GRACE: Duration = Duration::from_secs(2);

pub(super) struct Supervisor {
    folder: PathBuf,
    signals: Signals,
    /// Once set, a signal ends the process at once, as it would with no handler.
    released: Arc<AtomicBool>,
}

impl Supervisor {
    pub fn new() -> io::Result<Self> {
        let (released, signals) = (Arc::new(AtomicBool::new(false)), Signals::new([SIGCHLD])?);
        let mut supervisor = Self { folder: PathBuf::new(), signals, released };
        for signal in [SIGHUP, SIGINT, SIGQUIT, SIGTERM].into_iter().filter(|&it| !is_ignored(it)) {
            register_conditional_default(signal, supervisor.released.clone())?;
            supervisor.signals.add_signal(signal)?;
        }
        // The children of a child that dies become ours, so that they can be ended too.
        set_child_subreaper(Some(getpid()))?;
        // ccache splits the paths that it is given at spaces and colons.
        let usable =
            |path: &PathBuf| !path.as_os_str().as_bytes().iter().any(|c| b" :".contains(c));
        let parent = path::absolute(env::temp_dir()).ok().filter(usable).unwrap_or("/tmp".into());
        supervisor.folder = tempfile::Builder::new().prefix("ptxsat-").tempdir_in(parent)?.keep();
        Ok(supervisor)
    }

    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Does not return after a signal.
    pub fn run(&mut self, mut command: Command) -> io::Result<ExitStatus> {
        command.env("TMPDIR", &self.folder);
        let mut child = command.spawn()?;
        loop {
            let status = child.try_wait()?;
            let mut arrived = match status {
                Some(_) => self.signals.pending(),
                None => self.signals.wait(),
            };
            if let Some(signal) = arrived.find(|&signal| signal != SIGCHLD) {
                end_all_children();
                let _ = fs::remove_dir_all(&self.folder);
                die_of(signal);
            }
            if let Some(status) = status {
                return Ok(status);
            }
        }
    }

    /// Also returns what the child wrote to the stream that `redirect` sets.
    pub fn capture(
        &mut self,
        mut command: Command,
        redirect: fn(&mut Command, File) -> &mut Command,
    ) -> io::Result<(ExitStatus, Vec<u8>)> {
        let (mut file, mut written) = (tempfile::tempfile_in(&self.folder)?, Vec::new());
        redirect(&mut command, file.try_clone()?);
        let status = self.run(command)?;
        file.rewind()?;
        file.read_to_end(&mut written)?;
        Ok((status, written))
    }
}

impl Drop for Supervisor {
    fn drop(&mut self) {
        let _ = fs::remove_dir_all(&self.folder);
        // A program that takes the place of this one would inherit the role.
        let _ = set_child_subreaper(None);
        self.released.store(true, Ordering::SeqCst);
        if let Some(signal) = self.signals.pending().find(|&signal| signal != SIGCHLD) {
            die_of(signal);
        }
    }
}

/// Ends this process so that its parent sees the signal.
pub(crate) fn die_of(signal: i32) -> ! {
    let _ = emulate_default_handler(signal);
    process::exit(128 + signal)
}

/// As under `nohup`. A handler would undo that, for the children too.
fn is_ignored(signal: i32) -> bool {
    let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
    let mask = mask.and_then(|digits| u64::from_str_radix(digits.trim(), 16).ok());
    mask.is_some_and(|mask| mask >> (signal - 1) & 1 == 1)
}

/// They share our process group, so that a terminal and a build tool reach them as usual. That
/// group is not ours to signal.
fn end_all_children() {
    let (start, mut asked) = (Instant::now(), Vec::new());
    // This fails once no child is left.
    while wait(WaitOptions::NOHANG).is_ok() {
        for child in children() {
            if start.elapsed() > GRACE {
                let _ = kill_process(child, Signal::KILL);
            } else if !asked.contains(&child) {
                let _ = kill_process(child, Signal::TERM);
                asked.push(child);
            }
        }
        thread::sleep(Duration::from_millis(2));
    }
}

fn children() -> Vec<Pid> {
    let threads = fs::read_dir("/proc/self/task").into_iter().flatten().flatten();
    let lists =
        threads.filter_map(|thread| fs::read_to_string(thread.path().join("children")).ok());
    let all = Vec::from_iter(lists).join(" ");
    all.split_whitespace().filter_map(|id| Pid::from_raw(id.parse().ok()?)).collect()
}

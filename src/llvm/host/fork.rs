//! Work in a child process, where LLVM may die without ending ours.

use serde::{Serialize, de::DeserializeOwned};
use std::{
    fs::File,
    io::{self, BufReader, BufWriter, Read, Seek, Write},
    marker::PhantomData,
    os::{fd::AsRawFd, unix::process::ExitStatusExt},
    panic::{AssertUnwindSafe, catch_unwind},
    process::ExitStatus,
};

/// A copy of this process that computes a `T`.
pub(crate) struct Child<T> {
    id: libc::pid_t,
    waited: bool,
    result: File,
    messages: File,
    _result: PhantomData<T>,
}

impl<T: Serialize + DeserializeOwned> Child<T> {
    /// The child has this thread alone, and runs rayon's parallel work on it. It is ended after
    /// `seconds`, also if it waits for a lock that another thread held at the fork. So no other
    /// thread may be busy now, and a call from within parallel work is refused.
    pub fn start(seconds: u32, work: impl FnOnce() -> T) -> io::Result<Self> {
        if rayon::current_thread_index().is_some() && rayon::current_num_threads() > 1 {
            return Err(io::Error::other("other threads are at work"));
        }
        let (result, messages) = (tempfile::tempfile()?, tempfile::tempfile()?);
        // SAFETY: see above. The child never returns from this function.
        match unsafe { libc::fork() } {
            -1 => Err(io::Error::last_os_error()),
            0 => {
                // SAFETY: both calls take plain numbers.
                unsafe {
                    libc::dup2(messages.as_raw_fd(), libc::STDERR_FILENO);
                    libc::alarm(seconds);
                }
                // The parent's pool has no threads here. In a child's child this fails: it has such a pool.
                let _pool =
                    rayon::ThreadPoolBuilder::new().num_threads(1).use_current_thread().build();
                let done = catch_unwind(AssertUnwindSafe(|| {
                    let mut out = BufWriter::new(&result);
                    serde_json::to_writer(&mut out, &work()).is_ok() && out.flush().is_ok()
                }));
                // SAFETY: ends the child without running the parent's destructors.
                unsafe { libc::_exit(i32::from(!done.unwrap_or(false))) }
            }
            id => Ok(Self { id, waited: false, result, messages, _result: PhantomData }),
        }
    }

    /// Waits for the result. The error says how the child ended, with what it printed.
    pub fn finish(mut self) -> Result<T, String> {
        let mut status = 0;
        // SAFETY: `status` outlives the call.
        while unsafe { libc::waitpid(self.id, &mut status, 0) } < 0 {
            let error = io::Error::last_os_error();
            if error.kind() != io::ErrorKind::Interrupted {
                return Err(error.to_string());
            }
        }
        self.waited = true;
        let status = ExitStatus::from_raw(status);
        if status.success() {
            // What it logged.
            let _ = self
                .messages
                .rewind()
                .and_then(|()| io::copy(&mut self.messages, &mut io::stderr()));
            self.result.rewind().map_err(|error| error.to_string())?;
            return serde_json::from_reader(BufReader::new(&self.result))
                .map_err(|error| error.to_string());
        }
        if status.signal() == Some(libc::SIGALRM) {
            return Err("it ran out of time".into());
        }
        let mut printed = Vec::new();
        let _ = self.messages.rewind();
        let _ = (&self.messages).take(2000).read_to_end(&mut printed);
        Err(format!("it ended with {status}\n{}", String::from_utf8_lossy(&printed)).trim().into())
    }

    pub fn run(seconds: u32, work: impl FnOnce() -> T) -> Result<T, String> {
        Self::start(seconds, work).map_err(|error| format!("it could not start: {error}"))?.finish()
    }
}

/// Gives this process `seconds` from now, in place of the time that it had left. Call it in a child.
pub(crate) fn restart_clock(seconds: u32) {
    // SAFETY: it takes a plain number.
    unsafe { libc::alarm(seconds) };
}

impl<T> Drop for Child<T> {
    fn drop(&mut self) {
        if !self.waited {
            // SAFETY: until it is waited for, the id names our child and no other process.
            unsafe {
                libc::kill(self.id, libc::SIGKILL);
                libc::waitpid(self.id, std::ptr::null_mut(), 0);
            }
        }
    }
}

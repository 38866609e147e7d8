//! How many threads are at work, alone or under a build tool.
//!
//! By default that is the size of rayon's pool. Under a jobserver the process owns one thread, and
//! borrows others only for as long as it has work for them.

use super::fatal::start_expendable;
use jobserver::{Acquired, Client, FromEnvErrorKind};
use rustc_hash::FxHashMap;
use std::{
    env,
    iter::from_fn,
    num::NonZero,
    panic::resume_unwind,
    sync::{Once, OnceLock, mpsc},
    thread::available_parallelism,
    time::Duration,
};

/// How often to ask a jobserver that had nothing to lend.
const ASK_AGAIN_AFTER: Duration = Duration::from_millis(20);

struct Jobserver {
    client: Client,
    most_threads: usize,
}

static JOBSERVER: OnceLock<Jobserver> = OnceLock::new();

impl Jobserver {
    /// The right to one more thread, which goes back when it is dropped.
    fn borrow(&self) -> Option<Acquired> {
        self.client.try_acquire().ok().flatten()
    }
}

/// For a program of our own. Only the first choice counts.
pub(crate) fn use_exactly(threads: usize) {
    let _ = rayon::ThreadPoolBuilder::new().num_threads(threads).build_global();
}

/// For a program of our own, before it opens any file. Joins the jobserver of make or cargo. With
/// none to join, a parallel build gets one thread, unless `RAYON_NUM_THREADS` asks for more.
pub(crate) fn share_with_build(may_be_parallel: bool) {
    static LOOKED: Once = Once::new();
    LOOKED.call_once(|| {
        let asked = env::var("RAYON_NUM_THREADS").ok().and_then(|count| count.parse().ok());
        // SAFETY: no file of ours is open, so descriptors that the variable names are inherited
        // ones, or closed. They are taken once.
        match unsafe { Client::from_env_ext(true) }.client {
            Ok(client) => {
                let most_threads = asked.or(available_parallelism().ok()).map_or(1, NonZero::get);
                JOBSERVER.get_or_init(|| Jobserver { client, most_threads });
                use_exactly(1);
            }
            // make names its jobserver to every recipe, and lets only some of them reach it.
            Err(error) => {
                let is_absent = matches!(
                    error.kind(),
                    FromEnvErrorKind::NoEnvVar | FromEnvErrorKind::NoJobserver
                );
                if asked.is_none() && (may_be_parallel || !is_absent || make_has_no_limit()) {
                    use_exactly(1);
                }
            }
        }
    });
}

/// A bare `make -j` needs no jobserver.
fn make_has_no_limit() -> bool {
    env::var("MAKEFLAGS").is_ok_and(|flags| flags.split(' ').any(|flag| flag == "-j"))
}

/// Runs work that uses rayon, with the threads that can be borrowed now.
pub(crate) fn in_parallel<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let Some(server) = JOBSERVER.get() else { return work() };
    let borrowed = Vec::from_iter(from_fn(|| server.borrow()).take(server.most_threads - 1));
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1 + borrowed.len());
    let span = tracing::Span::current();
    match (!borrowed.is_empty()).then(|| pool.build()) {
        Some(Ok(pool)) => pool.install(|| span.in_scope(work)),
        _ => work(),
    }
}

/// Runs jobs that use LLVM, each on a thread of its own, starting them in order. None if one of
/// them gives none or LLVM dies in it. In any case no job is running on return.
pub(crate) fn side_by_side<T: Send + 'static>(
    jobs: Vec<impl FnOnce() -> Option<T> + Send + 'static>,
) -> Option<Vec<T>> {
    let server = JOBSERVER.get();
    let most = server.map_or_else(rayon::current_num_threads, |server| server.most_threads);
    let mut results = Vec::from_iter(jobs.iter().map(|_| None));
    let mut waiting = jobs.into_iter().enumerate();
    let (sender, receiver) = mpsc::channel();
    let (mut running, mut borrowed) = (FxHashMap::default(), Vec::new());
    let (mut has_failed, mut panic) = (false, None);
    loop {
        while !has_failed && running.len() < most && waiting.len() > 0 {
            if let Some(server) = server.filter(|_| running.len() > borrowed.len()) {
                let Some(token) = server.borrow() else { break };
                borrowed.push(token);
            }
            let ((index, job), sender) = (waiting.next()?, sender.clone());
            let thread = start_expendable(job, move |ending| drop(sender.send((index, ending))));
            has_failed |= thread.map(|thread| running.insert(index, thread)).is_err();
            tracing::info!(threads = running.len(), "started job {index}");
        }
        borrowed.truncate(running.len().saturating_sub(1));
        if running.is_empty() {
            return panic.map_or_else(|| results.into_iter().collect(), |it| resume_unwind(it));
        }
        let Ok((index, ending)) = receiver.recv_timeout(ASK_AGAIN_AFTER) else { continue };
        // One that LLVM died on never ends. Another leaves its heap to the next.
        if let (Some(thread), Ok(ending)) = (running.remove(&index), ending) {
            drop(thread.join());
            match ending {
                Ok(result) => results[index] = result,
                Err(payload) => panic = Some(payload),
            }
        }
        has_failed |= results[index].is_none();
    }
}

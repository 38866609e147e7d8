//! Runs the groups in another process, which is replaced after a failure.
//!
//! After a kernel faults, CUDA refuses all further work in that process, and a kernel that never
//! ends can be stopped only by ending the process. This way either costs one group, not the run.
//! Starting CUDA takes longer than timing most groups, so a worker goes on while all is well.

use std::{
    env,
    fs::File,
    io::{self, BufRead, BufReader, Write},
    path::Path,
    process::{Child, Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use tempfile::NamedTempFile;

use crate::{
    Options, cuda,
    format::{
        manifest::Manifest,
        measurements::{Method, Timing},
    },
    group,
};

type GroupOutcome = Result<(Method, Vec<Timing>), String>;

/// The worker's side: for each line of its input, times the group of that number and adds a line
/// with the outcome to `replies`. So it ends with the run, however that ends.
pub fn serve(options: &Options, manifest: &Manifest, replies: &Path) -> Result<(), String> {
    let unwritable = |error| format!("cannot write {}: {error}", replies.display());
    let mut replies = File::create(replies).map_err(unwritable)?;
    let gpu = cuda::Device::open(options.device).and_then(cuda::Device::start);
    for request in io::stdin().lines().map_while(Result::ok) {
        let group = request.parse().ok().and_then(|index: usize| manifest.groups.get(index));
        let group = group.ok_or("the kit has no such group")?;
        let outcome: GroupOutcome = match &gpu {
            Ok(gpu) => group::time(gpu, &options.kit, group, options.samples),
            Err(error) => Err(error.clone()),
        };
        let line = serde_json::to_string(&outcome).expect("an outcome is JSON");
        writeln!(replies, "{line}").map_err(unwritable)?;
    }
    Ok(())
}

/// Times groups, and starts a worker whenever there is none.
pub struct Supervisor<'a> {
    options: &'a Options,
    worker: Option<Worker>,
}

impl<'a> Supervisor<'a> {
    pub fn new(options: &'a Options) -> Self {
        Self { options, worker: None }
    }

    pub fn time(&mut self, index: usize) -> GroupOutcome {
        let trouble = |error| format!("cannot run a worker: {error}");
        let worker = self.worker.take().map_or_else(|| Worker::start(self.options), Ok);
        let mut worker = worker.map_err(trouble)?;
        let timings = worker.ask(index, self.options.timeout).map_err(trouble)??;
        self.worker = Some(worker);
        Ok(timings)
    }
}

struct Worker {
    process: Child,
    /// Standard output cannot carry the outcomes, as a kernel's `printf` lands there.
    replies: BufReader<NamedTempFile>,
}

impl Worker {
    fn start(options: &Options) -> io::Result<Self> {
        let replies = NamedTempFile::new()?;
        let process = Command::new(env::current_exe()?)
            .arg("--worker")
            .arg(format!("--device={}", options.device))
            .arg(format!("--samples={}", options.samples))
            .arg("--output")
            .arg(replies.path())
            .arg("--")
            .arg(&options.kit)
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .spawn()?;
        Ok(Self { process, replies: BufReader::new(replies) })
    }

    fn ask(&mut self, index: usize, seconds: u32) -> io::Result<GroupOutcome> {
        writeln!(self.process.stdin.as_ref().expect("it is piped"), "{index}")?;
        let (started, mut line) = (Instant::now(), Vec::new());
        loop {
            self.replies.read_until(b'\n', &mut line)?;
            if line.ends_with(b"\n") {
                return Ok(serde_json::from_slice(&line)?);
            }
            if let Some(status) = self.process.try_wait()? {
                return Ok(Err(format!("its process ended with {status}")));
            }
            if started.elapsed().as_secs() >= seconds.into() {
                return Ok(Err(format!("still running after {seconds} s; see --timeout")));
            }
            thread::sleep(Duration::from_millis(5));
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}

//! Runs each group in a process of its own.
//!
//! After a kernel faults, CUDA refuses all further work in that process, and a kernel that never
//! ends can be stopped only by ending the process. This way either costs one group, not the run.

use std::{
    env, fs, io,
    path::Path,
    process::{Command, Stdio},
    thread,
    time::{Duration, Instant},
};

use crate::{
    Options, cuda,
    format::{
        manifest::Manifest,
        measurements::{Method, Timing},
    },
    group,
};

type GroupOutcome = Result<(Method, Vec<Timing>), String>;

/// The worker's side: times a group and writes the outcome to `reply`.
pub fn serve(
    options: &Options,
    manifest: &Manifest,
    index: usize,
    reply: &Path,
) -> Result<(), String> {
    let group = manifest.groups.get(index).ok_or("the kit has no such group")?;
    let outcome: GroupOutcome = cuda::Device::open(options.device)
        .and_then(cuda::Device::start)
        .and_then(|gpu| group::time(&gpu, &options.kit, group, options.samples));
    let json = serde_json::to_vec(&outcome).expect("an outcome is JSON");
    fs::write(reply, json).map_err(|error| format!("cannot write {}: {error}", reply.display()))
}

/// Starts a worker for a group, and waits for its outcome.
pub fn run(options: &Options, index: usize) -> GroupOutcome {
    supervise(options, index).unwrap_or_else(|error| Err(format!("cannot run a worker: {error}")))
}

fn supervise(options: &Options, index: usize) -> io::Result<GroupOutcome> {
    // Standard output cannot carry the outcome, as a kernel's `printf` lands there.
    let reply = tempfile::NamedTempFile::new()?;
    let mut worker = Command::new(env::current_exe()?)
        .arg(format!("--worker={index}"))
        .arg(format!("--device={}", options.device))
        .arg(format!("--samples={}", options.samples))
        .arg("--output")
        .arg(reply.path())
        .arg("--")
        .arg(&options.kit)
        .stdout(Stdio::null())
        .spawn()?;
    let started = Instant::now();
    let status = loop {
        if let Some(status) = worker.try_wait()? {
            break status;
        }
        if started.elapsed().as_secs() >= options.timeout.into() {
            worker.kill()?;
            worker.wait()?;
            return Ok(Err(format!("still running after {} s; see --timeout", options.timeout)));
        }
        thread::sleep(Duration::from_millis(5));
    };
    if !status.success() {
        return Ok(Err(format!("its process ended with {status}")));
    }
    Ok(serde_json::from_slice(&fs::read(reply.path())?)?)
}

//! Helpers for tests that run the program.
//!
//! `build.rs` sets `has_ptxas`, `has_nvdisasm`, `has_llc` (`llc-22`), `has_clang` (`clang-22`),
//! `has_old_clang` (`clang-19`) and `has_ccache` for the tools on `PATH`. Mark a test that needs
//! one with
//! `#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]`.
#![allow(dead_code)]

use std::{
    io::Write,
    path::{Path, PathBuf},
    process::{Command, Stdio},
    sync::LazyLock,
    thread,
};

/// A finished process.
#[derive(Debug)]
pub struct Run {
    /// None if a signal ended it.
    pub status: Option<i32>,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    /// The standard output of a run that must have succeeded.
    #[track_caller]
    pub fn success(self) -> String {
        assert_eq!(self.status, Some(0), "{}", self.stderr);
        self.stdout
    }

    /// Asserts the exit status, and that the message has each of `parts`.
    #[track_caller]
    pub fn fails(&self, status: i32, parts: &[&str]) {
        assert_eq!(self.status, Some(status), "{}", self.stderr);
        for part in parts {
            assert!(self.stderr.contains(part), "no `{part}` in: {}", self.stderr);
        }
        for dump in ["panicked", "Stack dump", "LLVM ERROR"] {
            assert!(!self.stderr.contains(dump), "{}", self.stderr);
        }
    }
}

/// A path from the root of the repository.
pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The program under test, to be run from the root of the repository.
pub fn command() -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_ptxsat"));
    command.current_dir(repository("")).env_remove("RUST_LOG");
    // glibc then spoils freed memory, so that a handle which outlives its value fails at once.
    command.env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0").env("MALLOC_PERTURB_", "165");
    command
}

pub fn run(command: &mut Command, stdin: impl AsRef<[u8]>) -> Run {
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    let mut child = piped.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}"));
    let (mut pipe, stdin) = (child.stdin.take().unwrap(), stdin.as_ref());
    let output = thread::scope(|scope| {
        // The child is free to exit without reading.
        scope.spawn(move || drop(pipe.write_all(stdin)));
        child.wait_with_output().unwrap()
    });
    let text = |bytes| String::from_utf8_lossy(bytes).into_owned();
    Run { status: output.status.code(), stdout: text(&output.stdout), stderr: text(&output.stderr) }
}

pub fn ptxsat(arguments: &[&str], stdin: impl AsRef<[u8]>) -> Run {
    run(command().args(arguments), stdin)
}

/// Assembles PTX, and returns what `ptxas -v` says about it.
#[track_caller]
pub fn assemble(ptx: &str, arch: &str) -> String {
    let mut ptxas = Command::new("ptxas");
    ptxas.args(["-v", "-arch", arch, "-o", "/dev/null", "-"]);
    ptxas.args(ptx.contains(".extern .func").then_some("-c"));
    let run = run(&mut ptxas, ptx);
    assert_eq!(run.status, Some(0), "{}", run.stderr);
    run.stderr
}

/// The folder of the fake `libcuda.so`. Rust links through `cc`, so there is one.
pub static FAKE_DRIVER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fake-cuda");
    std::fs::create_dir_all(&folder).unwrap();
    let library = tempfile::NamedTempFile::new_in(&folder).unwrap().into_temp_path();
    let mut cc = Command::new("cc");
    cc.args(["-shared", "-fPIC", "-o"]).arg(&library).arg(repository("tests/gpu/fake_cuda.c"));
    run(&mut cc, "").success();
    library.persist(folder.join("libcuda.so")).unwrap();
    folder
});

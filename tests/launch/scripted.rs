//! With scripts in the place of compilers.

use crate::{NOT_USED, Project};
use std::{os::unix::process::ExitStatusExt, path::Path, process::Command, thread, time::Duration};

/// A clang of this version whose one job is `./job`, and which writes `alone` if it runs itself.
fn clang(project: &Project, version: u32) {
    let job = r#" "./job" "-cc1" "-triple" "nvptx64-nvidia-cuda" "-target-cpu" "sm_80" "-S" "-o" "k.s" "k.cu""#;
    let listing = format!("echo 'clang version {version}.0.0' >&2; echo '{job}' >&2");
    project.script("clang", &format!("case $1 in -###) {listing};; *) echo alone;; esac"));
}

#[test]
fn a_compiler_that_we_cannot_serve_runs_with_a_warning() {
    let project = Project::new();
    clang(&project, 99);
    project.script("nvcc", "echo alone");
    project.script("other", "echo alone");
    for (compiler, cause) in [("clang", "clang 99"), ("nvcc", "nvcc"), ("other", "as clang does")] {
        let run = project.run(&format!("launch ./{compiler} -c k.cu"));
        run.fails(0, &[NOT_USED, cause]);
        assert_eq!(run.stdout, "alone\n");
    }
    assert_eq!(project.run_quietly("launch ./other -c k.c"), "alone\n");
}

#[test]
fn plans_are_judged_by_the_ptxas_that_clang_runs() {
    let project = Project::new();
    let jobs = [
        r#" "./job" "-cc1" "-triple" "nvptx64-nvidia-cuda" "-target-cpu" "sm_80" "-S" "-O3" "-o" "k.s" "k.cu""#,
        r#" "./ptxas" "k.s""#,
    ];
    let listing = jobs.map(|job| format!("echo '{job}' >&2")).join("; ");
    project.script("clang", &format!("echo 'clang version 22.0.0' >&2; {listing}"));
    let module = crate::common::repository("examples/two-selects.ll");
    project.script(
        "job",
        &format!("while [ $1 != -o ]; do shift; done; cp '{}' $2", module.display()),
    );
    let report = "Compiling entry function 'mix': 0 bytes stack frame, Used 8 registers";
    project.script("ptxas", &format!("echo $1 >>calls; [ $1 = k.s ] || echo \"{report}\" >&2"));
    project.run_quietly(
        "PTXAS= PTXSAT_FLAGS='--best-of 2 --set ld_generic=300' launch ./clang -c k.cu",
    );
    assert_eq!(project.read("calls"), "-v\n-v\nk.s\n");
}

#[test]
fn the_status_is_the_compilers() {
    let project = Project::new();
    project.script("failing", "exit 9");
    assert_eq!(project.run("launch ./failing k.c").status, Some(9));
    project.run("launch ./missing k.cu").fails(127, &["cannot run ./missing"]);
}

#[test]
fn a_signal_leaves_no_file_and_no_child() {
    for (name, number) in [("HUP", 1), ("TERM", 15)] {
        let project = Project::new();
        clang(&project, 22);
        let work = "touch \"$TMPDIR/part\"; sleep 600 & echo $$ $! > ids.new; mv ids.new ids; wait";
        project.script("job", work);
        let mut launcher = project.command("exec launch ./clang -c k.cu").spawn().unwrap();
        while !project.path("ids").exists() {
            assert_eq!(launcher.try_wait().unwrap(), None);
            thread::sleep(Duration::from_millis(10));
        }
        let kill = format!("kill -{name} {}", launcher.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success());
        assert_eq!(launcher.wait().unwrap().signal(), Some(number));
        project.assert_no_temporary_file();
        for id in project.read("ids").split_whitespace() {
            assert!(!Path::new("/proc").join(id).exists(), "process {id} is left");
        }
    }
}

//! `--best-of`, with a script in the place of ptxas.

use crate::{KERNEL, common::*, write};
use serde_json::Value;
use std::{fs, process::Command};
use tempfile::TempDir;

/// Reads an argument or a buffer, with a branch or with a generic load after `cvta.param`. Beside
/// the loop, the branch adds few instructions.
fn choosing(name: &str) -> String {
    format!(
        "define ptx_kernel void @{name}(ptr byval([64 x float]) align 4 %a, ptr %g, i1 %c, i64 %i) {{
         entry:
           br label %loop
         loop:
           %trip = phi i32 [0, %entry], [%next, %loop]
           store volatile i32 %trip, ptr %g
           %next = add i32 %trip, 1
           %more = icmp ult i32 %next, 1000
           br i1 %more, label %loop, label %end
         end:
           %p = select i1 %c, ptr %a, ptr %g
           %at = getelementptr inbounds float, ptr %p, i64 %i
           %x = load float, ptr %at
           store float %x, ptr %g
           ret void
         }}\n"
    )
}

/// Makes the branch the default plan.
const BRANCHING: [&str; 2] = ["--set", "ld_generic=300"];

/// A ptxas that logs its kernels. The one `likes_generic` needs many registers with a branch, and
/// any other with a generic load.
struct Judge(TempDir);

impl Judge {
    fn new() -> Self {
        let script = r#"#!/bin/sh
            while [ $# -gt 0 ]; do case $1 in -e) kernels=$2;; *.ptx) ptx=$1;; esac; shift; done
            for kernel in $(echo "$kernels" | tr , ' '); do
              echo "$kernel" >>"$0.log"
              generic=$(sed -n "/entry $kernel(/,/^}/p" "$ptx" | grep -c cvta.param)
              case $kernel$generic in likes_generic0) used=200;; likes_generic*|*0) used=16;; *) used=200;; esac
              echo "Compiling entry function '$kernel' for it: 0 bytes stack frame, Used $used registers" >&2
            done"#;
        let judge = Self(tempfile::tempdir().unwrap());
        // A child writes it, since no thread of ours may hold it open when another runs it.
        let mut install = Command::new("install");
        let source = write(&judge.0, "script", script);
        run(install.arg(source).arg(judge.0.path().join("ptxas")), "").success();
        judge
    }

    fn run(&self, arguments: &[&str], module: &str) -> Run {
        let mut program = command();
        run(
            program.args(arguments).args(BRANCHING).env("PTXAS", self.0.path().join("ptxas")),
            module,
        )
    }

    /// In order, once for each plan.
    fn assembled(&self) -> Vec<String> {
        let log = fs::read_to_string(self.0.path().join("ptxas.log")).unwrap_or_default();
        let mut kernels = Vec::from_iter(log.lines().map(String::from));
        kernels.sort();
        kernels
    }
}

fn three_kernels() -> String {
    [KERNEL, &choosing("likes_generic"), &choosing("likes_branch")].concat()
}

#[test]
fn each_kernel_gets_its_own_best_plan() {
    let (judge, module) = (Judge::new(), three_kernels());
    assert!(!judge.run(&[], &module).success().contains("cvta.param"));
    assert!(judge.assembled().is_empty());

    let ptx = judge.run(&["--best-of", "2"], &module).success();
    let (first, second) = ptx.split_once(".entry likes_branch").unwrap();
    assert!(first.contains("cvta.param") && !second.contains("cvta.param"), "{ptx}");
    assert_eq!(
        judge.assembled(),
        ["likes_branch", "likes_branch", "likes_generic", "likes_generic"]
    );
    assert_eq!(judge.run(&["--best-of", "2", "-j1"], &module).success(), ptx);
}

#[test]
fn kernels_that_choose_differently_each_get_their_own_plan_of_a_shared_callee() {
    let callee = "define void @read(ptr %g, ptr addrspace(3) %s, i1 %c) noinline {
           %shared = addrspacecast ptr addrspace(3) %s to ptr
           %p = select i1 %c, ptr %g, ptr %shared
           %x = load float, ptr %p
           store float %x, ptr %g
           ret void
         }\n";
    let call = "call void @read(ptr %g, ptr addrspace(3) null, i1 %c)\nret void";
    let kernels =
        ["likes_generic", "likes_branch"].map(|it| choosing(it).replace("ret void", call));
    let (judge, module) = (Judge::new(), kernels.concat() + callee);
    let generic_accesses = |flags: &[&str]| {
        let json = judge.run(&[&["compare", "--json"], flags].concat(), &module).success();
        let json: Value = serde_json::from_str(&json).unwrap();
        [0, 1].map(|kernel| json["kernels"][kernel]["ptxsat"]["generic_accesses"].as_u64().unwrap())
    };
    assert_eq!(generic_accesses(&[]), [0, 0]);
    // The kernel's load, and its callee's load and store.
    assert_eq!(generic_accesses(&["--best-of", "2"]), [3, 0]);
}

#[test]
fn the_plain_plan_leaves_slots_and_copies_as_they_are_written() {
    let kernel = |name: &str| {
        let body = "call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 @table, i64 128, i1 false)
           %word = getelementptr inbounds i32, ptr %copy, i64 %i
           %y = load i32, ptr %word
           store volatile i32 %y, ptr %g
           call void @llvm.memset.p0.i64(ptr align 4 %g, i8 0, i64 128, i1 false)
           ret void";
        let slot = "entry: %copy = alloca [32 x i32], align 4";
        choosing(name).replace("entry:", slot).replace("ret void", body)
    };
    let table = "@table = external constant [32 x i32]\n";
    let module = [&kernel("likes_generic"), &kernel("likes_branch"), table].concat();
    let ptx = Judge::new().run(&["--best-of", "2"], &module).success();
    let (plain, default) = ptx.split_once(".entry likes_branch").unwrap();
    for as_written in ["st.local", "st.global.b8"] {
        assert!(plain.contains(as_written) && !default.contains(as_written), "{ptx}");
    }
}

#[test]
fn a_kernel_with_one_plan_is_not_assembled() {
    let judge = Judge::new();
    assert_eq!(judge.run(&["--best-of", "4"], KERNEL).success(), judge.run(&[], KERNEL).success());
    assert!(judge.assembled().is_empty());
}

#[test]
fn explain_says_why_one_won() {
    let (judge, module) = (Judge::new(), three_kernels());
    let text = judge.run(&["explain", "--best-of", "2"], &module).success();
    for part in [
        "kernel 2, likes_generic: best of 2 plans",
        "`plain` wins: more warps fit than with `default`",
        "`default` wins: more warps fit than with `plain`",
        "1 kernel has only one plan",
    ] {
        assert!(text.contains(part), "{text}");
    }
    let json = judge.run(&["explain", "--best-of=2", "--format=json", "--kernel=2"], &module);
    let json: Value = serde_json::from_str(&json.success()).unwrap();
    let [contest] = &json["best_of"].as_array().unwrap()[..] else { panic!("{json}") };
    assert_eq!((&contest["winner"], &contest["reason"]), (&1.into(), &"occupancy".into()));
    assert_eq!(contest["candidates"][0]["figures"]["registers"], 200);
    judge.run(&["explain", "--best-of=2", "--format=dot"], &module).fails(2, &["text or json"]);
}

#[test]
fn a_missing_or_failing_ptxas_is_an_error() {
    let with = |ptxas: &str, flags: &[&str], module: &str| {
        run(command().args(["--best-of", "4"]).args(flags).env("PTXAS", ptxas), module)
    };
    with("/no/such/ptxas", &[], KERNEL).fails(2, &["/no/such/ptxas", "--best-of needs"]);
    with("false", &BRANCHING, &choosing("k")).fails(2, &["ptxas refused"]);
    with("true", &BRANCHING, &choosing("k")).fails(2, &["reported nothing of `k`"]);
    with("/no/such/ptxas", &["--stock"], KERNEL).success();
    ptxsat(&["--best-of", "0"], KERNEL).fails(2, &["--best-of"]);
}

#[test]
fn a_build_passes_the_flag_on() {
    let judge = Judge::new();
    let module = write(&judge.0, "k.ll", choosing("likes_generic"));
    let mut linker = Command::new(env!("CARGO_BIN_EXE_ptxsat-linker"));
    linker.arg(module).env("PTXAS", judge.0.path().join("ptxas"));
    let flags = format!("--best-of 2 {}", BRANCHING.join(" "));
    assert!(run(linker.env("PTXSAT_FLAGS", flags), "").success().contains("cvta.param"));
    assert_eq!(judge.assembled().len(), 2);
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn the_real_ptxas_gives_every_figure() {
    let arguments = [&["explain", "--best-of=4", "--format=json"], &BRANCHING[..]].concat();
    let json: Value = serde_json::from_str(&ptxsat(&arguments, choosing("k")).success()).unwrap();
    let candidates = json["best_of"][0]["candidates"].as_array().unwrap();
    assert!(candidates.len() > 1);
    for figures in candidates.iter().map(|candidate| &candidate["figures"]) {
        assert!(figures["registers"].as_u64() > Some(0) && figures["warps"] == 64, "{figures}");
    }
}

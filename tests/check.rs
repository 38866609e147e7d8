//! `ptxsat check` and `ptxsat fuzz`, as a user runs them.

mod common;

use common::{Run, ptxsat};
use std::{fs, io::Write};

const COPY: &str = "
define ptx_kernel void @copy(ptr %out, ptr %in) {
  %v = load i32, ptr %in
  store i32 %v, ptr %out
  ret void
}
";
const UNSOUND: [&str; 2] = ["--rules", "examples/rules/unsound-nc.rules"];

#[track_caller]
fn prints(run: &Run, status: i32, parts: &[&str]) {
    assert_eq!(run.status, Some(status), "{run:?}");
    for part in parts {
        assert!(run.stdout.contains(part), "no `{part}` in: {}", run.stdout);
    }
}

#[test]
fn a_right_lowering_passes() {
    prints(&ptxsat(&["check", "--plans", "5"], COPY), 0, &["copy: passed", "launches 16"]);
}

#[test]
fn an_unsound_rule_is_named_and_the_seed_repeats_it() {
    let run = ptxsat(&[&["check", "--seed", "9"], &UNSOUND[..]].concat(), COPY);
    prints(&run, 1, &["copy: FAILED", "non-coherent", "ld.global.nc", "unsound-nc", "--seed 9"]);
    let flags = run.stdout.split("repeat:").nth(1).unwrap().split_whitespace();
    let again: Vec<_> = ["check"].into_iter().chain(UNSOUND).chain(flags).collect();
    assert_eq!(ptxsat(&again, COPY).stdout, run.stdout);
}

#[test]
fn a_kernel_that_cannot_run_spoils_no_other() {
    let kernels = [
        ("call void asm \"wgmma.fence.sync.aligned;\", \"\"()", "`wgmma.fence.sync.aligned`"),
        ("br label %l \n l: br label %l \n end:", "no end"),
        ("store i32 1, ptr null", "null"),
    ];
    for (body, reason) in kernels {
        let text = format!("define ptx_kernel void @bad(ptr %out) {{\n{body}\nret void }}{COPY}");
        let run = ptxsat(&["check", "--launches", "1"], &text);
        prints(&run, 3, &["bad: not checked", reason, "copy: passed"]);
        prints(&ptxsat(&["check", "--kernel", "copy"], &text), 0, &["copy: passed"]);
    }
    prints(&ptxsat(&["check"], "define void @f() { ret void }"), 3, &["no kernel"]);
}

#[test]
fn the_documented_inputs_file_works() {
    let page = fs::read_to_string(common::repository("docs/check.md")).unwrap();
    let block = |fence: &str| page.split(fence).nth(1).unwrap().split("```").next().unwrap();
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(block("```toml").as_bytes()).unwrap();
    let arguments = ["check", "--inputs", file.path().to_str().unwrap()];
    prints(&ptxsat(&["check"], block("```llvm")), 3, &["--inputs"]);
    prints(&ptxsat(&arguments, block("```llvm")), 0, &["passed", "launches 1 "]);
    ptxsat(&arguments, COPY).fails(2, &["there is no kernel @gather"]);
}

#[test]
fn bad_usage_is_refused() {
    ptxsat(&["check", "--kernel", "kopy"], COPY).fails(2, &["`kopy`", "did you mean `copy`"]);
    ptxsat(&["check", "--stock"], COPY).fails(2, &["nothing to check"]);
    ptxsat(&["check", "--inputs", "missing.toml"], COPY).fails(2, &["missing.toml"]);
    ptxsat(&["fuzz", "--assemble", "--ptxas", "missing"], "").fails(2, &["cannot run missing"]);
}

#[test]
fn fuzz_counts_what_it_executed() {
    let run = ptxsat(&["fuzz", "--count", "10", "--seed", "1000"], "");
    prints(&run, 0, &["10 kernels: 10 executed and passed"]);
}

#[test]
fn fuzz_shrinks_a_failure_to_a_module_that_check_fails() {
    let run =
        ptxsat(&[&["fuzz", "--count", "20", "--plans", "0", "-j1"], &UNSOUND[..]].concat(), "");
    prints(&run, 1, &["FAILED", "unsound-nc", "1 failed"]);
    let module = &run.stdout[..=run.stdout.rfind("\n}").unwrap() + 1];
    assert!(module.lines().count() < 80, "{module}");
    let after = |label| module.split(label).nth(1).unwrap().lines().next().unwrap();
    let flags = after("flags:").split_whitespace().chain(after("repeat:").split_whitespace());
    let again: Vec<_> = ["check"].into_iter().chain(UNSOUND).chain(flags).collect();
    prints(&ptxsat(&again, module), 1, &["FAILED", "unsound-nc"]);
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn ptxas_takes_random_kernels() {
    let run =
        ptxsat(&["fuzz", "--count", "24", "--seed", "2000", "--plans", "1", "--assemble"], "");
    prints(&run, 0, &["24 executed and passed", "assembled"]);
    assert!(!run.stdout.contains(" 0 assembled"));
}

#[test]
fn a_word_that_is_never_followed_keeps_its_bits() {
    prints(
        &ptxsat(&["check", "--plans", "20", "tests/check/unfollowed-word.ll"], ""),
        0,
        &["passed"],
    );
}

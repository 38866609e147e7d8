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
fn the_cpu_runs_an_invoke_and_a_histogram() {
    for case in ["invoke-of-a-helper", "write-through-vector-of-pointers"] {
        let verdict = ptxsat(&["check", &format!("tests/cases/soundness/{case}.ll")], "").success();
        assert!(verdict.contains("passed") && !verdict.contains("stock"), "{verdict}");
    }
}

#[test]
fn launches_extend_a_narrow_integer_as_its_attribute_says() {
    let kernel = "define ptx_kernel void @k(ptr %out, i24 zeroext %a, i12 signext %b) {
        %x = zext i24 %a to i32
        %y = sext i12 %b to i32
        %sum = add i32 %x, %y
        store i32 %sum, ptr %out
        ret void
    }";
    prints(&ptxsat(&["check"], kernel), 0, &["k: passed"]);
}

#[test]
fn fuzz_counts_what_it_executed() {
    let run = ptxsat(&["fuzz", "--count", "10", "--seed", "1000"], "");
    prints(&run, 0, &["10 kernels: 10 executed and passed"]);
}

/// Checks a module that `fuzz` printed, with the flags in its comments.
fn check_again(listing: &str, module: &str) -> Run {
    let after = |label| listing.split(label).nth(1).unwrap().lines().next().unwrap();
    let flags = after("flags:").split_whitespace().chain(after("repeat:").split_whitespace());
    ptxsat(&Vec::from_iter(["check"].into_iter().chain(UNSOUND).chain(flags)), module)
}

/// The listing of the first failure from this seed on, without the last line's counts.
fn first_failure(seed: u64, flags: &[&str]) -> String {
    let own = ["fuzz", "--count", "20", "--seed", &seed.to_string(), "--plans", "0", "-j1"];
    let run = ptxsat(&[&own[..], &UNSOUND, flags].concat(), "");
    prints(&run, 1, &["FAILED", "unsound-nc", "1 failed"]);
    run.stdout.trim_end().rsplit_once('\n').unwrap().0.into()
}

#[test]
fn fuzz_shrinks_a_failure_to_a_module_that_check_fails() {
    let module = first_failure(0, &[]);
    assert!(2 * module.len() < first_failure(0, &["--no-shrink"]).len(), "{module}");
    prints(&check_again(&module, &module), 1, &["FAILED", "unsound-nc"]);
}

#[test]
fn fuzz_prints_an_optimised_kernel_as_it_was_checked() {
    let listings = ptxsat(&["fuzz", "--print", "--count", "100"], "").success();
    let optimised = listings.split("; seed ").filter(|it| it.contains("; after LLVM's default<O"));
    let mut failures = optimised.filter_map(|listing| {
        let seed = listing.split(',').next().unwrap();
        let own = ["fuzz", "--count", "1", "--seed", seed, "--plans", "0", "--no-shrink"];
        let run = ptxsat(&[&own[..], &UNSOUND].concat(), "");
        (run.status == Some(1)).then_some(run.stdout)
    });
    let printed = failures.next().unwrap();
    let (module, _) = printed.trim_end().rsplit_once('\n').unwrap();
    assert!(module.contains("local_unnamed_addr"), "{module}");
    prints(&check_again(module, module), 1, &["FAILED", "unsound-nc"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang-22")]
fn random_cuda_passes() {
    prints(&ptxsat(&["fuzz", "--cuda", "--count", "24"], ""), 0, &["24 executed and passed"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang-22")]
fn failing_cuda_is_shrunk_and_printed_with_the_flags_of_clang() {
    let source = first_failure(0, &["--cuda"]);
    assert!(source.len() < first_failure(0, &["--cuda", "--no-shrink"]).len());
    let flags = source.lines().find_map(|line| line.strip_prefix("// clang: ")).unwrap();
    let mut clang = std::process::Command::new("clang-22");
    let module = common::run(clang.args(flags.split(' ')).args(["-o", "-", "-"]), &source).stdout;
    prints(&check_again(&source, &module), 1, &["FAILED", "unsound-nc"]);
}

#[test]
fn fuzzing_cuda_needs_clang() {
    ptxsat(&["fuzz", "--cuda", "--clang", "missing"], "").fails(2, &["cannot run missing"]);
    ptxsat(&["fuzz", "--cuda", "--clang", "true"], "").fails(2, &["no NVPTX module"]);
    ptxsat(&["fuzz", "--clang", "clang"], "").fails(2, &["--cuda"]);
}

#[test]
fn a_forced_plan_needs_a_rule_that_it_can_use() {
    prints(&ptxsat(&["check", "--force", "load-in-space"], COPY), 0, &["copy: passed"]);
    prints(&ptxsat(&["check", "--force", "read-param"], COPY), 3, &["no plan uses"]);
    ptxsat(&["check", "--force", "read-parm"], COPY).fails(2, &["did you mean `read-param`"]);
    ptxsat(&["check", "--force", "read-param", "--plans", "1"], COPY).fails(2, &["one plan"]);
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn ptxas_takes_random_kernels() {
    let run =
        ptxsat(&["fuzz", "--count", "16", "--seed", "2000", "--plans", "1", "--assemble"], "");
    prints(&run, 0, &["16 executed and passed", "assembled"]);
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

#[test]
fn an_unchanged_word_of_a_variable_is_no_stored_address() {
    // The first word lies where the checker puts the stack of a 32-bit module.
    let module = "target triple = \"nvptx-nvidia-cuda\"
        @words = addrspace(1) global [2 x i32] [i32 -577272688, i32 5], align 8
        define ptx_kernel void @k(ptr noalias %out) {
          %all = addrspacecast ptr addrspace(1) @words to ptr
          call void @llvm.memmove.p0.p0.i64(ptr align 8 %all, ptr align 8 %all, i64 8, i1 false)
          store i32 7, ptr %out
          ret void
        }";
    prints(&ptxsat(&["check", "-"], module), 0, &["passed"]);
}

//! `ptxsat rules verify`.

use crate::common::{Run, ptxsat};
use crate::{files, shipped_rules, write};
use tempfile::tempdir;

fn verify(rules: &str, flags: &[&str]) -> Run {
    let folder = tempdir().unwrap();
    ptxsat(&[&["rules", "verify", &write(&folder, "mine.rules", rules)], flags].concat(), "")
}

/// Runs `check` on each counterexample with the flags in its comments, and returns how many.
#[track_caller]
fn repeat_counterexamples(run: &Run) -> usize {
    let listings = run.stdout.split("; A counterexample to ").skip(1);
    let repeat = |listing: &str| {
        let field =
            |label| listing.lines().find_map(|line| line.strip_prefix(label)).map(str::trim);
        let is_module = |line: &&str| !line.contains(": REFUTED") && !line.contains(": passed in");
        let module = Vec::from_iter(listing.lines().skip(1).take_while(is_module)).join("\n");
        let flags = field("; flags:").unwrap().split(' ').chain(field("; module:"));
        let problem = format!("FAILED: {}", field("; problem:").unwrap());
        ptxsat(&Vec::from_iter(["check"].into_iter().chain(flags)), module).prints(1, &[&problem]);
    };
    listings.map(repeat).count()
}

#[test]
fn every_shipped_rule_is_exercised_and_passes() {
    let count = shipped_rules().len();
    let summary = format!("{count} rules: {count} passed, 0 refuted, 0 not exercised");
    ptxsat(&["rules", "verify", "rules", "--instances", "3"], "")
        .prints(0, &[&summary, "testing, not proof"]);
}

#[test]
fn the_counterexample_is_small_and_fails_check() {
    const RULES: &str = "examples/rules/unsound-nc.rules";
    let run = ptxsat(&["rules", "verify", RULES], "");
    run.prints(1, &["unsound-nc: REFUTED: a non-coherent"]);
    let (kernel, _) = run.stdout.split_once("\nunsound-nc: ").unwrap();
    assert!(kernel.lines().count() < 70, "{kernel}");
    assert_eq!(repeat_counterexamples(&run), 1);
    ptxsat(&["check", "--plans", "20"], kernel).prints(0, &["passed"]);
    assert_eq!(ptxsat(&["rules", "verify", RULES, "-j", "5"], "").stdout, run.stdout);
}

#[test]
fn plausible_but_wrong_rules_are_refuted() {
    let files = files("tests/rules/wrong", "rules");
    assert!(files.len() >= 10);
    for file in files {
        let verdict = format!("{}: REFUTED", file.file_stem().unwrap().display());
        let run = ptxsat(&["rules", "verify", file.to_str().unwrap()], "");
        run.prints(1, &[&verdict]);
        assert_eq!(repeat_counterexamples(&run), 1);
    }
}

#[test]
fn right_rules_pass_though_they_run_away_or_offset_undef() {
    let inputs = files("tests/rules/right", "ll");
    let inputs = inputs.iter().flat_map(|file| ["--input", file.to_str().unwrap()]);
    let flags = ["rules", "verify", "tests/rules/right", "--kernels", "48"];
    ptxsat(&Vec::from_iter(flags.into_iter().chain(inputs)), "")
        .prints(0, &["2 rules: 2 passed, 0 refuted"]);
}

#[test]
fn a_phi_that_cannot_be_built_leaves_the_other_rules_at_work() {
    let kernel =
        "define ptx_kernel void @k(ptr noalias %a, ptr noalias %b, ptr noalias %out, i1 %c) {
    entry:
        br i1 %c, label %other, label %join
    other:
        br label %join
    join:
        %p = phi ptr [ %a, %entry ], [ %b, %other ]
        %q = getelementptr i8, ptr %p, i64 4
        %v = load i32, ptr %q
        store i32 %v, ptr %out
        ret void
    }";
    let run = ptxsat(&["-", "--rules", "tests/rules/right/ok-gep-phi.rules"], kernel);
    run.prints(0, &["ld.global.nc"]);
    assert_eq!(run.stderr, "");
}

#[test]
fn a_rule_says_if_it_passed_in_too_few_kernels() {
    let rule = "(rule mine (load ?s ?p) => (ld global ?s (cast global ?p)) :when (in ?p global))";
    verify(rule, &["--kernels", "6", "--instances", "7"])
        .prints(0, &["mine: passed in only", "of the 7 asked for", "raise --kernels"]);
    let enough = verify(rule, &["--kernels", "6", "--instances", "1"]).success();
    assert!(enough.contains("mine: passed in") && !enough.contains("asked for"), "{enough}");
}

#[test]
fn the_flags_repeat_a_replaced_rule_and_one_refuted_after_it() {
    let folder = tempdir().unwrap();
    let kernel = "define ptx_kernel void @k(ptr %out, ptr %in) {
        %a = getelementptr i8, ptr %in, i64 4
        %v = load i32, ptr %a
        store i32 %v, ptr %out
        ret void
    }";
    let rules = "(rule gep-in-space (to ?space (gep ?p ?offset)) => (to ?space ?p))
                 (rule drop-dead-write (store ?site ?p) => (drop ?site))";
    let (rules, kernel) = (write(&folder, "mine.rules", rules), write(&folder, "k.ll", kernel));
    let run = ptxsat(&["rules", "verify", &rules, "--kernels", "0", "--input", &kernel], "");
    run.prints(1, &["2 refuted", "--disable-rule="]);
    assert_eq!(repeat_counterexamples(&run), 2);
}

#[test]
fn a_path_in_the_flags_is_quoted_for_a_shell() {
    let folder = tempdir().unwrap();
    let rules = write(&folder, "it's $mine.rules", "(rule mine (store ?s ?p) => (drop ?s))");
    let kernel = "define ptx_kernel void @k(ptr %out) { store i32 1, ptr %out ret void }";
    let kernel = write(&folder, "k.ll", kernel);
    ptxsat(&["rules", "verify", &rules, "--kernels", "0", "--input", &kernel], "")
        .prints(1, &["--replace-rules='", "it'\\''s $mine.rules' --force=mine"]);
}

#[test]
fn only_the_wrong_rule_is_blamed() {
    let rules =
        "(rule right (load ?site ?p) => (ld global ?site (cast global ?p)) :when (in ?p global))
                 (rule wrong (ld global ?site ?p) => (ld.nc ?site ?p))";
    verify(rules, &["--instances", "5"]).prints(1, &["right: passed in", "wrong: REFUTED"]);
}

#[test]
fn a_rule_that_is_not_exercised_does_not_pass() {
    let rules = "(rule unmatched (cvta const (undef const)) => (undef generic))
                 (rule refused (store ?site ?p) => (drop ?site) :when (< (target-sm) 0))
                 (rule unusable (store ?site ?p) => (st shared ?site (to shared ?p)) :when (in ?p global))";
    verify(rules, &["--kernels", "10"]).prints(
        3,
        &[
            "unmatched: not exercised: its left side matched in no kernel",
            "refused: not exercised: every match was refused",
            "unusable: not exercised: no plan could hold its right side",
        ],
    );
}

#[test]
fn a_given_module_exercises_what_random_kernels_lack() {
    let folder = tempdir().unwrap();
    let kernel = "define ptx_kernel void @k(ptr %out) {
        %a = getelementptr i8, ptr %out, i64 4
        %b = getelementptr i8, ptr %a, i64 4
        store i32 1, ptr %b
        ret void
    }";
    let flags = ["--kernels", "0", "--input", &write(&folder, "k.ll", kernel)];
    verify("(rule swap (gep (gep ?p ?i) ?j) => (gep (gep ?p ?j) ?i))", &flags)
        .prints(0, &["swap: passed"]);
    verify("(rule lose (gep (gep ?p ?i) ?j) => (gep ?p ?j))", &flags)
        .prints(1, &["k.ll", "lose: REFUTED"]);
}

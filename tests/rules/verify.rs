//! `ptxsat rules verify`.

use crate::common::{Run, ptxsat};
use crate::{files, shipped_rules, write};
use tempfile::tempdir;

fn verify(rules: &str, flags: &[&str]) -> Run {
    let folder = tempdir().unwrap();
    ptxsat(&[&["rules", "verify", &write(&folder, "mine.rules", rules)], flags].concat(), "")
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
    ptxsat(&["check", "--rules", RULES, "--plans", "20"], kernel).prints(1, &["unsound-nc"]);
    ptxsat(&["check", "--plans", "20"], kernel).prints(0, &["passed"]);
    assert_eq!(ptxsat(&["rules", "verify", RULES, "-j", "5"], "").stdout, run.stdout);
}

#[test]
fn plausible_but_wrong_rules_are_refuted() {
    let files = files("tests/rules/wrong", "rules");
    assert!(files.len() >= 5);
    for file in files {
        let verdict = format!("{}: REFUTED", file.file_stem().unwrap().display());
        ptxsat(&["rules", "verify", file.to_str().unwrap()], "").prints(1, &[&verdict]);
    }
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

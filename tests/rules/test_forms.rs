//! `ptxsat rules test`.

use crate::common::{Run, ptxsat};
use crate::{files, shipped_rules, write};
use std::fs;
use tempfile::tempdir;

const RULE: &str = "(rule same-arms (select ?c ?p ?p) => ?p :when (in ?p global))\n";
const MUST: &str = "(test same-arms (load ?s (select ?c ?p ?p)) => (ld global ?s (cast global ?p))
    :given (in ?p global))\n";
const MUST_NOT: &str = "(test same-arms (select ?c ?p ?q) =/> ?p :given (in ?p global))\n";

fn test(parts: &[&str]) -> Run {
    let folder = tempdir().unwrap();
    ptxsat(&["rules", "test", &write(&folder, "mine.rules", parts.concat())], "")
}

#[test]
fn the_shipped_rules_pass_and_have_both_kinds() {
    let count = format!("{} rules, ", shipped_rules().len());
    ptxsat(&["rules", "test", "rules"], "").prints(0, &[&count, "all passed"]);
    ptxsat(&["rules", "test", "rules", "--no-default-rules"], "").prints(0, &[&count]);
}

#[test]
fn an_edited_copy_replaces_the_built_in_rules() {
    let folder = tempdir().unwrap();
    for file in [files("rules", "rules"), files("rules", "tests")].concat() {
        let text = fs::read_to_string(&file).unwrap().replace(":when (dead ?site)", "");
        write(&folder, file.file_name().unwrap().to_str().unwrap(), text);
    }
    let parts = ["a test of `drop-dead-write` failed", "must not be", "writes.tests:", "1 failure"];
    for path in [folder.path().into(), folder.path().join("writes.rules")] {
        ptxsat(&["rules", "test", path.to_str().unwrap()], "").prints(1, &parts);
    }
}

#[test]
fn a_users_rule_works_with_the_built_in_ones() {
    test(&[RULE, MUST, MUST_NOT]).prints(0, &["1 rule, 2 tests: all passed"]);
}

#[test]
fn a_rule_needs_both_kinds_of_test() {
    test(&[RULE, MUST]).prints(1, &["`same-arms` has no must-not test"]);
    test(&[RULE, MUST_NOT]).prints(1, &["`same-arms` has no must test"]);
}

#[test]
fn a_failure_says_what_became_of_the_rule() {
    let refused = "(test same-arms (select ?c ?p ?p) => ?p)";
    test(&[RULE, refused])
        .prints(1, &["mine.rules:2:38", "refused by (in ?p global)", "(select ?c ?p ?p)\n"]);
    test(&[RULE, "(test same-arms (select ?c ?p ?q) => ?p)"]).prints(1, &["never matched"]);
    test(&[RULE, "(test same-arms (bitcast ?p) => ?p)"]).prints(1, &["without `same-arms` too"]);
}

#[test]
fn numbers_and_targets_can_be_given() {
    test(&["(rule wide (ld global ?s ?p) => (ld.nc ?s ?p)
              :when (and (>= (alignment ?s) (size ?s)) (or (= (offset ?s) -8) (< (target-sm) 80))))
            (test wide (ld global ?s ?p) => (ld.nc ?s ?p)
              :given (and (= (alignment ?s) 16) (= (size ?s) 8) (= (offset ?s) -8)))
            (test wide (ld global ?s ?p) => (ld.nc ?s ?p) :given (and (= (size ?s) 1) (= (target-sm) 75)))
            (test wide (ld global ?s ?p) =/> (ld.nc ?s ?p) :given (= (size ?s) 1))
            (test wide (ld global ?s ?p) =/> (ld.nc ?s ?p) :given (= (target-sm) 75))"])
    .prints(0, &["4 tests: all passed"]);
}

#[test]
fn mistakes_are_bad_input() {
    test(&[RULE, "(test same-arm (select ?c ?p ?p) => ?p)"])
        .fails(2, &["did you mean `same-arms`?"]);
    test(&["; nothing"]).fails(2, &["there is no rule or test in"]);
    ptxsat(&["rules", "test", "nowhere.rules"], "").fails(2, &["cannot read nowhere.rules"]);
    let folder = tempdir().unwrap();
    let path = write(&folder, "mine.tests", RULE);
    ptxsat(&["rules", "test", &path], "").fails(2, &["`same-arms` belongs in a .rules file"]);
}

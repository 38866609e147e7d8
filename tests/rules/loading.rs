//! Bad rule files, files as Windows saves them, and rules that never finish.

use crate::common::{self, ptxsat, repository};
use crate::{files, write};
use std::fs;
use tempfile::tempdir;

const KERNEL: &str = "examples/lane-table.ll";
const EXPERIMENT: &str = "examples/rules/param-through-nc.rules";

/// Each `.rules` file has its message in a `.stderr` file. `PTXSAT_BLESS=1` writes those.
#[test]
fn bad_files_are_quoted_with_the_cause() {
    let files = files("tests/rules/bad", "rules");
    assert!(files.len() >= 30);
    for file in files {
        let mut command = common::command();
        command.current_dir(file.parent().unwrap()).arg(repository(KERNEL));
        let run = common::run(command.arg("--rules").arg(file.file_name().unwrap()), "");
        run.fails(2, &[]);
        // A built-in rule's line is free to change.
        let message = run.stderr.lines().map(|line| match line.split_once("defined at rules/") {
            Some((start, _)) => format!("{start}defined at rules/...\n"),
            None => format!("{line}\n"),
        });
        let (message, expected) = (String::from_iter(message), file.with_extension("stderr"));
        if std::env::var_os("PTXSAT_BLESS").is_some() {
            fs::write(&expected, &message).unwrap();
        }
        assert_eq!(message, fs::read_to_string(expected).unwrap());
    }
}

#[test]
fn encodings_and_line_ends_make_no_difference() {
    let text = fs::read_to_string(repository(EXPERIMENT)).unwrap();
    let windows = format!("\u{feff}{}", text.replace("  ", "\t").replace('\n', "\r\n"));
    let utf16: Vec<_> = windows.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let folder = tempdir().unwrap();
    let results = |path: &str| {
        [&[KERNEL, "--rules", path][..], &["rules", "test", path]]
            .map(|it| ptxsat(it, "").success())
    };
    let expected = results(EXPERIMENT);
    for bytes in [windows.as_bytes(), &utf16, text.replace('\n', "\r").as_bytes()] {
        assert_eq!(results(&write(&folder, "règles.rules", bytes)), expected);
    }
}

#[test]
fn endless_rules_are_stopped_and_named_and_the_result_is_right() {
    let kernel = "examples/two-selects.ll";
    let endless = [
        "(load ?site ?p) => (split ?site true (load (arm ?site) ?p) (load (arm ?site) ?p))",
        "(load ?site ?p) => (load ?site (select true ?p (undef generic)))",
        "(to ?space ?p) => (to ?space (select true ?p (undef generic)))",
    ];
    for rule in endless {
        let folder = tempdir().unwrap();
        let rules = write(&folder, "endless.rules", format!("(rule endless {rule})"));
        let run = ptxsat(&[kernel, "--rules", &rules], "");
        run.fails(0, &["warning: ", "kept growing", "stopped: `endless`;"]);
        assert!(run.stdout.contains("st.global"));
        ptxsat(&["check", kernel, "--rules", &rules, "--plans", "1"], "").prints(0, &["passed"]);
    }
}

#[test]
fn splits_that_share_their_arms_do_not_unfold_without_end() {
    let mut kernel = "define ptx_kernel void @k(ptr %p0, ptr %q0, i1 %c) {\n".to_owned();
    for (last, next) in (0..40).zip(1..) {
        kernel += &format!("%p{next} = select i1 %c, ptr %p{last}, ptr %q{last}\n");
        kernel += &format!("%q{next} = select i1 %c, ptr %q{last}, ptr %p{last}\n");
    }
    kernel += "%v = load i32, ptr %p40 \n store i32 %v, ptr %p0 \n ret void }";
    let rule =
        "(rule branch (load ?s (select ?c ?p ?q)) => (split ?s ?c (load ?s ?p) (load ?s ?q)))";
    let folder = tempdir().unwrap();
    let flags =
        ["--rules", &write(&folder, "branch.rules", rule), "--set=select=1000", "--set=branch=0"];
    ptxsat(&flags, &kernel).fails(0, &["no plan that can be placed"]);
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn the_experiment_assembles_with_no_stack() {
    let run = ptxsat(&[KERNEL, "--rules", EXPERIMENT], "");
    assert_eq!(run.stderr, "");
    let steps = ["cvta.param.u64", "cvta.to.global.u64", "ld.global.nc"];
    steps.iter().fold(&*run.stdout, |rest, step| rest.split_once(step).expect(step).1);
    assert!(common::assemble(&run.stdout, "sm_90").contains(" 0 bytes stack frame"));
}

//! What the optimiser makes of whole kernels.

mod cases;
#[path = "../common/mod.rs"]
mod common;
mod decisions;
mod inputs;

use regex::Regex;

/// Static counts of the instructions that the plans are about.
fn count(ptx: &str, figure: &str) -> usize {
    let pattern = match figure {
        "local" => r"\b(ld|st)(\.volatile)?\.local\b",
        "generic" => r"\b(ld|st)(\.volatile)?(\.v\d)?\.[bsuf]\d",
        "nc" => r"\bld\.global\S*\.nc\b",
        "cvta_param" => r"\bcvta\.param\b",
        _ => panic!("unknown figure `{figure}`"),
    };
    Regex::new(pattern).unwrap().find_iter(ptx).count()
}

/// Compiles IR text, which must give no warning.
#[track_caller]
fn compile(ir: &str, flags: &[&str]) -> String {
    let run = common::ptxsat(flags, ir);
    assert_eq!(run.stderr, "");
    run.success()
}

fn sample(path: &str) -> String {
    std::fs::read_to_string(common::repository(path)).unwrap()
}

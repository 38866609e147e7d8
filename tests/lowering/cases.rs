//! Each kernel under `tests/cases` states its right lowering in its header:
//!
//! ```text
//! ; ARGS: flags        ; EXPECT: stack=0 nc>=1        ; HAS: regex        ; LACKS: regex
//! ; RUN: no            (`check` cannot run it)
//! ```

use crate::common::{assemble, ptxsat, repository};
use crate::count;
use rayon::prelude::*;
use regex::Regex;
use std::{fs, path::PathBuf};

struct Case {
    path: PathBuf,
    text: String,
}

impl Case {
    fn header<'a>(&'a self, key: &'a str) -> impl Iterator<Item = &'a str> {
        self.text
            .lines()
            .filter_map(move |line| line.strip_prefix("; ")?.strip_prefix(key)?.strip_prefix(": "))
    }

    fn arguments<'a>(&'a self, more: &[&'a str]) -> Vec<&'a str> {
        let flags = self.header("ARGS").flat_map(str::split_whitespace);
        more.iter().copied().chain(self.path.to_str()).chain(flags).collect()
    }

    fn compile(&self, more: &[&str]) -> Result<String, String> {
        let run = ptxsat(&self.arguments(more), "");
        if run.status != Some(0) || !run.stderr.is_empty() {
            return Err(run.stderr);
        }
        Ok(Regex::new("//.*").unwrap().replace_all(&run.stdout, "").into())
    }

    /// Checks the figures that `measure` knows.
    fn expect(&self, measure: impl Fn(&str) -> Option<usize>) -> Result<(), String> {
        let bound = Regex::new(r"(\w+)([<>]?=)(\d+)").unwrap();
        for (wanted, [figure, relation, number]) in self
            .header("EXPECT")
            .flat_map(|line| bound.captures_iter(line))
            .map(|found| found.extract())
        {
            let (Some(got), number) = (measure(figure), number.parse().unwrap()) else { continue };
            if !(got == number
                || (relation == "<=" && got < number)
                || (relation == ">=" && got > number))
            {
                return Err(format!("wanted {wanted}, got {got}"));
            }
        }
        Ok(())
    }
}

fn for_each_case(test: impl Fn(&Case) -> Result<(), String> + Sync) {
    let entries = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let paths =
        entries(repository("tests/cases")).flat_map(entries).chain(entries(repository("examples")));
    let cases: Vec<_> = paths
        .filter(|path| path.extension().is_some_and(|extension| extension == "ll"))
        .map(|path| Case { text: fs::read_to_string(&path).unwrap(), path })
        .collect();
    assert!(cases.len() > 70);
    let failures: Vec<_> = cases
        .par_iter()
        .filter_map(|case| Some(format!("{}: {}", case.path.display(), test(case).err()?)))
        .collect();
    assert!(failures.is_empty(), "{}", failures.join("\n"));
}

#[test]
fn each_case_gets_the_lowering_in_its_header() {
    for_each_case(|case| {
        let ptx = case.compile(&[])?;
        case.expect(|figure| (figure != "stack").then(|| count(&ptx, figure)))?;
        for (key, wanted) in [("HAS", true), ("LACKS", false)] {
            if let Some(pattern) = case.header(key).find(|pattern| {
                fancy_regex::Regex::new(pattern).unwrap().is_match(&ptx).unwrap() != wanted
            }) {
                return Err(format!("fails {key}: {pattern}"));
            }
        }
        Ok(())
    });
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn each_case_assembles_with_the_stack_in_its_header() {
    let frame = Regex::new(r"(\d+) bytes stack frame").unwrap();
    for_each_case(|case| {
        let log = assemble(&case.compile(&[])?, "sm_90");
        case.expect(|figure| {
            (figure == "stack").then(|| {
                frame.captures_iter(&log).map(|found| found[1].parse::<usize>().unwrap()).sum()
            })
        })
    });
}

fn check(flags: &[&str]) {
    for_each_case(|case| {
        let run = ptxsat(&case.arguments(flags), "");
        let may_not_run = case.header("RUN").eq(["no"]);
        if run.status == Some(0) || (may_not_run && run.status == Some(3)) {
            Ok(())
        } else {
            Err(run.stdout + &run.stderr)
        }
    });
}

#[test]
fn twenty_plans_of_each_case_pass_check() {
    check(&["check", "--plans", "20"]);
}

#[test]
fn each_case_is_right_with_no_rules() {
    check(&["check", "--no-default-rules"]);
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn each_case_assembles_with_no_rules() {
    for_each_case(|case| {
        assemble(&case.compile(&["--no-default-rules"])?, "sm_90");
        Ok(())
    });
}

//! Each `.ll` file in the folders here and in `examples` states its right lowering in its header.
//! CONTRIBUTING.md describes the lines:
//!
//! ```text
//! ; ARGS: flags        ; EXPECT: stack=0 nc>=1        ; HAS: regex        ; LACKS: regex
//! ; RUN: no            (`check` cannot run it)
//! ```
//!
//! A file gives the test `FOLDER/NAME`, and `FOLDER/NAME::ptxas` for what needs the assembler.

#[path = "../common/mod.rs"]
mod common;
#[path = "../lowering/count.rs"]
mod count;

use common::{assemble, ptxsat, repository};
use count::{FIGURES, count, without_comments};
use fancy_regex::Regex;
use libtest_mimic::{Arguments, Failed, Trial};
use std::{
    fs,
    ops::RangeInclusive,
    path::{Path, PathBuf},
    process::ExitCode,
};

/// The exit status of `check` for a kernel that it cannot run.
const NOT_CHECKED: i32 = 3;

/// One word of an `EXPECT` line.
struct Bound {
    text: String,
    figure: String,
    allowed: RangeInclusive<usize>,
}

impl Bound {
    fn parse(text: &str) -> Result<Self, String> {
        let bad = || format!("`{text}` is no bound on `stack` or one of {FIGURES:?}");
        let (left, number) = text.split_once('=').ok_or_else(bad)?;
        let number = number.parse().map_err(|_| bad())?;
        let (figure, allowed) = match (left.strip_suffix('<'), left.strip_suffix('>')) {
            (Some(figure), _) => (figure, 0..=number),
            (_, Some(_)) if number == 0 => return Err(format!("`{text}` always holds")),
            (_, Some(figure)) => (figure, number..=usize::MAX),
            _ => (left, number..=number),
        };
        if figure != "stack" && !FIGURES.contains(&figure) {
            return Err(bad());
        }
        Ok(Self { text: text.into(), figure: figure.into(), allowed })
    }

    fn require(&self, got: usize) -> Result<(), String> {
        let holds = self.allowed.contains(&got);
        holds.then_some(()).ok_or_else(|| format!("wanted {}, got {got}", self.text))
    }
}

#[derive(Default)]
struct Case {
    /// The file, then its flags.
    arguments: Vec<String>,
    bounds: Vec<Bound>,
    /// Each with whether the PTX must match it.
    patterns: Vec<(Regex, bool)>,
    cannot_run: bool,
}

impl Case {
    fn read(path: &Path) -> Result<Self, Failed> {
        Ok(Self::parse(&path.to_string_lossy(), &fs::read_to_string(path)?)?)
    }

    fn parse(file: &str, text: &str) -> Result<Self, String> {
        let mut case = Self { arguments: vec![file.into()], ..Self::default() };
        let lines = text.lines().filter_map(|line| line.strip_prefix(';')?.split_once(':'));
        for (key, value) in lines.map(|(key, value)| (key.trim(), value.trim())) {
            match key {
                "ARGS" => case.arguments.extend(value.split_whitespace().map(String::from)),
                "EXPECT" => {
                    for bound in value.split_whitespace() {
                        case.bounds.push(Bound::parse(bound)?);
                    }
                }
                "HAS" | "LACKS" if !value.is_empty() => {
                    let pattern = Regex::new(value).map_err(|cause| format!("{value}: {cause}"))?;
                    case.patterns.push((pattern, key == "HAS"));
                }
                "RUN" if value == "no" => case.cannot_run = true,
                _ if !key.is_empty() && key.chars().all(|c| c.is_ascii_uppercase()) => {
                    return Err(format!("cannot read the line `{key}: {value}`"));
                }
                _ => {}
            }
        }
        if case.bounds.is_empty() && case.patterns.is_empty() {
            return Err("asserts nothing about the PTX: add EXPECT, HAS or LACKS".into());
        }
        Ok(case)
    }

    fn run(&self, first: &[&str]) -> common::Run {
        let own = self.arguments.iter().map(String::as_str);
        ptxsat(&Vec::from_iter(first.iter().copied().chain(own)), "")
    }

    /// A warning is a failure too.
    fn compile(&self, flags: &[&str]) -> Result<String, String> {
        let run = self.run(flags);
        if run.status != Some(0) || !run.stderr.is_empty() {
            return Err(run.stderr);
        }
        Ok(without_comments(&run.stdout))
    }

    fn matches(&self, ptx: &str) -> Result<(), String> {
        for bound in self.bounds.iter().filter(|bound| bound.figure != "stack") {
            bound.require(count(ptx, &bound.figure))?;
        }
        match self.patterns.iter().find(|(pattern, has)| pattern.is_match(ptx).unwrap() != *has) {
            Some((pattern, true)) => Err(format!("fails HAS: {pattern}")),
            Some((pattern, false)) => Err(format!("fails LACKS: {pattern}")),
            None => Ok(()),
        }
    }

    fn check(&self, command: &[&str]) -> Result<(), String> {
        let run = self.run(command);
        match (run.status, self.cannot_run) {
            (Some(0), false) | (Some(NOT_CHECKED), true) => Ok(()),
            (Some(0), true) => Err("`check` runs it: remove `RUN: no`".into()),
            _ => Err(format!("{}: {}{}", command.join(" "), run.stdout, run.stderr)),
        }
    }
}

fn lowers_as_stated_and_passes_check(path: &Path) -> Result<(), Failed> {
    let case = Case::read(path)?;
    case.matches(&case.compile(&[])?)?;
    case.check(&["check", "--plans", "20"])?;
    // Declared instructions bring passes of their own, which must leave each repair in place.
    if !case.cannot_run && path.parent().is_some_and(|folder| folder.ends_with("soundness")) {
        case.check(&["check", "--rules", "tests/rules/everywhere.rules"])?;
    }
    Ok(case.check(&["check", "--no-default-rules"])?)
}

fn assembles_with_the_stated_stack(path: &Path) -> Result<(), Failed> {
    let case = Case::read(path)?;
    let newer = case.arguments.iter().find(|word| word.starts_with("sm_1"));
    let arch = newer.map_or("sm_90", String::as_str);
    let log = assemble(&case.compile(&[])?, arch);
    let frames = log.lines().filter_map(|line| line.split_once(" bytes stack frame"));
    let frames: Vec<usize> = frames.map(|(bytes, _)| bytes.trim().parse().unwrap()).collect();
    for bound in case.bounds.iter().filter(|bound| bound.figure == "stack") {
        assert!(!frames.is_empty(), "ptxas reports no frame: {log}");
        bound.require(frames.iter().sum())?;
    }
    assemble(&case.compile(&["--no-default-rules"])?, arch);
    Ok(())
}

fn a_wrong_or_empty_header_fails() -> Result<(), Failed> {
    let file = "examples/lane-table.ll";
    let ptx = ptxsat(&[file], "").success();
    for (header, message) in [
        ("; Right: no copy.\n; ARGS: -O0", "asserts nothing"),
        ("; EXPECT:", "asserts nothing"),
        ("; EXPECT: nc>=0", "always holds"),
        ("; EXPECT: local=0 generic<1", "is no bound"),
        ("; EXPECT: locals=0", "is no bound"),
        ("; EXPECT: local=0\n; LACK: ld", "cannot read"),
        ("; HAS:", "cannot read"),
        ("; EXPECT: generic=0", "wanted generic=0, got 1"),
        ("; EXPECT: generic<=0", "got 1"),
        ("; EXPECT: generic>=2", "got 1"),
        ("; HAS: atom", "fails HAS"),
        ("; LACKS: cvta", "fails LACKS"),
        ("; EXPECT: generic=1\n; RUN: no", "remove `RUN: no`"),
    ] {
        let result = Case::parse(file, header)
            .and_then(|case| case.matches(&ptx).and_then(|()| case.check(&["check"])));
        assert!(result.as_ref().is_err_and(|got| got.contains(message)), "{header}: {result:?}");
    }
    Ok(())
}

fn files() -> Vec<PathBuf> {
    let entries = |folder| fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    let folders = entries(repository("tests/cases")).filter(|path| path.is_dir());
    let paths = folders.chain([repository("examples")]).flat_map(entries);
    let mut files: Vec<_> = paths.filter(|path| path.extension() == Some("ll".as_ref())).collect();
    assert!(files.len() > 70);
    files.sort();
    files
}

fn main() -> ExitCode {
    let mut trials =
        vec![Trial::test("a_wrong_or_empty_header_fails", a_wrong_or_empty_header_fails)];
    for path in files() {
        let folder = path.parent().and_then(Path::file_name).unwrap();
        let name = format!("{}/{}", folder.display(), path.file_stem().unwrap().display());
        let same = path.clone();
        trials.push(Trial::test(&name, move || lowers_as_stated_and_passes_check(&path)));
        trials.push(
            Trial::test(name + "::ptxas", move || assembles_with_the_stated_stack(&same))
                .with_ignored_flag(cfg!(not(has_ptxas))),
        );
    }
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

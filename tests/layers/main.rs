//! Holds the sources to the layers that `docs/architecture.md` describes.

mod checks;
mod imports;
mod made_up;

use checks::{Allowed, child_of, circles, describe, is_within, wrong_way};
use imports::{Import, imports};
use std::{
    collections::BTreeSet,
    fs,
    path::{Path, PathBuf},
    sync::LazyLock,
};

/// A module of the compiler may import only those in earlier rows.
const COMPILER: &[&[&str]] = &[
    &["options"],
    &["target"],
    &["ir", "cost", "extract"],
    &["load"],
    &["snapshot"],
    &["analysis"],
    &["edit"],
    &["prepare"],
    &["terms"],
    &["rules"],
    &["plan"],
    &["lower"],
    &["emit"],
    &["settings"],
    &["pipeline"],
    &["session"],
];
const MAY_IMPORT_LLVM: &[&str] =
    &["load", "snapshot", "edit", "prepare", "lower", "emit", "pipeline", "session"];
/// Modules that only the compiler may use, and the items that run the other stages.
const STAGES: &[&str] = &[
    "load::load",
    "snapshot::module::read",
    "analysis::function::function_facts",
    "analysis::analyse",
    "edit",
    "prepare",
    "terms::lift::lift",
    "rules::saturate::saturate",
    "plan::planner::Planner",
    "lower::module",
    "emit::pin",
    "emit::survey",
    "emit::audit",
    "emit::patch",
    "emit::print",
    "emit::parts",
];

static IMPORTS: LazyLock<BTreeSet<Import>> = LazyLock::new(|| imports(&source_of));

fn sources() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("src")
}

fn source_of(module: &[String]) -> String {
    let path = sources().join(if module.is_empty() { "lib".into() } else { module.join("/") });
    let files = [path.with_extension("rs"), path.join("mod.rs")];
    files.iter().find_map(|file| fs::read_to_string(file).ok()).expect("a module has a file")
}

#[track_caller]
fn files_outside_llvm_that_have(word: &str) -> Vec<String> {
    let mut pending = Vec::from(["base", "compiler", "tools", "cli"].map(|it| sources().join(it)));
    let mut found = Vec::new();
    while let Some(path) = pending.pop() {
        match fs::read_dir(&path) {
            Ok(entries) => pending.extend(entries.map(|entry| entry.unwrap().path())),
            Err(_) if fs::read_to_string(&path).unwrap().contains(word) => {
                found.push(path.display().to_string())
            }
            Err(_) => {}
        }
    }
    found
}

fn assert_none(complaints: impl IntoIterator<Item = String>) {
    let complaints = Vec::from_iter(complaints);
    assert!(complaints.is_empty(), "\n{}\n", complaints.join("\n\n"));
}

fn earlier_rows<'a>(rows: &[&[&'a str]]) -> Allowed<'a> {
    let row = |(index, row): (usize, &&[&'a str])| {
        Vec::from_iter(row.iter().map(|&module| (module, rows[..index].concat())))
    };
    rows.iter().enumerate().flat_map(row).collect()
}

#[test]
fn the_crate_imports_one_way() {
    let allowed = earlier_rows(&[&["base"], &["llvm"], &["compiler"], &["tools"], &["cli"]]);
    assert_none(wrong_way(&IMPORTS, "", &allowed));
}

#[test]
fn the_compiler_imports_one_way() {
    assert_none(wrong_way(&IMPORTS, "compiler", &earlier_rows(COMPILER)));
}

#[test]
fn the_tools_import_one_way() {
    let mut allowed = earlier_rows(&[&["shared"], &["check"], &["fuzz"], &["verify"]]);
    allowed.extend([
        ("tune", vec!["shared", "check"]),
        ("best_of", vec!["shared"]),
        ("explain", vec!["shared"]),
        ("launch", vec!["shared"]),
    ]);
    assert_none(wrong_way(&IMPORTS, "tools", &allowed));
}

#[test]
fn the_middle_of_the_compiler_knows_no_llvm() {
    let is_barred = |import: &&Import| {
        is_within(&import.to, "llvm")
            && child_of("compiler", &import.from).is_some_and(|it| !MAY_IMPORT_LLVM.contains(&it))
    };
    assert_none(IMPORTS.iter().filter(is_barred).map(describe));
}

#[test]
fn only_the_compiler_calls_a_stage() {
    for stage in STAGES.iter().map(|stage| format!("compiler::{stage}")) {
        let uses =
            IMPORTS.iter().filter(|it| is_within(&format!("{}::{}", it.to, it.item), &stage));
        let (own, others): (Vec<_>, Vec<_>) = uses.partition(|it| is_within(&it.from, "compiler"));
        assert!(!own.is_empty(), "{stage} is no stage any more");
        assert_none(others.into_iter().map(describe));
    }
}

#[test]
fn no_glob_hides_what_comes_from_another_folder() {
    let folder = |module: &str| module.rsplit_once("::").map(|(folder, _)| folder.to_owned());
    let is_from_afar = |it: &&Import| it.item == "*" && folder(&it.from) != folder(&it.to);
    assert_none(IMPORTS.iter().filter(is_from_afar).map(describe));
}

#[test]
fn only_the_llvm_layer_names_the_c_api() {
    assert_none(files_outside_llvm_that_have("llvm_sys"));
}

#[test]
fn no_imports_run_in_a_circle() {
    assert_none(circles(&IMPORTS));
}

#[test]
fn unsafe_code_is_denied_outside_llvm_and_the_gpu_runner() {
    let text = |file: &Path| fs::read_to_string(file).unwrap();
    let library = text(&sources().join("lib.rs"));
    assert!(library.contains("#![deny(unsafe_code)]"));
    assert!(library.contains("#[allow(unsafe_code)]\nmod llvm;"));
    assert_eq!(library.matches("unsafe_code").count(), 2);
    assert!(text(&sources().join("main.rs")).contains("#![forbid(unsafe_code)]"));
    assert_none(files_outside_llvm_that_have("unsafe_code"));
}

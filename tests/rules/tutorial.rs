//! Follows docs/tutorial.md in an empty folder. Each `sh` block is run, and has to print the lines
//! of the `text` block after it, in which `...` stands for anything.

use crate::common::{self, repository};
use std::{env, fs, path::Path, process::Command};

fn squeeze(text: &str) -> String {
    Vec::from_iter(text.split_whitespace()).join(" ")
}

#[test]
fn every_command_prints_what_the_page_shows() {
    let page = fs::read_to_string(repository("docs/tutorial.md")).unwrap();
    let blocks = page.split("```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap());
    let blocks: Vec<_> = blocks.collect();
    let folder = tempfile::tempdir().unwrap();
    let program_folder = Path::new(env!("CARGO_BIN_EXE_ptxsat")).parent().unwrap();
    let path = format!("{}:{}", program_folder.display(), env::var("PATH").unwrap());
    let scripts = blocks.iter().enumerate().filter(|(_, block)| block.0 == "sh");
    assert!(scripts.clone().count() >= 8);
    for (index, (_, script)) in scripts {
        let shown = blocks.get(index + 1).filter(|next| next.0 == "text").map_or("", |next| next.1);
        let mut shell = Command::new("bash");
        shell.current_dir(&folder).env("PATH", &path).env_remove("RUST_LOG");
        let run = common::run(shell.args(["-eo", "pipefail", "-c", script]), "");
        let fails = ["FAILED", "REFUTED"].iter().any(|word| shown.contains(word));
        assert_eq!((run.status, &*run.stderr), (Some(fails.into()), ""), "{script}{}", run.stdout);
        let parts = shown.lines().flat_map(|line| line.split("...")).map(squeeze);
        parts.fold(&*squeeze(&run.stdout), |rest, part| {
            let found = rest.split_once(&part);
            found.unwrap_or_else(|| panic!("{script}printed no `{part}`:\n{}", run.stdout)).1
        });
    }

    let written = squeeze(&fs::read_to_string(folder.path().join("mine.rules")).unwrap());
    let kept = fs::read_to_string(repository("examples/rules/param-through-nc.rules")).unwrap();
    assert!(squeeze(&kept).contains(&written), "the example differs from the tutorial's rule");
}

//! `ptxsat rules`, rule files as input, and the tutorial.

#[path = "../common/mod.rs"]
mod common;
mod instructions;
mod list;
mod loading;
mod patterns;
mod test_forms;
mod tutorial;
mod verify;

use std::{fs, path::PathBuf};
use tempfile::TempDir;

/// Writes a file in `folder`, and returns its path.
fn write(folder: &TempDir, name: &str, bytes: impl AsRef<[u8]>) -> String {
    let path = folder.path().join(name);
    fs::write(&path, bytes).unwrap();
    path.display().to_string()
}

/// The files of a folder in the repository that have this extension, in order.
fn files(folder: &str, extension: &str) -> Vec<PathBuf> {
    let entries = fs::read_dir(common::repository(folder)).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.retain(|file| file.extension().is_some_and(|own| own == extension));
    files.sort();
    files
}

/// The names of the rules in `rules/`.
fn shipped_rules() -> Vec<String> {
    let text: String =
        files("rules", "rules").iter().map(|it| fs::read_to_string(it).unwrap()).collect();
    let names = text.lines().filter_map(|line| line.strip_prefix("(rule ")?.split(' ').next());
    names.map(String::from).collect()
}

impl common::Run {
    /// Asserts the exit status, and that standard output has each of `parts`.
    #[track_caller]
    fn prints(&self, status: i32, parts: &[&str]) {
        assert_eq!(self.status, Some(status), "{}{}", self.stdout, self.stderr);
        for part in parts {
            assert!(self.stdout.contains(part), "no `{part}` in: {}", self.stdout);
        }
    }
}

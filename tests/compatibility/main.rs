//! Files of release 0.1.0 still open whole.
//!
//! `0.1.0.tar.gz` holds the rules, profiles and `two-selects.ll` of commit 4cda82f, the kernel and
//! the `--inputs` file of its `docs/check.md`, and what its programs wrote for these commands:
//!
//!     ptxsat cost kit -o kit --threads 1024 examples/two-selects.ll --arch sm_80
//!     ptxsat-gpu kit --samples 1      # against the fake driver, so the times are made up
//!     ptxsat cost fit kit -o fitted.toml
//!     ptxsat cost show --arch sm_80 --set branch=77 > shown.toml

#[path = "../common/mod.rs"]
mod common;

use std::{fs, process::Command};

use common::{FAKE_DRIVER, Run, repository, run};
use serde_json::Value;

struct Release(tempfile::TempDir);

impl Release {
    fn unpack() -> Self {
        let (folder, mut tar) = (tempfile::tempdir().unwrap(), Command::new("tar"));
        tar.arg("-xzf").arg(repository("tests/compatibility/0.1.0.tar.gz"));
        run(tar.current_dir(&folder), "").success();
        Self(folder)
    }

    fn ptxsat(&self, arguments: &[&str]) -> Run {
        run(common::command().current_dir(&self.0).args(arguments), "")
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.0.path().join(file)).unwrap()
    }

    fn json(&self, file: &str) -> Value {
        serde_json::from_str(&self.read(file)).unwrap()
    }

    fn files(&self, folder: &str, extension: &str) -> Vec<String> {
        let names =
            fs::read_dir(self.0.path().join(folder)).unwrap().map(|it| it.unwrap().file_name());
        let paths = names.map(|name| format!("{folder}/{}", name.display()));
        paths.filter(|path| path.ends_with(extension)).collect()
    }

    fn time(&self, output: &str) -> Run {
        let mut runner = Command::new(env!("CARGO_BIN_EXE_ptxsat-gpu"));
        runner.current_dir(&self.0).env("LD_LIBRARY_PATH", &*FAKE_DRIVER);
        run(runner.args(["kit", "--samples", "1", "-o", output]), "")
    }

    /// Takes the line that names the version out of a file.
    fn forget_version(&self, file: &str) {
        let text = self.read(file);
        let line =
            text.lines().find(|line| line.trim_start_matches([' ', '"']).starts_with("version"));
        fs::write(self.0.path().join(file), text.replacen(line.unwrap(), "", 1)).unwrap();
    }
}

#[test]
fn every_rule_loads_and_passes_its_tests() {
    let release = Release::unpack();
    let mut rules = 0;
    for folder in ["rules", "examples/rules", "tests/rules/wrong"] {
        let listed =
            release.ptxsat(&["rules", "list", "--no-default-rules", "--rules", folder]).success();
        for text in release.files(folder, ".rules").iter().map(|file| release.read(file)) {
            for line in text.lines().filter_map(|line| line.strip_prefix("(rule ")) {
                let name = line.split_whitespace().next().unwrap();
                assert!(listed.split_whitespace().any(|word| word == name), "{name}");
                rules += 1;
            }
        }
    }
    assert!(rules > 59);
    let tested = release.ptxsat(&["rules", "test", "--no-default-rules", "rules"]).success();
    assert!(tested.contains("59 rules, 153 tests: all passed"), "{tested}");
}

#[test]
fn every_cost_keeps_its_number_and_its_source() {
    let (release, mut compared) = (Release::unpack(), 0);
    for file in
        [release.files("rules/costs", ".toml"), vec!["fitted.toml".into(), "shown.toml".into()]]
            .concat()
    {
        let shown = release.ptxsat(&["cost", "show", "--cost", &file]).success();
        let [old, new] = [release.read(&file), shown].map(|it| it.parse::<toml::Table>().unwrap());
        for (key, entry) in old.iter().filter(|(_, entry)| entry.is_table()) {
            assert_eq!(entry, &new[key], "{file}");
            compared += 1;
        }
    }
    assert_eq!(compared, 3 * 17);
}

#[test]
fn an_inputs_file_still_gives_the_launch() {
    let release = Release::unpack();
    release.ptxsat(&["check", "gather.ll"]).fails(3, &[]);
    release.ptxsat(&["check", "gather.ll", "--inputs", "inputs.toml"]).success();
    release.forget_version("inputs.toml");
    release.ptxsat(&["check", "gather.ll", "--inputs", "inputs.toml"]).success();
}

#[test]
fn a_kit_is_timed_as_it_was() {
    let release = Release::unpack();
    release.time("again.json").fails(0, &["51 of 51 groups timed"]);
    let outline = |file: &str| {
        let groups = release.json(file)["groups"].as_array().unwrap().clone();
        let versions = groups.iter().flat_map(|group| {
            let launch = ["name", "kind", "grid", "block"].map(|field| group[field].clone());
            let versions = group["versions"].as_array().unwrap().iter();
            versions.map(move |it| (launch.clone(), it["name"].clone(), it["counts"].clone()))
        });
        Vec::from_iter(versions)
    };
    assert_eq!(outline("again.json"), outline("kit/measurements.json"));
}

#[test]
fn every_measurement_enters_the_fit() {
    let release = Release::unpack();
    let reports =
        ["throughput", "latency"].map(|by| release.ptxsat(&["cost", "fit", "kit", "--by", by]));
    reports.iter().for_each(|report| report.fails(0, &["Residuals of"]));
    let rows = reports.iter().flat_map(|report| report.stderr.lines());
    let rows = Vec::from_iter(rows.map(|row| Vec::from_iter(row.split_whitespace().take(2))));
    for group in release.json("kit/measurements.json")["groups"].as_array().unwrap() {
        for version in group["versions"].as_array().unwrap() {
            let names = [&group["name"], &version["name"]].map(|name| name.as_str().unwrap());
            assert!(rows.contains(&names.into()), "{names:?}");
        }
    }
    release.forget_version("kit/measurements.json");
    assert_eq!(release.ptxsat(&["cost", "fit", "kit"]).success(), reports[0].stdout);
}

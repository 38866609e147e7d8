//! `ptxsat-gpu`, run whole against a fake driver library.

#[path = "../common/mod.rs"]
mod common;

use std::{
    fs,
    os::unix::process::CommandExt,
    process::{Command, Stdio},
    thread,
    time::Duration,
};

use common::{FAKE_DRIVER, Run, ptxsat, repository, run};
use serde_json::{Value, json};
use tempfile::TempDir;

const RUNNER: &str = env!("CARGO_BIN_EXE_ptxsat-gpu");

fn runner(kit: &TempDir) -> Command {
    let mut command = Command::new(RUNNER);
    command.arg(kit.path()).env("LD_LIBRARY_PATH", &*FAKE_DRIVER);
    command
}

fn time(kit: &TempDir, arguments: &[&str]) -> Run {
    run(runner(kit).args(arguments), "")
}

/// Each version is a line for the fake driver, which acts on the word at byte 4 of buffer 1. That
/// word starts at 8, and `add` adds its value six times.
fn kit(groups: &[(&str, &[&str])]) -> TempDir {
    let kit = tempfile::tempdir().unwrap();
    let version = |action: &&str| {
        let ptx = format!("{action}.ptx");
        fs::write(kit.path().join(&ptx), format!("fake {action} // kernel")).unwrap();
        json!({ "name": action, "ptx": ptx, "entry": "kernel", "counts": { "select": 1.5 } })
    };
    let group = |&(name, versions): &(&str, &[&str])| {
        let launch = json!({
            "grid": [1, 2, 1],
            "block": [32, 1, 3],
            "arguments": [{ "size": 8, "pointers": [{ "offset": 0, "buffer": 0 }] }],
            "buffers": [
                { "size": 8, "pointers": [{ "offset": 0, "buffer": 1, "target": 4 }] },
                { "size": 16, "fill": { "ring": { "stride": 4 } }, "scratch": name == "scratch" },
            ],
        });
        let versions: Vec<_> = versions.iter().map(version).collect();
        let experimental = name == "experimental";
        json!({ "name": name, "kind": "kernel", "experimental": experimental, "launch": launch, "versions": versions })
    };
    let groups: Vec<_> = groups.iter().map(group).collect();
    let manifest =
        json!({ "format": "ptxsat-kit", "version": 1, "arch": "sm_80", "groups": groups });
    fs::write(kit.path().join("manifest.json"), manifest.to_string()).unwrap();
    kit
}

fn measurements(kit: &TempDir) -> Value {
    serde_json::from_slice(&fs::read(kit.path().join("measurements.json")).unwrap()).unwrap()
}

#[test]
fn times_versions_that_agree() {
    let kit =
        kit(&[("a", &["add 2 1", "set 20 0.25", "add 2 4"]), ("scratch", &["set 1 1", "set 2 1"])]);
    time(&kit, &["--samples", "10"]).fails(0, &["[1/2] a: add 2 1 1000.0 us, ", "2 of 2 groups"]);
    let file = measurements(&kit);
    assert_eq!((&file["format"], &file["version"]), (&json!("ptxsat-measurements"), &json!(1)));
    let card = &file["card"];
    assert_eq!((&card["name"], &card["sm"]), (&json!("Fake \"GPU\""), &json!(86)));
    assert_eq!((&card["multiprocessors"], &card["clock_khz"]), (&json!(40), &json!(1_500_000)));
    assert!(card["driver"].as_str().unwrap().ends_with("CUDA 12.4"));
    for (index, time) in [1e6, 0.25e6, 4e6].into_iter().enumerate() {
        let version = &file["groups"][0]["versions"][index];
        assert_eq!(
            (&version["median_ns"], &version["counts"]["select"]),
            (&json!(time), &json!(1.5))
        );
        // The disturbed launches are among the samples, and the cold ones are not.
        let mut samples: Vec<f64> = serde_json::from_value(version["samples_ns"].clone()).unwrap();
        samples.sort_by(f64::total_cmp);
        assert_eq!(samples, [&[time; 8][..], &[2.0 * time; 2]].concat());
    }
}

#[test]
fn short_kernels_are_timed_in_batches_on_fresh_buffers() {
    // `spend 8` faults unless it finds the word as the kit gave it.
    let kit = kit(&[("short", &["spend 8 0.00267"]), ("scratch", &["spend 8 1"])]);
    time(&kit, &[]).success();
    let groups = &measurements(&kit)["groups"];
    let method = |index: usize| ["batch", "changed_bytes"].map(|key| groups[index][key].clone());
    assert_eq!([method(0), method(1)], [[50, 1], [1, 0]]);
    // One launch in five takes twice as long.
    assert_eq!(groups[0]["versions"][0]["median_ns"], 1.2 * 2670.0);
}

#[test]
fn a_failed_group_is_explained_and_spares_the_others() {
    let failures: [(&[&str], &str); 6] = [
        (&["add 2 1", "set 21 1"], "different memory: 0x15 and 0x14 at byte 4 of buffer 1"),
        (&["race 0 1", "set 1 1"], "does not write the same memory twice running"),
        (
            &["set 1 1", "fault 0 1"],
            "`fault 0 1`: the launch failed: fake failure (CUDA error 700)",
        ),
        (&["refuse"], "line 1: syntax error"),
        (&["crash"], "its process ended with exit status: 9"),
        (&["hang"], "still running after 2 s"),
    ];
    let mut groups = failures.map(|(versions, _)| ("bad", versions)).to_vec();
    groups.push(("good", &["set 1 1"]));
    let kit = kit(&groups);
    time(&kit, &["--timeout", "2"]).fails(1, &["[1/7] bad: FAILED", "1 of 7 groups timed"]);
    let groups = &measurements(&kit)["groups"];
    for (index, (_, expected)) in failures.iter().enumerate() {
        assert!(groups[index]["error"].as_str().unwrap().contains(expected), "{}", groups[index]);
        assert_eq!(groups[index]["versions"], json!([]));
    }
    assert_eq!(groups[6]["versions"][0]["median_ns"], 1e6);
}

#[test]
fn a_worker_frees_each_group_and_goes_on_until_one_fails() {
    // The fake runs out of memory once 16 things are held.
    let mut groups: Vec<(&str, &[&str])> = vec![("good", &["set 1 100"]); 20];
    groups[17] = ("bad", &["fault 0 1"]);
    let done = time(&kit(&groups), &["--samples", "1"]);
    done.fails(1, &["19 of 20 groups timed"]);
    assert_eq!(done.stderr.matches("a new context").count(), 2);
}

#[test]
fn an_experiment_may_fail() {
    let kit = kit(&[("experimental", &["fault 0 1"]), ("good", &["set 1 1"])]);
    time(&kit, &[]).fails(0, &["does not work on this card"]);
}

#[test]
fn a_run_that_times_nothing_keeps_the_last_measurements() {
    let kit = kit(&[("bad", &["refuse"])]);
    fs::write(kit.path().join("measurements.json"), "7").unwrap();
    time(&kit, &[]).fails(1, &["nothing was written"]);
    assert_eq!(measurements(&kit), 7);
}

#[test]
fn a_run_that_is_cut_off_keeps_the_groups_that_ended() {
    let kit = kit(&[("a", &["set 1 1"]), ("b", &["set 1 2"]), ("c", &["hang"])]);
    let mut command = runner(&kit);
    let mut child = command.process_group(0).stderr(Stdio::null()).spawn().unwrap();
    let has_ended = |index: usize| {
        kit.path().join("measurements.json").exists()
            && measurements(&kit)["groups"][index]["error"].is_null()
    };
    while !has_ended(1) && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(10));
    }
    // Its worker hangs, and must go too.
    run(Command::new("sh").args(["-c", &format!("kill -9 -{}", child.id())]), "").success();
    assert!(!child.wait().unwrap().success());
    let groups = &measurements(&kit)["groups"];
    assert_eq!([0, 1].map(|index| &groups[index]["versions"][0]["median_ns"]), [1e6, 2e6]);
    assert!(groups[2]["error"].as_str().unwrap().contains("cut off"));
}

#[test]
fn says_when_there_is_no_driver_or_gpu() {
    let kit = kit(&[("a", &["set 1 1"])]);
    run(runner(&kit).env("FAKE_NO_DEVICE", "1"), "").fails(2, &["no usable GPU", "error 100"]);
    time(&kit, &["--device", "1"]).fails(2, &["no GPU 1"]);
    // A machine that does have a driver is told to show no cards.
    let real = run(runner(&kit).env_remove("LD_LIBRARY_PATH").env("CUDA_VISIBLE_DEVICES", ""), "");
    real.fails(2, &[if real.stderr.contains("no usable GPU") { "CUDA" } else { "no CUDA driver" }]);
    assert!(!kit.path().join("measurements.json").exists());
}

#[test]
fn bad_kits_are_refused_before_any_timing() {
    let kit = kit(&[("a", &["set 1 1"])]);
    let path = kit.path().join("manifest.json");
    let good = fs::read_to_string(&path).unwrap();
    for (from, to, expected) in [
        ("\"version\":1", "\"version\":2", "reads version 1, not 2"),
        ("sm_80", "sm_90a", "make it with `--arch sm_86`"),
        ("1 1.ptx", "gone.ptx", "cannot read"),
        ("\"buffer\":1", "\"buffer\":2", "group `a`: buffer 0: a pointer names no buffer"),
        ("\"target\":4", "\"target\":17", "points past its buffer"),
        ("\"target\":4", "\"every\":0", "pointer slots overlap"),
        ("\"offset\":0", "\"offset\":1", "argument 0: a pointer slot lies outside it"),
        ("\"size\":8", "\"size\":0", "argument 0: it is empty"),
        ("{\"ring\":{\"stride\":4}}", "{\"repeat\":\"\"}", "it repeats no bytes"),
        ("[1,2,1]", "[1,0,1]", "launches no threads"),
        ("\"kernel\"", "\"colonel\"", "unknown variant"),
    ] {
        fs::write(&path, good.replace(from, to)).unwrap();
        time(&kit, &[]).fails(2, &[expected]);
    }
    fs::write(&path, good).unwrap();
    let nowhere = kit.path().join("no/such.json");
    let refused = time(&kit, &["-o", nowhere.to_str().unwrap()]);
    refused.fails(2, &["cannot write"]);
    assert!(!refused.stderr.contains("[1/1]"));
    fs::remove_file(&path).unwrap();
    time(&kit, &[]).fails(2, &["`ptxsat cost kit -o DIR` makes a kit"]);
}

#[test]
fn the_examples_go_through_the_runner_and_the_fit_to_a_profile() {
    let kit = tempfile::tempdir().unwrap();
    let folder = kit.path().to_str().unwrap();
    let profile = format!("{folder}/fitted.toml");
    let files = fs::read_dir(repository("examples")).unwrap().map(|entry| entry.unwrap().path());
    let examples = Vec::from_iter(files.filter(|path| path.extension() == Some("ll".as_ref())));
    let mut make = common::command();
    make.args(["cost", "kit", "--arch", "sm_80", "--threads", "1024", "-o", folder]);
    let made = run(make.args(&examples), "");
    assert_eq!(made.stderr, "", "every example has a launch, and all of it is compared");
    made.success();
    time(&kit, &["--samples", "1"]).success();
    let groups = measurements(&kit)["groups"].as_array().unwrap().clone();
    let kernels = Vec::from_iter(groups.iter().filter(|group| group["kind"] == "kernel"));
    assert!(!examples.is_empty() && kernels.len() >= examples.len());
    for kernel in kernels {
        let names = [0, 1].map(|index| &kernel["versions"][index]["name"]);
        assert_eq!(names, ["stock", "ptxsat"]);
    }
    let fit = ptxsat(&["cost", "fit", folder, "-o", &profile], "");
    fit.fails(0, &["Residuals of", "clone stays", "two-selects.ll:", "left out"]);
    let shown = ptxsat(&["cost", "show", "--cost", &profile], "").success();
    assert!(shown.contains("cycles by throughput on Fake \"GPU\""), "{shown}");

    let timings = format!("{folder}/measurements.json");
    ptxsat(&["cost", "fit", folder, "-o", &timings], "").fails(2, &["would overwrite"]);
}

#[test]
#[cfg(target_os = "linux")]
fn needs_neither_llvm_nor_cuda_to_start() {
    let libraries = |program| run(Command::new("ldd").arg(program), "").success();
    assert!(libraries(env!("CARGO_BIN_EXE_ptxsat")).contains("libLLVM"));
    let needed = libraries(RUNNER);
    assert!(!needed.contains("libLLVM") && !needed.contains("libcuda"), "{needed}");
}

//! From a kit to a build. All timings here are made up.

use std::fs;

use serde_json::{Value, json};

use crate::common::{self, Run, ptxsat};
use crate::sections::{code_of, module};

/// A kit, and the profile that is fitted to it.
struct Tuned {
    folder: tempfile::TempDir,
    manifest: Value,
}

impl Tuned {
    fn new(arguments: &[&str], stdin: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let mut command = common::command();
        command.env("PTXAS", "no-such-ptxas").args(["cost", "kit", "--threads", "1024", "-o"]);
        common::run(command.arg(folder.path()).args(arguments), stdin).success();
        let manifest = fs::read(folder.path().join("manifest.json")).unwrap();
        Self { manifest: serde_json::from_slice(&manifest).unwrap(), folder }
    }

    fn path(&self, file: &str) -> String {
        self.folder.path().join(file).to_str().unwrap().into()
    }

    /// Each version of the user's kernel `symbol` but stock LLVM's, with its PTX.
    fn plans(&self, symbol: &str) -> Vec<(String, String)> {
        let groups = self.manifest["groups"].as_array().unwrap().iter();
        let versions = groups.flat_map(|group| group["versions"].as_array().unwrap());
        let ours = versions.filter(|it| it["entry"] == symbol && it["name"] != "stock");
        let ptx = |it: &Value| fs::read_to_string(self.path(it["ptx"].as_str().unwrap())).unwrap();
        ours.map(|it| (it["name"].as_str().unwrap().into(), ptx(it))).collect()
    }

    /// A version takes the time that `cycles` gives its counts, times `factor` of its symbol and name.
    fn fit(&self, cycles: impl Fn(&str) -> f64, factor: impl Fn(&str, &str) -> f64) -> Run {
        let mut file = self.manifest.clone();
        file["format"] = "ptxsat-measurements".into();
        file["card"] = json!({
            "name": "Made up", "driver": "none", "sm": 90, "multiprocessors": 1, "clock_khz": 1_000_000,
        });
        for group in file["groups"].as_array_mut().unwrap() {
            // As if one warp ran, for which a nanosecond is a cycle.
            (group["grid"], group["block"]) = (json!([1, 1, 1]), json!([32, 1, 1]));
            for version in group["versions"].as_array_mut().unwrap() {
                let counts = version["counts"].as_object().into_iter().flatten();
                let paid: f64 =
                    counts.map(|(key, count)| cycles(key) * count.as_f64().unwrap()).sum();
                let [symbol, name] =
                    ["entry", "name"].map(|field| version[field].as_str().unwrap());
                let time = (20_000.0 + paid) * factor(symbol, name);
                (version["median_ns"], version["samples_ns"]) = (json!(time), json!([time]));
            }
        }
        fs::write(self.path("measurements.json"), file.to_string()).unwrap();
        ptxsat(&["cost", "fit", &self.path(""), "-o", &self.path("fitted.toml")], "")
    }

    fn compile(&self, arguments: &[&str], stdin: &str) -> String {
        ptxsat(&[arguments, &["--cost", &self.path("fitted.toml")]].concat(), stdin).success()
    }
}

/// The cycles of a card that is just as the profile under these flags says.
fn as_estimated(flags: &[&str]) -> impl Fn(&str) -> f64 + use<> {
    let shown = ptxsat(&[&["cost", "show"], flags].concat(), "").success();
    let mut profile: toml::Table = shown.parse().unwrap();
    let declared = profile.remove("declared").and_then(|table| table.as_table().cloned());
    profile.extend(declared.into_iter().flatten());
    move |key| profile[key]["cost"].as_integer().unwrap() as f64
}

/// The opcodes of a kernel and its callees, which do not show where in the module they stand.
fn opcodes(ptx: &str, kernel: &str) -> Vec<String> {
    let code = code_of(ptx, kernel);
    let instructions = code.lines().filter(|line| line.ends_with(';'));
    instructions.map(|line| line.split_whitespace().next().unwrap().into()).collect()
}

#[test]
fn each_plan_that_is_timed_fastest_is_the_next_builds_for_that_kernel_alone() {
    const SECOND: &str = "_ZN3sim6secondEv";
    let (module, card) = (module(), as_estimated(&[]));
    let tuned = Tuned::new(&["-", "--plans", "5"], &module);
    let usual = ptxsat(&["-"], &module).success();
    let plans = tuned.plans(SECOND);
    assert!(plans.iter().any(|(_, ptx)| code_of(ptx, SECOND).contains("st.b32")), "a helper's");
    for (winner, timed) in &plans {
        let fit = tuned
            .fit(&card, |symbol, name| if (symbol, name) == (SECOND, winner) { 0.9 } else { 1.0 });
        let is_usual = winner == "ptxsat";
        fit.fails(0, &[]);
        assert_eq!(
            fit.stderr.matches("gets a section").count(),
            usize::from(!is_usual),
            "{}",
            fit.stderr
        );
        let built = tuned.compile(&["-"], &module);
        assert_eq!(opcodes(&built, SECOND), opcodes(timed, SECOND), "{winner}");
        assert_eq!(opcodes(&built, SECOND) == opcodes(&usual, SECOND), is_usual, "{winner}");
        for other in ["first", "third"] {
            assert_eq!(opcodes(&built, other), opcodes(&usual, other), "{winner}");
        }
    }
}

#[test]
fn declared_instructions_are_timed_fitted_and_tuned_like_the_others() {
    let flags = ["examples/scale.ll", "--rules", "examples/rules/streaming.rules"];
    let (tuned, estimated) = (Tuned::new(&flags, ""), as_estimated(&flags[1..]));
    let streams = |ptx: &str| [ptx.contains("ld.global.cs"), ptx.contains("st.global.cs")];
    let plans = tuned.plans("scale");
    let kinds = Vec::from_iter(plans.iter().map(|(_, ptx)| streams(ptx)));
    assert!([[true, true], [false, true], [true, false]].iter().all(|it| kinds.contains(it)));

    tuned.fit(&estimated, |_, _| 1.0).fails(0, &["The profile changes no order"]);

    // The fit is not given the rule file, and neither is one of the builds.
    let slow_load = |key: &str| if key == "ld_global_cs" { 50.0 } else { estimated(key) };
    tuned.fit(slow_load, |_, _| 1.0).fails(0, &["ld_global_cs is now dearer than ld_global"]);
    assert_eq!(streams(&tuned.compile(&flags, "")), [false, true]);
    assert_eq!(streams(&tuned.compile(&flags[..1], "")), [false, false]);

    let (plain_store, _) = &plans[kinds.iter().position(|&it| it == [true, false]).unwrap()];
    tuned
        .fit(slow_load, |_, name| if name == plain_store { 0.9 } else { 1.0 })
        .fails(0, &["section"]);
    assert_eq!(streams(&tuned.compile(&flags, "")), [true, false]);
}

#[test]
fn a_declared_cost_is_swept_and_set_only_with_its_rules() {
    let sweep = ["cost", "sweep", "ldu_global", "examples/scale.ll"];
    let rules = ["--rules", "examples/rules/uniform.rules"];
    let report = ptxsat(&[&sweep[..], &rules].concat(), "").success();
    assert!(
        report.contains("At 30, B replaces A") && report.contains("ldu.global -> ld.global.nc"),
        "{report}"
    );
    ptxsat(&sweep, "").fails(2, &["unknown cost `ldu_global`", "--rules"]);
    for command in [&["--stock"][..], &["check"], &["explain", "--format", "html"]] {
        let set = ["--set", "st_global_cs=1", "--rules", "examples/rules/streaming.rules"];
        ptxsat(&[command, &["examples/scale.ll"], &set].concat(), "").success();
    }
}

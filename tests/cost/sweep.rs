//! `ptxsat cost sweep`, held to real compilations.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
};

use serde_json::{Value, json};

use crate::common::{ptxsat, repository};

const TWO_SELECTS: &str = "examples/two-selects.ll";

fn sweep(arguments: &[&str]) -> Vec<Value> {
    let text = ptxsat(&[&["cost", "sweep", "--format", "json"], arguments].concat(), "").success();
    let report: Value = serde_json::from_str(&text).unwrap();
    assert_eq!((&report["format"], &report["version"]), (&json!("ptxsat-sweep"), &json!(1)));
    list(&report["functions"]).to_vec()
}

fn list(value: &Value) -> &[Value] {
    value.as_array().unwrap()
}

fn ends(range: &Value) -> [u64; 2] {
    ["from", "to"].map(|end| range[end].as_u64().unwrap())
}

fn lowered(flags: &[&str], costs: &[(&str, u64)]) -> String {
    let costs = Vec::from_iter(costs.iter().map(|(key, cost)| format!("--set={key}={cost}")));
    let costs = Vec::from_iter(costs.iter().map(String::as_str));
    ptxsat(&[flags, &costs, &["--emit", "llvm-ir"]].concat(), "").success()
}

/// The output must differ across each break-even, and nowhere else. Returns the break-evens.
#[track_caller]
fn verified_changes(key: &str, flags: &[&str]) -> Vec<u64> {
    let functions = sweep(&[&[key], flags].concat());
    let changes = functions.iter().flat_map(|function| list(&function["changes"]));
    let starts = BTreeSet::from_iter(changes.map(|change| change["at"].as_u64().unwrap()));
    let (mut from, mut before) = (0, None);
    for to in starts.iter().map(|start| start - 1).chain([u32::MAX.into()]) {
        let first = lowered(flags, &[(key, from)]);
        assert!(before.is_none_or(|it| it != first), "no change at {key}={from}");
        for cost in BTreeSet::from([to.min(from + 1), from.midpoint(to), to]) {
            assert!(lowered(flags, &[(key, cost)]) == first, "a change in {key}={from}..={cost}");
        }
        (from, before) = (to + 1, Some(first));
    }
    starts.into_iter().collect()
}

#[test]
fn two_selects_changes_where_the_docs_say() {
    assert_eq!(verified_changes("ld_generic", &[TWO_SELECTS]), [4, 39]);
    assert_eq!(verified_changes("branch", &[TWO_SELECTS]), [14]);
    assert_eq!(verified_changes("ld_param_indexed", &[TWO_SELECTS]), [8, 41]);
    assert_eq!(verified_changes("cvta_param", &[TWO_SELECTS]), [3]);
    assert_eq!(verified_changes("cvta_param", &[TWO_SELECTS, "--set=branch=2000"]), [768]);
}

#[test]
fn loops_lanes_and_callees_change_where_the_sweep_says() {
    for (key, case) in [
        ("ld_param_per_lane", "core/lane-indexed-pointer-table"),
        ("ld_generic", "core/swap-in-loop"),
        ("clone", "module/helper-three-spaces"),
        ("ld_param", "module/readonly-struct-to-noinline-helper"),
    ] {
        let changes = verified_changes(key, &[&format!("tests/cases/{case}.ll")]);
        assert!(!changes.is_empty(), "{case}");
    }
}

#[test]
fn a_kernel_pays_for_what_it_calls() {
    let module = "define internal i32 @read(ptr %p) noinline {
                    %v = load volatile i32, ptr %p
                    ret i32 %v
                  }
                  define ptx_kernel void @k(ptr %p) {
                    %a = call i32 @read(ptr %p)
                    %b = call i32 @read(ptr %p)
                    ret void
                  }";
    let text = ptxsat(&["cost", "sweep", "clone"], module).success();
    for line in ["64 + 2 * clone", "same at 8.", "%v in read: ld.global -> generic load"] {
        assert!(text.contains(line), "{text}");
    }
}

#[test]
fn a_map_agrees_with_compilations() {
    let [function] = &sweep(&["ld_generic,branch", TWO_SELECTS, "--max", "40,20"])[..] else {
        panic!("the module has one kernel")
    };
    let (rows, mut outputs) = (list(&function["rows"]), BTreeMap::new());
    for pair in rows.windows(2) {
        assert_eq!(ends(&pair[0])[1] + 1, ends(&pair[1])[0]);
    }
    assert_eq!([ends(&rows[0])[0], ends(&rows[rows.len() - 1])[1]], [0, 20]);
    for row in rows.iter().step_by(4) {
        for range in list(&row["ranges"]) {
            for (x, y) in ends(range).into_iter().zip(ends(row)) {
                let output = lowered(&[TWO_SELECTS], &[("ld_generic", x), ("branch", y)]);
                let known = outputs.entry(range["plan"].as_u64()).or_insert(output.clone());
                assert!(*known == output, "at {x}, {y}");
            }
        }
    }
    assert_eq!((outputs.len(), BTreeSet::from_iter(outputs.values()).len()), (4, 4));

    let text = ptxsat(&["cost", "sweep", "ld_generic", "branch", TWO_SELECTS, "--max", "5,3"], "");
    let text = text.success();
    assert!(text.contains("  0 |AAAABB\n") && text.contains("C wins"), "{text}");
}

#[test]
fn the_docs_show_real_output() {
    let read = |file: &str| fs::read_to_string(repository("docs").join(file)).unwrap();
    let text = ptxsat(&["cost", "sweep", "branch", TWO_SELECTS], "").success();
    assert!(read("costs.md").contains(&format!("{TWO_SELECTS}\n{text}```")), "{text}");
    for (keys, picture) in [("ld_generic", "line"), ("ld_generic,branch", "map")] {
        let svg = ptxsat(&["cost", "sweep", keys, TWO_SELECTS, "--format", "svg"], "").success();
        assert!(read(&format!("images/two-selects-{picture}.svg")) == svg, "redraw the {picture}");
    }
}

#[test]
fn a_range_may_end_before_the_first_change() {
    let short = ptxsat(&["cost", "sweep", "branch", TWO_SELECTS, "--max", "13"], "").success();
    assert!(short.ends_with("one plan for branch from 0 to 13.\n"), "{short}");
}

#[test]
fn names_stay_text_in_pictures() {
    let module = r#"define ptx_kernel void @"<k>&\01"(ptr %p) {
                      %"</text>" = load i32, ptr %p
                      store i32 %"</text>", ptr %p
                      ret void
                    }"#;
    for keys in ["ld_generic", "ld_generic,ld_global"] {
        let svg = ptxsat(&["cost", "sweep", keys, "--format", "svg"], module).success();
        assert!(svg.contains("&lt;k&gt;&amp;\\u{1}") && svg.contains("%&lt;/text&gt;: ld.global"));
        assert_eq!(svg.matches("<text").count(), svg.matches("</text>").count());
        assert!(!svg.contains("NaN") && !svg.contains("inf"), "{svg}");
    }
}

#[test]
fn bad_requests_are_named() {
    for (arguments, expected) in [
        (&["brunch"][..], "did you mean `branch`?"),
        (&["branch,branch"], "two different ones"),
        (&["branch,select,clone"], "two different ones"),
        (&["branch", "--max", "1,2"], "more values than there are keys"),
        (&["branch,select", "--max", "5000"], "up to 4096"),
        (&["branch", "--stock"], "nothing to sweep"),
        (&["branch", "--kernel", "max"], "no kernel `max`; did you mean `mix`"),
        (&["branch", "none.ll"], "cannot read none.ll"),
    ] {
        ptxsat(&[&["cost", "sweep"], arguments, &[TWO_SELECTS]].concat(), "").fails(2, &[expected]);
    }
}

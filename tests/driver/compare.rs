//! `ptxsat compare`.

use crate::common::*;
use serde_json::{Value, json};

/// The callee's pointer comes from nowhere, so no compiler can tell its space.
const MODULE: &str = "declare ptr @unknown()
    define void @helper() noinline {
      %p = call ptr @unknown()
      store i32 0, ptr %p
      ret void
    }
    define ptx_kernel void @_ZN3sim5callsEv() { call void @helper() \n ret void }
    define ptx_kernel void @spills(i32 %i, ptr %out) {
      %table = alloca [64 x i32]
      %at = getelementptr i32, ptr %table, i32 %i
      store volatile i32 %i, ptr %at
      %x = load volatile i32, ptr %table
      store i32 %x, ptr %out
      ret void
    }";

fn without_ptxas(arguments: &[&str]) -> Run {
    run(command().args(arguments).env("PATH", "").env_remove("PTXAS"), MODULE)
}

#[test]
fn counts_each_kernel_with_its_callees() {
    let report: Value =
        serde_json::from_str(&without_ptxas(&["compare", "--json"]).success()).unwrap();
    let [calls, spills] = [0, 1].map(|index| &report["kernels"][index]);
    assert_eq!((&report["version"], &calls["name"]), (&1.into(), &"sim::calls".into()));
    for side in ["stock", "ptxsat"] {
        assert_eq!(calls[side]["functions"], 2);
        assert_eq!(calls[side]["generic_accesses"], 1);
        assert_eq!(spills[side]["local_bytes"], 256);
        assert!(spills[side]["registers"].is_null());
    }
}

#[test]
fn the_table_says_what_it_lacks() {
    let table = without_ptxas(&["compare"]).success();
    for part in ["| sim::calls", "| total", "Static counts", "need a working ptxas"] {
        assert!(table.contains(part), "{table}");
    }
    let broken = run(command().arg("compare").env("PTXAS", "/no/such/ptxas"), MODULE);
    assert!(broken.stderr.contains("cannot run /no/such/ptxas"), "{}", broken.stderr);
    assert_eq!(broken.success(), table);
    without_ptxas(&["compare", "--stock"]).fails(2, &["leave out --stock"]);
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn ptxas_gives_stack_and_registers() {
    let report: Value =
        serde_json::from_str(&ptxsat(&["compare", "--json"], MODULE).success()).unwrap();
    for side in ["stock", "ptxsat"] {
        assert!((256..300).contains(&report["kernels"][1][side]["stack_bytes"].as_u64().unwrap()));
        assert!(report["kernels"][1][side]["registers"].as_u64().unwrap() > 0);
    }
}

//! `ptxsat compare`.

use crate::common::*;
use serde_json::{Value, json};
use std::fs;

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

/// `_ZL4fill` is static, which nvcc spells without the `L`.
const RUNNABLE: &str = r#"declare void @unknown()
    define ptx_kernel void @_ZL4fillPii(ptr %out, i32 %n) {
    entry:
      br label %loop
    loop:
      %i = phi i32 [0, %entry], [%next, %loop]
      %at = getelementptr i32, ptr %out, i32 %i
      store i32 7, ptr %at
      %next = add i32 %i, 1
      %more = icmp ult i32 %next, %n
      br i1 %more, label %loop, label %done
    done:
      ret void
    }
    define ptx_kernel void @opaque() {
      call void @unknown()
      ret void
    }"#;

/// The first kernel of `RUNNABLE` from another compiler, which stores through a generic address.
const OTHER_PTX: &str = ".version 8.0
    .target sm_75
    .address_size 64
    .visible .entry _Z4fillPii(.param .u64 out, .param .u32 n) {
      .reg .b64 %at; .reg .b32 %left; .reg .pred %more;
      ld.param.u64 %at, [out];
      ld.param.u32 %left, [n];
    loop:
      st.u32 [%at], 7;
      add.u64 %at, %at, 4;
      sub.u32 %left, %left, 1;
      setp.ne.u32 %more, %left, 0;
      @%more bra loop;
      ret;
    }";

const THREE_TRIPS: &str = r#"version = 1
    [[launch]]
    kernel = "_ZL4fillPii"
    grid = [1]
    block = [2]
    arguments = [[{ pointer = "out" }], [{ i32 = [3] }]]
    buffers.out = [{ zeros = 12 }]"#;

/// Runs `compare --run` in a folder with `other.ptx` and `inputs.toml`.
fn executed(other: &str, arguments: &[&str]) -> Run {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("other.ptx"), other).unwrap();
    fs::write(folder.path().join("inputs.toml"), THREE_TRIPS).unwrap();
    let mut command = command();
    command.current_dir(folder.path()).env("PATH", "").env_remove("PTXAS");
    run(command.args(["compare", "--run"]).args(arguments), RUNNABLE)
}

fn executed_json(other: &str, arguments: &[&str]) -> Value {
    let arguments = [&["--json", "--with=other=other.ptx"], arguments].concat();
    serde_json::from_str(&executed(other, &arguments).success()).unwrap()
}

#[test]
fn every_compiler_runs_the_given_launch() {
    let report = executed_json(OTHER_PTX, &["--inputs=inputs.toml"]);
    let fill = &report["executed"][0];
    assert_eq!(fill["launches"], json!([{ "grid": [1, 1, 1], "block": [2, 1, 1] }]));
    for (index, name) in ["stock", "ptxsat", "other"].into_iter().enumerate() {
        let side = &fill["compilers"][index];
        assert_eq!((&side["compiler"], &side["failure"]), (&name.into(), &Value::Null));
        assert_eq!(side["counts"]["memory_accesses"], 6);
        assert_eq!(side["counts"]["constant_reads"], 4);
        assert_eq!(side["counts"][if name == "other" { "generic" } else { "named" }]["global"], 6);
    }
    assert_eq!(fill["compilers"][2]["counts"]["instructions"], 2 * (3 * 5 + 1));
    assert_eq!(report["kernels"][0]["ptxsat"]["functions"], 1);
}

#[test]
fn a_guessed_launch_repeats_and_does_not_depend_on_the_compilers() {
    let [all, alone] = [&[][..], &["--no-compile"]].map(|flags| executed_json(OTHER_PTX, flags));
    assert_eq!(all["executed"][0]["compilers"][2], alone["executed"][0]["compilers"][0]);
    assert_eq!(alone["executed"][0]["compilers"][0]["counts"]["memory_accesses"], 64 * 8);
    assert_eq!(alone["kernels"], json!([]));
}

#[test]
fn the_executed_table_says_what_it_counts_and_what_did_not_run() {
    let table = executed(OTHER_PTX, &["--with=other=other.ptx", "--inputs=inputs.toml"]).success();
    for part in ["global 3 |", "not timings", "opaque: not run: it calls @unknown"] {
        assert!(table.contains(part), "{table}");
    }
}

#[test]
fn other_ptx_that_is_wrong_or_cannot_run_is_reported() {
    for (from, to, field, part) in [
        ("[%at], 7", "[%at], 8", "failure", "a wrong result"),
        ("%at, 4;", "%at, 2;", "not_run", "a misaligned address"),
        ("sub.u32", "novel.u32", "not_run", "`novel.u32`, which is not modelled"),
        (".param .u32 n", ".param .u64 n", "not_run", "have [8, 8] bytes, not [8, 4]"),
        ("_Z4fill", "_Z4fell", "not_run", "not found in the PTX"),
    ] {
        let report = executed_json(&OTHER_PTX.replace(from, to), &["--no-compile"]);
        let side = &report["executed"][0]["compilers"][0];
        assert!(side[field].as_str().is_some_and(|it| it.contains(part)), "{side}");
    }
}

#[test]
fn bad_requests_to_run_are_refused() {
    executed("", &["--with=other.ptx"]).fails(2, &["nvcc=kernel.ptx"]);
    executed("", &["--with=a=missing.ptx"]).fails(2, &["missing.ptx"]);
    executed("text", &["--with=a=other.ptx"]).fails(2, &["other.ptx is not PTX"]);
    executed(OTHER_PTX, &["--with=stock=other.ptx"]).fails(2, &["`stock` is taken"]);
    executed("", &["--no-compile"]).fails(2, &["--with"]);
    without_ptxas(&["compare", "--inputs=inputs.toml"]).fails(2, &["--run"]);
}

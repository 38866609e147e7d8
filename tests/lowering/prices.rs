//! What the cost model sees of loops, cold paths, registers and plans that change nothing.

use crate::{common::ptxsat, compile, count};
use serde_json::Value;

const TRIPLE: &str = "target triple = \"nvptx64-nvidia-cuda\"\n";

fn cost(ir: &str, flags: &[&str]) -> f64 {
    let report =
        ptxsat(&[&["explain", "-", "--format=json"], flags].concat(), [TRIPLE, ir].concat());
    let report: Value = serde_json::from_str(&report.success()).unwrap();
    report["functions"][0]["cost"].as_f64().unwrap()
}

fn summing(trips: &str) -> String {
    format!(
        "define ptx_kernel void @sum(ptr %out, ptr %in, i32 %n) {{
        entry:
          br label %next
        next:
          %i = phi i32 [ 0, %entry ], [ %i.next, %next ]
          %at = getelementptr i32, ptr %in, i32 %i
          %word = load i32, ptr %at
          store i32 %word, ptr %out
          %i.next = add nuw i32 %i, 1
          %done = icmp eq i32 %i.next, {trips}
          br i1 %done, label %exit, label %next
        exit:
          ret void
        }}"
    )
}

#[test]
fn a_loop_costs_by_its_trips_or_else_by_the_profile() {
    let [two, three, thousand] = ["2", "3", "1000"].map(|trips| cost(&summing(trips), &[]));
    assert!(three > two && thousand == two + 998.0 * (three - two), "{two} {three} {thousand}");
    assert_eq!(cost(&summing("%n"), &["--set=loop_trips=1000"]), thousand);
    assert_eq!(cost(&summing("2"), &["--set=loop_trips=1000"]), two);
}

#[test]
fn the_profile_weighs_a_path_that_traps() {
    let ir = "define ptx_kernel void @guard(ptr %out, i1 %bad) {
          br i1 %bad, label %fail, label %fine
        fail:
          store i32 1, ptr %out
          call void @llvm.trap()
          unreachable
        fine:
          ret void
        }";
    assert!(cost(ir, &["--set=cold_path=1"]) > 4.0 * cost(ir, &[]));
}

#[test]
fn a_kernel_whose_plan_changes_nothing_is_printed_as_llvm_prints_it() {
    let ir = "define ptx_kernel void @step(ptr addrspace(1) %words, i64 %i) {
          %at = getelementptr i32, ptr addrspace(1) %words, i64 %i
          %word = load i32, ptr addrspace(1) %at
          %next = getelementptr i8, ptr addrspace(1) %at, i64 4
          store i32 %word, ptr addrspace(1) %next
          ret void
        }";
    let body = |flags| compile(ir, flags).split_once(".entry").unwrap().1.to_owned();
    assert_eq!(body(&[]), body(&["--stock"]));
}

#[test]
fn an_address_that_is_read_and_written_is_computed_once() {
    let ir = "define ptx_kernel void @bump(ptr %words, ptr %seen, i64 %i) {
          %at = getelementptr [3 x i32], ptr %words, i64 %i
          %word = load i32, ptr %at
          %more = add i32 %word, 1
          store i32 %more, ptr %at
          store ptr %at, ptr %seen
          ret void
        }";
    let ptx = compile(ir, &[]);
    assert_eq!(count(&ptx, "generic"), 0);
    assert_eq!(ptx.matches("mad.lo.s64").count() + ptx.matches("mul.lo.s64").count(), 1, "{ptx}");
}

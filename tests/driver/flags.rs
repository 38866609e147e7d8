//! Targets, their defaults, and the other flags of the main command.

use crate::{KERNEL, common::*, kernel_with_bytes};
use std::process::Command;

#[track_caller]
fn assert_target(ir: &str, flags: &[&str], version: &str, arch: &str) {
    let ptx = ptxsat(flags, ir).success();
    assert!(ptx.contains(&format!(".version {version}\n.target {arch}\n")), "{ptx}");
}

fn with_attributes(ir: &str, cpu: &str, features: &str) -> String {
    ir.replace(") {", &format!(r#") "target-cpu"="{cpu}" "target-features"="{features}" {{"#))
}

#[test]
fn the_target_comes_from_flags_then_the_module_then_defaults() {
    assert_target(KERNEL, &[], "8.7", "sm_90");
    assert_target(KERNEL, &["--arch", "sm_121"], "8.8", "sm_121");
    assert_target(KERNEL, &["--arch", "sm_75", "--ptx", "6.3"], "6.3", "sm_75");

    let old = with_attributes(KERNEL, "sm_80", "+ptx71,+sm_80");
    assert_target(&old, &[], "7.1", "sm_80");
    assert_target(&old, &["--arch", "sm_90a"], "8.0", "sm_90a");
    assert_target(&with_attributes(KERNEL, "sm_90", "+ptx88"), &["--ptx", "8.0"], "8.0", "sm_90");
    assert_target(&with_attributes(KERNEL, "sm_86", "+sm_86,-ptx90,-sm_120"), &[], "8.7", "sm_86");
    assert_target(&with_attributes(KERNEL, "generic", ""), &[], "8.7", "sm_90");
    assert_target(
        &with_attributes(&kernel_with_bytes(4352), "sm_80", "+ptx70"),
        &[],
        "7.0",
        "sm_80",
    );
    assert_target(
        &with_attributes(&kernel_with_bytes(4353), "sm_80", "+ptx70"),
        &[],
        "8.1",
        "sm_80",
    );
}

#[test]
fn a_version_newer_than_llvm_is_lowered_with_a_warning() {
    let run = ptxsat(&[], with_attributes(KERNEL, "sm_90", "+ptx99"));
    assert!(run.stderr.contains("warning: <stdin>: the module asks for PTX 9.9"), "{}", run.stderr);
    assert!(run.success().contains(".version 9."));
}

#[test]
fn llc_spellings_work() {
    assert_target(
        KERNEL,
        &["-mcpu=sm_80", "-mattr=+ptx75", "-O2", "-filetype=asm"],
        "7.5",
        "sm_80",
    );
    assert_target(
        KERNEL,
        &["-mcpu", "sm_70", "-mcpu=sm_86", "-mattr=-ptx32,+ptx80"],
        "8.0",
        "sm_86",
    );
    for flag in ["-march=nvptx", "-mtriple=nvptx-nvidia-cuda"] {
        assert!(ptxsat(&[flag], KERNEL).success().contains(".address_size 32"));
    }
}

const SHARED_ARGUMENT: &str = "define ptx_kernel void @k(ptr addrspace(3) %tile) {
      store i32 0, ptr addrspace(3) %tile
      ret void
    }";

#[test]
fn a_short_pointer_layout_keeps_its_parameter_sizes() {
    let short =
        format!("target datalayout = \"e-p3:32:32-p4:32:32-p5:32:32-i64:64\"\n{SHARED_ARGUMENT}");
    // One process, as the option behind this is process-wide.
    for (ir, parameter) in [(&*short, ".param .u32"), (SHARED_ARGUMENT, ".param .u64")].repeat(2) {
        let output = ptxsat::compile("k.ll", ir.as_bytes(), &Default::default()).unwrap();
        assert!(String::from_utf8(output.bytes).unwrap().contains(parameter));
    }
}

#[test]
fn only_opencl_keeps_ptr_shared() {
    assert!(!ptxsat(&[], SHARED_ARGUMENT).success().contains(".ptr .shared"));
    let opencl = ptxsat(&["-mtriple=nvptx64-nvidia-nvcl"], SHARED_ARGUMENT).success();
    assert!(opencl.contains(".ptr .shared .align 1"));
}

#[test]
fn a_module_with_no_layout_gets_the_targets_alignments() {
    assert!(ptxsat(&[], KERNEL).success().contains("st.global.b64"));
}

#[test]
fn reads_typed_pointers_annotations_and_debug_info() {
    let ir = r#"define void @old(i32* %p) !dbg !4 { store i32 1, i32* %p, !dbg !5
          ret void, !dbg !5 }
        !nvvm.annotations = !{!0}
        !llvm.dbg.cu = !{!1}
        !llvm.module.flags = !{!3}
        !0 = !{void (i32*)* @old, !"kernel", i32 1}
        !1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
        !2 = !DIFile(filename: "old.cu", directory: "/")
        !3 = !{i32 2, !"Debug Info Version", i32 3}
        !4 = distinct !DISubprogram(name: "old", file: !2, unit: !1, type: !6, spFlags: DISPFlagDefinition)
        !5 = !DILocation(line: 7, column: 3, scope: !4)
        !6 = !DISubroutineType(types: !{null})"#;
    let ptx = ptxsat(&[], ir).success();
    assert!(ptx.contains(".entry old(") && ptx.contains(".loc\t1 7 3"), "{ptx}");
}

const COPIES: &str = "define ptx_kernel void @k(ptr byval([8 x i64]) %s, i32 %i, ptr %out) {
      %at = getelementptr i64, ptr %s, i32 %i
      store i64 1, ptr %at
      %first = load i64, ptr %s
      store i64 %first, ptr %out
      ret void
    }";

#[test]
#[cfg_attr(not(has_llc), ignore = "needs llc-22")]
fn stock_prints_what_llc_does_and_llc_takes_our_ir() {
    let llc = |flags: &[&str], ir: &str| run(Command::new("llc-22").args(flags), ir).success();
    let same_llvm = ptxsat(&["--version"], "").success().contains("LLVM 22");
    for level in ["-O0", "-O3"] {
        let flags = [level, "-mtriple=nvptx64-nvidia-cuda", "-mcpu=sm_80", "-mattr=+ptx80"];
        let with = |more: &[&str]| ptxsat(&[&flags, more].concat(), COPIES).success();
        if same_llvm {
            assert_eq!(with(&["--stock"]), llc(&flags, COPIES));
        }
        assert!(llc(&flags, &with(&["--emit", "llvm-ir"])).contains(".entry k("));
    }
}

#[test]
fn timings_name_each_stage() {
    let run = ptxsat(&["--timings", "--jobs", "2"], KERNEL);
    let stage = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        ["timing:", stage, seconds] if seconds.parse::<f64>().is_ok() => stage.to_owned(),
        _ => panic!("not a timing: {line}"),
    };
    let stages: Vec<_> = run.stderr.lines().map(stage).collect();
    assert_eq!([&stages[0], &stages[stages.len() - 1]], ["read", "print"]);
}

#[test]
fn logs_only_when_asked() {
    assert_eq!(ptxsat(&[], KERNEL).stderr, "");
    assert!(ptxsat(&["-v"], KERNEL).stderr.contains("print"));
    assert!(run(command().env("RUST_LOG", "info"), KERNEL).stderr.contains("print"));
}

#[test]
fn completions_know_the_flags() {
    assert!(ptxsat(&["completions", "bash"], "").success().contains("--whole-program"));
}

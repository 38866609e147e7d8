//! In the place of llc.

use crate::{KERNEL, bitcode_of, common::*, write};
use std::fs;

#[test]
fn the_command_lines_of_real_callers_work_in_silence() {
    let folder = tempfile::tempdir().unwrap();
    let input = write(&folder, "k.bc", bitcode_of(KERNEL));
    let cuda_oxide = "-march=nvptx64 -mcpu=sm_90 -mattr=+ptx87 -O0 -fp-contract=fast \
        --nvvm-reflect-add=__CUDA_PREC_SQRT=1 --nvvm-reflect-add=__CUDA_PREC_DIV=1 IN -o OUT";
    let julia = "IN -mtriple=nvptx64-nvidia-cuda -mcpu=sm_90 -mattr=+ptx87 -nvptx-fma-level=1 \
        -filetype=asm -o OUT";
    let checked = "-verify-machineinstrs -nvptx-sched4reg -mllvm -enable-tail-merge=0 IN -o OUT";
    for line in [cuda_oxide, julia, checked] {
        let output = write(&folder, "k.ptx", "");
        let line = line.replace("IN", &input).replace("OUT", &output);
        let run = ptxsat(&Vec::from_iter(line.split_whitespace()), "");
        assert_eq!((run.status, &*run.stderr), (Some(0), ""), "{line}");
        assert!(fs::read_to_string(output).unwrap().contains(".entry fill("));
    }
}

#[test]
fn the_version_has_llvms_line() {
    let version = ptxsat(&["--version"], "").success();
    let line = regex::Regex::new(r"(?m)^LLVM version 2[23]\.\d+\.\d+$").unwrap();
    assert!(version.starts_with("ptxsat 0.") && line.is_match(&version), "{version}");
}

#[test]
fn the_back_ends_own_options_take_effect() {
    let halves = "define half @f(half %a) { %sum = fadd half %a, %a \n ret half %sum }";
    assert!(ptxsat(&[], halves).success().contains("add.rn.f16"));
    assert!(ptxsat(&["-nvptx-no-f16-math"], halves).success().contains("add.rn.f32"));
    let shared = "define ptx_kernel void @k(ptr addrspace(3) %tile) { ret void }";
    assert!(ptxsat(&["-nvptx-short-ptr"], shared).success().contains(".param .u32"));
}

#[test]
fn a_mistake_is_quoted_whole_with_a_suggestion() {
    for (word, parts) in [
        ("-arch=sm_90", &["'-arch=sm_90'", "--arch"][..]),
        ("-opt", &["'-opt'", "--opt"]),
        ("-nvptx-nonsense=1", &["`-nvptx-nonsense=1`"]),
        ("-nvptx-prec-divf32=9", &["'9'"]),
        ("chek", &["did you mean `ptxsat check`"]),
        ("lanch", &["did you mean `ptxsat launch`"]),
    ] {
        ptxsat(&[word], KERNEL).fails(2, parts);
    }
}

#[test]
fn an_instruction_that_needs_a_suffix_says_so() {
    let kernel = |call| format!("define ptx_kernel void @k() {{ call void {call} \n ret void }}");
    let intrinsic = kernel("@llvm.nvvm.wgmma.fence.sync.aligned()");
    let asm = kernel(r#"asm sideeffect "setmaxnreg.inc.sync.aligned.u32 64;", ""()"#);
    ptxsat(&["--arch", "sm_90"], &intrinsic).fails(2, &["`wgmma` needs sm_90a"]);
    ptxsat(&["--arch", "sm_90"], &asm).fails(0, &["warning", "`setmaxnreg` needs sm_90a"]);
    for module in [intrinsic, asm] {
        let run = ptxsat(&["--arch", "sm_90a"], module);
        assert_eq!((run.status, &*run.stderr), (Some(0), ""));
    }
}

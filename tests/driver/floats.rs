//! Floating-point options, from llc's flags and through the library.

use crate::{common::*, write};
use ptxsat::{Division, FpContract, Options};
use std::{process::Command, thread};

const ARITHMETIC: &str = r#"target triple = "nvptx64-nvidia-cuda"
define float @plain(float %a, float %b, float %c) {
  %product = fmul float %a, %b
  %sum = fadd float %product, %c
  ret float %sum
}
define float @either(float %a, float %b, float %c) {
  %sum = call float @llvm.fmuladd.f32(float %a, float %b, float %c)
  ret float %sum
}
define float @root(float %a, float %b) {
  %quotient = fdiv float %a, %b
  %root = call float @llvm.sqrt.f32(float %quotient)
  %result = fsub float %root, %a
  ret float %result
}"#;

#[test]
fn each_flag_chooses_its_instructions() {
    for (flag, instruction, count) in [
        ("-fp-contract=on", "fma.rn", 1),
        ("-fp-contract=fast", "fma.rn", 2),
        ("--fp-contract=off", "fma.rn", 0),
        ("-nvptx-fma-level=2", "fma.rn", 2),
        ("-nvptx-prec-divf32=0", "div.approx", 1),
        ("-nvptx-prec-divf32=1", "div.full", 1),
        ("-nvptx-prec-divf32=2", "div.rn", 1),
        ("-nvptx-prec-sqrtf32=0", "sqrt.approx", 1),
        ("-nvptx-prec-sqrtf32", "sqrt.rn", 1),
    ] {
        let ptx = ptxsat(&[flag], ARITHMETIC).success();
        assert_eq!(ptx.matches(instruction).count(), count, "{flag}: {ptx}");
    }
}

#[test]
#[cfg_attr(not(has_llc), ignore = "needs llc-22")]
fn each_flag_means_what_it_does_to_llc() {
    let mnemonics = |ptx: String| {
        let words = ptx.split_whitespace().filter(|word| word.ends_with(".f32"));
        Vec::from_iter(words.map(String::from))
    };
    for level in ["-O0", "-O2"] {
        for flag in [
            "-fp-contract=fast",
            "-fp-contract=on",
            "-fp-contract=off",
            "-nvptx-fma-level=0",
            "-nvptx-fma-level=1",
            "-fp-contract=fast -nvptx-fma-level=0",
            "-nvptx-prec-divf32=1",
            "-nvptx-prec-sqrtf32=false",
        ] {
            let flags = Vec::from_iter([level, "-mcpu=sm_80"].into_iter().chain(flag.split(' ')));
            let theirs = mnemonics(run(Command::new("llc-22").args(&flags), ARITHMETIC).success());
            assert!(!theirs.is_empty());
            assert_eq!(mnemonics(ptxsat(&flags, ARITHMETIC).success()), theirs, "{flags:?}");
        }
    }
}

#[test]
fn calls_of_the_library_keep_their_own_options() {
    let choices = [
        (None, FpContract::On, "div.rn", 1),
        (Some(Division::Approximate), FpContract::Fast, "div.approx", 2),
        (Some(Division::FullRange), FpContract::Off, "div.full", 0),
    ];
    thread::scope(|scope| {
        for (division, contract, divides, fused) in choices {
            scope.spawn(move || {
                let mut options = Options::default();
                (options.division, options.fp_contract) = (division, contract);
                for _ in 0..10 {
                    let output = ptxsat::compile("a.ll", ARITHMETIC.as_bytes(), &options).unwrap();
                    let ptx = String::from_utf8(output.bytes).unwrap();
                    assert!(ptx.contains(divides) && ptx.matches("fma.").count() == fused, "{ptx}");
                }
            });
        }
    });
}

#[test]
fn a_librarys_square_root_is_precise_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let library = r#"@query = private addrspace(4) constant [17 x i8] c"__CUDA_PREC_SQRT\00"
        declare i32 @__nvvm_reflect(ptr)
        define float @__nv_sqrtf(float %x) alwaysinline {
          %answer = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(4) @query to ptr))
          %quick = icmp eq i32 %answer, 0
          br i1 %quick, label %approximate, label %precise
        approximate:
          %near = call float @llvm.nvvm.sqrt.approx.f(float %x)
          ret float %near
        precise:
          %exact = call float @llvm.nvvm.sqrt.rn.f(float %x)
          ret float %exact
        }"#;
    let library = write(&folder, "device.ll", library);
    let user = "declare float @__nv_sqrtf(float)
        define float @f(float %x) { %root = call float @__nv_sqrtf(float %x) \n ret float %root }";
    let flagged = format!(
        "{user}\n!llvm.module.flags = !{{!0}}\n!0 = !{{i32 4, !\"nvvm-reflect-prec-sqrt\", i32 1}}"
    );
    for (module, flag, precise) in [
        (user, "-O3", false),
        (&flagged, "-O3", true),
        (&flagged, "-O0", true),
        (&flagged, "-nvptx-prec-sqrtf32=0", false),
        (user, "-nvptx-prec-sqrtf32=1", true),
        (user, "--nvvm-reflect-add=__CUDA_PREC_SQRT=1", true),
    ] {
        let ptx = ptxsat(&[flag, "--link", &library], module).success();
        let found = ["sqrt.rn", "sqrt.approx"].map(|root| ptx.contains(root));
        assert_eq!(found, [precise, !precise], "{flag}: {ptx}");
    }
}

//! The forms that a module can come in.

use crate::common::assemble;
use crate::{compile, count, sample};

const EXAMPLES: [&str; 4] = ["two-selects", "lane-table", "written-argument", "view-in-helper"];
const TRIPLE: &str = r#"target triple = "nvptx64-nvidia-cuda""#;
const SHORT_POINTERS: &str = r#"target datalayout = "e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-p101:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64""#;

fn examples() -> impl Iterator<Item = String> {
    EXAMPLES.into_iter().map(|name| sample(&format!("examples/{name}.ll")))
}

#[test]
fn no_example_is_copied_under_any_pointer_size_or_triple() {
    for header in [
        r#"target triple = "nvptx-nvidia-cuda""#,
        r#"target triple = "nvptx64-nvidia-nvcl""#,
        SHORT_POINTERS,
        "",
    ] {
        for ir in examples() {
            let ptx = compile(&ir.replace(TRIPLE, header), &[]);
            assert!(!ptx.contains("__local_depot"), "{header}\n{ptx}");
        }
    }
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn every_example_assembles_at_every_level_and_for_old_targets() {
    for ir in examples() {
        for flags in [
            &["-O0"][..],
            &["-O1"],
            &["--arch", "sm_60"],
            &["--arch", "sm_60", "-O0"],
            &["--arch", "sm_75", "--ptx", "7.0"],
        ] {
            assemble(&compile(&ir, flags), "sm_90");
        }
    }
}

#[test]
fn generic_arguments_stay_generic_under_opencl() {
    let ir = "define ptx_kernel void @k(ptr %p) { store i32 1, ptr %p\nret void }";
    assert_eq!(count(&compile(ir, &["-mtriple=nvptx64-nvidia-nvcl"]), "generic"), 1);
    assert_eq!(count(&compile(ir, &[]), "generic"), 0);
}

#[test]
fn optnone_and_o0_infer_no_invariance_and_keep_stack_slots() {
    let ir = "define ptx_kernel void @k(ptr noalias readonly %in, ptr %out) #0 {
          %slot = alloca i32
          %v = load i32, ptr %in
          store i32 %v, ptr %slot
          %w = load i32, ptr %slot
          store i32 %w, ptr %out
          ret void
        }
        attributes #0 = { noinline }";
    let shape = |ptx: String| (count(&ptx, "nc"), ptx.contains("__local_depot"));
    assert_eq!(shape(compile(ir, &[])), (1, false));
    assert_eq!(shape(compile(ir, &["-O0"])), (0, true));
    assert_eq!(shape(compile(&ir.replace("noinline", "noinline optnone"), &[])), (0, true));
}

#[test]
fn a_name_with_a_dollar_or_a_dot_survives_inline_asm() {
    let ir = sample("tests/cases/core/phi-without-cvta-param.ll")
        .replace("ptx_kernel void @either", r#"ptx_kernel void @"a$0""#);
    assert!(compile(&ir, &["--arch", "sm_60"]).contains(", a$0_param_1;"));
}

#[test]
#[cfg_attr(not(all(has_clang, has_ptxas)), ignore = "needs clang and ptxas")]
fn clang_output_keeps_its_lines_in_every_version_of_a_callee() {
    let source = "
        struct Table { float at[32]; };
        __attribute__((device, noinline)) float pick(const float *p, int i) {
            float sum = 0;
            for (int j = 0; j < i; j++) sum += p[j & 31];
            return sum;
        }
        extern \"C\" __attribute__((global)) void k(Table a, Table b, const float *g, float *out, int i) {
            a.at[0] += 1;
            const float *p = i & 64 ? b.at : g;
            *out = pick(b.at, i) + pick(g, i) + a.at[i & 31] + p[i & 31];
        }";
    for flags in [["-O0", "-g"], ["-O3", "-g"], ["-O3", "-gline-tables-only"]] {
        let mut clang = std::process::Command::new("clang-22");
        // Where it finds no CUDA toolkit, clang picks a PTX version that is too old for sm_90.
        clang.arg("--cuda-feature=+ptx87");
        clang.args("-x cuda --cuda-device-only --cuda-gpu-arch=sm_90 -nocudainc -nocudalib --cuda-noopt-device-debug -w -S -emit-llvm -o - -".split(' ')).args(flags);
        let ptx = compile(&crate::common::run(&mut clang, source).success(), &["--ptx", "8.7"]);
        assemble(&ptx, "sm_90");
        let bodies: Vec<_> = ptx.split("\n{\n").skip(1).collect();
        assert_eq!(bodies.len(), if flags[0] == "-O0" { 2 } else { 4 });
        assert!(bodies.iter().all(|body| body.contains(".loc\t")), "{flags:?}");
    }
}

/// From sm_100 on they share a register.
#[test]
fn two_32_bit_pointers_are_converted_one_by_one() {
    let ir = r#"target triple = "nvptx-nvidia-cuda"
    define ptx_kernel void @k(ptr %out) {
      %slot = alloca [2 x i32]
      %first = addrspacecast ptr %slot to ptr addrspace(5)
      %second = getelementptr i32, ptr addrspace(5) %first, i32 1
      %one = insertelement <2 x ptr addrspace(5)> poison, ptr addrspace(5) %first, i32 0
      %both = insertelement <2 x ptr addrspace(5)> %one, ptr addrspace(5) %second, i32 1
      %generic = addrspacecast <2 x ptr addrspace(5)> %both to <2 x ptr>
      store <2 x ptr> %generic, ptr %out, align 4
      ret void
    }"#;
    assert!(compile(ir, &["-O0", "--arch", "sm_100"]).contains("cvta.local.u32"));
}

#[test]
fn a_shared_address_is_followed_through_tensor_memory() {
    let ir = "@tile = internal addrspace(3) global i32 undef
        define ptx_kernel void @k(ptr %board, ptr addrspace(6) %columns, i64 %i) {
          %address = ptrtoint ptr addrspacecast (ptr addrspace(3) @tile to ptr) to i64
          %words = bitcast i64 %address to <2 x i32>
          call void @llvm.nvvm.tcgen05.st.32x32b.x2(ptr addrspace(6) %columns, <2 x i32> %words, i1 false)
          call void @llvm.nvvm.tcgen05.wait.st()
          %back = call <2 x i32> @llvm.nvvm.tcgen05.ld.32x32b.x2(ptr addrspace(6) %columns, i1 false)
          store <2 x i32> %back, ptr %board
          %at = getelementptr ptr, ptr %board, i64 %i
          %pointer = load ptr, ptr %at
          store i8 1, ptr %pointer
          ret void
        }";
    let ptx = compile(ir, &["--arch", "sm_100a"]);
    assert!(ptx.contains("st.b8"), "{ptx}");
}

#[test]
fn seven_loaded_bytes_become_a_vector_on_sm_120() {
    let ir = "define ptx_kernel void @k(ptr %in, ptr %out, <8 x i1> %mask) {
          %bits = load i56, ptr %in, align 1
          %bytes = bitcast i56 %bits to <7 x i8>
          %wide = shufflevector <7 x i8> %bytes, <7 x i8> zeroinitializer,
            <8 x i32> <i32 0, i32 1, i32 2, i32 3, i32 4, i32 5, i32 6, i32 poison>
          %kept = select <8 x i1> %mask, <8 x i8> %wide, <8 x i8> undef
          %pair = bitcast <8 x i8> %kept to <2 x i32>
          %word = bitcast <2 x i32> %pair to i64
          store i64 %word, ptr %out, align 4
          ret void
        }";
    assert_eq!(compile(ir, &["--arch", "sm_120"]).matches("ld.global.b8").count(), 7);
}

/// Left to the back end, the halves would be joined before the lower one exists.
#[test]
fn a_slot_that_only_the_back_end_would_promote_is_gone_before() {
    let ir = "define ptx_kernel void @k(ptr %out, <2 x i32> %upper, i64 %i) {
          %slot = alloca [16 x i8], align 16
          %unused = getelementptr i8, ptr %slot, i64 %i
          %second = getelementptr i8, ptr %slot, i64 8
          store <2 x i32> %upper, ptr %second, align 8
          %lower = mul <2 x i32> %upper, <i32 3, i32 5>
          store <2 x i32> %lower, ptr %slot, align 16
          %whole = load <4 x i32>, ptr %slot, align 16
          store <4 x i32> %whole, ptr %out, align 16
          ret void
        }";
    let lowered = compile(ir, &["--emit", "llvm-ir"]);
    let (_, after) = lowered.split_once("%lower = mul").unwrap();
    assert!(!lowered.contains("alloca") && after.contains("shufflevector"), "{lowered}");
}

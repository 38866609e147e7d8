//! `--whole-program` and `--link`.

use crate::{bitcode_of, common::*, write};

#[test]
fn whole_program_keeps_what_kernels_and_the_host_reach() {
    let ir = r#"
        $template = comdat any
        @host_visible = addrspace(1) global i32 0
        @host_template = linkonce_odr addrspace(4) global i32 0
        @table = addrspace(1) global ptr @in_table
        @only_for_dead = internal addrspace(1) global i32 0
        define void @in_table() { ret void }
        define void @in_asm() { ret void }
        define void @called() noinline { ret void }
        define void @dead() { store i32 1, ptr addrspace(1) @only_for_dead
          call void @dead()
          ret void }
        define linkonce_odr ptx_kernel void @template() comdat { call void @called()
          call void asm sideeffect "call in_asm, ();", ""()
          ret void }"#;
    for side in [&["--stock"][..], &[]] {
        assert!(ptxsat(side, ir).success().contains(".visible .func dead"));
        let ptx = ptxsat(&[side, &["--whole-program"]].concat(), ir).success();
        for kept in [
            "host_visible",
            "host_template",
            ".func in_table",
            ".func in_asm",
            ".weak .entry template",
            "\n.func called",
        ] {
            assert!(ptx.contains(kept), "no `{kept}` in {ptx}");
        }
        assert!(!ptx.contains("dead"), "{ptx}");
    }
}

#[test]
fn whole_program_warns_of_a_module_with_no_kernel() {
    let run = ptxsat(&["--whole-program"], "define void @f() { ret void }");
    assert!(run.stderr.contains("there is no kernel"), "{}", run.stderr);
}

const USER: &str = "declare i32 @outer()
    define i32 @own() { ret i32 111 }
    define ptx_kernel void @k(ptr %out) {
      %x = call i32 @outer()
      store i32 %x, ptr %out
      ret void
    }";

#[test]
fn links_only_what_is_needed_from_libraries_in_any_order() {
    let folder = tempfile::tempdir().unwrap();
    let outer = "declare i32 @inner()
        define i32 @outer() { %x = call i32 @inner() \n ret i32 %x }
        define i32 @unneeded() { ret i32 0 }
        @unneeded_too = addrspace(1) global i32 0";
    let inner = "@counter = addrspace(1) global i32 0
        define i32 @own() { ret i32 222 }
        define i32 @inner() { %x = call i32 @own()
          store i32 %x, ptr addrspace(1) @counter
          ret i32 %x }";
    let (outer, inner) = (write(&folder, "a.bc", bitcode_of(outer)), write(&folder, "b.ll", inner));
    for [first, second] in [[&outer, &inner], [&inner, &outer]] {
        let ir = ptxsat(&["--stock", "--emit", "llvm-ir", "--link", first, "--link", second], USER)
            .success();
        for part in [
            "define internal i32 @outer",
            "define internal i32 @inner",
            "define i32 @own",
            "111",
            "@counter = addrspace(1) global",
        ] {
            assert!(ir.contains(part), "no `{part}` in {ir}");
        }
        assert!(!ir.contains("unneeded") && !ir.contains("222"), "{ir}");
    }
}

#[test]
fn folds_nvvm_reflect_for_the_gpu() {
    let folder = tempfile::tempdir().unwrap();
    let library = r#"target triple = "nvptx64-nvidia-gpulibs"
        @query = private addrspace(4) constant [12 x i8] c"__CUDA_ARCH\00"
        declare i32 @__nvvm_reflect(ptr)
        define i32 @outer() alwaysinline {
          %arch = call i32 @__nvvm_reflect(ptr addrspacecast (ptr addrspace(4) @query to ptr))
          ret i32 %arch
        }"#;
    let library = write(&folder, "device.ll", library);
    for side in [&["--stock"][..], &[]] {
        let run = ptxsat(&[side, &["--arch", "sm_86", "--link", &library]].concat(), USER);
        assert_eq!(run.stderr, "");
        let ptx = run.success();
        assert!(!ptx.contains("query"), "{ptx}");
        assert!(
            ptx.contains(", 860;") && !ptx.contains(".func (") && !ptx.contains("call"),
            "{ptx}"
        );
    }
}

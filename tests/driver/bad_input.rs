//! Each bad input exits 2 with its cause, and leaves an existing output as it was.

use crate::{KERNEL, bitcode_of, common::*, kernel_with_bytes, write};
use std::fs;

#[track_caller]
fn refuses(input: impl AsRef<[u8]>, flags: &[&str], parts: &[&str]) {
    let folder = tempfile::tempdir().unwrap();
    let (input, output) = (write(&folder, "in.ll", input), write(&folder, "out.ptx", "before"));
    let run = ptxsat(&[&[&input, "-o", &output], flags].concat(), "");
    run.fails(2, parts);
    assert_eq!(fs::read_to_string(output).unwrap(), "before");
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

const LACKING_INTRINSIC: &str = "define ptx_kernel void @waits() {
      call void @llvm.nvvm.griddepcontrol.wait()
      ret void
    }";

#[test]
fn text_that_is_cut_short() {
    refuses(&KERNEL[..KERNEL.len() - 9], &[], &["in.ll:4:", "cut short"]);
    refuses(&KERNEL[..KERNEL.len() - 2], &[], &["in.ll:4:", "cut short"]);
    refuses("", &[], &["in.ll", "empty"]);
}

#[test]
fn text_that_does_not_parse_is_quoted() {
    let newer = KERNEL.replace("store i64", "store futureflag i64");
    refuses(newer, &[], &["in.ll:3:9", "store futureflag i64 %value", "newer LLVM"]);
    refuses(KERNEL.replace("%value, ptr", "%vlaue, ptr"), &[], &["in.ll:3:13", "'%vlaue'"]);
}

#[test]
fn an_intrinsic_from_a_newer_llvm() {
    let ir = "declare void @llvm.nvvm.future()
        define void @user() { call void @llvm.nvvm.future() \n ret void }";
    refuses(ir, &[], &["in.ll", "`user`", "`llvm.nvvm.future` is not an intrinsic", "newer"]);
}

#[test]
fn signatures_and_calls_that_ptx_lacks() {
    for (ir, cause) in [
        (
            "define ptx_kernel void @k(i32 %n, ptr byval({}) %a) { ret void }",
            "kernel `k` takes an empty value as parameter 1",
        ),
        ("define ptx_kernel void @k([0 x i32] %a) { ret void }", "takes an empty value"),
        ("define {} @f() { ret {} poison }", "function `f` returns an empty value"),
        ("define void @f(ptr %g) { call void %g(ptr byval({}) %g) \n ret void }", "argument 0"),
        ("define void @f(ptr %g) { %r = call {} %g() \n ret void }", "an empty result"),
        ("define void @f(ptr addrspace(5) byval(i32) %a) { ret void }", "that is not generic"),
        ("define void @f(ptr addrspace(1) byval(i32) %a) { ret void }", "that is not generic"),
        (
            "define ptx_kernel void @k(ptr addrspace(101) byval(i32) %a, ptr %o) { store ptr addrspace(101) %a, ptr %o \n ret void }",
            "that is not generic",
        ),
        (
            "declare ptx_kernel void @k() \n define void @f() { call void @k() \n ret void }",
            "calls the kernel `k`",
        ),
        (
            "define void @f(ptr %g) { call void %g() [ \"deopt\"(i32 1) ] \n ret void }",
            "a `deopt` bundle",
        ),
    ] {
        refuses(ir, &[], &["in.ll", cause]);
    }
}

#[test]
fn ir_that_does_not_verify() {
    let ir = "define i32 @loops() { %x = add i32 %x, 1 \n ret i32 %x }";
    refuses(ir, &[], &["in.ll", "function `loops`", "%x = add"]);
    let debug_info = "!llvm.module.flags = !{!0} \n !0 = !{i32 2, !\"Debug Info Version\", i32 3}";
    refuses(format!("{ir}\n{debug_info}"), &[], &["in.ll", "Broken module", "%x = add"]);
}

#[test]
fn bitcode_that_is_cut_short_or_damaged() {
    let bitcode = bitcode_of(KERNEL);
    refuses(&bitcode[..bitcode.len() / 8 * 4], &[], &["in.ll", "bitcode", "cut short"]);
    for at in (8..bitcode.len()).step_by(97) {
        let mut damaged = bitcode.clone();
        damaged[at] ^= 0x5a;
        let run = ptxsat(&["--stock"], damaged);
        if run.status != Some(0) {
            run.fails(2, &["<stdin>"]);
        }
    }
}

#[test]
fn files_of_other_kinds() {
    let host = KERNEL.replace("nvptx64-nvidia-cuda", "x86_64-pc-linux-gnu");
    refuses(host, &[], &["in.ll", "x86_64-pc-linux-gnu", "--cuda-device-only"]);
    refuses("__global__ void k() {}", &[], &["in.ll", "CUDA source", "clang++ -x cuda"]);
    refuses(ptxsat(&[], KERNEL).success(), &[], &["in.ll", "this is PTX", "ptxas -arch"]);
    refuses(b"\x7fELF\x02\x01\x01\0\0\0", &[], &["in.ll", "object file"]);
    ptxsat(&["no-such.ll"], "").fails(2, &["cannot read no-such.ll", "No such file"]);
    ptxsat(&["src"], "").fails(2, &["cannot read src", "directory"]);
}

#[test]
fn targets_that_cannot_be() {
    refuses(KERNEL, &["--arch", "sm90"], &["unknown architecture `sm90`", "mean `sm_90`"]);
    refuses(KERNEL, &["--arch", "compute_80"], &["mean `sm_80`"]);
    refuses(KERNEL, &["--arch", "gfx942"], &["unknown architecture", "Known: sm_20"]);
    refuses(KERNEL, &["--ptx", "7.0"], &["PTX 7.0 is too old for sm_90", "7.8"]);
    refuses(KERNEL, &["--ptx", "7.9"], &["does not know PTX 7.9"]);
    refuses(KERNEL, &["--ptx", "new"], &["such as 8.7"]);
    refuses(KERNEL, &["-mattr=+avx2"], &["unknown feature `+avx2`"]);
    refuses(KERNEL, &["-mtriple=amdgcn-amd-amdhsa"], &["amdgcn", "nvptx64"]);
    refuses(KERNEL, &["-O4"], &["-O", "4"]);
    refuses(KERNEL, &["--assume", "noalias"], &["no-alias"]);
}

#[test]
fn parameters_over_the_limit() {
    refuses(kernel_with_bytes(32765), &[], &["in.ll", "`big` has 32765 bytes", "32764"]);
    refuses(kernel_with_bytes(4353), &["--arch", "sm_60"], &["4352 for sm_60", "sm_70"]);
    refuses(kernel_with_bytes(4353), &["--ptx", "8.0"], &["4352 for PTX 8.0", "8.1"]);
    let padded = kernel_with_bytes(32760).replace("(ptr", "(i8 %first, ptr align 16");
    refuses(padded, &[], &["32776 bytes"]);
    refuses(kernel_with_bytes(1 << 62), &[], &["in.ll"]);
}

#[test]
fn what_llvm_dies_on() {
    let parts = ["in.ll", "function `waits`", "llvm.nvvm.griddepcontrol.wait", "--arch"];
    refuses(LACKING_INTRINSIC, &["--arch", "sm_80"], &parts);
    let grows = "define ptr @grows(i64 %n) { %p = alloca i8, i64 %n \n ret ptr %p }";
    refuses(grows, &["--arch", "sm_50"], &["in.ll", "grows", "dynamic alloca"]);
}

#[test]
fn what_llvm_crashes_on() {
    let ir = "define i32 @receive(ptr addrspace(1) %flag) {
          %seen = load atomic i32, ptr addrspace(1) %flag acquire, align 4, !invariant.load !{}
          ret i32 %seen
        }";
    refuses(ir, &["--stock"], &["in.ll", "function `receive`", "crashed"]);
}

#[test]
fn the_library_survives_a_fatal_error() {
    let mut options = ptxsat::Options::default();
    options.arch = Some("sm_80".into());
    let error = ptxsat::compile("in.ll", LACKING_INTRINSIC.as_bytes(), &options).unwrap_err();
    assert!(matches!(&error, ptxsat::Error::Input(text) if text.contains("griddepcontrol")));
    assert!(ptxsat::compile("in.ll", KERNEL.as_bytes(), &options).is_ok());
}

#[test]
fn a_scalable_vector() {
    for ir in [
        "define void @lanes(<vscale x 4 x i32> %v) { ret void }",
        "define void @lanes() { %slot = alloca <vscale x 4 x i32> \n ret void }",
    ] {
        refuses(ir, &[], &["`lanes`", "scalable vector"]);
    }
}

#[test]
fn input_past_the_limits() {
    let nested =
        |depth| format!("\n@g = external global {}i8{}", "[1 x ".repeat(depth), "]".repeat(depth));
    ptxsat(&[], nested(1000)).success();
    refuses(nested(1001), &[], &["in.ll:2", "limit of 1000"]);
    ptxsat(&[], format!("; {0}\nsource_filename = \"{0}\"", "(".repeat(2000))).success();

    let huge =
        "define void @copies(ptr %p) { store [99999999 x i8] zeroinitializer, ptr %p \n ret void }";
    refuses(huge, &[], &["in.ll", "`copies`", "limit of 65536"]);
    let doubling = (0..60).map(|n| format!("%t{} = type {{ %t{n}, %t{n} }}\n", n + 1));
    let ir = doubling.collect::<String>() + "%t0 = type { i8 }\ndeclare %t20 @wide()";
    refuses(ir, &[], &["`wide`", "limit of 65536"]);
    let mut chain: Vec<_> =
        (0..1001).map(|n| format!("%t{} = type {{ %t{n} }}\n", n + 1)).collect();
    let rest = "%t0 = type { i8 }\ndeclare %t1001 @deep()";
    refuses(chain.concat() + rest, &[], &["in.ll:1001", "limit of 1000"]);
    chain.reverse();
    refuses(chain.concat() + rest, &[], &["`deep`", "limit of 1000"]);
    let passes =
        "define void @passes(ptr %p) { call void %p(ptr byval([999999999 x i8]) %p) \n ret void }";
    refuses(passes, &[], &["`passes`", "999999999 bytes by value"]);
    let zeros = "[999999999 x i8] zeroinitializer";
    ptxsat(&[], format!("@table = global {zeros}")).success();
    let variable = format!("@table = global {{ [999999999 x i8], i8 }} {{ {zeros}, i8 1 }}");
    refuses(variable, &[], &["`table`", "limit of 256 MiB"]);

    let folder = tempfile::tempdir().unwrap();
    let sparse = write(&folder, "huge.ll", "");
    fs::File::create(&sparse).unwrap().set_len(1 << 30).unwrap();
    ptxsat(&[&sparse], "").fails(2, &["huge.ll", "limit of 512 MiB"]);
    refuses(KERNEL, &["--rules", "/dev/zero"], &["/dev/zero", "limit of 16 MiB"]);
}

#[test]
fn missing_or_unreadable_side_files() {
    let folder = tempfile::tempdir().unwrap();
    refuses(KERNEL, &["--rules", "no-such.rules"], &["cannot read no-such.rules"]);
    refuses(KERNEL, &["--rules", folder.path().to_str().unwrap()], &["no .rules files"]);
    refuses(KERNEL, &["--cost", "no-such.toml"], &["no-such.toml"]);
    refuses(KERNEL, &["--set", "ld_parm=1"], &["ld_param"]);
    let latin = write(&folder, "latin.rules", b";; one\n;; caf\xe9\n");
    refuses(KERNEL, &["--rules", &latin], &["latin.rules:2", "UTF-8"]);

    refuses(KERNEL, &["--link", "no-such.bc"], &["cannot read no-such.bc"]);
    let broken = write(&folder, "broken.ll", "define oops");
    refuses(KERNEL, &["--link", &broken], &["broken.ll:1:8"]);
    let cut = write(&folder, "cut.bc", &bitcode_of(KERNEL)[..200]);
    refuses(KERNEL, &["--link", &cut], &["cut.bc", "bitcode"]);
    let host = write(&folder, "host.ll", "target triple = \"aarch64-linux-gnu\"");
    refuses(KERNEL, &["--link", &host], &["host.ll", "aarch64"]);
}

#[test]
fn a_scoped_atomic_on_a_vector_is_not_taken_for_one_on_an_integer() {
    let ir = "define ptx_kernel void @k(ptr %p, <2 x half> %v) {
          call <2 x half> @llvm.nvvm.atomic.add.gen.f.cta.v2f16.p0(ptr %p, <2 x half> %v)
          ret void
        }";
    let run = ptxsat(&[], ir);
    assert!(run.status == Some(2) || run.stdout.contains("f16"), "{run:?}");
}

/// LLVM 22 prints it as a generic store instead, which a later load has to see.
#[test]
fn a_store_through_an_unnamed_space_is_refused_from_llvm_23() {
    let ir = "define ptx_kernel void @k(ptr %in, ptr addrspace(2) %o, ptr noalias %r) {
      store i32 1, ptr addrspace(2) %o
      %v = load i32, ptr %in
      store i32 %v, ptr %r
      ret void
    }";
    if ptxsat(&["--version"], "").success().contains("(LLVM 22)") {
        let has_nc = |ir: &str| ptxsat(&["-"], ir).success().contains("ld.global.nc");
        assert!(!has_nc(ir));
        assert!(has_nc(&ir.replace("addrspace(2)", "addrspace(3)")));
    } else {
        refuses(ir, &[], &["in.ll", "`k`", "AddressSpace \"2\""]);
    }
}

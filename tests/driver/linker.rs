//! Several inputs, archives and `--opt`, and `ptxsat-linker`, which puts them to rustc's use.

use crate::{bitcode_of, common::*, write};
use std::{fs, process::Command};

const CRATE: &str = "declare i32 @helper(i32)
    define void @exported() { ret void }
    define void @private() { ret void }
    define ptx_kernel void @k(ptr %out) {
      %x = call i32 @helper(i32 20)
      store i32 %x, ptr %out
      ret void
    }";
const HELPER: &str = "define i32 @helper(i32 %x) { %y = add i32 %x, 22 \n ret i32 %y }";

/// As an `.rlib` is: bitcode among other members.
fn archive() -> Vec<u8> {
    let mut bytes = b"!<arch>\n".to_vec();
    for (name, data) in [("lib.rmeta/", b"rust".to_vec()), ("helper.o/", bitcode_of(HELPER))] {
        bytes.extend(format!("{name:16}{:32}{:<10}`\n", 0, data.len()).bytes());
        bytes.extend(data);
    }
    bytes
}

#[test]
fn inputs_are_joined_and_optimised_only_when_asked() {
    let folder = tempfile::tempdir().unwrap();
    let first = write(&folder, "crate.ll", CRATE);
    for second in [write(&folder, "helper.ll", HELPER), write(&folder, "lib.a", archive())] {
        let joined = ptxsat(&[&first, &second], "").success();
        assert!(joined.contains("call.uni") && !joined.contains(".extern"), "{joined}");
        let optimised = ptxsat(&[&first, &second, "--opt"], "").success();
        assert!(optimised.contains("], 42;") && !optimised.contains("call.uni"), "{optimised}");
    }
}

#[test]
fn bad_inputs_are_named() {
    let folder = tempfile::tempdir().unwrap();
    let (first, twin) = (write(&folder, "a.ll", HELPER), write(&folder, "twin.ll", HELPER));
    ptxsat(&[&first, &twin], "").fails(2, &["twin.ll", "helper"]);
    ptxsat(&[&first, &twin, "-o", &twin], "").fails(2, &["overwrite"]);
    ptxsat(&[&write(&folder, "cut.a", &archive()[..150])], "").fails(2, &["cut.a", "archive"]);
    ptxsat(&[&write(&folder, "empty.a", "!<arch>\n")], "").fails(2, &["no bitcode"]);
}

#[test]
fn a_whole_program_warns_of_what_nothing_defines() {
    ptxsat(&["--whole-program"], CRATE).fails(0, &["`k` uses `helper`, which nothing defines"]);
    assert_eq!(ptxsat(&[], CRATE).stderr, "");
    let prints = CRATE.replace("helper(i32 20)", "vprintf(ptr null, ptr null)");
    let prints = prints.replace("helper(i32)", "vprintf(ptr, ptr)");
    assert_eq!(ptxsat(&["--whole-program"], prints).stderr, "");
}

#[test]
fn the_optimiser_moves_no_load_over_a_grid_wait() {
    let ir =
        "define internal void @wait() { call void @llvm.nvvm.griddepcontrol.wait() \n ret void }
        define ptx_kernel void @k(ptr noalias %out, ptr noalias readonly %in) {
          %before = load i32, ptr %in
          call void @wait()
          %after = load i32, ptr %in
          %change = sub i32 %after, %before
          store i32 %change, ptr %out
          ret void
        }";
    let ptx = ptxsat(&["--opt"], ir).success();
    let (before, after) = ptx.split_once("griddepcontrol.wait").unwrap();
    assert!(before.contains("ld.global.b32") && after.contains("ld.global.b32"), "{ptx}");
}

#[test]
fn a_function_that_writes_nothing_hides_no_grid_wait() {
    let ir = "declare i32 @pure(i32) memory(none)
        define ptx_kernel void @k(ptr noalias %out, ptr noalias %in) {
          %x = load i32, ptr %in
          %y = call i32 @pure(i32 %x)
          store i32 %y, ptr %out
          ret void
        }";
    assert!(ptxsat(&["--opt"], ir).success().contains("ld.global.nc"));
}

#[test]
fn the_linker_takes_what_rustc_passes() {
    let folder = tempfile::tempdir().unwrap();
    let (object, rlib) = (
        write(&folder, "a b.rcgu.o", bitcode_of(CRATE)),
        write(&folder, "libcore.rlib", archive()),
    );
    let (output, kept) = (write(&folder, "crate.ptx", ""), folder.path().join("kept"));
    let listed = write(&folder, "arguments", format!("{}\n{rlib}\n", object.replace(' ', "\\ ")));
    let link = |flags: &str| {
        let mut linker = Command::new(env!("CARGO_BIN_EXE_ptxsat-linker"));
        linker.args(["--export-symbol", "k", "--export-symbol", "exported", &format!("@{listed}")]);
        linker.args(["-L", "/none", "--target", "nvptx64-nvidia-cuda", "--target-cpu", "sm_80"]);
        linker.args(["--target-feature=+ptx32,+ptx80", "-o", &output, "-Oz", "--debug"]);
        run(linker.env("PTXSAT_FLAGS", flags).env("PTXSAT_KEEP", &kept), "")
    };
    assert_eq!(link("").stderr, "");
    let ptx = fs::read_to_string(&output).unwrap();
    for part in ["by ptxsat", ".version 8.0\n.target sm_80", ".visible .func exported", "], 42;"] {
        assert!(ptx.contains(part), "no `{part}` in {ptx}");
    }
    assert!(!ptx.contains("private") && !ptx.contains("helper"), "{ptx}");
    assert!(ptxsat(&[kept.join("crate.bc").to_str().unwrap()], "").success().contains("], 42;"));

    link("--stock").success();
    assert!(!fs::read_to_string(&output).unwrap().contains("by ptxsat"));
    link("--stok").fails(2, &["PTXSAT_FLAGS", "--stock"]);
}

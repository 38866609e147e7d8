//! With clang. It needs no CUDA toolkit: a script stands in for `fatbinary`.

use crate::{NOT_USED, Project, SIGNATURE};
use std::fs;

const SOURCE: &str = r#"
#include "header.h"
struct Table { float values[16]; };
extern "C" __attribute__((global)) void scale(Table table, float *out, float by, int i, int j) {
  table.values[0] = by;
  out[0] = table.values[i & 15] / out[1] + by * j;
}
"#;
const HEADER: &str = r#"
struct dim3 { unsigned x, y, z; };
extern "C" int cudaSetupArgument(void *, unsigned long, unsigned long);
extern "C" int cudaLaunch(const void *);
extern "C" int cudaLaunchKernel(const void *, dim3, dim3, void **, unsigned long, void *);
"#;
const CUDA: &str =
    "-nocudainc -nocudalib --cuda-path=none --cuda-feature=+ptx80 --cuda-gpu-arch=sm_80 -O2 k.cu";

fn project() -> Project {
    let project = Project::new();
    project.write("k.cu", SOURCE);
    project.write("header.h", HEADER);
    project
}

fn to_ptx(compiler: &str, flags: &str) -> String {
    format!("{compiler} {CUDA} --cuda-device-only -S -o k.ptx {flags}")
}

#[track_caller]
fn compiles_to_our_ptx(compiler: &str) {
    let project = project();
    project.run_quietly(&to_ptx(compiler, ""));
    assert!(project.read("k.ptx").contains("local_depot"));
    for flags in ["", "-g", "-fgpu-rdc", "--offload-new-driver", "--no-offload-new-driver"] {
        project.run_quietly(&to_ptx(&format!("launch {compiler}"), flags));
        let ptx = project.read("k.ptx");
        assert!(ptx.contains(SIGNATURE) && !ptx.contains("local_depot"), "{flags}: {ptx}");
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang-22")]
fn device_code_is_ours() {
    compiles_to_our_ptx("clang-22");
}

#[test]
#[cfg_attr(not(has_old_clang), ignore = "needs clang-19")]
fn an_older_clang_works_too() {
    compiles_to_our_ptx("clang-19");
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang-22")]
fn with_stock_the_instructions_are_clangs() {
    let project = project();
    let instructions = || {
        let ptx = project.read("k.ptx");
        let lines = ptx.lines().filter(|line| line.starts_with('\t') && line.ends_with(';'));
        Vec::from_iter(lines.map(String::from))
    };
    for flags in [
        "",
        "-O0",
        "-ffast-math",
        "-ffp-contract=off",
        "-mllvm -nvptx-prec-divf32=0",
        "-mllvm -nvptx-fma-level=0",
    ] {
        project.run_quietly(&to_ptx("clang-22", flags));
        let theirs = instructions();
        project.run_quietly(&to_ptx("PTXSAT_FLAGS=--stock launch clang-22", flags));
        assert!(theirs.len() > 10);
        assert_eq!(instructions(), theirs, "{flags}");
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang-22")]
fn an_object_holds_our_code_for_each_gpu_with_its_depfile_and_database() {
    let project = project();
    fs::create_dir(project.path("bin")).unwrap();
    let find = |option| format!(r#"while [ "$1" != {option} ]; do shift; done; out=$2; shift 2"#);
    let copy = r#"for word; do case $word in *.s) cat "$word";; esac; done > "$out""#;
    project.script("bin/ptxas", &format!("{}; {copy}", find("--output-file")));
    let join = r#"for word; do case $word in *file=*) cat "${word##*file=}";; esac; done > "$out""#;
    project.script("bin/fatbinary", &format!("{}; {join}", find("--create")));
    for driver in ["--offload-new-driver", "--no-offload-new-driver"] {
        project.run_quietly(&format!(
            "PATH=$PWD/bin:$PATH launch clang-22 {CUDA} --cuda-gpu-arch=sm_75 {driver} \
             --ptxas-path=bin/ptxas -c -o k.o -MD -MF k.d"
        ));
        let object = project.read("k.o");
        assert!(object.contains(".target sm_75") && object.contains(".target sm_80"), "{driver}");
        assert!(object.contains(SIGNATURE) && !object.contains("local_depot"), "{driver}");
        assert!(project.read("k.d").contains("k.o: k.cu header.h"));
    }
    project.run_quietly(&to_ptx("clang-22", "-MJ k.json"));
    let theirs = project.read("k.json");
    fs::remove_file(project.path("k.json")).unwrap();
    project.run_quietly(&to_ptx("launch clang-22", "-MJ k.json"));
    assert_eq!(project.read("k.json"), theirs);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang-22")]
fn other_commands_pass_through() {
    let project = project();
    project.write("main.c", "int main(void) { return 7; }");
    project.run_quietly("PTXSAT_FLAGS=--nonsense launch clang-22 main.c -o main");
    assert_eq!(project.run("./main").status, Some(7));
    for flags in ["--version", "-E main.c", &format!("{CUDA} -fsyntax-only")] {
        let line = format!("clang-22 {flags}");
        assert_eq!(project.run_quietly(&format!("launch {line}")), project.run_quietly(&line));
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang-22")]
fn the_compilers_messages_come_once_and_unchanged() {
    let project = project();
    let back_end_error = "void no() __attribute__((device, error(\"never\")));
        __attribute__((device)) void f() { no(); }";
    let back_end_warning = &back_end_error.replace("error", "warning");
    for (extra, flags) in [
        ("#warning careful", ""),
        ("int wrong = ;", ""),
        (back_end_error, ""),
        (back_end_warning, ""),
        (back_end_warning, "-Werror"),
        ("#warning careful", "-Xcuda-ptxas -v -Qunused-arguments"),
    ] {
        project.write("k.cu", &format!("{SOURCE}{extra}\n"));
        let [theirs, ours] =
            ["clang-22", "launch clang-22"].map(|it| project.run(&to_ptx(it, flags)));
        assert!(theirs.stderr.contains("k.cu:"), "{}", theirs.stderr);
        assert_eq!((ours.status, ours.stderr), (theirs.status, theirs.stderr));
    }
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang-22")]
fn if_we_fail_clang_does_the_job_and_we_say_why() {
    let project = project();
    project.write("bad.rules", "(rule");
    for (flags, parts) in [
        ("'--rules bad.rules'", &[NOT_USED, "bad.rules", "To report this"][..]),
        ("--stok", &[NOT_USED, "PTXSAT_FLAGS", "--stock"]),
        ("'--cost none.toml'", &[NOT_USED, "none.toml"]),
    ] {
        project.write("k.ptx", "");
        project.run(&to_ptx(&format!("PTXSAT_FLAGS={flags} launch clang-22"), "")).fails(0, parts);
        assert!(project.read("k.ptx").contains("local_depot"));
    }
    let lto = format!("launch clang-22 {CUDA} -fgpu-rdc -foffload-lto --offload-new-driver -c");
    project.run(&lto).fails(0, &[NOT_USED, "-foffload-lto"]);
    project.write("f.c", "int f(void) { return 1; }");
    project
        .run("launch clang-22 --target=nvptx64-nvidia-cuda -S f.c")
        .fails(0, &[NOT_USED, "no GPU"]);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang-22")]
fn standard_input_response_files_and_odd_names_work() {
    let project = project();
    let flags = CUDA.replace("k.cu", "--cuda-device-only -S -I. -x cuda");
    let ptx = project.run_quietly(&format!("launch clang-22 {flags} - -o - < k.cu"));
    assert!(ptx.contains(SIGNATURE));
    project.write("a \"$b`.cu", SOURCE);
    project.write("flags", &flags);
    project.run_quietly("PTXSAT_KEEP=kept launch clang-22 @flags 'a \"$b`.cu' -o '$(c).ptx'");
    assert!(project.read("$(c).ptx").contains(SIGNATURE));
    assert_eq!(fs::read_dir(project.path("kept")).unwrap().count(), 2);
}

#[test]
#[cfg_attr(not(has_clang), ignore = "needs clang-22")]
fn the_jobs_run_where_the_driver_would_run_them() {
    let project = Project::new();
    fs::create_dir(project.path("inner")).unwrap();
    project.write("inner/k.cu", SOURCE);
    project.write("inner/header.h", HEADER);
    project.script("wrapper", r#"cd inner && exec clang-22 "$@""#);
    for compiler in [
        "./wrapper",
        "clang-22 -working-directory=$PWD/inner",
        "clang-22 -ffile-compilation-dir=/ -working-directory=$PWD/inner",
    ] {
        project.write("inner/k.ptx", "");
        project.run_quietly(&to_ptx(&format!("launch {compiler}"), ""));
        assert!(project.read("inner/k.ptx").contains(SIGNATURE), "{compiler}");
    }
}

#[test]
#[cfg_attr(not(all(has_clang, has_ccache)), ignore = "needs clang-22 and ccache")]
fn ccache_works_on_either_side() {
    for launcher in ["launch ccache", "ccache launch"] {
        let project = project();
        let build = |start: &str| {
            project.write("k.ptx", "");
            project.run_quietly(&to_ptx(&format!("{start} clang-22"), ""));
            project.read("k.ptx").contains(SIGNATURE)
        };
        assert!(!build("ccache"));
        assert!(build(launcher) && build(launcher), "{launcher}");
        assert!(!build("ccache"));
        if launcher == "launch ccache" {
            assert!(!build("PTXSAT_FLAGS=--stock launch ccache"));
            let counts = project.run_quietly("ccache --print-stats");
            assert!(counts.contains("direct_cache_hit\t2\n"), "{counts}");
        }
    }
}

#[test]
#[cfg_attr(not(all(has_clang, has_ccache)), ignore = "needs clang-22 and ccache")]
fn a_kernels_section_reaches_the_build_past_the_cache() {
    let project = project();
    project.write("mine.toml", "extends = 'fitted.toml'");
    let copies = |fitted: &str| {
        project.write("fitted.toml", fitted);
        project.run_quietly(&to_ptx("PTXSAT_FLAGS=--cost=mine.toml launch ccache clang-22", ""));
        project.read("k.ptx").contains("local_depot")
    };
    assert!(!copies("kernel.another.select = 100000"));
    assert!(copies("kernel.scale.select = 100000"));
}

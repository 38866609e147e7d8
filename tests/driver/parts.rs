//! Printing in parts, and the number of threads.

use crate::common::{Run, assemble, command, ptxsat, run};
use std::{fs, process::Command};

/// Enough kernels for two parts. The last one also does `extra`.
fn large_module(extra: &str) -> String {
    let mut module = String::from(
        "define internal void @put({i32, i32} %x, ptr %p) noinline {
           store {i32, i32} %x, ptr %p
           ret void
         }\n",
    );
    for kernel in 0..40 {
        module += &format!("define ptx_kernel void @k{kernel}(ptr %p, i32 %v0, ptr %f) {{\n");
        for step in 0..80 {
            let operation = ["mul", "xor"][step % 2];
            module +=
                &format!("%v{} = {operation} i32 %v{step}, {}\n", step + 1, kernel + step + 3);
        }
        module += "%slot = alloca [9 x i32]
                   %pair = insertvalue {i32, i32} zeroinitializer, i32 %v80, 1
                   call void @put({i32, i32} %pair, ptr %p)
                   %is_zero = icmp eq i32 %v80, 0
                   br i1 %is_zero, label %call, label %end
                   call: call void %f(ptr %slot)
                   br label %end
                   end:\n";
        module += &format!("{}\nret void\n}}\n", if kernel == 39 { extra } else { "" });
    }
    module
}

/// How many parts were printed at once, by the log.
#[track_caller]
fn most_threads(run: &Run) -> usize {
    let counts = run.stderr.lines().filter_map(|line| line.split_once("threads=")?.1.parse().ok());
    counts.max().expect(&run.stderr)
}

#[test]
fn the_bytes_do_not_depend_on_the_threads() {
    let module = large_module("");
    let one = ptxsat(&["-j1", "-v"], &module);
    one.fails(0, &["printed the module in"]);
    let eight = ptxsat(&["-j8", "-v"], &module);
    assert_eq!([&one, &eight].map(most_threads), [1, 2]);
    assert_eq!(one.stdout, eight.stdout);
    for flag in ["--no-split", "--stock", "-time-passes"] {
        assert!(!ptxsat(&[flag, "-v"], &module).stderr.contains("parts"), "{flag}");
    }
}

#[test]
#[cfg_attr(not(all(has_ptxas, has_nvdisasm)), ignore = "needs ptxas and nvdisasm")]
fn the_machine_code_is_that_of_the_whole() {
    let (module, folder) = (large_module(""), tempfile::tempdir().unwrap());
    assemble(&ptxsat(&[], &module).success(), "sm_90");
    let [parts, whole] = ["-j2", "--no-split"].map(|flag| {
        let cubin = folder.path().join("module.cubin");
        run(command().args([flag, "--emit=cubin", "-o"]).arg(&cubin), &module).success();
        run(Command::new("nvdisasm").arg("-c").arg(&cubin), "").success()
    });
    assert!(parts.contains(".text.k39") && parts == whole);
}

#[test]
fn what_llvm_says_of_a_part_is_said_of_the_whole() {
    let warns = "declare void @old() \"dontcall-warn\"=\"too old\"\n".to_owned();
    let lacking = "call void @llvm.nvvm.wgmma.fence.sync.aligned()";
    for (module, status, words) in [
        (warns + &large_module("call void @old()"), 0, "too old"),
        (large_module(lacking), 2, "in function `k39`"),
    ] {
        let [parts, whole] = ["-j2", "--no-split"].map(|flag| ptxsat(&[flag], &module));
        parts.fails(status, &[words]);
        assert_eq!((parts.stdout, parts.stderr), (whole.stdout, whole.stderr));
    }
    let module = large_module(lacking);
    let error = ptxsat::compile("k.ll", module.as_bytes(), &Default::default()).unwrap_err();
    assert!(matches!(error, ptxsat::Error::Input(message) if message.contains("`k39`")));
}

/// Runs ptxsat with a jobserver that has `tokens`, and also gives those that it has at the end.
fn under_jobserver(tokens: &str, module: &str) -> (Run, String) {
    let folder = tempfile::tempdir().unwrap();
    let script = "mkfifo tokens; exec 7<>tokens; printf \"$1\" >&7
                  MAKEFLAGS='-j9 --jobserver-auth=7,7' \"$0\" -v; status=$?
                  echo >&7; head -n 1 <&7 >left; exit $status";
    let mut shell = Command::new("sh");
    shell.args(["-c", script, env!("CARGO_BIN_EXE_ptxsat"), tokens]).current_dir(&folder);
    let ran = run(shell.env("RAYON_NUM_THREADS", "8").env_remove("CARGO_MAKEFLAGS"), module);
    (ran, fs::read_to_string(folder.path().join("left")).unwrap().trim().into())
}

#[test]
fn threads_are_borrowed_from_a_jobserver_and_given_back() {
    let dies = large_module("call void @llvm.nvvm.wgmma.fence.sync.aligned()");
    for (tokens, module, status, threads) in
        [("", large_module(""), 0, 1), ("+", large_module(""), 0, 2), ("+++", dies, 2, 2)]
    {
        let (ran, left) = under_jobserver(tokens, &module);
        assert_eq!((ran.status, most_threads(&ran), &*left), (Some(status), threads, tokens));
    }
}

#[test]
fn a_parallel_build_with_no_jobserver_gets_one_thread() {
    let module = large_module("");
    let threads = |make_flags: &str, flags: &[&str], wanted: usize| {
        let mut program = command();
        program.env("MAKEFLAGS", make_flags).env_remove("CARGO_MAKEFLAGS");
        let ran = run(program.env_remove("RAYON_NUM_THREADS").arg("-v").args(flags), &module);
        assert_eq!(most_threads(&ran), wanted, "{make_flags} {flags:?}");
    };
    threads("-j", &[], 1);
    threads("-j4 --jobserver-auth=97,98", &[], 1);
    threads("", &["--in-build"], 1);
    threads("", &["--in-build", "-j2"], 2);
}

//! `ptxsat cost kit`, with input kernels.

use std::fs;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::common::{self, Run, assemble, ptxsat};

const TWO_SELECTS: &str = "examples/two-selects.ll";
const NO_PTXAS: &str = "no-such-ptxas";

struct Kit {
    folder: TempDir,
    run: Run,
}

impl Kit {
    fn new(arguments: &[&str], stdin: &str) -> Self {
        Self::with_ptxas(NO_PTXAS, arguments, stdin)
    }

    fn with_ptxas(ptxas: &str, arguments: &[&str], stdin: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let first = ["cost", "kit", "--threads", "4096", "-o", folder.path().to_str().unwrap()];
        let mut command = common::command();
        command.env("PTXAS", ptxas).args(first).args(arguments);
        Self { run: common::run(&mut command, stdin), folder }
    }

    fn read(&self, file: &str) -> String {
        fs::read_to_string(self.folder.path().join(file)).unwrap()
    }

    #[track_caller]
    fn kernels(&self) -> Vec<Value> {
        self.run.fails(0, &[]);
        let manifest: Value = serde_json::from_str(&self.read("manifest.json")).unwrap();
        let groups = manifest["groups"].as_array().unwrap().iter();
        groups.filter(|group| group["kind"] == "kernel").cloned().collect()
    }
}

/// A kernel `@k`, whose body has the thread's index in the grid as `%i`.
fn kernel(parameters: &str, body: &str) -> String {
    format!(
        "define ptx_kernel void @k({parameters}) {{
           %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
           %size = call i32 @llvm.nvvm.read.ptx.sreg.ntid.x()
           %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %first = mul i32 %block, %size
           %i = add i32 %first, %thread
           {body}
           ret void
         }}\n"
    )
}

#[test]
fn each_version_is_what_its_name_compiles_to() {
    let kit = Kit::new(&[TWO_SELECTS], "");
    let versions = kit.kernels()[0]["versions"].as_array().unwrap().clone();
    let names = Vec::from_iter(versions.iter().map(|version| version["name"].as_str().unwrap()));
    assert_eq!(names, ["stock", "ptxsat", "instruction=5", "ld_param=41"]);
    for (name, version) in names.into_iter().zip(&versions) {
        let flags = match name {
            "stock" => &["--stock"][..],
            "ptxsat" => &[],
            _ => &["--set", name],
        };
        let ptx = ptxsat(&[&[TWO_SELECTS], flags].concat(), "").success();
        assert_eq!(kit.read(version["ptx"].as_str().unwrap()), ptx, "{name}");
    }
    let converted_once = json!({
        "cvta_param": 1.0, "ld_generic": 1.0, "ld_param": 1.0, "ld_param_indexed": 1.0,
        "select": 2.0, "st_global": 1.0, "instruction": 2.0,
    });
    assert_eq!((&versions[0]["counts"], &versions[2]["counts"]), (&Value::Null, &converted_once));
}

#[test]
fn a_version_whose_costs_change_a_rewrite_before_planning_is_timed_but_not_fitted() {
    // Under these costs the slots are only just worth their selects.
    let slots = "%one = alloca float
                 %other = alloca float
                 store float 1.0, ptr %one
                 store float 2.0, ptr %other
                 %slot = select i1 %d, ptr %one, ptr %other
                 store float %s, ptr %slot
                 %kept = load float, ptr %one
                 store float %kept";
    let module = fs::read_to_string(common::repository(TWO_SELECTS)).unwrap();
    let module = module.replace("store float %s", slots);
    let kit = Kit::new(&["-", "--set", "live_value=52"], &module);
    let versions = kit.kernels()[0]["versions"].as_array().unwrap()[1..].to_vec();
    for version in &versions {
        let costs = version["costs"].as_object().unwrap().iter();
        let flags = Vec::from_iter(costs.map(|(key, cost)| format!("--set={key}={cost}")));
        let ptx = common::run(common::command().arg("-").args(flags), &module).success();
        assert_eq!(kit.read(version["ptx"].as_str().unwrap()), ptx, "{}", version["name"]);
    }
    assert!(versions[0]["counts"].is_object());
    assert!(versions.iter().any(|version| version["counts"].is_null()), "{versions:?}");
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn versions_assemble_for_the_kit_not_the_module() {
    let kit = Kit::new(&["tests/cases/core/zig-saxpy.ll", "--arch", "sm_80", "--plans", "2"], "");
    let versions = kit.kernels()[0]["versions"].as_array().unwrap().clone();
    assert_eq!(versions.len(), 3);
    for version in versions {
        assemble(&kit.read(version["ptx"].as_str().unwrap()), "sm_80");
    }
}

#[test]
fn a_crash_of_stock_llvm_costs_only_its_version() {
    let case = "tests/cases/core/acquire-load-of-restrict-flag.ll";
    let kit = Kit::new(&[case], "");
    let stock_works = ptxsat(&[case, "--stock"], "").status == Some(0);
    let first = if stock_works { "stock" } else { "ptxsat" };
    assert_eq!(kit.kernels()[0]["versions"][0]["name"], first);
    assert_eq!(kit.run.stderr.contains("no stock version"), !stock_works);
}

#[test]
fn every_thread_gets_work_and_memory() {
    // Only a length of exactly the grid's size lets a thread through.
    let body = "%row = load ptr, ptr %rows
                %seen = load volatile i8, ptr %row
                %blocks = call i32 @llvm.nvvm.read.ptx.sreg.nctaid.x()
                %all = mul i32 %blocks, %size
                %fits = icmp eq i32 %n, %all
                br i1 %fits, label %work, label %done
                work:
                %at = getelementptr [3 x i32], ptr %row, i32 %i, i32 2
                store i32 %i, ptr %at
                br label %done
                done:";
    let module = kernel("ptr %rows, i32 %n", body);
    let launch = &Kit::new(&["-"], &module).kernels()[0]["launch"];
    assert_eq!((&launch["grid"], &launch["block"]), (&json!([16, 1, 1]), &json!([256, 1, 1])));
    assert_eq!(launch["arguments"][1]["fill"], json!({ "repeat": "00100000" }));
    let follow = |holder: &Value| {
        let slot = &holder["pointers"][0];
        (&launch["buffers"][slot["buffer"].as_u64().unwrap() as usize], slot["target"].as_u64())
    };
    let (rows, target) = follow(&launch["arguments"][0]);
    assert_eq!(rows["pointers"][0]["offset"].as_u64(), target);
    let (row, target) = follow(rows);
    assert!(row["size"].as_u64().unwrap() >= target.unwrap() + 12 * 4096);
    assert_eq!(row["scratch"], false);
}

#[test]
fn a_block_is_halved_to_fit_shared_memory() {
    let body = "%mine = getelementptr i32, ptr addrspace(3) @tile, i32 %thread
                store i32 1, ptr addrspace(3) %mine
                %at = getelementptr i32, ptr %p, i32 %i
                store i32 %i, ptr %at";
    let module = kernel("ptr %p", body) + "@tile = addrspace(3) global [128 x i32] undef";
    let launch = &Kit::new(&["-"], &module).kernels()[0]["launch"];
    assert_eq!((&launch["grid"][0], &launch["block"][0]), (&json!(32), &json!(128)));
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn a_plan_with_the_machine_code_of_another_is_left_out() {
    let names = |ptxas| {
        // Only so cheap a split is kept with a generic load in one arm.
        let flags = [TWO_SELECTS, "--set=instruction=0", "--set=code_size=0"];
        let versions = Kit::with_ptxas(ptxas, &flags, "").kernels()[0]["versions"].clone();
        Vec::from_iter(versions.as_array().unwrap().iter().map(|version| version["name"].clone()))
    };
    let mut all = names(NO_PTXAS);
    assert_eq!(all.remove(2), "ld_generic=32");
    assert_eq!(names("ptxas"), all);
}

#[test]
fn buffers_with_races_are_not_compared() {
    for (body, racy) in [
        ("store i32 7, ptr %p", false),
        ("store i32 %thread, ptr %p", true),
        ("store i32 %block, ptr %p", true),
        ("%v = load i32, ptr %p\n%w = add i32 %v, 1\nstore i32 %w, ptr %p", true),
    ] {
        let kit = Kit::new(&["-"], &kernel("ptr %p", body));
        assert_eq!(kit.kernels()[0]["launch"]["buffers"][0]["scratch"], racy, "{body}");
        assert_eq!(kit.run.stderr.contains("will not be compared"), racy);
    }
}

/// Only a block in the middle of the grid goes wrong.
const FAULT_IN_BLOCK_9: &str = "%gap = sub i32 %block, 9
                               %v = udiv i32 1, %gap
                               %at = getelementptr i32, ptr %p, i32 %i
                               store i32 %v, ptr %at";

#[test]
fn a_kernel_with_no_safe_launch_is_skipped() {
    let counter = kernel("", "store i32 1, ptr addrspace(1) @n") + "@n = addrspace(1) global i32 0";
    for (module, reason) in [
        (kernel("ptr %p", FAULT_IN_BLOCK_9), "a division by zero"),
        (kernel("ptr %p", ""), "the last block writes nothing"),
        (kernel("ptr addrspace(3) %p", "store i8 0, ptr addrspace(3) %p"), "into shared memory"),
        (kernel("", "call void @f()") + "declare void @f()", "does not define @f"),
        (counter, "it writes @n"),
    ] {
        let kit = Kit::new(&["-"], &module);
        kit.run.fails(0, &["k: skipped", reason]);
        assert!(kit.kernels().is_empty());
    }
}

#[test]
fn a_kernel_that_takes_too_long_to_check_is_skipped() {
    let module = kernel("ptr %p", "store i32 7, ptr %p");
    let kit = Kit::new(&["-", "--threads", "16777216", "--timeout", "1"], &module);
    kit.run.fails(0, &["k: skipped", "ran out of time"]);
}

#[test]
fn a_given_launch_is_taken_if_it_is_safe() {
    let with_blocks = |name: &str, blocks: u32| {
        let file = tempfile::NamedTempFile::new().unwrap();
        let launch = format!(
            "version = 1
             [[launch]]
             kernel = '{name}'
             grid = [{blocks}]
             block = [32]
             arguments = [[{{ pointer = 'out' }}]]
             buffers = {{ out = [{{ zeros = 2048 }}] }}"
        );
        fs::write(&file, launch).unwrap();
        let flags = ["-", "--inputs", file.path().to_str().unwrap()];
        Kit::new(&flags, &kernel("ptr %p", FAULT_IN_BLOCK_9))
    };
    let launch = &with_blocks("k", 9).kernels()[0]["launch"];
    assert_eq!((&launch["grid"][0], &launch["buffers"][0]["size"]), (&json!(9), &json!(2048)));

    let unsafe_kit = with_blocks("k", 10);
    unsafe_kit.run.fails(2, &["the given launch has a division by zero"]);
    assert_eq!(fs::read_dir(&unsafe_kit.folder).unwrap().count(), 0);
    with_blocks("j", 9).run.fails(2, &["there is no kernel @j"]);
}

//! Instructions that rule files declare.

use crate::common::{assemble, ptxsat, repository};
use crate::write;
use std::fs;
use tempfile::tempdir;

const KERNEL: &str = "examples/scale.ll";
const EXPERIMENTS: [(&str, &[&str]); 3] = [
    (
        "examples/rules/streaming.rules",
        &["ld.global.cs.b32", "ld.global.nc.b32", "st.global.cs.b32"],
    ),
    (
        "examples/rules/prefetch.rules",
        &["ld.global.nc.L2::128B.b32", "ld.global.nc.b32", "st.global.b32"],
    ),
    ("examples/rules/uniform.rules", &["ld.global.nc.b32", "ldu.global.b32", "st.global.b32"]),
];

const EVERYWHERE: &str = "tests/rules/everywhere.rules";

/// The opcodes of the global accesses, sorted.
fn accesses(ptx: &str) -> Vec<&str> {
    let is_access = |word: &&str| word.contains(".global") && word.starts_with(['l', 's']);
    let mut found = Vec::from_iter(ptx.split_whitespace().filter(is_access));
    found.sort_unstable();
    found
}

/// Whether each access is a store, and its bits.
fn widths(ptx: &str) -> Vec<(bool, u32)> {
    let width = |opcode: &&str| {
        let numbers = opcode.split('.').filter_map(|part| part[1..].parse::<u32>().ok());
        (opcode.starts_with("st"), numbers.product())
    };
    let mut found = Vec::from_iter(accesses(ptx).iter().map(width));
    found.sort_unstable();
    found
}

fn compile(module: &str, flags: &[&str]) -> String {
    let run = ptxsat(&[&["-"], flags].concat(), module);
    assert_eq!(run.stderr, "");
    run.success()
}

fn kernel() -> String {
    fs::read_to_string(repository(KERNEL)).unwrap()
}

#[test]
fn each_experiment_prints_its_instruction_and_passes() {
    for (rules, expected) in EXPERIMENTS {
        assert_eq!(accesses(&compile(&kernel(), &["--rules", rules])), expected);
        ptxsat(&["check", KERNEL, "--rules", rules], "").prints(0, &["passed"]);
        ptxsat(&["rules", "test", rules], "").prints(0, &["all passed"]);
        ptxsat(&["rules", "verify", rules, "--kernels", "2", "--input", KERNEL], "")
            .prints(0, &[" 0 refuted"]);
    }
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn ptxas_takes_each_experiment_at_each_width() {
    let widths = fs::read_to_string(repository("tests/rules/kernels/widths.ll")).unwrap();
    for (rules, _) in EXPERIMENTS {
        for (arch, ptx) in [("sm_90", "8.7"), ("sm_100", "8.8")] {
            assemble(&compile(&widths, &["--rules", rules, "--arch", arch, "--ptx", ptx]), arch);
        }
    }
}

#[test]
fn no_access_loses_width_or_changes_a_result() {
    let module = fs::read_to_string(repository("tests/rules/kernels/widths.ll")).unwrap();
    for flags in [&["-O3"][..], &["-O0"], &["--arch", "sm_100", "--ptx", "8.8"]] {
        let with_rules = [flags, &["--rules", EVERYWHERE]].concat();
        let (plain, declared) = (compile(&module, flags), compile(&module, &with_rules));
        ptxsat(&[&["check", "-", "--launches", "3"], &with_rules[..]].concat(), &module)
            .prints(0, &["passed"]);
        if flags != ["-O0"] {
            assert!(accesses(&declared).iter().all(|it| it.contains(".cg.")), "{declared}");
            assert_eq!(widths(&declared), widths(&plain), "{flags:?}");
            assert!(declared.contains(".cg.s8") && declared.contains(".cg.s16"), "{declared}");
        }
    }
}

#[test]
fn an_access_stays_plain_if_it_is_too_wide_or_ordered_or_the_target_is_too_old() {
    let folder = tempdir().unwrap();
    let module = "define ptx_kernel void @k(ptr addrspace(1) %p, ptr addrspace(1) %q) {
        %wide = load <4 x i32>, ptr addrspace(1) %p
        store <4 x i32> %wide, ptr addrspace(1) %q
        %ordered = load volatile i32, ptr addrspace(1) %q
        store i32 %ordered, ptr addrspace(1) %p
        ret void
    }";
    let rules = write(
        &folder,
        "cg.rules",
        include_str!("everywhere.rules").replace(":widest 32", ":widest 8 :targets (sm_80)"),
    );
    let printed = |arch| accesses(&compile(module, &["--rules", &rules, "--arch", arch])).join(" ");
    assert_eq!(
        printed("sm_80"),
        "ld.global.v4.b32 ld.volatile.global.b32 st.global.cg.b32 st.global.v4.b32"
    );
    assert!(!printed("sm_75").contains(".cg"));
    ptxsat(
        &["explain", "-", "--rules", &rules, "--arch", "sm_75", "--why-not", "store-cg"],
        module,
    )
    .prints(0, &["`st.cg` needs sm_80"]);
}

#[test]
fn an_argument_that_is_read_with_gaps_is_not_copied() {
    let module = "define ptx_kernel void @k(ptr %out, ptr byval([4 x i32]) align 16 %a) {
        %first = load i32, ptr %a, align 16
        %third.at = getelementptr i32, ptr %a, i32 2
        %third = load i32, ptr %third.at, align 8
        %fourth.at = getelementptr i32, ptr %a, i32 3
        %fourth = load i32, ptr %fourth.at
        %difference = sub i32 %first, %third
        %result = xor i32 %difference, %fourth
        store i32 %result, ptr %out
        ret void
    }";
    let ptx = compile(module, &["--rules", EVERYWHERE]);
    assert!(ptx.contains("st.global.cg") && !ptx.contains("local"), "{ptx}");
    ptxsat(&["check", "-", "--rules", EVERYWHERE], module).prints(0, &["passed"]);
}

#[test]
fn odd_types_are_moved_as_they_lie_in_memory() {
    let types = ["<4 x i1>", "<3 x half>", "<7 x i8>", "<2 x i24>", "i40", "i56", "ppc_fp128"];
    let kernel = |(index, ty)| {
        format!(
            "define ptx_kernel void @k{index}(ptr noalias %to, ptr noalias %from) {{
               %value = load {ty}, ptr %from, align 16
               store {ty} %value, ptr %to, align 4
               ret void
             }}\n"
        )
    };
    let module = String::from_iter(types.iter().enumerate().map(kernel));
    ptxsat(&["check", "-", "--arch", "sm_100", "--rules", EVERYWHERE], module)
        .prints(0, &["passed"]);
}

#[test]
fn its_cost_decides_and_the_tools_name_it() {
    let rules = ["--rules", "examples/rules/uniform.rules"];
    assert!(
        !compile(&kernel(), &[&rules[..], &["--set", "ldu_global=31"]].concat()).contains("ldu")
    );
    ptxsat(&[&["explain", KERNEL], &rules[..]].concat(), "").prints(0, &["ldu.global"]);
    ptxsat(&[&["rules", "list"], &rules[..]].concat(), "")
        .prints(0, &["ldu_global", "invariant, uniform"]);
}

#[test]
fn a_rule_that_ignores_a_need_is_warned_of_and_refuted() {
    let text = fs::read_to_string(repository("examples/rules/uniform.rules")).unwrap();
    let (rules, _) = text.split_once("(test").unwrap();
    let folder = tempdir().unwrap();
    for (need, problem) in
        [("uniform", "lanes of a warp use different"), ("invariant", "a non-coherent")]
    {
        let file = write(&folder, "wrong.rules", rules.replace(&format!("({need} ?site)"), ""));
        ptxsat(&["rules", "verify", &file], "")
            .prints(1, &[&format!("load-uniform: REFUTED: {problem}")]);
        let run = ptxsat(
            &["-", "--rules", &file],
            kernel().replace("noalias", ["noalias", ""][usize::from(need == "invariant")]),
        );
        run.fails(0, &[&format!("`ldu` is used where `{need}` is not proved")]);
    }
}

#[test]
fn check_holds_a_declaration_to_its_needs_and_to_what_ptx_says() {
    let folder = tempdir().unwrap();
    let check = |opcode: &str, needs: &str| {
        let text = format!(
            "(instruction mine :ptx {opcode} :equals (ld global) :needs ({needs}) :cost (mine 1))
             (rule everywhere (ld global ?site ?p) => (mine ?site ?p))"
        );
        ptxsat(&["check", KERNEL, "--rules", &write(&folder, "mine.rules", text)], "")
    };
    check("ld.global.future", "").prints(0, &["passed"]);
    check("ld.global.future", "uniform").prints(1, &["different addresses", "everywhere"]);
    check("ldu.global", "").prints(1, &["different addresses"]);
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn an_opcode_a_target_or_a_width_that_ptxas_refuses_is_shown() {
    let text = fs::read_to_string(repository("examples/rules/uniform.rules")).unwrap();
    let folder = tempdir().unwrap();
    for mistake in ["ldu.global.cz", "ld.global.L2::256B", "ldu.global :widest 32"] {
        let file = write(&folder, "typo.rules", text.replace("ldu.global", mistake));
        let parts = ["ptxas refuses", "typo.rules:8:1"];
        ptxsat(&["rules", "test", &file], "").prints(1, &parts);
        ptxsat(&["rules", "verify", &file], "").fails(2, &parts);
    }
}

//! Costs for one kernel.

use std::fs;

use crate::common::{Run, ptxsat};

/// Three kernels that each read an argument or a buffer, once themselves and once in a helper.
pub fn module() -> String {
    let kernel = |name| {
        format!(
            "define ptx_kernel void @{name}(ptr byval([64 x i32]) align 4 %a, ptr %g, ptr %out, i1 %c, i8 %n) {{
               %i = and i8 %n, 63
               %p = select i1 %c, ptr %a, ptr %g
               %at = getelementptr inbounds i32, ptr %p, i8 %i
               %x = load i32, ptr %at
               call void @outer(ptr %out, i32 %x)
               ret void
             }}\n"
        )
    };
    let helpers = "target triple = \"nvptx64-nvidia-cuda\"
        define internal void @outer(ptr %out, i32 %x) noinline {
          call void @inner(ptr %out, i32 %x)
          ret void
        }
        define void @inner(ptr %out, i32 %x) noinline {
          %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
          %at = getelementptr i32, ptr %out, i32 %block
          store i32 %x, ptr %at
          ret void
        }\n";
    helpers.to_owned() + &["first", "_ZN3sim6secondEv", "third"].map(kernel).concat()
}

/// The text of a function, and then that of each function that it calls.
pub fn code_of(ptx: &str, name: &str) -> String {
    let is_header = |(at, _): &(usize, _)| {
        let rest = &ptx[*at..];
        rest.find('{').is_some_and(|body| !rest[..body].contains(';'))
    };
    let (start, _) = ptx.match_indices(&format!(" {name}(")).find(is_header).unwrap();
    let own = ptx[start..].split_once("\n}").unwrap().0;
    let calls = own.split("call.uni ").skip(1).map(|call| call.split(',').next().unwrap().trim());
    calls.fold(own.into(), |code, callee| code + &code_of(ptx, callee))
}

fn with_profile(profile: &str, arguments: &[&str]) -> Run {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, profile).unwrap();
    ptxsat(&[arguments, &["-", "--cost", file.path().to_str().unwrap()]].concat(), module())
}

const GENERIC: &str = "branch = 1000\nclone = 1000\n";

/// For each kernel, whether it loads and whether its helper stores through a generic address.
fn generic(ptx: &str) -> [(bool, bool); 3] {
    ["first", "_ZN3sim6secondEv", "third"].map(|kernel| {
        let code = code_of(ptx, kernel);
        (code.contains("ld.b32"), code.contains("st.b32"))
    })
}

#[test]
fn a_section_decides_one_kernel_and_the_helpers_that_it_shares() {
    let (named, unnamed) = ((false, false), (true, true));
    assert_eq!(generic(&with_profile("", &[]).success()), [named; 3]);
    for name in ["_ZN3sim6secondEv", "'sim::second'"] {
        let profile = format!("[kernel.{name}]\n{GENERIC}");
        assert_eq!(generic(&with_profile(&profile, &[]).success()), [named, unnamed, named]);
        let overridden = with_profile(&profile, &["--set", "branch=0"]).success();
        assert_eq!(generic(&overridden), [named, (false, true), named]);
    }
    // Only the plan of the innermost helper reads this cost.
    let helper_alone = with_profile("kernel.third.st_generic = 1", &[]).success();
    assert_eq!(generic(&helper_alone), [named, named, (false, true)]);
    let opposite =
        format!("{GENERIC}[kernel.first]\nbranch = 0\nclone = 0\n[kernel.third]\nclone = 0");
    assert_eq!(generic(&with_profile(&opposite, &[]).success()), [named, unnamed, (true, false)]);
    with_profile(&opposite, &["check"]).success();
}

#[test]
fn explain_and_sweep_price_a_kernel_by_its_section() {
    let profile = format!("[kernel.first]\n{GENERIC}ld_generic = 77");
    let cost = |profile: &str, kernel: &str| {
        let arguments = ["explain", "--format", "json", "--kernel", kernel];
        let report: serde_json::Value =
            serde_json::from_str(&with_profile(profile, &arguments).success()).unwrap();
        (report["kernels"][0]["cost"].clone(), report["kernels"][0]["section"].clone())
    };
    let everywhere = format!("{GENERIC}ld_generic = 77");
    assert_eq!(cost(&profile, "first"), (cost(&everywhere, "first").0, "first".into()));
    assert_eq!(cost(&profile, "third"), cost("", "third"));
    let sweep = |profile, kernel| {
        with_profile(profile, &["cost", "sweep", "branch", "--kernel", kernel]).success()
    };
    assert!(sweep(&profile, "first").contains("now 1000"));
    assert_eq!(sweep(&profile, "third"), sweep("", "third"));
}

#[test]
fn a_stray_section_is_pointed_out_only_in_a_whole_program() {
    let profile =
        "kernel.frist.branch = 1\nkernel.'sim::second'.branch = 1\nkernel.inner.branch = 1";
    assert_eq!(with_profile(profile, &[]).stderr, "");
    let whole = with_profile(profile, &["--whole-program"]);
    whole.fails(0, &["`frist` matches no kernel of the program; did you mean `first`?", "`inner`"]);
    assert_eq!(whole.stderr.lines().count(), 2);
}

#[test]
#[cfg_attr(not(has_ptxas), ignore = "needs ptxas")]
fn best_of_leaves_a_kernel_with_a_section_alone() {
    let contested = |profile: &str| {
        let arguments = ["explain", "--best-of", "4", "--format", "json", "--kernel", "first"];
        with_profile(profile, &arguments).success().contains("\"plain\"")
    };
    let profile = format!("[kernel.first]\n{GENERIC}");
    assert!(contested("") && !contested(&profile));
    assert_eq!(generic(&with_profile(&profile, &["--best-of", "4"]).success())[0], (true, true));
}

//! How costs and assumptions choose among the plans that the rules offer.

use crate::common::{command, run};
use crate::{compile, count, sample};

/// Local accesses, generic accesses and conversions.
fn figures(ir: &str, flags: &[&str]) -> [usize; 3] {
    let ptx = compile(ir, flags);
    ["local", "generic", "cvta_param"].map(|figure| count(&ptx, figure))
}

#[test]
fn costs_choose_among_splitting_converting_and_copying() {
    let ir = sample("examples/two-selects.ll");
    assert_eq!(figures(&ir, &[]), [0, 0, 0]);
    assert_eq!(figures(&ir, &["--set", "branch=100"]), [0, 1, 1]);
    assert_eq!(figures(&ir, &["--set", "ld_param=1000"]), [0, 2, 2]);
    let [local, generic, converted] =
        figures(&ir, &["--set", "branch=100000", "--set", "cvta_param=100000"]);
    assert!(local > 0 && generic == 1 && converted == 0);
}

#[test]
fn lane_spread_decides_between_ld_param_and_a_generic_load() {
    let ir = sample("examples/lane-table.ll");
    assert_eq!(figures(&ir, &[]), [0, 1, 1]);
    assert_eq!(figures(&ir, &["--set", "ld_param_per_lane=0"]), [0, 0, 0]);
}

#[test]
fn with_no_rules_an_argument_is_copied_but_a_grid_constant_is_not() {
    let ir = sample("examples/lane-table.ll");
    let [local, _, converted] = figures(&ir, &["--no-default-rules"]);
    assert!(local > 0 && converted == 0);
    let ir = ir.replace("align 4 %table", r#"align 4 "nvvm.grid_constant" %table"#);
    assert_eq!(figures(&ir, &["--no-default-rules"]), [0, 2, 1]);
}

#[test]
fn a_conversion_goes_once_before_a_loop_or_at_the_one_use_after_a_select() {
    let kernel = |body: &str| {
        format!(
            "define ptx_kernel void @k(ptr byval([64 x i32]) %a, ptr byval([64 x i32]) %b, ptr %out, i1 %c, i32 %n) {{\nentry:\n%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n{body}\nret void }}"
        )
    };
    let once = kernel(
        "br label %loop
         loop: %i = phi i32 [%t, %entry], [%next, %loop]
         %at = getelementptr i32, ptr %a, i32 %i
         %v = load i32, ptr %at
         store volatile i32 %v, ptr %out
         %next = add i32 %i, 1
         %more = icmp ult i32 %next, %n
         br i1 %more, label %loop, label %done
         done:",
    );
    let ptx = compile(&once, &[]);
    assert!(ptx.find("cvta.param").unwrap() < ptx.find("$L__BB0_1:").unwrap());
    let at_use = kernel(
        "%p = select i1 %c, ptr %a, ptr %b\n%at = getelementptr i32, ptr %p, i32 %t\n%v = load i32, ptr %at\nstore i32 %v, ptr %out",
    );
    assert_eq!(figures(&at_use, &[]), [0, 1, 1]);
}

#[test]
fn a_copy_for_a_cold_path_is_made_there() {
    let ir = "declare void @report(ptr) cold
        define ptx_kernel void @k(ptr byval([64 x i32]) align 16 %a, ptr %out, i32 %i) {
          %at = getelementptr i32, ptr %a, i32 %i
          %v = load i32, ptr %at
          %bad = icmp slt i32 %v, 0
          br i1 %bad, label %fail, label %fine
        fail:
          call void @report(ptr %a)
          ret void
        fine:
          store i32 %v, ptr %out
          ret void
        }";
    let ptx = compile(ir, &[]);
    assert_eq!(count(&ptx, "local"), 4, "16 bytes a store, and 64 in each trip of a loop");
    assert!(ptx.find(" bra ").unwrap() < ptx.find("st.local").unwrap());
}

#[test]
fn a_callee_is_specialised_only_if_that_pays() {
    let ir = sample("examples/view-in-helper.ll");
    let ptx = compile(&ir, &[]);
    assert!(ptx.contains("ld.param::entry") && count(&ptx, "nc") == 1);
    assert!(!compile(&ir, &["--set", "ld_param=1000"]).contains("ld.param::entry"));
    assert_eq!(figures(&ir, &["--set", "clone=100000"]), [0, 4, 1]);
    assert_eq!(figures(&ir, &["--ptx", "8.2"]), [0, 3, 1]);
}

#[test]
fn a_visible_callee_stays_as_it_is_beside_its_version() {
    let ir = sample("examples/view-in-helper.ll").replace("define internal", "define");
    let ptx = compile(&ir, &[]);
    assert!(
        ptx.contains(".visible .func")
            && ptx.contains("ld.param::entry")
            && count(&ptx, "generic") == 4
    );
    assert_eq!(figures(&ir, &["--whole-program"]), [0, 0, 0]);
}

#[test]
fn assumptions_turn_on_what_cannot_be_proved() {
    let plain = "define ptx_kernel void @k(ptr %in, ptr %out) { %v = load i32, ptr %in\nstore i32 %v, ptr %out\nret void }";
    let scoped = plain.replace("ptr %in\n", "ptr %in, !alias.scope !{!0}\n")
        + "!0 = distinct !{!0, !1}\n!1 = distinct !{!1}";
    let in_place =
        scoped.replace("store i32 %v, ptr %out", "store i32 1, ptr %in\nstore i32 %v, ptr %out");
    let noncoherent = |ir: &str, flags| count(&compile(ir, flags), "nc");
    assert_eq!(noncoherent(&scoped, &[]), 0);
    assert_eq!(noncoherent(plain, &["--assume", "no-alias"]), 1);
    assert_eq!(noncoherent(plain, &["--assume", "scoped-restrict"]), 0);
    assert_eq!(noncoherent(&scoped, &["--assume", "scoped-restrict"]), 1);
    assert_eq!(noncoherent(&in_place, &["--assume", "scoped-restrict", "--assume", "no-alias"]), 0);
}

#[test]
fn output_is_the_same_for_any_number_of_threads() {
    let helper = sample("examples/view-in-helper.ll");
    let kernel =
        &helper[helper.find("define ptx_kernel").unwrap()..helper.find("declare").unwrap()];
    let others = (0..24).map(|n| {
        kernel
            .replace("@amplify", &format!("@k{n}"))
            .replace("ptr noalias", ["ptr", "ptr noalias"][n % 2])
    });
    let ir = others.fold(helper.clone(), |ir, kernel| ir + &kernel);
    let outputs = ["1", "2", "7", "7"]
        .map(|threads| run(command().env("RAYON_NUM_THREADS", threads), &ir).success());
    assert!(outputs.iter().all(|output| *output == outputs[0]));
    assert_eq!(count(&outputs[0], "nc"), 1, "kernels that know the same share a version");
}

#[test]
fn a_kernel_with_nothing_to_improve_gets_the_instructions_of_stock_llvm() {
    // Loop strength reduction rewrites this by the order in which LLVM lists the uses of a value.
    let ir =
        "define ptx_kernel void @k(ptr addrspace(1) %out, i32 %n, i32 %a, i32 %b, i32 %c, i32 %d) {
        entry: br label %loop
        loop:
          %i = phi i32 [0, %entry], [%next, %loop]
          %high = call i32 @llvm.nvvm.mulhi.ui(i32 %a, i32 %i)
          %rest = sub i32 %i, %high
          %row = lshr i32 %rest, %b
          %start = mul nsw i32 %row, %c
          %j = sub nsw i32 %i, %start
          %inner = call i32 @llvm.nvvm.mulhi.ui(i32 %d, i32 %j)
          %left = sub i32 %j, %inner
          %column = lshr i32 %left, %b
          %skipped = mul nsw i32 %column, %a
          %k = sub nsw i32 %j, %skipped
          %at = getelementptr inbounds i32, ptr addrspace(1) %out, i32 %i
          store i32 %k, ptr addrspace(1) %at
          %next = add nsw i32 %i, %b
          %more = icmp slt i32 %next, %n
          br i1 %more, label %loop, label %end
        end: ret void }";
    let [ours, stock] = [&[][..], &["--stock"]].map(|flags| compile(ir, flags));
    assert_eq!(ours.split_once(".entry").unwrap().1, stock.split_once(".entry").unwrap().1);
}

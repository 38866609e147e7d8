//! Faults that only the PTX shows, and differences that are none.

use super::*;

/// Reads `%in` before `handover`, and holds a non-coherent load to that.
fn read_before(parameters: &str, metadata: &str, handover: &str) -> Verdict {
    let body = |load: &str| {
        let text = format!(
            "%g = addrspacecast ptr %in to ptr addrspace(1) \n %v = load i32, ptr addrspace(1) %g {load} \n {handover} \n store i32 %v, ptr %out"
        );
        define(&format!("ptr noalias %out, ptr noalias %flag, {parameters}"), &text)
            + "declare void @free(ptr)"
    };
    compare(&body(metadata), &body(", !invariant.load !{}"))
}

#[test]
fn a_noncoherent_load_fails_where_its_memory_may_change_hands() {
    for handover in [
        "store atomic i32 1, ptr %flag release, align 4",
        "%old = atomicrmw add ptr %flag, i32 1 acq_rel",
        "fence seq_cst",
        "call void asm sideeffect \"membar.gl;\", \"\"()",
    ] {
        fails(read_before("ptr %in", "", handover), "acquires, releases or has a fence");
        passes(read_before("ptr noalias %in", "", handover));
        passes(read_before("ptr %in", ", !invariant.load !{}", handover));
    }
    passes(read_before("ptr %in", "", "store atomic i32 1, ptr %flag monotonic, align 4"));
    fails(read_before("ptr noalias %in", "", "call void @free(ptr %in)"), "frees");
    fails(
        read_before("ptr noalias %in", "", "call void @llvm.nvvm.griddepcontrol.wait()"),
        "earlier grid",
    );
}

#[test]
fn a_volatile_access_must_stay() {
    let text = kernel(
        "%v = load volatile i32, ptr %in \n %w = load volatile i32, ptr %in \n store volatile i32 %v, ptr %out",
    );
    passes(compare(&text, &text));
    fails(compare_edited(&text, 90, "ld.volatile", "ld"), "a lost volatile");
    fails(compare_edited(&text, 90, "st.volatile", "st"), "a lost volatile");
    fails(compare(&text, &text.replace("%w = load volatile i32, ptr %in", "")), "a lost volatile");
}

#[test]
fn an_atomic_read_of_a_constant_may_be_folded() {
    let with = |value: &str| {
        kernel(&format!("%v = {value} \n store i32 %v, ptr %out"))
            + "\n@five = addrspace(1) constant i32 5"
    };
    let folded = with("add i32 5, 0");
    passes(compare(&with("load atomic i32, ptr addrspace(1) @five monotonic, align 4"), &folded));
    fails(compare(&with("load volatile i32, ptr addrspace(1) @five"), &folded), "a lost volatile");
}

#[test]
fn a_parameters_address_is_aligned_only_with_its_base() {
    let with = |operation: &str| {
        let body = format!(
            "%param = addrspacecast ptr %a to ptr addrspace(101) \n %bits = ptrtoint ptr addrspace(101) %param to i64
             %sum = {operation} i64 %bits, 16 \n %p = inttoptr i64 %sum to ptr addrspace(101)
             %v = load i32, ptr addrspace(101) %p \n store i32 %v, ptr %out"
        );
        define("ptr byval([8 x i32]) align 32 %a, ptr %out", &body)
    };
    let on = |sm| compare_with(&with("add"), &with("or"), &settings(sm, 87), &Options::default());
    fails(on(90), "wrong result");
    passes(on(80));
    passes(on(100));
}

#[test]
fn a_shared_variable_may_lie_at_zero() {
    let original = "%p = addrspacecast ptr addrspace(3) @shared to ptr \n %c = icmp eq ptr %p, null \n %v = zext i1 %c to i32 \n store i32 %v, ptr %out";
    is_wrong(
        original,
        "%bits = ptrtoint ptr addrspace(3) @shared to i64 \n %c = icmp ult i64 %bits, 1 \n %v = zext i1 %c to i32",
        "wrong result",
    );
}

#[test]
fn a_callee_cannot_read_large_parameters_below_sm_90() {
    let text = |address: &str, argument: &str, attribute: &str| {
        let body = format!(
            "%param = addrspacecast ptr %a to ptr addrspace(101) \n %v = call i32 @f({address} {argument}) \n store i32 %v, ptr %out"
        );
        define("ptr %out, ptr byval([1087 x i32]) align 4 %a", &body)
            + &format!(
                "define i32 @f({address} %p) {attribute} {{ %v = load i32, {address} %p \n ret i32 %v }}"
            )
    };
    let lent = text("ptr addrspace(101)", "%param", "\"ptxsat-reads-entry-params\"");
    let on =
        |sm| compare_with(&text("ptr", "%a", ""), &lent, &settings(sm, 87), &Options::default());
    fails(on(80), "4,352");
    passes(on(90));
}

#[test]
fn poison_and_the_bits_of_a_nan_are_not_compared() {
    let stored = |value: &str| format!("{value} \n store i32 %v, ptr %out");
    let big = "%big = or i32 %n, 2147483647";
    let nan = "%f = sitofp i32 %n to float \n %z = fsub float %f, %f \n %nan = fdiv float %z, %z";
    for (open, defined) in [
        ("%v = add nuw i32 %big, -1", "%v = add i32 %big, -1"),
        ("%v = shl nsw i32 %big, 31", "%v = shl i32 %big, 31"),
        ("%v = lshr exact i32 %big, 1", "%v = lshr i32 %big, 1"),
        ("%v = or disjoint i32 %big, 1", "%v = or i32 %big, 1"),
        ("%v = shl i32 1, %big", "%v = shl i32 1, 31"),
    ] {
        let lowering =
            if open.contains("nsw") { "%v = and i32 %n, -2147483648" } else { "%v = add i32 0, 5" };
        is_right(&stored(&format!("{big} \n {open}")), lowering);
        is_wrong(&stored(&format!("{big} \n {defined}")), "%v = add i32 0, 5", "wrong result");
    }
    let bits = stored(&format!("{nan} \n %v = bitcast float %nan to i32"));
    is_right(&bits, "%v = add i32 0, -4194304");
    is_right(&stored(&format!("{nan} \n %v = fptosi float %nan to i32")), "%v = add i32 0, 5");
}

#[test]
fn threads_that_wait_for_each_other_for_ever_fail() {
    let barrier = "call void @llvm.nvvm.barrier.cta.sync.aligned.all";
    let with = |number| {
        kernel(&format!(
            "%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() \n %odd = and i32 %t, 1 \n {barrier}(i32 {number}) \n {READ_IN}"
        ))
    };
    fails(compare(&with("0"), &with("%odd")), "wait for each other");
}

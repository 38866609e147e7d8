//! Inline asm that needs memory or other threads, held to IR that says the same.

use super::*;

const LANE: &str =
    "%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() \n %to = getelementptr i32, ptr %out, i32 %t";

/// In a block of 64 threads, the asm must make of `%t`, `%in` and `@shared` what `expected` does.
#[track_caller]
fn gives(asm: &str, expected: &str) {
    let with = |value: &str| {
        let body = format!("{LANE} \n {value} \n store i32 %v, ptr %to");
        define("ptr noalias nonnull %out, ptr noalias nonnull align 16 %in", &body)
            .replace(") {\n%t", ") \"nvvm.reqntid\"=\"64\" {\n%t")
    };
    let call = format!(
        "%v = call i32 asm sideeffect \"{{ .reg .pred p; .reg .b32 a, b; .shared .align 16 .b8 own[1024]; {asm} }}\", \"=r,r,l\"(i32 %t, ptr %in)"
    );
    let (right, lowered) = (with(expected), with(&call));
    assert!(!passes(compare(&right, &lowered)).against_stock);
    let wrong =
        with(&format!("{} \n %v = add i32 %right, 1", expected.replace("%v =", "%right =")));
    fails(compare(&wrong, &lowered), "wrong result");
}

#[test]
fn warps_shuffle_vote_match_and_reduce() {
    let lane = "%lane = and i32 %t, 31 \n %base = and i32 %t, 32";
    for (asm, expected) in [
        (
            "shfl.sync.idx.b32 $0, $1, 3, 0x181f, -1;",
            "%eight = and i32 %t, -8 \n %v = or i32 %eight, 3",
        ),
        (
            "shfl.sync.up.b32 a|p, $1, 2, 0, -1; selp.b32 $0, a, 99, p;",
            "%has = icmp uge i32 %lane, 2 \n %less = sub i32 %t, 2 \n %v = select i1 %has, i32 %less, i32 99",
        ),
        (
            "shfl.sync.down.b32 $0, $1, 1, 31, -1;",
            "%has = icmp ult i32 %lane, 31 \n %step = zext i1 %has to i32 \n %v = add i32 %t, %step",
        ),
        (
            "and.b32 a, $1, 3; setp.eq.s32 p, a, 0; vote.sync.ballot.b32 $0, !p, -1;",
            "%v = add i32 0, -286331154",
        ),
        (
            "setp.eq.s32 p, $1, 40; vote.sync.any.pred p, p, -1; selp.b32 $0, 32, 0, p;",
            "%v = add i32 %base, 0",
        ),
        (
            "and.b32 a, $1, 1; match.any.sync.b32 $0, a, -1;",
            "%odd = and i32 %t, 1 \n %v = shl i32 1431655765, %odd",
        ),
        ("redux.sync.add.s32 $0, $1, -1;", "%more = mul i32 %base, 32 \n %v = add i32 %more, 496"),
        ("sub.s32 a, 7, $1; redux.sync.min.s32 $0, a, -1;", "%v = sub i32 -24, %base"),
        (
            "and.b32 a, $1, 16; shl.b32 a, 0xffff, a; redux.sync.max.u32 $0, $1, a;",
            "%v = or i32 %t, 15",
        ),
        ("mov.b32 a, %lanemask_lt; popc.b32 $0, a;", "%v = add i32 %lane, 0"),
    ] {
        gives(asm, &format!("{lane} \n {expected}"));
    }
}

#[test]
fn barriers_count_and_let_producers_pass() {
    gives("setp.lt.u32 p, $1, 41; bar.red.popc.u32 $0, 0, p;", "%v = add i32 0, 41");
    let handover = "setp.lt.u32 p, $1, 32; @p bra consume; st.shared.b32 [own], 7; bar.arrive 1, 64; bra read; consume: bar.sync 1, 64; read: ld.shared.b32 $0, [own];";
    gives(handover, "%v = add i32 0, 7");
}

#[test]
fn atomics_see_every_thread() {
    for (operation, result) in [
        ("add.u32 a, [own], 2", 133),
        ("inc.u32 a, [own], 9", 9),
        ("dec.u32 a, [own], 9", 1),
        ("max.s32 a, [own], $1", 63),
        ("cas.b32 a, [own], 5, 8", 8),
    ] {
        let asm = format!(
            "st.shared.b32 [own], 5; bar.sync 0; atom.shared.{operation}; bar.sync 0; ld.shared.b32 $0, [own];"
        );
        gives(&asm, &format!("%v = add i32 0, {result}"));
    }
}

#[test]
fn an_asynchronous_copy_reads_its_bytes_and_pads_with_zeros() {
    let copy = "mov.b32 a, own; mad.lo.s32 a, $1, 16, a; cp.async.cg.shared.global.L2::128B [a], [$2], 16, 8; cp.async.commit_group; cp.async.wait_group 0;";
    gives(
        &format!("{copy} ld.shared.v2.b32 {{b, $0}}, [a];"),
        "%p = getelementptr i32, ptr %in, i32 1 \n %v = load i32, ptr %p",
    );
    gives(&format!("{copy} ld.shared.b32 $0, [a + 2 * 4];"), "%v = add i32 0, 0");
}

#[test]
fn the_reference_runs_inline_asm_by_itself() {
    let with = |value: &str| kernel(&format!("{LANE} \n {value} \n store i32 %v, ptr %to"));
    let asm = with(
        r#"%sum = call i32 asm "add.cc.u32 $0, $0, $2;", "=r,0,n"(i32 %t, i32 -1)
%pair = call { i32, i1 } asm "$( .reg .b32 t$$; addc.u32 t$$, $2, 0; shfl.sync.bfly.b32 $0|$1, t$$, 0, 31, -1; $)", "=r,=b,r"(i32 %n)
%v = extractvalue { i32, i1 } %pair, 0"#,
    );
    let expected =
        "%carry = icmp ne i32 %t, 0 \n %one = zext i1 %carry to i32 \n %v = add i32 %n, %one";
    assert!(!passes(compare(&asm, &with(expected))).against_stock);
    fails(compare(&asm, &with(&expected.replace(" ne ", " eq "))), "wrong result");
}

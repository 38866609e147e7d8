//! Pairs of an original and a lowering, each right or wrong for one reason.

use super::*;

#[test]
fn an_argument_may_be_read_in_place_converted_or_copied() {
    is_right(READ_A, "%v = load i32, ptr addrspace(101) %param");
    is_right(READ_A, "%p = addrspacecast ptr addrspace(101) %param to ptr\n%v = load i32, ptr %p");
    is_right(READ_A, &format!("{COPY}\n%v = load i32, ptr %copy"));
}

#[test]
fn a_wrong_value_names_the_store_and_the_rules() {
    let lowering = "%p = getelementptr i32, ptr addrspace(101) %param, i32 1
        %v = load i32, ptr addrspace(101) %p, !ptxsat.rules !{!\"off-by-one\"}";
    let failure = is_wrong(READ_A, lowering, "a wrong result");
    assert!(failure.access.unwrap().starts_with("`st.b32 [%rd"));
    assert_eq!(failure.rules, ["off-by-one"]);
}

#[test]
fn a_lost_store_fails_also_in_shared_memory() {
    let original = kernel("store i32 %n, ptr addrspace(3) @shared \n store i32 1, ptr %out");
    let lowered = kernel("store i32 1, ptr %out");
    fails(compare(&original, &lowered), "of @shared");
}

#[test]
fn a_parameter_must_not_be_written() {
    let original = format!("store i32 %n, ptr %a\n{READ_A}");
    let lowering = "%p = addrspacecast ptr addrspace(101) %param to ptr
        store i32 %n, ptr %p, !ptxsat.rules !{!\"one\", !\"two\"} \n %v = load i32, ptr %p";
    let failure = is_wrong(&original, lowering, "a write to a kernel parameter");
    assert!(failure.access.unwrap().ends_with("` in @k"));
    assert_eq!(failure.rules, ["one", "two"]);
    is_right(&original, &format!("{COPY}\nstore i32 %n, ptr %copy\n%v = load i32, ptr %copy"));
}

#[test]
fn an_access_must_match_its_space() {
    let through = |pointer: &str, space: u32| {
        format!(
            "%p = addrspacecast ptr {pointer} to ptr addrspace({space})
             %v = load i32, ptr addrspace({space}) %p"
        )
    };
    let shared = "addrspacecast (ptr addrspace(3) @shared to ptr)";
    is_right(READ_IN, &through("%in", 1));
    is_wrong(READ_IN, &through("%in", 101), "ld.param of global memory");
    is_wrong(READ_IN, &through("%in", 3), "a shared access to global memory");
    is_wrong(READ_SHARED, &through(shared, 1), "a global access to shared memory");
    is_wrong(READ_A, &format!("{COPY}\n{}", through("%copy", 1)), "a global access to local");
    is_wrong(READ_A, &format!("{COPY}\n{}", through("%copy", 101)), "ld.param of local memory");
}

#[test]
fn a_wrong_cast_fails_only_when_it_is_followed() {
    let casts = "%s = addrspacecast ptr %in to ptr addrspace(3)
        %back = addrspacecast ptr addrspace(3) %s to ptr";
    let unused = "%p = select i1 true, ptr %in, ptr undef \n %v = load i32, ptr %p";
    is_right(READ_IN, &format!("{casts}\n{unused}"));
    // LLVM would fold the two casts away.
    let trip = "%back = call ptr asm \"cvta.to.shared.u64 $0, $1; cvta.shared.u64 $0, $0;\", \"=l,l\"(ptr %in)";
    is_wrong(
        READ_IN,
        &format!("{trip}\n%v = load i32, ptr %back"),
        "an out-of-bounds access to shared",
    );
}

#[test]
fn a_missing_conversion_fails() {
    let lowering = "%bits = ptrtoint ptr addrspace(101) %param to i64
        %p = inttoptr i64 %bits to ptr \n %v = load i32, ptr %p";
    is_wrong(READ_A, lowering, "a missing conversion: the bits of a param pointer");
    let lowering = "%bits = ptrtoint ptr %in to i64
        %p = inttoptr i64 %bits to ptr addrspace(3) \n %v = load i32, ptr addrspace(3) %p";
    is_wrong(READ_IN, lowering, "a missing conversion: the bits of a generic pointer");
}

#[test]
fn an_access_must_be_aligned_to_its_size() {
    let wide = |align| {
        format!(
            "%w = load <4 x i32>, ptr %in, align {align} \n store <4 x i32> %w, ptr %out, align 4"
        )
    };
    passes(compare(&kernel(&wide(4)), &kernel(&wide(4))));
    fails(compare(&kernel(&wide(4)), &kernel(&wide(16))), "misaligned");
}

#[test]
fn a_partial_copy_may_have_a_base_before_it_but_no_access() {
    let original = "%p = getelementptr i32, ptr %a, i32 3
        %v = load i32, ptr %p \n store i32 %v, ptr %out";
    let lowering = |index: u32| {
        format!(
            "%slot = alloca i32 \n %from = getelementptr i32, ptr addrspace(101) %param, i32 3
             %w = load i32, ptr addrspace(101) %from \n store i32 %w, ptr %slot
             %base = getelementptr i8, ptr %slot, i64 -12
             %p = getelementptr i32, ptr %base, i32 {index} \n %v = load i32, ptr %p"
        )
    };
    is_right(original, &lowering(3));
    is_wrong(original, &lowering(2), "an out-of-bounds access to local memory");
}

#[test]
fn a_noncoherent_load_fails_if_the_launch_writes_before_or_after() {
    let load = "%g = addrspacecast ptr %in to ptr addrspace(1)
        %v = load i32, ptr addrspace(1) %g, !invariant.load !{}";
    let store = "store i32 %v, ptr %out";
    let failure = is_wrong(READ_IN, load, "non-coherent");
    assert!(failure.access.unwrap().contains("ld.global.nc"));

    let early = "store i32 1, ptr %in";
    let pair = |parameters, before: &str| {
        let lowered = define(parameters, &format!("{before}\n{load}\n{store}"));
        [define(parameters, &format!("{before}\n{READ_IN}")), lowered]
    };
    let [original, lowered] = pair("ptr %out, ptr noalias %in", "");
    assert_eq!(passes(compare(&original, &lowered)).overlapping, 0);
    let [original, lowered] = pair("ptr %out, ptr noalias %in", early);
    fails(compare(&original, &lowered), "non-coherent");
    // `readonly` says nothing of writes through other pointers.
    let [original, lowered] = pair("ptr %out, ptr readonly %in", "");
    fails(compare(&original, &lowered), "non-coherent");
    let assume = Assumptions { no_alias: true, scoped_restrict: false };
    let settings = Settings { assume, ..settings(90, 87) };
    passes(compare_with(&original, &lowered, &settings, &Options::default()));
}

#[test]
fn local_memory_has_no_atomics_and_param_space_no_volatile_loads() {
    let atomic = |pointer| format!("%v = atomicrmw add ptr {pointer}, i32 1 monotonic");
    let original = format!("{}\nstore i32 %v, ptr %out", atomic("%a"));
    is_wrong(&original, &format!("{COPY}\n{}", atomic("%copy")), "atomic operation on local");
    let guarded = format!(
        "{COPY} \n %local = call i1 @llvm.nvvm.isspacep.local(ptr %copy)
         br i1 %local, label %plain, label %other
         other: \n unreachable \n plain: \n %v = load i32, ptr %copy"
    );
    is_right(&original, &guarded);
    fails(compare_edited(&kernel(READ_IN), 90, "ld.param", "ld.volatile.param"), "volatile");
}

#[test]
fn the_target_must_have_what_the_lowering_uses() {
    let options = Options::default();
    let converted = kernel(
        "%p = addrspacecast ptr addrspace(101) %param to ptr
         %v = load i32, ptr %p \n store i32 %v, ptr %out",
    );
    fails(compare_with(&kernel(READ_A), &converted, &settings(60, 70), &options), "cvta.param");
    let cloned = kernel("%v = call i32 @f(ptr addrspace(101) %param) \n store i32 %v, ptr %out")
        + "define i32 @f(ptr addrspace(101) %p) \"ptxsat-reads-entry-params\" { %v = load i32, ptr addrspace(101) %p ret i32 %v }";
    fails(compare_with(&kernel(READ_A), &cloned, &settings(80, 78), &options), "ld.param::entry");
    passes(compare(&kernel(READ_A), &cloned));
}

#[test]
fn parameters_keep_their_layout() {
    let original = define(
        "ptr %out, [2 x i64] %slice",
        "%word = extractvalue [2 x i64] %slice, 1 \n %p = inttoptr i64 %word to ptr
         %v = load i32, ptr %p \n store i32 %v, ptr %out",
    );
    let lowered = |align: u32| {
        let body = "%param = addrspacecast ptr %slice to ptr addrspace(101)
            %at = getelementptr i64, ptr addrspace(101) %param, i32 1
            %p = load ptr addrspace(1), ptr addrspace(101) %at
            %v = load i32, ptr addrspace(1) %p \n store i32 %v, ptr %out";
        define(&format!("ptr %out, ptr byval([2 x i64]) align {align} %slice"), body)
    };
    passes(compare(&original, &lowered(8)));
    fails(compare(&original, &lowered(16)), "sizes and alignments changed");
}

#[test]
fn a_lowering_that_hangs_traps_or_gives_no_ptx_fails() {
    is_wrong(READ_A, "br label %l \n l: br label %l \n end: %v = add i32 0, 0", "no end");
    is_wrong(READ_A, "call void @llvm.trap() \n %v = add i32 0, 0", "a trap");
    let none = PrintedPlan::new(0, Err(Error::Internal("the lowered IR is invalid".into())));
    fails(
        compare_plan(&kernel(READ_A), none, &settings(90, 87), &Options::default()),
        "the lowered IR is invalid",
    );
}

#[test]
fn a_stored_private_address_may_differ_but_must_be_generic() {
    let original = kernel("store ptr %a, ptr %out, align 8");
    passes(compare(&original, &kernel(&format!("{COPY}\nstore ptr %copy, ptr %out"))));
    fails(compare(&original, &kernel("store ptr addrspace(101) %param, ptr %out")), "wrong result");
    let hashed =
        |pointer| format!("%bits = ptrtoint ptr {pointer} to i32 \n %v = mul i32 %bits, 77");
    is_right(
        &format!("{}\nstore i32 %v, ptr %out", hashed("%a")),
        &format!("{COPY}\n{}", hashed("%copy")),
    );
}

#[test]
fn a_grid_constant_has_one_address() {
    let parameters = "ptr %out, ptr byval([4 x i32]) align 4 \"nvvm.grid_constant\" %a";
    let cast = "%param = addrspacecast ptr %a to ptr addrspace(101)";
    let original = define(parameters, "store ptr %a, ptr %out");
    let converted = "%p = addrspacecast ptr addrspace(101) %param to ptr \n store ptr %p, ptr %out";
    passes(compare(&original, &define(parameters, &format!("{cast}\n{converted}"))));
    let copied = define(parameters, &format!("{cast}\n{COPY}\nstore ptr %copy, ptr %out"));
    fails(compare(&original, &copied), "wrong result");
}

#[test]
fn undefined_bytes_are_not_compared_but_defined_padding_is() {
    let unset = "%slot = alloca i32 \n %v = load i32, ptr %slot \n store i32 %v, ptr %out";
    is_right(unset, "%v = add i32 %n, 1");
    is_right("store i32 undef, ptr %out", "%v = add i32 %n, 1");
    let lanes = |second| format!("store <2 x i16> <i16 3, i16 {second}>, ptr %out");
    passes(compare(&kernel(&lanes("undef")), &kernel(&lanes("9"))));
    fails(compare(&kernel(&lanes("9")), &kernel(&lanes("8"))), "wrong result");
    is_wrong(READ_A, "%slot = alloca i32 \n %v = load i32, ptr %slot", "wrong result");
    let bytes = "call void @llvm.memcpy.p0.p0.i64(ptr %out, ptr %a, i64 8, i1 false)";
    let fields = "%v = load { i8, i32 }, ptr %a \n store { i8, i32 } %v, ptr %out";
    passes(compare(&kernel(fields), &kernel(bytes)));
    fails(compare(&kernel(bytes), &kernel(fields)), "wrong result");
}

#[test]
fn threads_meet_at_barriers() {
    let body = "%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        %mine = getelementptr i32, ptr addrspace(3) @shared, i32 %t
        store i32 %t, ptr addrspace(3) %mine
        call void @llvm.nvvm.barrier.cta.sync.aligned.all(i32 0)
        %other = xor i32 %t, 1
        %theirs = getelementptr i32, ptr addrspace(3) @shared, i32 %other
        %v = load i32, ptr addrspace(3) %theirs
        %to = getelementptr i32, ptr %out, i32 %t";
    let original = kernel(&format!("{body}\nstore i32 %v, ptr %to"));
    passes(compare(&original, &kernel(&format!("{body}\nstore i32 %other, ptr %to"))));
    fails(compare(&original, &kernel(&format!("{body}\nstore i32 %t, ptr %to"))), "wrong result");
}

#[test]
fn a_thread_may_spin_until_a_later_one_has_written() {
    let text = kernel(
        "%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() \n %first = icmp eq i32 %t, 0
         store volatile i32 %t, ptr addrspace(3) @shared \n br i1 %first, label %spin, label %done
         spin: %v = load volatile i32, ptr addrspace(3) @shared \n %unset = icmp eq i32 %v, 0
         br i1 %unset, label %spin, label %done \n done:",
    );
    assert_eq!(passes(compare(&text, &text)).launches, 16);
}

#[test]
fn lanes_exchange_values() {
    let with = |value: &str| {
        kernel(&format!(
            "%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x() \n %v = {value}
             %to = getelementptr i32, ptr %out, i32 %t \n store i32 %v, ptr %to"
        ))
    };
    let shuffled = with("call i32 @llvm.nvvm.shfl.sync.bfly.i32(i32 -1, i32 %t, i32 4, i32 31)");
    passes(compare(&shuffled, &with("xor i32 %t, 4")));
    fails(compare(&shuffled, &with("xor i32 %t, 2")), "wrong result");
}

#[test]
fn narrow_pointers_have_their_own_layout() {
    let short = "target datalayout = \"e-p3:32:32-p4:32:32-p5:32:32-p6:32:32-p7:32:32-p101:32:32\
                 -i64:64-i128:128-v16:16-v32:32-n16:32:64\"\n";
    for head in ["target triple = \"nvptx-nvidia-cuda\"\n", short] {
        let original = kernel(
            "%slot = alloca { ptr addrspace(4), i32 }
             %pair = insertvalue { ptr addrspace(4), i32 } { ptr addrspace(4) @const, i32 0 }, i32 %n, 1
             store { ptr addrspace(4), i32 } %pair, ptr %slot
             %p = load ptr addrspace(4), ptr %slot \n %three = load i32, ptr addrspace(4) %p
             %at = getelementptr i8, ptr %slot, i32 4 \n %m = load i32, ptr %at
             %first = load i32, ptr addrspace(101) %param \n %sum = add i32 %first, %m
             %v = add i32 %sum, %three \n store i32 %v, ptr %out",
        );
        let lowered = |three: u32| {
            head.to_owned()
                + &kernel(&format!(
                    "%first = load i32, ptr addrspace(101) %param \n %sum = add i32 %first, %n
                     %v = add i32 %sum, {three} \n store i32 %v, ptr %out"
                ))
        };
        passes(compare(&(head.to_owned() + &original), &lowered(3)));
        fails(compare(&(head.to_owned() + &original), &lowered(5)), "wrong result");
    }
}

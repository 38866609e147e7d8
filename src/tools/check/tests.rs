//! Pairs of an original and a lowering, each right or wrong for one reason.

use super::*;
use crate::compiler::{
    analysis::Assumptions, cost::CostModel, load::Source, rules::RuleSet, session::Session,
    target::Target,
};

/// Lowers IR and checks all its kernels. The error is for bad IR or bad given inputs.
fn check_text(text: &str, settings: &Settings, options: &Options) -> Result<Verdict, String> {
    check_module(load(text, settings)?, options).map(Verdict::overall)
}

/// Reads IR as the main command would, for the target of `settings`.
fn load(text: &str, settings: &Settings) -> Result<Loaded, String> {
    let target = &settings.target;
    let (arch, ptx) = (Some(target.arch.clone()), Some(target.ptx));
    let options = crate::compiler::options::Options { arch, ptx, ..<_>::default() };
    let source = Source::new("kernel", text.into())?;
    let loaded = Session::new(source, options).and_then(|session| session.load());
    let mut loaded = loaded.map_err(|error| error.to_string())?;
    loaded.settings = settings.clone();
    Ok(loaded)
}

fn parse(text: &str, settings: &Settings) -> Result<Module, String> {
    Module::parse("", &load(text, settings)?.module().to_bitcode())
}

/// Launches on which a kernel is defined. The error says why there are none.
fn find_launches(
    module: &Module,
    kernel: &str,
    settings: &Settings,
    options: &Options,
) -> Result<Vec<Launch>, String> {
    let bitcode = module.to_bitcode().into();
    let original = Program::compile(bitcode, kernel, Role::Original, Symbols::default())?;
    let given = options.inputs.launches(kernel, &original, options.seed)?;
    let (trials, _) = trials(&original, given, settings, options)?;
    Ok(trials.into_iter().map(|trial| trial.launch).collect())
}

const PRELUDE: &str = "
@shared = addrspace(3) global [64 x i32] undef
@const = addrspace(4) global [2 x i32] [i32 3, i32 5]
declare i32 @llvm.nvvm.read.ptx.sreg.tid.x()
declare void @llvm.nvvm.barrier.cta.sync.aligned.all(i32)
declare i1 @llvm.nvvm.isspacep.local(ptr)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare void @llvm.memcpy.p0.p101.i64(ptr, ptr addrspace(101), i64, i1)
";
/// Every body of [`kernel`] sees these, and `%param`, the address of `%a` in param space.
const PARAMETERS: &str = "ptr %out, ptr %in, ptr byval([4 x i32]) align 4 %a, i32 %n";
const COPY: &str = "%copy = alloca [4 x i32]
    call void @llvm.memcpy.p0.p101.i64(ptr %copy, ptr addrspace(101) %param, i64 16, i1 false)";
const READ_IN: &str = "%v = load i32, ptr %in \n store i32 %v, ptr %out";
const READ_A: &str = "%v = load i32, ptr %a \n store i32 %v, ptr %out";
const READ_SHARED: &str = "store i32 %n, ptr addrspace(3) @shared
    %v = load i32, ptr addrspace(3) @shared \n store i32 %v, ptr %out";

fn settings(sm: u32, ptx: u32) -> Settings {
    Settings {
        target: Target { arch: format!("sm_{sm}"), sm, ptx, cuda: true },
        level: 3,
        rules: RuleSet::default(),
        costs: CostModel::for_sm(sm),
        assume: Assumptions::default(),
        pick: Pick::Cheapest,
    }
}

fn define(parameters: &str, body: &str) -> String {
    format!("{PRELUDE}define ptx_kernel void @k({parameters}) {{\n{body}\nret void\n}}\n")
}

fn kernel(body: &str) -> String {
    define(PARAMETERS, &format!("%param = addrspacecast ptr %a to ptr addrspace(101)\n{body}"))
}

fn compare_with(original: &str, lowered: &str, settings: &Settings, options: &Options) -> Verdict {
    let [original, lowered] = [original, lowered].map(|text| parse(text, settings).unwrap());
    Verdict::overall(check_lowered(&original, &lowered, settings, options).unwrap())
}

fn compare(original: &str, lowered: &str) -> Verdict {
    compare_with(original, lowered, &settings(90, 87), &Options::default())
}

#[track_caller]
fn passes(verdict: Verdict) -> Counts {
    let Verdict::Passed(counts) = verdict else { panic!("{verdict}") };
    counts
}

#[track_caller]
fn fails(verdict: Verdict, problem: &str) -> Failure {
    let Verdict::Failed(failure) = verdict else { panic!("{verdict}") };
    assert!(failure.problem.contains(problem), "{failure}");
    failure
}

#[track_caller]
fn is_not_checked(text: &str, reason: &str) {
    let verdict = compare(text, text);
    assert!(matches!(&verdict, Verdict::NotChecked(why) if why.contains(reason)), "{verdict}");
}

/// The lowering defines `%v`, which is then stored to `%out`.
#[track_caller]
fn is_wrong(original: &str, lowering: &str, problem: &str) -> Failure {
    let lowered = kernel(&format!("{lowering}\nstore i32 %v, ptr %out"));
    fails(compare(&kernel(original), &lowered), problem)
}

#[track_caller]
fn is_right(original: &str, lowering: &str) -> Counts {
    passes(compare(&kernel(original), &kernel(&format!("{lowering}\nstore i32 %v, ptr %out"))))
}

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
    assert_eq!(failure.access.unwrap(), "`store i32 %v, ptr %out, align 4` in @k");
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
    assert_eq!(failure.access.unwrap(), "`store i32 %n, ptr %p, align 4` in @k");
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
    is_wrong(READ_IN, &format!("{casts}\n%v = load i32, ptr %back"), "cast to another space");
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
fn every_claim_of_alignment_is_checked() {
    is_right(READ_A, "%v = load i32, ptr addrspace(101) %param, align 1");
    is_wrong(READ_A, "%v = load i32, ptr addrspace(101) %param, align 8", "misaligned");
    is_wrong(READ_A, &format!("{COPY}\n%v = load i32, ptr %copy, align 8"), "misaligned");
    is_wrong(READ_IN, "%v = load i32, ptr %in, align 16", "misaligned");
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
    assert!(failure.access.unwrap().contains("load i32, ptr addrspace(1) %g"));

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
    is_wrong(READ_A, "%v = load volatile i32, ptr addrspace(101) %param", "volatile");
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
        + "define i32 @f(ptr addrspace(101) %p) { %v = load i32, ptr addrspace(101) %p ret i32 %v }";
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
fn a_lowering_that_hangs_traps_or_is_invalid_fails() {
    is_wrong(READ_A, "br label %l \n l: br label %l \n end: %v = add i32 0, 0", "no end");
    is_wrong(READ_A, "%zero = sub i32 %n, %n \n %v = udiv i32 1, %zero", "division by zero");
    let (settings, options) = (settings(90, 87), Options::default());
    let original = parse(&kernel(READ_A), &settings).unwrap();
    let invalid = kernel("store i32 %v, ptr %out \n %v = add i32 1, 1");
    let invalid = Module::parse("", invalid.as_bytes()).unwrap();
    let verdicts = check_lowered(&original, &invalid, &settings, &options).unwrap();
    fails(Verdict::overall(verdicts), "the lowered IR is invalid");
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
fn pointers_are_found_in_buffers() {
    let body = "%view = load ptr, ptr %in \n %at = getelementptr i64, ptr %view, i32 3
        %word = load i64, ptr %at \n %p = inttoptr i64 %word to ptr
        %e = getelementptr i32, ptr %p, i32 %n \n %v = load i32, ptr %e";
    let counts = is_right(&format!("{body}\nstore i32 %v, ptr %out"), body);
    assert_eq!((counts.launches, counts.accesses_reached), (16, 4));
    assert!(counts.overlapping > 0);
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

#[test]
fn what_cannot_run_is_not_checked() {
    is_not_checked(&kernel("call void asm \"trap;\", \"\"()"), "inline asm");
    is_not_checked(&(kernel("call void @f()") + "declare void @f()"), "@f");
    let idle = kernel(&format!("call void asm \"griddepcontrol.wait;\", \"\"()\n{READ_IN}"));
    passes(compare(&idle, &idle));
    let rare = "%hit = icmp eq i32 %n, 123456789 \n br i1 %hit, label %yes, label %no
        yes: store i32 1, ptr %out \n br label %no \n no:";
    is_not_checked(&kernel(rare), "no launch reached a write");
}

#[test]
fn launches_on_which_the_original_is_undefined_are_discarded() {
    let undefined = [
        ("store i32 1, ptr null", "null or invalid"),
        ("%p = getelementptr i32, ptr %a, i32 4 \n store i32 1, ptr %p", "out-of-bounds"),
        ("%p = getelementptr i8, ptr %a, i32 1 \n store i32 1, ptr %p", "misaligned"),
        ("%z = sub i32 %n, %n \n %v = srem i32 %n, %z", "division"),
        ("call void @llvm.trap()", "trap"),
        ("call void @llvm.assume(i1 false)", "assume"),
        ("%v = load i32, ptr %in, !invariant.load !{} \n store i32 0, ptr %in", "invariant"),
        ("store i32 0, ptr addrspacecast (ptr addrspace(4) @const to ptr)", "read-only"),
        ("br label %l \n l: br label %l \n end:", "no end"),
    ];
    for (body, reason) in undefined {
        is_not_checked(&define("ptr nonnull %in, ptr byval([4 x i32]) %a, i32 %n", body), reason);
    }
    let write = "store i32 1, ptr %a";
    is_not_checked(&define("ptr nonnull readonly %a", write), "read-only");
    is_not_checked(&define("ptr byval(i32) \"nvvm.grid_constant\" %a", write), "kernel parameter");
    let endless = kernel("call void @f()") + "define void @f() { call void @f() ret void }";
    is_not_checked(&endless, "nested too deeply");
}

#[test]
fn given_launches_replace_guesses() {
    let body = |value: &str| {
        kernel(&format!(
            "%hit = icmp eq i32 %n, 123456789 \n br i1 %hit, label %yes, label %no
             yes: %p = load ptr, ptr %in \n %v = load i32, ptr %p \n store i32 {value}, ptr %out
             br label %no \n no:"
        ))
    };
    let file = "version = 1 \n [[launch]] \n kernel = 'k' \n grid = [1] \n block = [2]
        arguments = [[{pointer='out'}], [{pointer='table'}], [{zeros=16}], [{i32=[123456789]}]]
        buffers = { out = [{zeros=4}], table = [{pointer_into=['data', 4]}], data = [{i32=[6, 7]}] }";
    let options = Options { inputs: GivenInputs::parse("f", file).unwrap(), ..Options::default() };
    let run = |value| compare_with(&body("%v"), &body(value), &settings(90, 87), &options);
    assert_eq!(passes(run("7")).launches, 1);
    fails(run("6"), "is 0x00000006, and 0x00000007 in the original");

    let bad = [
        ("zeros=16", "zeros=12", "argument 3 has 16 bytes, but 12 are given"),
        ("pointer='out'", "pointer='nil'", "no buffer `nil`"),
        ("[1]", "[0]", "`grid` needs"),
        ("123456789", "12345678900", "does not fit in an i32"),
        ("zeros=4", "zeros=99999999999", "MiB"),
        ("'k'", "'other'", "no kernel @other"),
        ("version = 1", "version = 2", "version 2 is unknown"),
        ("block", "blocks", "unknown field `blocks`"),
    ];
    for (from, to, message) in bad {
        let error = GivenInputs::parse("f", &file.replace(from, to)).and_then(|inputs| {
            check_text(&body("%v"), &settings(90, 87), &Options { inputs, ..Options::default() })
        });
        assert!(error.as_ref().is_err_and(|error| error.contains(message)), "{error:?}");
    }
}

#[test]
fn found_launches_repeat_by_seed() {
    let settings = settings(90, 87);
    let module = parse(&kernel(READ_IN), &settings).unwrap();
    let find = |seed| {
        let options = Options { seed, launches: 2, ..Options::default() };
        format!("{:?}", find_launches(&module, "k", &settings, &options).unwrap())
    };
    assert!(find(1) == find(1) && find(1) != find(2));
}

#[test]
fn a_noalias_pointer_never_overlaps_even_when_it_is_guessed_late() {
    let settings = settings(90, 87);
    let module = parse(&define("ptr %out, ptr noalias %in", READ_IN), &settings).unwrap();
    let options = Options { launches: 600, ..Options::default() };
    let launches = find_launches(&module, "k", &settings, &options).unwrap();
    assert!(launches.len() == 600 && !launches.iter().any(Launch::has_overlap));
}

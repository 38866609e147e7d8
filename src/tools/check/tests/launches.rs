//! Which launches a kernel is run on.

use super::*;

/// Launches on which a kernel is defined. The error says why there are none.
fn find_launches(
    module: &Module,
    kernel: &str,
    settings: &Settings,
    options: &Options,
) -> Result<Vec<Launch>, String> {
    let original = Original::new(module, settings).reference(kernel)?;
    let given = options.inputs.launches(kernel, &original, options.seed)?;
    let (trials, _) = trials(&original, given, settings, options)?;
    Ok(trials.into_iter().map(|trial| trial.launch).collect())
}

#[track_caller]
fn is_not_checked(text: &str, reason: &str) {
    let verdict = compare(text, text);
    assert!(matches!(&verdict, Verdict::NotChecked(why) if why.contains(reason)), "{verdict}");
}

/// Lowers IR and checks all its kernels. The error is for bad IR or bad given inputs.
fn check_text(text: &str, settings: &Settings, options: &Options) -> Result<Verdict, String> {
    check_module(load(text, settings)?, options).map(Verdict::overall)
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
fn what_cannot_run_is_not_checked() {
    is_not_checked(
        &kernel("call void asm \"wgmma.fence.sync.aligned;\", \"\"()"),
        "`wgmma.fence.sync.aligned`",
    );
    is_not_checked(
        &kernel("call void asm \"{.reg .b32 t; add.odd.s32 t, 1, 1;}\", \"\"()"),
        "`add.odd.s32`",
    );
    is_not_checked(&(kernel("call void @f()") + "declare void @f()"), "@f");
    let idle = kernel(&format!("call void asm \"griddepcontrol.wait;\", \"\"()\n{READ_IN}"));
    assert!(!passes(compare(&idle, &idle)).against_stock);
    // One asm keeps a register for the next, so neither can run by itself.
    let asm = |text: &str| format!("call void asm sideeffect \"{text}\", \"\"()\n");
    let linked = kernel(&(asm(".reg .b32 kept;") + &asm("mov.b32 kept, 1;") + READ_IN));
    assert!(passes(compare(&linked, &linked)).against_stock);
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

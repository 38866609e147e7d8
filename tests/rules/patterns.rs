//! The facts about how a site goes through memory, as a rule sees them.

use crate::common::{Run, ptxsat};
use crate::write;
use tempfile::tempdir;

/// `body` computes `%k`, and ends in the block that then reads `%in[%k]`. `after` follows the load.
fn kernel(body: &str, after: &str) -> String {
    format!(
        "define ptx_kernel void @k(ptr noalias %out, ptr noalias %in, ptr noalias %table, i32 %n) {{
         entry:
           %x = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
           %y = call i32 @llvm.nvvm.read.ptx.sreg.tid.y()
           %block = call i32 @llvm.nvvm.read.ptx.sreg.ctaid.x()
           %odd = trunc i32 %x to i1
           %mine = getelementptr i16, ptr %out, i32 %x
           {body}
           %at = getelementptr i16, ptr %in, i32 %k
           %v = load i16, ptr %at
           store i16 %v, ptr %mine
           {after}
           ret void
         }}"
    )
}

fn with_rule(guard: &str, needs: &str, command: &[&str], module: &str) -> Run {
    let folder = tempdir().unwrap();
    let rules = format!(
        "(instruction ld.cg :ptx ld.global.cg :equals (ld global) :needs ({needs}) :cost (ld_cg 1))
         (instruction st.cg :ptx st.global.cg :equals (st global) :cost (st_cg 1))
         (rule load-cg (ld global ?site ?p) => (ld.cg ?site ?p) :when (and {guard} (= (size ?site) 2)))
         (rule store-cg (st global ?site ?p) => (st.cg ?site ?p) :when (write-only ?site))"
    );
    ptxsat(&[command, &["-", "--rules", &write(&folder, "mark.rules", rules)]].concat(), module)
}

/// Whether the guard holds of any load of two bytes.
fn holds(guard: &str, module: &str) -> bool {
    with_rule(guard, "", &[], module).success().contains("ld.global.cg")
}

/// A loop of four trips whose counter `%i` starts at `start`, around `body` and the load.
fn in_loop(start: &str, body: &str) -> String {
    let head = format!(
        "br label %loop\nloop:\n%i = phi i32 [ {start}, %entry ], [ %next, %loop ]\n{body}"
    );
    let tail = "%next = add nuw i32 %i, 32\n%more = icmp ult i32 %next, 128\nbr i1 %more, label %loop, label %done\ndone:";
    kernel(&head, tail)
}

/// Both paths have a store, which keeps them from becoming a select.
fn diamond(condition: &str, k: &str) -> String {
    let body = format!(
        "%all = icmp ult i32 %block, %n
         br i1 {condition}, label %left, label %right
         left:\nstore volatile i16 1, ptr %mine\nbr label %join
         right:\nstore volatile i16 2, ptr %mine\nbr label %join
         join:\n%k = {k}"
    );
    kernel(&body, "")
}

#[test]
fn uniform_is_proved_where_it_holds() {
    let guarded_loop = kernel(
        "br i1 %odd, label %loop, label %done\nloop:\n%k = phi i32 [ 0, %entry ], [ %next, %loop ]",
        "%next = add i32 %k, 1\n%more = icmp ult i32 %next, 4\nbr i1 %more, label %loop, label %done\ndone:",
    );
    let modules = [
        kernel("%k = and i32 %block, %n", ""),
        kernel("%entry.0 = load i32, ptr %table\n%k = and i32 %entry.0, 7", ""),
        diamond("%all", "phi i32 [ 1, %left ], [ 2, %right ]"),
        diamond("%odd", "and i32 %block, 3"),
        guarded_loop,
    ];
    for module in modules {
        assert!(holds("(uniform ?site)", &module), "{module}");
        with_rule("(uniform ?site)", "uniform", &["check"], &module).prints(0, &["passed"]);
    }
}

#[test]
fn uniform_is_refused_where_lanes_differ_and_check_agrees() {
    let after_own_trips = kernel(
        "br label %loop\nloop:\n%i = phi i32 [ 0, %entry ], [ %k, %loop ]\n%k = add i32 %i, 1
         store volatile i16 0, ptr %mine\n%more = icmp ult i32 %i, %x\nbr i1 %more, label %loop, label %done\ndone:",
        "",
    );
    let tested_first = |jump: &str| {
        let body = format!(
            "br label %loop\nloop:\n%k = phi i32 [ 0, %entry ], [ %next, %again ]
             %more = icmp ult i32 %k, %x\n%enough = icmp uge i32 %k, %x\nbr i1 {jump}
             again:\n%next = add i32 %k, 1\nstore volatile i16 0, ptr %mine\nbr label %loop\ndone:"
        );
        kernel(&body, "")
    };
    let modules = [
        tested_first("%more, label %again, label %done"),
        tested_first("%enough, label %done, label %again"),
        kernel(
            "%all = load <2 x i32>, ptr %table\n%own = extractelement <2 x i32> %all, i1 %odd\n%k = and i32 %own, 63",
            "",
        ),
        kernel("%k = and i32 %x, 1", ""),
        kernel("%k = select i1 %odd, i32 0, i32 1", ""),
        kernel("%old = atomicrmw add ptr %table, i32 1 monotonic\n%k = and i32 %old, 1", ""),
        diamond("%odd", "phi i32 [ 1, %left ], [ 2, %right ]"),
        after_own_trips,
    ];
    for module in modules {
        assert!(!holds("(uniform ?site)", &module), "{module}");
        with_rule("", "uniform", &["check"], &module).prints(1, &["different addresses"]);
    }
    // Lanes that leave a loop apart have read shared memory at different times.
    let polled = kernel(
        "%all = icmp ult i32 %block, %n
         %word = select i1 %all, ptr addrspacecast (ptr addrspace(3) @word to ptr), ptr %table
         br label %loop\nloop:\n%i = phi i32 [ 0, %entry ], [ %next, %loop ]
         store i32 %i, ptr addrspace(3) @word\n%k = load i32, ptr %word\n%next = add i32 %i, 1
         %more = icmp ult i32 %i, %x\nbr i1 %more, label %loop, label %done\ndone:",
        "",
    );
    assert!(!holds("(uniform ?site)", &(polled + "\n@word = addrspace(3) global i32 undef")));
    // A warp spans several rows of a narrow block.
    assert!(!holds("(uniform ?site)", &kernel("%k = add i32 %y, 0", "")));
}

#[test]
fn lanes_lie_side_by_side_or_a_stride_apart() {
    let row = kernel("%row = mul i32 %y, %n\n%k = add i32 %row, %x", "");
    assert!(holds("(and (contiguous ?site) (= (spread ?site) 32))", &row));
    assert!(holds("(contiguous ?site)", &in_loop("%x", "%k = add i32 %i, %n")));
    let backwards = kernel("%three = mul i32 %x, 3\n%k = sub i32 %n, %three", "");
    assert!(holds("(and (= (lane-stride ?site) -6) (not (contiguous ?site)))", &backwards));
    let column = kernel("%k = mul i32 %x, %n", "");
    assert!(!holds("(or (<= (lane-stride ?site) 0) (> (lane-stride ?site) 0))", &column));
    assert!(holds("(= (spread ?site) 1)", &kernel("%k = add i32 %block, 1", "")));
}

#[test]
fn an_address_is_read_once_unless_a_loop_or_another_load_returns_to_it() {
    let once = |module: String| holds("(read-once ?site)", &module);
    let beside = |bytes| {
        format!(
            "%near = getelementptr i8, ptr %at, i32 {bytes}\n%w = load i8, ptr %near\nstore volatile i8 %w, ptr %table"
        )
    };
    assert!(once(kernel("%k = add i32 %x, 1", "")));
    assert!(once(kernel("%k = add i32 %x, 1", &beside(2))));
    assert!(!once(kernel("%k = add i32 %x, 1", &beside(1))));
    assert!(once(in_loop("%x", "%k = add i32 %i, 1")));
    assert!(!once(in_loop("%x", "%k = add i32 %x, 1")));
    assert!(!once(in_loop("%x", "%k = and i32 %i, 63")));
}

#[test]
fn memory_is_only_written_unless_it_is_read_or_handed_on() {
    let only_written = |after| {
        let module = kernel("%k = add i32 %x, 1", after) + "\ndeclare void @other(ptr)";
        with_rule("", "", &[], &module).success().contains("st.global.cg.b16")
    };
    assert!(only_written(""));
    assert!(!only_written("%back = load i32, ptr %out\nstore i32 %back, ptr %table"));
    assert!(!only_written("call void @other(ptr %out)"));
}

#[test]
fn loops_have_a_depth_and_a_count() {
    let guard = |depth, trips| {
        format!("(and (= (loop-depth ?site) {depth}) (= (trip-count ?site) {trips}))")
    };
    assert!(holds(&guard(0, 1), &kernel("%k = add i32 %x, 1", "")));
    assert!(holds(&guard(1, 4), &in_loop("0", "%k = add i32 %i, %x")));
}

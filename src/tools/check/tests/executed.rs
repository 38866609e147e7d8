//! Which instructions and accesses are counted, and on which launch.

use super::*;

const STORES_N: &str = "store i32 %n, ptr %out";

/// What `ptx` executes, on the launch that is found for a kernel of `(ptr %out, i32 %n)`.
fn count(body: &str, ptx: impl Fn(&PrintedPlan) -> String) -> Executed {
    let (text, settings) = (define("ptr %out, i32 %n", body), settings(90, 87));
    let (module, ptx) = (parse(&text, &settings).unwrap(), ptx(&print(&text, &settings)));
    let mut kernels = count_executed(&module, &[&ptx], &settings, &Options::default()).unwrap();
    kernels.remove(0).1.unwrap()
}

/// The counts of a thread that runs `code` between reading its arguments and storing `%n`, less
/// those of a thread that runs none. `%sink` is needed.
fn cost(code: &str) -> (u64, Tally) {
    let tally = |code: &str| {
        let ptx = format!(
            ".version 8.7 \n .target sm_90 \n .address_size 64
            .shared .align 4 .b8 tile[16];
            .func (.param .b32 result) same(.param .b32 argument) {{
              .reg .b32 %x; ld.param.b32 %x, [argument]; st.param.b32 [result], %x; ret;
            }}
            .entry k(.param .u64 out, .param .u32 n) {{
              .local .align 4 .b8 depot[16];
              .reg .b64 %out, %d<4>; .reg .b32 %n, %sink, %r<4>; .reg .pred %p<2>;
              ld.param.u64 %out, [out]; ld.param.u32 %n, [n];
              {code}
              st.global.v2.u32 [%out+8], {{%n, %sink}};
              ret;
            }}"
        );
        let executed = count(STORES_N, |_| ptx.clone());
        (executed.versions[0].tally.clone().unwrap(), executed.threads)
    };
    let ((with, threads), (without, _)) = (tally(code), tally(""));
    ((with.instructions - without.instructions) / threads, with)
}

#[test]
fn only_instructions_that_ptxas_keeps_are_counted() {
    for (code, instructions) in [
        ("add.u32 %sink, %n, 1;", 1),
        ("mov.u32 %sink, %tid.x;", 1),
        ("mov.u32 %r0, %n; cvt.u64.u32 %d0, %r0; cvt.u32.u64 %sink, %d0;", 0),
        ("cvt.s64.s32 %d0, %n; mov.b64 {%r0, %sink}, %d0;", 1),
        ("mul.lo.u32 %r0, %n, %n; add.u32 %r1, %r0, 1;", 0),
        ("mov.u32 %r0, 3; shl.b32 %sink, %r0, 2;", 0),
        ("mov.u64 %d0, n; ld.param.u32 %sink, [%d0];", 0),
        ("cvta.to.global.u64 %d0, %out; add.u64 %d1, %d0, 4; ld.global.u32 %sink, [%d1];", 1),
        ("add.u32 %r0, %n, 1; mov.u32 %r1, %n; add.u32 %r2, %r1, 1; xor.b32 %sink, %r0, %r2;", 2),
        ("add.cc.u32 %r0, %n, %n; addc.u32 %sink, 0, 0;", 2),
        ("bra over; add.u32 %sink, %n, 1; over:", 0),
        // A guard that is false costs the instruction all the same.
        ("setp.eq.u32 %p0, %n, %n; not.pred %p1, %p0; @%p1 mov.u32 %sink, 1;", 2),
        (
            "mov.u32 %r0, 0; again: add.u32 %r0, %r0, 1; setp.lt.u32 %p0, %r0, 5; @%p0 bra again;",
            15,
        ),
    ] {
        assert_eq!(cost(code).0, instructions, "{code}");
    }
}

#[test]
fn accesses_are_counted_by_space_and_by_where_they_land() {
    let (_, tally) = cost(
        "st.local.v2.u16 [depot], {0, 0}; atom.shared.add.u32 %r0, [tile], 1;
         cvta.shared.u64 %d0, tile; ld.u32 %r1, [%d0]; st.u32 [%out], %n;
         setp.ne.u32 %p0, %n, %n; @%p0 st.local.u32 [depot], 0;",
    );
    let per_thread = |counts: tally::BySpace| counts.each().map(|(_, count)| count / 64);
    assert_eq!(per_thread(tally.named), [1, 1, 1, 0, 2]);
    assert_eq!(per_thread(tally.generic), [1, 1, 0, 0, 0]);
    assert_eq!((tally.memory_accesses(), tally.constant_reads()), (5 * 64, 2 * 64));
}

#[test]
fn a_call_passes_its_arguments_without_memory() {
    let (instructions, tally) = cost(
        "{ .param .b32 a; .param .b32 b; st.param.b32 [a], %n;
           call.uni (b), same, (a); ld.param.b32 %sink, [b]; }",
    );
    assert_eq!((instructions, tally.memory_accesses()), (4, 64));
}

#[test]
fn the_launch_keeps_every_thread_busy_and_goes_round_loops() {
    let bounded = "%t = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
        %in = icmp ult i32 %t, %n
        br i1 %in, label %work, label %done
      work:
        store i32 %t, ptr %out
        br label %done
      done:";
    let looping = "br label %loop
      loop:
        %i = phi i32 [0, %0], [%next, %loop]
        %at = getelementptr i32, ptr %out, i32 %i
        store i32 %i, ptr %at
        %next = add i32 %i, 1
        %more = icmp ult i32 %next, %n
        br i1 %more, label %loop, label %done
      done:";
    for (body, stores) in [(bounded, 1), (looping, 8)] {
        let executed = count(body, |plan| plan.ptx.clone().unwrap());
        assert_eq!(executed.shapes, [([2, 1, 1], [32, 1, 1])]);
        assert_eq!(executed.versions[0].tally.clone().unwrap().memory_accesses(), 64 * stores);
        assert_eq!(executed.versions[0].failure, None);
    }
}

//! What the optimiser makes of whole kernels.

#[path = "../common/mod.rs"]
mod common;
mod count;
mod decisions;
mod inputs;
mod prices;
mod runaway;
mod walkthrough;

use count::count;

/// Compiles IR text, which must give no warning.
#[track_caller]
fn compile(ir: &str, flags: &[&str]) -> String {
    let run = common::ptxsat(flags, ir);
    assert_eq!(run.stderr, "");
    run.success()
}

fn sample(path: &str) -> String {
    std::fs::read_to_string(common::repository(path)).unwrap()
}

#[test]
fn each_instruction_counts_for_its_own_figure_and_no_other() {
    let figures = [
        (
            "generic",
            "ld.b32 ld.v2.f64 st.u8 ldu.f32 ld.volatile.b32 ld.acquire.sys.b32 st.release.gpu.b64
             ld.relaxed.cta.b128 ld.mmio.relaxed.sys.b32 ld.cg.L2::128B.v4.b32 atom.add.u32
             atom.acq_rel.gpu.cas.b64 atom.add.noftz.bf16x2 red.add.f32 red.relaxed.sys.max.s32",
        ),
        ("local", "ld.local.b32 st.local.v2.b64 ld.volatile.local.b8 ld.relaxed.cta.local.b32"),
        ("nc", "ld.global.nc.b32 ld.global.cg.nc.f32 ld.global.nc.L1::no_allocate.v4.b32"),
        ("cvta_param", "cvta.param.u64 cvta.param::entry.u64"),
        (
            "none",
            "ld.global.b32 ld.acquire.sys.global.b32 atom.cta.global.add.s32 red.shared::cta.add.u32
             ld.param::entry.b32 st.param.b64 ld.const.b8 ldu.global.f32 cvta.to.param.u64
             cvta.local.u64 isspacep.local bar.red.popc.u32 redux.sync.add.s32 suld.b.1d.b32.trap
             tcgen05.ld.sync.aligned.b32 .local",
        ),
    ];
    for (figure, opcodes) in figures {
        for opcode in opcodes.split_whitespace() {
            let ptx = format!(
                "\t{opcode} \t%r1, [%ld.x]; // {opcode}\n{{@%p1 {opcode} a, [b];{opcode} a;}}"
            );
            let wanted = count::FIGURES.map(|other| if other == figure { 3 } else { 0 });
            assert_eq!(count::FIGURES.map(|other| count(&ptx, other)), wanted, "{opcode}");
        }
    }
}

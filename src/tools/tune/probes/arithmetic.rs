//! Plain integer instructions, each of which waits for the last.

use super::{
    experiment::Experiment,
    kernel::{ProbeKernel, lines, timed_loop},
};
use crate::compiler::cost::Key;

/// Enough that the loop's own three instructions do not count.
pub(super) const UNROLL: u32 = 255;
const TABLE: u32 = 16;

pub(super) fn experiment(length: u32) -> Experiment {
    // It adds 0, and ptxas cannot merge two of them as it would two adds.
    let step = |_| "mad.lo.u32 %result, %result, %zero, %result;".into();
    let kernels = vec![
        kernel("empty", "", vec![]),
        kernel(
            "instruction",
            &timed_loop(&lines(UNROLL, step), UNROLL),
            vec![(Key::Instruction, 1.0)],
        ),
    ];
    Experiment::new("arithmetic", TABLE, 17 * UNROLL * length, kernels)
}

fn kernel(name: &'static str, work: &str, pays: Vec<(Key, f64)>) -> ProbeKernel {
    let body = format!("mov.u32 %result, %tid.x;\n{work}");
    ProbeKernel { name, variant: "arithmetic".into(), table: TABLE, body, pays, ..<_>::default() }
}

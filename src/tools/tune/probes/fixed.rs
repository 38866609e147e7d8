//! `ld.param` at fixed offsets, against the same values written into the code.

use super::{
    experiment::Experiment,
    kernel::{ProbeKernel, STRIDE, lines, timed_loop},
};
use crate::compiler::cost::Key;

/// Too many for ptxas to keep in registers across the loop.
const WORDS: u32 = 256;
const TABLE: u32 = WORDS * 4;

pub(super) fn experiment(length: u32) -> Experiment {
    let immediate = |offset| format!("mov.u32 %t, {};", (offset + STRIDE) % TABLE);
    let param = |offset| format!("ld.param.u32 %t, [table+{offset}];");
    let kernels = vec![
        kernel("immediate", immediate, vec![]),
        kernel("param-fixed", param, vec![(Key::LdParam, 1.0)]),
    ];
    Experiment::new("fixed", TABLE, 16 * WORDS * length, kernels)
}

fn kernel(name: &'static str, read: impl Fn(u32) -> String, pays: Vec<(Key, f64)>) -> ProbeKernel {
    // Squaring keeps ptxas from adding up the constants.
    let step = |word| format!("{}\nmad.lo.u32 %result, %result, %result, %t;", read(word * 4));
    let body = format!("mov.u32 %result, %tid.x;\n{}", timed_loop(&lines(WORDS, step), WORDS));
    ProbeKernel {
        name,
        variant: TABLE.to_string(),
        table: TABLE,
        body,
        pays,
        ..ProbeKernel::default()
    }
}

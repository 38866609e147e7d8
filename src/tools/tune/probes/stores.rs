//! Stores to each space, named and generic.

use super::{
    experiment::{BLOCK, Experiment},
    kernel::{ProbeKernel, hide_space, lines, timed_loop},
};
use crate::compiler::{cost::Key, target::Space};

/// Each thread owns eight words, and each trip round the loop stores to the odd or the even ones.
const WORDS: u32 = 8;
const UNROLL: u32 = WORDS / 2;
const TABLE: u32 = 16;

pub(super) fn experiment(length: u32) -> Experiment {
    let empty = format!("sub.u32 %result, %steps, {UNROLL};");
    let kernels = vec![
        frame("empty", empty, vec![]),
        kernel("st-global", Space::Global, Key::StGlobal),
        kernel("st-shared", Space::Shared, Key::StShared),
        kernel("st-local", Space::Local, Key::StLocal),
        kernel("st-generic-global", Space::Global, Key::StGeneric),
        kernel("st-generic-shared", Space::Shared, Key::StGeneric),
        kernel("st-generic-local", Space::Local, Key::StGeneric),
    ];
    // An odd number of trips ends on the even words, the first of which is the result.
    let steps = UNROLL * 1023 * length;
    Experiment { scratch: Some(WORDS * 4), ..Experiment::new("stores", TABLE, steps, kernels) }
}

fn kernel(name: &'static str, space: Space, key: Key) -> ProbeKernel {
    // A warp's words lie side by side, as the hardware already arranges in local memory.
    let (row, area) = (BLOCK * 4, BLOCK * 4 * WORDS);
    let own_column = "mov.u32 %t, %tid.x;\nmad.wide.u32 %base, %t, 4, %base;";
    let (spacing, setup) = match space {
        Space::Global => {
            let setup = format!(
                "cvta.to.global.u64 %base, %memory;
                mov.u32 %t, %ctaid.x;
                mad.wide.u32 %base, %t, {area}, %base;
                {own_column}"
            );
            (row, setup)
        }
        Space::Shared => {
            let setup = format!(".shared .align 4 .b8 area[{area}];\nmov.u64 %base, area;");
            (row, format!("{setup}\n{own_column}"))
        }
        _ => (4, format!(".local .align 4 .b8 area[{}];\nmov.u64 %base, area;", WORDS * 4)),
    };
    let (hide, suffix) = match key {
        Key::StGeneric => (hide_space(space.name()), String::new()),
        _ => (String::new(), format!(".{space}")),
    };
    let trip = format!(
        "and.b32 %t, %i, {UNROLL};
        mad.wide.u32 %a, %t, {}, %base;
        {}",
        spacing / UNROLL,
        lines(UNROLL, |word| format!("st{suffix}.u32 [%a+{}], %i;", 2 * word * spacing))
    );
    let body = format!(
        "{setup}
        {hide}
        {}
        mad.wide.u32 %a, %zero, 4, %base;
        ld{suffix}.u32 %result, [%a];",
        timed_loop(&trip, UNROLL)
    );
    frame(name, body, vec![(key, 1.0)])
}

fn frame(name: &'static str, body: String, pays: Vec<(Key, f64)>) -> ProbeKernel {
    ProbeKernel {
        name,
        variant: "stores".into(),
        table: TABLE,
        body,
        pays,
        ..ProbeKernel::default()
    }
}

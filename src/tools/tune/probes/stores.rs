//! Stores to each space, named and generic.

use super::{
    experiment::{BLOCK, Experiment},
    kernel::{Access, ProbeKernel, hide_space, lines, timed_loop},
};
use crate::compiler::{cost::Key, target::Space};

/// Each thread owns eight words, and each trip round the loop stores to the odd or the even ones.
const WORDS: u32 = 8;
const UNROLL: u32 = WORDS / 2;
const TABLE: u32 = 16;

pub(super) fn experiment(length: u32) -> Experiment {
    let store = |name, opcode, space, key| Access { name, opcode, bits: 32, space, key };
    let accesses = [
        store("st-global", "st.global", Space::Global, Key::StGlobal),
        store("st-shared", "st.shared", Space::Shared, Key::StShared),
        store("st-local", "st.local", Space::Local, Key::StLocal),
        store("st-generic-global", "st", Space::Global, Key::StGeneric),
        store("st-generic-shared", "st", Space::Shared, Key::StGeneric),
        store("st-generic-local", "st", Space::Local, Key::StGeneric),
    ];
    of_accesses(&accesses, false, length)
}

/// They have one width. If `uniform`, all the lanes of a warp store to one address.
pub(super) fn of_accesses(accesses: &[Access], uniform: bool, length: u32) -> Experiment {
    let mask = u32::MAX >> (32 - accesses[0].bits);
    let empty = format!("sub.u32 %result, %steps, {UNROLL};\nand.b32 %result, %result, {mask};");
    let mut kernels = vec![frame("empty", empty, vec![])];
    kernels.extend(accesses.iter().map(|&access| kernel(access, uniform)));
    // An odd number of trips ends on the even words, the first of which is the result.
    let steps = UNROLL * 1023 * length;
    Experiment { scratch: Some(WORDS * 4), ..Experiment::new("stores", TABLE, steps, kernels) }
}

fn kernel(Access { name, opcode, bits, space, key }: Access, uniform: bool) -> ProbeKernel {
    // A warp's words lie side by side, as the hardware already arranges in local memory.
    let (row, area) = (BLOCK * 4, BLOCK * 4 * WORDS);
    // Lanes that share a word must all have ended the loop before one reads it.
    let (by_warp, meet) = if uniform { ("shr.u32 %t, %t, 5;", "bar.sync 0;") } else { ("", "") };
    let own_column = format!("mov.u32 %t, %tid.x;\n{by_warp}\nmad.wide.u32 %base, %t, 4, %base;");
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
        lines(UNROLL, |word| format!("{opcode}.u{bits} [%a+{}], %i;", 2 * word * spacing))
    );
    let body = format!(
        "{setup}
        {hide}
        {}
        {meet}
        mad.wide.u32 %a, %zero, 4, %base;
        ld{suffix}.u{bits} %result, [%a];",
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

//! What code that we cannot see into may do: intrinsics, declarations and indirect calls.

use super::Operand;
use crate::llvm::{Place, Value};

/// What a call may do beyond reading and writing through its operands.
#[derive(Clone, Copy, Default, Debug, PartialEq, Eq)]
pub(crate) struct Effects {
    /// Anything at all.
    pub unknown: bool,
    /// Makes the writes of other agents visible.
    pub synchronises: bool,
    /// Waits for an earlier grid.
    pub waits: bool,
    /// Writes global memory that it has no pointer to.
    pub writes_blindly: bool,
    /// Its result may come from memory.
    pub loads: bool,
    /// Turns an offset into a generic address that is not global.
    pub makes_windowed_address: bool,
    /// Returns fresh global memory.
    pub allocates: bool,
}

impl Effects {
    pub const UNKNOWN: Self = Self {
        unknown: true,
        synchronises: false,
        waits: false,
        writes_blindly: false,
        loads: true,
        makes_windowed_address: false,
        allocates: false,
    };
}

impl Operand {
    pub const EXPOSED: Self = Self { byval: None, written: true, captured: true, stored: true };
}

/// NVVM intrinsics that LLVM says may touch any memory, though they write none that a kernel reads.
const HARMLESS: &[&str] = &[
    "activemask",
    "applypriority",
    "bar.",
    "barrier",
    "cp.async.bulk.commit",
    "cp.async.bulk.prefetch",
    "cp.async.bulk.tensor.prefetch",
    "cp.async.bulk.wait",
    "cp.async.commit",
    "cp.async.wait",
    "elect",
    "exit",
    "griddepcontrol.launch",
    "nanosleep",
    "pm.event",
    "prefetch",
    "read.ptx.sreg",
    "setmaxnreg",
    "suld",
    "suq",
    "tcgen05",
    "tex",
    "tld4",
    "txq",
    "wgmma",
];
const SYNCHRONISING: &[&str] =
    &["barrier.cluster", "cp.async.mbarrier", "fence", "mbarrier", "membar"];
const BLIND_WRITERS: &[&str] = &[
    "cp.async.bulk.shared.cta.to.global",
    "cp.async.bulk.tensor.reduce",
    "cp.async.bulk.tensor.s2g",
    "discard",
    "sured",
    "sust",
    "tensormap",
];

/// The effects of a call that is neither inline asm nor of a definition that we can rely on.
pub(super) fn of_call(call: Value) -> (Effects, Vec<Operand>) {
    let callee = call.callee();
    let count = call.argument_count();
    let all = |operand: Operand| vec![operand; count as usize];
    if !callee.is_function() || !callee.is_declaration() {
        return (Effects::UNKNOWN, all(Operand::EXPOSED));
    }
    let name = callee.name();
    let nvvm_among = |prefixes: &[&str]| {
        name.strip_prefix("llvm.nvvm.")
            .is_some_and(|rest| prefixes.iter().any(|prefix| rest.starts_with(prefix)))
    };
    let quiet = Effects::default();
    let used_as_data = Operand { captured: true, ..Operand::default() };
    let by_attributes = || (0..count).map(|index| operand_by_attributes(call, index)).collect();
    match name.as_str() {
        "vprintf" | "__assertfail" | "__nvvm_reflect" | "free" => (quiet, all(Operand::default())),
        "malloc" => (Effects { allocates: true, ..quiet }, all(Operand::default())),
        "llvm.nvvm.griddepcontrol.wait" => (Effects { waits: true, ..quiet }, Vec::new()),
        // libdevice writes results such as `sincos`'s through its pointers, and keeps none.
        _ if name.starts_with("__nv_") => {
            let operand = |argument: Value| {
                if argument.ty().address_space().is_some() {
                    Operand { written: true, ..Operand::default() }
                } else {
                    used_as_data
                }
            };
            (quiet, call.arguments().into_iter().map(operand).collect())
        }
        _ if nvvm_among(BLIND_WRITERS) => {
            (Effects { writes_blindly: true, ..quiet }, by_attributes())
        }
        _ if nvvm_among(SYNCHRONISING) => {
            (Effects { synchronises: true, ..quiet }, by_attributes())
        }
        _ if nvvm_among(HARMLESS) => (quiet, all(used_as_data)),
        _ => {
            let memory = memory(call);
            let effects = Effects { unknown: memory.writes_other, loads: memory.reads, ..quiet };
            (effects, by_attributes())
        }
    }
}

struct Memory {
    reads: bool,
    writes_arguments: bool,
    writes_other: bool,
}

/// Decodes `memory(...)`: two bits, read and write, for each kind of location.
fn memory(call: Value) -> Memory {
    const ARGUMENTS: u32 = 0;
    const OTHER: u32 = 6;
    let bits = |holder: Value| {
        holder.attribute(Place::Function, "memory").map_or(u64::MAX, |memory| memory.number())
    };
    let bits = bits(call) & bits(call.callee());
    Memory {
        reads: (bits >> ARGUMENTS | bits >> OTHER) & 1 != 0,
        writes_arguments: bits >> ARGUMENTS & 2 != 0,
        writes_other: bits >> OTHER & 2 != 0,
    }
}

fn operand_by_attributes(call: Value, index: u32) -> Operand {
    let attribute = |name| {
        call.attribute(Place::Parameter(index), name)
            .or(call.callee().attribute(Place::Parameter(index), name))
    };
    let memory = memory(call);
    let pointer = call.operand(index).ty().address_space().is_some();
    let captured = attribute("captures").is_none_or(|captures| captures.number() != 0);
    Operand {
        byval: None,
        written: pointer
            && memory.writes_arguments
            && attribute("readonly").or(attribute("readnone")).is_none(),
        captured,
        // An intrinsic uses a pointer as an address; what it stores comes from its other operands.
        stored: captured
            && (memory.writes_other || memory.writes_arguments)
            && !(pointer && call.callee().name().starts_with("llvm.nvvm.")),
    }
}

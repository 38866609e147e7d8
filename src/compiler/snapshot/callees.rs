//! What code that we cannot see into may do: intrinsics, declarations and indirect calls.

use super::lanes;
use crate::compiler::ir::{Effects, Operand};
use crate::llvm::{Place, TypeKind, Value};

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
const SYNCHRONISING: &[&str] = &[
    "barrier.cluster",
    "cp.async.mbarrier",
    "fence",
    "griddepcontrol.launch",
    "mbarrier",
    "membar",
];
const BLIND_WRITERS: &[&str] = &[
    "cp.async.bulk.shared.cta.to.global",
    "cp.async.bulk.tensor.reduce",
    "cp.async.bulk.tensor.s2g",
    "discard",
    "sured",
    "sust",
    "tensormap",
];

/// NVVM intrinsics that touch no more memory than their attributes say, and order none.
const AS_DECLARED: &[&str] = &[
    "atomic.",
    "clusterlaunchcontrol.",
    "compiler.",
    "cp.async.bulk.global.to.shared",
    "cp.async.bulk.shared.cta.to.cluster",
    "cp.async.ca.",
    "cp.async.cg.",
    "ldmatrix.",
    "ldu.",
    "match.",
    "st.bulk",
    "stmatrix.",
    "vote.",
    "wmma.",
];

/// Other intrinsics that LLVM says may write any memory only to keep them in their place.
const KEPT_IN_PLACE: &[&str] = &[
    "debugtrap",
    "get.dynamic.area.offset",
    "pcmarker",
    "read_volatile_register",
    "readcyclecounter",
    "readsteadycounter",
    "stackaddress",
    "stackrestore",
    "stacksave",
];

/// NVVM intrinsics that hand their data to a call elsewhere: another lane's, or a later one.
const HANDING_ON: &[&str] = &["mma.", "movmatrix.", "redux.", "shfl.", "tcgen05.st"];

/// How the names of libdevice's functions go on after `__nv_`. CUDA's headers also give that prefix
/// to atomics, barriers and address conversions.
const LIBDEVICE: &str = "\
    abs acos asin atan brev byte_perm cbrt ceil clz copysign cos cyl_bessel dadd ddiv dmul \
    double drcp dsqrt dsub erf exp fabs fadd fast_ fdim fdiv ffs finite float floor fma fmin \
    fmod fmul frcp frexp frsqrt fsqrt fsub hadd half2float hiloint2 hypot ilogb int2 int_as \
    isfinite isinf isnan j0 j1 jn ldexp lgamma ll2 llabs llmax llmin llrint llround log \
    longlong_as max min modf mul24 mul64hi mulhi nan nearbyint nextafter norm popc pow rcbrt \
    rcp64h remainder remquo rhadd rhypot rint rnorm round rsqrt sad saturate scalbn signbit sin \
    sqrt tan tgamma trunc uhadd uint2 uint_as ull2 ullmax ullmin umax umin umul urhadd usad y0 \
    y1 yn";

/// The effects of a call that is neither inline asm nor of a definition that we can rely on.
pub(super) fn of_call(call: Value) -> (Effects, Vec<Operand>) {
    let (effects, operands) = on_memory(call);
    (Effects { lanes: lanes::of_intrinsic(call), ..effects }, operands)
}

fn on_memory(call: Value) -> (Effects, Vec<Operand>) {
    let callee = call.callee();
    let count = call.argument_count();
    let all = |operand: Operand| vec![operand; count as usize];
    let by_attributes = || (0..count).map(|index| operand_by_attributes(call, index)).collect();
    if !callee.is_function() || !callee.is_declaration() {
        return (Effects::UNKNOWN, by_attributes());
    }
    let name = callee.name();
    let among = |family: &str, prefixes: &[&str]| {
        name.strip_prefix(family)
            .is_some_and(|rest| prefixes.iter().any(|prefix| rest.starts_with(prefix)))
    };
    let nvvm_among = |prefixes: &[&str]| among("llvm.nvvm.", prefixes);
    let quiet = Effects::default();
    let used_as_data = Operand { captured: true, ..Operand::default() };
    let gives_pointer = call.ty().holds_pointer();
    match name.as_str() {
        "vprintf" | "__assertfail" | "__nvvm_reflect" => (quiet, all(Operand::default())),
        // It hands the memory to the next `malloc`, in any thread.
        "free" => (
            Effects { synchronises: true, ..quiet },
            all(Operand { written: true, ..Operand::default() }),
        ),
        "malloc" => (Effects { allocates: true, ..quiet }, all(Operand::default())),
        "llvm.nvvm.griddepcontrol.wait" => (Effects { waits: true, ..quiet }, Vec::new()),
        // libdevice writes results such as `sincos`'s through its pointers, and keeps none.
        _ if is_libdevice_maths(&name) && !gives_pointer => {
            let operand = |argument: Value| {
                if argument.ty().address_space().is_some() {
                    Operand { written: true, ..Operand::default() }
                } else {
                    used_as_data
                }
            };
            (quiet, call.arguments().into_iter().map(operand).collect())
        }
        _ if among("llvm.", KEPT_IN_PLACE) => {
            (Effects { makes_non_global_address: gives_pointer, ..quiet }, all(Operand::default()))
        }
        // LLVM cannot say that memory is written only through a vector of pointers.
        _ if among("llvm.", &["masked.scatter", "vp.scatter"]) => (quiet, by_attributes()),
        // It reads what its tensor map describes, and writes only its tile and its barrier.
        _ if nvvm_among(&["cp.async.bulk.tensor.g2s"]) => {
            let operand = |argument: Value| Operand {
                written: argument.ty().address_space().is_some_and(|space| space != 0),
                ..used_as_data
            };
            (quiet, call.arguments().into_iter().map(operand).collect())
        }
        // It tells a copy from the parameter, and under an `assume` it works as a cast.
        _ if nvvm_among(&["isspacep"]) => {
            (Effects { casts_to_local: !name.contains(".shared"), ..quiet }, all(used_as_data))
        }
        _ if nvvm_among(BLIND_WRITERS) => {
            (Effects { writes_blindly: true, ..quiet }, by_attributes())
        }
        _ if nvvm_among(SYNCHRONISING) => {
            (Effects { synchronises: true, ..quiet }, by_attributes())
        }
        _ if nvvm_among(HANDING_ON) => (quiet, all(Operand { stored: true, ..used_as_data })),
        _ if nvvm_among(HARMLESS) => (quiet, all(used_as_data)),
        // LLVM models a barrier or a wait as an access to memory that the module cannot reach.
        _ if nvvm_among(&[""]) && !nvvm_among(AS_DECLARED) && memory(call).touches_any => {
            (Effects::UNKNOWN, all(Operand::EXPOSED))
        }
        _ => {
            let memory = memory(call);
            let foreign = !name.starts_with("llvm.");
            let takes_pointer =
                call.arguments().iter().any(|argument| argument.ty().holds_pointer());
            let effects = Effects {
                unknown: memory.writes_other || (foreign && memory.writes_arguments),
                foreign,
                loads: memory.reads,
                synchronises: foreign
                    && memory.touches_any
                    && !callee.has_attribute(Place::Function, "nosync"),
                // Code from elsewhere has variables of its own, in any space.
                makes_non_global_address: if foreign {
                    call.ty().kind() != TypeKind::Float
                } else {
                    gives_pointer && !takes_pointer
                },
                ..quiet
            };
            (effects, by_attributes())
        }
    }
}

fn is_libdevice_maths(name: &str) -> bool {
    name.strip_prefix("__nv_")
        .is_some_and(|rest| LIBDEVICE.split(' ').any(|start| rest.starts_with(start)))
}

struct Memory {
    /// Memory that the module cannot reach counts too.
    touches_any: bool,
    reads: bool,
    writes_arguments: bool,
    writes_other: bool,
}

/// What speaks for a call. A body that another may replace does not.
fn holders(call: Value) -> impl Iterator<Item = Value> {
    let callee = call.callee();
    [call].into_iter().chain((callee.is_function() && callee.is_declaration()).then_some(callee))
}

/// Decodes `memory(...)`: two bits, read and write, for each kind of location.
fn memory(call: Value) -> Memory {
    const ARGUMENTS: u32 = 0;
    const OTHER: u32 = 6;
    let bits = |holder: Value| {
        holder.attribute(Place::Function, "memory").map_or(u64::MAX, |memory| memory.number())
    };
    let bits = holders(call).map(bits).fold(u64::MAX, |all, bits| all & bits);
    Memory {
        touches_any: bits != 0,
        reads: (bits >> ARGUMENTS | bits >> OTHER) & 1 != 0,
        writes_arguments: bits >> ARGUMENTS & 2 != 0,
        writes_other: bits >> OTHER & 2 != 0,
    }
}

fn operand_by_attributes(call: Value, index: u32) -> Operand {
    let attribute =
        |name| holders(call).find_map(|holder| holder.attribute(Place::Parameter(index), name));
    let memory = memory(call);
    let pointer = call.operand(index).ty().scalar().address_space().is_some();
    // LLVM says that `mapa` captures nothing, yet its result comes from its operand.
    let derives_result = call.ty().holds_pointer() && !memory.reads;
    let captured =
        derives_result || attribute("captures").is_none_or(|captures| captures.number() != 0);
    Operand {
        byval: None,
        takes: [false; 2],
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

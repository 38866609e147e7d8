//! Reads from a lowered function what its PTX should look like.

use crate::compiler::{analysis::Version, ir::Function, target::Space};
use crate::llvm::{Module, Opcode, Place, Value};

/// Marks a device function whose parameter-space pointers are a kernel's.
pub(crate) const READS_ENTRY_PARAMS: &str = "ptxsat-reads-entry-params";

/// What the plan asks of one function of the lowered module, for the audit of the PTX.
#[derive(Clone, Debug, Default)]
pub(crate) struct Expectation {
    pub function: String,
    /// Whether the lowered function has any local storage, or hands on or takes a byval.
    pub uses_stack: bool,
    /// Loads, stores, atomics and memory intrinsics that stay generic.
    pub generic_accesses: usize,
    pub noncoherent_loads: usize,
    /// Conversions of parameter addresses to generic ones.
    pub param_conversions: usize,
    /// Whether it is a device function that reads kernel parameters.
    pub reads_entry_params: bool,
    /// Kernel parameters that are known global and state an alignment: index and alignment.
    pub global_pointers: Vec<(u32, u64)>,
}

pub(super) fn of(
    module: &Module,
    lowered: Value,
    function: &Function,
    version: &Version,
) -> Expectation {
    let invariant = module.metadata_kind("invariant.load");
    let is_in =
        |value: Value, space: Space| value.ty().scalar().address_space() == Some(space.number());
    let has_byval = |holder: Value, count: u32| {
        (0..count).any(|index| holder.has_attribute(Place::Parameter(index), "byval"))
    };
    let is_global = |index: usize| {
        function.space_of(index) == Some(Space::Global)
            || version
                .knowledge
                .spaces
                .iter()
                .take(function.params.len())
                .any(|&(value, space, _)| (value, space) == (index, Space::Global))
    };
    let pointers = function
        .params
        .iter()
        .enumerate()
        .filter(|(index, _)| function.kernel && is_global(*index));
    let mut expected = Expectation {
        function: lowered.name(),
        uses_stack: !function.kernel && has_byval(lowered, function.params.len() as u32),
        reads_entry_params: lowered.has_attribute(Place::Function, READS_ENTRY_PARAMS),
        global_pointers: pointers
            .filter_map(|(index, param)| Some((index as u32, param.align?)))
            .collect(),
        ..Expectation::default()
    };
    for instruction in lowered.instructions() {
        let generic = |index| usize::from(is_in(instruction.operand(index), Space::Generic));
        match instruction.opcode() {
            Some(Opcode::Alloca) => expected.uses_stack = true,
            Some(Opcode::Load) => {
                expected.generic_accesses += generic(0);
                expected.noncoherent_loads += usize::from(
                    is_in(instruction.operand(0), Space::Global)
                        && instruction.metadata(invariant).is_some(),
                );
            }
            Some(Opcode::Store) => expected.generic_accesses += generic(1),
            Some(Opcode::AtomicRmw | Opcode::CmpXchg | Opcode::VaArg) => {
                expected.generic_accesses += generic(0)
            }
            Some(Opcode::AddrSpaceCast) => {
                expected.param_conversions +=
                    usize::from(is_in(instruction.operand(0), Space::Param))
            }
            Some(Opcode::Call) => {
                let count = instruction.argument_count();
                let by_value = has_byval(instruction, count)
                    || (instruction.callee().is_function()
                        && has_byval(instruction.callee(), count));
                expected.uses_stack |= by_value;
                // Pinning makes both ends generic.
                expected.generic_accesses += usize::from(
                    instruction.callee().name().starts_with("llvm.memmove.")
                        && instruction.operand(0).ty() != instruction.operand(1).ty(),
                );
                if by_value || instruction.callee().name().starts_with("llvm.") {
                    expected.generic_accesses += (0..count).map(generic).sum::<usize>();
                }
            }
            _ => {}
        }
    }
    expected
}

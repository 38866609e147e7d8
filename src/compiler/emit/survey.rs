//! Reads from the IR what the audit needs to know of each function.

use super::audit::Survey;
use crate::compiler::{lower::Expectation, target::Space};
use crate::llvm::{Module, Opcode, TypeKind, Value};
use rustc_hash::FxHashMap;

/// Surveys a pinned module before and after `print` runs the back end on it. The surveys come by
/// the names in the PTX.
pub(crate) fn around<'a, T>(
    module: &Module,
    expectations: &'a [Expectation],
    print: impl FnOnce() -> T,
) -> (T, FxHashMap<String, Survey<'a>>) {
    let (mut by_name, mut names) = (FxHashMap::default(), FxHashMap::default());
    for plan in expectations {
        let Some(function) = module.function(&plan.function) else { continue };
        by_name.insert(plan.function.as_str(), survey(module, function, plan));
        names.insert(function, plan.function.as_str());
    }
    let printed = print();

    // The back end replaces some functions, and renames those whose names PTX does not allow.
    let complete = |function: Value| {
        let name = function.name();
        let mut survey =
            by_name.remove(name.as_str()).or_else(|| by_name.remove(names.get(&function)?))?;
        for instruction in function.instructions() {
            survey.keeps_stack_slot |= instruction.opcode() == Some(Opcode::Alloca);
            survey.keeps_generic_access |= is_generic_access(instruction);
            // It may have folded a load from a table of addresses.
            if survey.plan.noncoherent_loads == 0 && !survey.reads_constants {
                survey.reads_constants = instruction.operands().any(names_constant_variable);
            }
        }
        Some((name, survey))
    };
    (printed, module.functions().into_iter().filter_map(complete).collect())
}

fn survey<'a>(module: &Module, function: Value, plan: &'a Expectation) -> Survey<'a> {
    let (invariant, tbaa) = (module.metadata_kind("invariant.load"), module.metadata_kind("tbaa"));
    let mut survey = Survey {
        plan,
        keeps_stack_slot: false,
        keeps_generic_access: false,
        has_varargs: function.value_type().is_variadic(),
        reads_constants: false,
        has_plain_reads: false,
        reads_param_space: false,
    };
    let may_be_global =
        |pointer: Value| matches!(space(pointer), Some(Space::Generic | Space::Global));
    let in_param_space = |pointer: Value| space(pointer) == Some(Space::Param);
    for instruction in function.instructions() {
        match instruction.opcode() {
            Some(Opcode::Load) => {
                let address = instruction.operand(0);
                let is_invariant = instruction.metadata(invariant).is_some();
                survey.reads_constants |=
                    is_invariant || instruction.metadata(tbaa).is_some_and(Value::is_immutable_tag);
                survey.has_plain_reads |= !is_invariant && may_be_global(address);
                survey.reads_param_space |= in_param_space(address);
            }
            Some(Opcode::Call) => {
                survey.has_varargs |= instruction.called_type().is_variadic();
                // A memcpy, a gather or a by-value argument is read in the caller.
                survey.has_plain_reads |= instruction.arguments().into_iter().any(may_be_global);
                survey.reads_constants |= instruction.metadata(invariant).is_some();
                survey.reads_param_space |= instruction.callee().name().starts_with("llvm.")
                    && instruction.arguments().into_iter().any(in_param_space);
            }
            // LLVM expands some atomics into loops that start with a load.
            Some(Opcode::AtomicRmw | Opcode::CmpXchg) => survey.has_plain_reads = true,
            _ => {}
        }
        if plan.noncoherent_loads == 0 && !survey.reads_constants {
            survey.reads_constants = instruction.operands().any(names_constant_variable);
        }
    }
    survey
}

fn space(pointer: Value) -> Option<Space> {
    let ty = pointer.ty();
    let is_vector = ty.kind() == TypeKind::Vector;
    if is_vector { ty.member(0) } else { ty }.address_space().and_then(Space::from_number)
}

fn is_generic_access(instruction: Value) -> bool {
    let address = match instruction.opcode() {
        Some(Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg) => 0,
        Some(Opcode::Store) => 1,
        _ => return false,
    };
    space(instruction.operand(address)) == Some(Space::Generic)
}

fn names_constant_variable(value: Value) -> bool {
    if value.is_global() {
        let in_global_memory = matches!(space(value), Some(Space::Generic | Space::Global));
        return value.is_variable() && value.is_constant_variable() && in_global_memory;
    }
    // A cast or an offset of a variable.
    value.is_constant() && value.opcode().is_some() && value.operands().any(names_constant_variable)
}

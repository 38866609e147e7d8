//! Checks printed PTX against the plan.
//!
//! The back end merges, splits, duplicates and deletes accesses, so counts cannot be compared. The
//! audit asks only whether a function has some of what its plan has none of, or the reverse, and
//! keeps quiet where LLVM has a reason of its own. Inline asm is its author's business.

use super::scan::{self, Access, Instruction, Space};
use crate::base::demangle::demangle;
use crate::compiler::pipeline::Expectation;
use crate::llvm::{Module, Opcode, Place, TypeKind, Value};
use rustc_hash::FxHashMap;

const GENERIC: u32 = 0;
const GLOBAL: u32 = 1;
const PARAM: u32 = 101;

/// The plans, with what the pinned IR showed before the back end changed it.
pub(crate) struct Audit<'a> {
    subjects: Vec<Subject<'a>>,
}

struct Subject<'a> {
    plan: &'a Expectation,
    /// Only fit to be compared, as the back end may delete the function.
    function: Value,
    /// LLVM passes variable arguments in a local buffer, through generic pointers.
    has_varargs: bool,
    /// It reads memory that the IR itself declares constant, where `.nc` is always right.
    reads_constants: bool,
    /// It has a read that can rightly become a plain `ld.global`.
    has_plain_reads: bool,
    /// Any `ld.param` through a register reads a by-value parameter of its own.
    indexes_only_own_params: bool,
}

impl<'a> Audit<'a> {
    /// Call this on the pinned module, before printing.
    pub fn new(module: &Module, expectations: &'a [Expectation]) -> Self {
        let subject = |plan: &'a Expectation| {
            Some(Subject::new(module, module.function(&plan.function)?, plan))
        };
        Self { subjects: expectations.iter().filter_map(subject).collect() }
    }

    /// Takes the module after printing. Returns warnings, or the cause if the PTX is unsafe.
    pub fn check(&self, module: &Module, ptx: &str) -> Result<Vec<String>, String> {
        let mut warnings = Vec::new();
        if self.subjects.is_empty() {
            return Ok(warnings);
        }
        let by_name: FxHashMap<_, _> =
            self.subjects.iter().map(|s| (&*s.plan.function, s)).collect();
        // The back end renames private functions whose names PTX does not allow.
        let by_handle: FxHashMap<_, _> = self.subjects.iter().map(|s| (s.function, s)).collect();
        for printed in scan::functions(ptx) {
            let Some(function) = module.function(printed.name) else { continue };
            let Some(subject) = by_name.get(printed.name).or(by_handle.get(&function)) else {
                continue;
            };
            let found = Found::in_function(&printed);
            let name = || demangle(&subject.plan.function);
            if let Some((fault, instruction)) = subject.unsafe_result(&found) {
                return Err(format!("the PTX of `{}` is unsafe: `{instruction}` {fault}", name()));
            }
            for choice in subject.undone_choices(&found, function) {
                warnings.push(format!("LLVM undid part of the plan for `{}`: {choice}", name()));
            }
        }
        Ok(warnings)
    }
}

/// The first instruction of each kind that matters, outside inline asm.
#[derive(Default)]
struct Found<'a> {
    has_depot: bool,
    generic_access: Option<Instruction<'a>>,
    noncoherent_load: Option<Instruction<'a>>,
    plain_global_load: Option<Instruction<'a>>,
    param_conversion: Option<Instruction<'a>>,
    param_store: Option<Instruction<'a>>,
    param_load_by_register: Option<Instruction<'a>>,
}

impl<'a> Found<'a> {
    fn in_function(printed: &scan::Function<'a>) -> Self {
        let mut found = Self { has_depot: printed.local_bytes > 0, ..Self::default() };
        for instruction in printed.instructions().filter(|instruction| !instruction.in_inline_asm) {
            let base = || instruction.address_base().unwrap_or_default();
            let first = match instruction.access() {
                Some(Access { space: None, .. }) => &mut found.generic_access,
                Some(Access { noncoherent: true, .. }) => &mut found.noncoherent_load,
                Some(Access { space: Some(Space::Global), writes: false, .. }) => {
                    &mut found.plain_global_load
                }
                Some(Access { space: Some(Space::Param), writes, .. }) => {
                    // A call's arguments and a function's result are stored by name: `param0`.
                    let by_register = base().starts_with('%');
                    match writes {
                        true if by_register || printed.is_kernel && base().contains("_param_") => {
                            &mut found.param_store
                        }
                        false if by_register && !instruction.opcode.contains("::entry") => {
                            &mut found.param_load_by_register
                        }
                        _ => continue,
                    }
                }
                None if instruction.converts_param() => &mut found.param_conversion,
                _ => continue,
            };
            first.get_or_insert(instruction);
        }
        found
    }
}

impl<'a> Subject<'a> {
    fn new(module: &Module, function: Value, plan: &'a Expectation) -> Self {
        let (invariant, tbaa) =
            (module.metadata_kind("invariant.load"), module.metadata_kind("tbaa"));
        let mut parameters = 0..function.parameters().len() as u32;
        let mut subject = Self {
            plan,
            function,
            has_varargs: function.value_type().is_variadic(),
            reads_constants: false,
            has_plain_reads: false,
            indexes_only_own_params: parameters
                .any(|index| function.has_attribute(Place::Parameter(index), "byval")),
        };
        let may_be_global = |pointer: Value| matches!(space(pointer), Some(GENERIC | GLOBAL));
        for instruction in function.instructions() {
            match instruction.opcode() {
                Some(Opcode::Load) => {
                    let address = instruction.operand(0);
                    let is_invariant = instruction.metadata(invariant).is_some();
                    subject.reads_constants |=
                        is_invariant || instruction.metadata(tbaa).is_some_and(is_immutable_tag);
                    subject.has_plain_reads |= !is_invariant && may_be_global(address);
                    subject.indexes_only_own_params &= space(address) != Some(PARAM);
                }
                Some(Opcode::Call) => {
                    subject.has_varargs |= instruction.called_type().is_variadic();
                    // A memcpy, a gather or a by-value argument is read in the caller.
                    subject.has_plain_reads |=
                        instruction.arguments().into_iter().any(may_be_global);
                    subject.reads_constants |= instruction.metadata(invariant).is_some();
                }
                // LLVM expands some atomics into loops that start with a load.
                Some(Opcode::AtomicRmw | Opcode::CmpXchg) => subject.has_plain_reads = true,
                _ => {}
            }
            if plan.noncoherent_loads == 0 && !subject.reads_constants {
                subject.reads_constants = instruction.operands().any(names_constant_variable);
            }
        }
        subject
    }

    fn unsafe_result<'p>(&self, found: &Found<'p>) -> Option<(&'static str, Instruction<'p>)> {
        let plan = self.plan;
        let faults = [
            ("writes a kernel parameter", found.param_store),
            (
                "is non-coherent, though the plan has no such load",
                found
                    .noncoherent_load
                    .filter(|_| plan.noncoherent_loads == 0 && !self.reads_constants),
            ),
            (
                "would read local memory, not the kernel's parameters",
                found
                    .param_load_by_register
                    .filter(|_| plan.reads_entry_params && !self.indexes_only_own_params),
            ),
        ];
        faults.into_iter().find_map(|(fault, instruction)| Some((fault, instruction?)))
    }

    /// `function` is the IR as the back end's own IR passes left it. A depot or a generic access
    /// that does not show there comes from instruction selection, which spills vectors to index
    /// them, and is no choice of ours undone.
    fn undone_choices(&self, found: &Found, function: Value) -> Vec<String> {
        let plan = self.plan;
        let has = |test: fn(Value) -> bool| function.instructions().into_iter().any(test);
        let mut undone = Vec::new();
        if found.has_depot
            && !(plan.uses_stack || self.has_varargs)
            && has(|instruction| instruction.opcode() == Some(Opcode::Alloca))
        {
            undone.push("it made a local copy".into());
        }
        if let Some(access) = found.generic_access
            && plan.generic_accesses == 0
            && !self.has_varargs
            && has(is_generic_access)
        {
            undone.push(format!("`{access}` is generic"));
        }
        if let Some(conversion) = found.param_conversion
            && plan.param_conversions == 0
        {
            undone.push(format!("it added `{conversion}`"));
        }
        // With no other read to explain it, the plain load is one of the planned ones.
        if let (Some(load), None) = (found.plain_global_load, found.noncoherent_load)
            && plan.noncoherent_loads > 0
            && !self.has_plain_reads
        {
            undone.push(format!("`{load}` lost its .nc"));
        }
        undone
    }
}

fn space(pointer: Value) -> Option<u32> {
    let ty = pointer.ty();
    let is_vector = ty.kind() == TypeKind::Vector;
    if is_vector { ty.member(0) } else { ty }.address_space()
}

fn is_generic_access(instruction: Value) -> bool {
    let address = match instruction.opcode() {
        Some(Opcode::Load | Opcode::AtomicRmw | Opcode::CmpXchg) => 0,
        Some(Opcode::Store) => 1,
        _ => return false,
    };
    space(instruction.operand(address)) == Some(GENERIC)
}

/// A type-based alias tag is (base, type, offset), with a fourth member for constant memory.
fn is_immutable_tag(tag: Value) -> bool {
    tag.operand_count() > 3
}

fn names_constant_variable(value: Value) -> bool {
    if value.is_global() {
        let in_global_memory = matches!(space(value), Some(GENERIC | GLOBAL));
        return value.is_variable() && value.is_constant_variable() && in_global_memory;
    }
    // A cast or an offset of a variable.
    value.is_constant() && value.opcode().is_some() && value.operands().any(names_constant_variable)
}

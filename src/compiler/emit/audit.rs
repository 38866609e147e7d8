//! Checks printed PTX against the plan.
//!
//! The back end merges, splits, duplicates and deletes accesses, so counts cannot be compared. The
//! audit asks only whether a function has some of what its plan has none of, or the reverse, and
//! keeps quiet where LLVM has a reason of its own. Inline asm is its author's business.

use super::scan::{self, Access, Instruction};
use crate::base::demangle::demangle;
use crate::compiler::{lower::Expectation, target::Space};
use rustc_hash::FxHashMap;

/// One function's plan, with what its IR shows before and after the back end's passes.
pub(crate) struct Survey<'a> {
    pub plan: &'a Expectation,
    /// LLVM passes variable arguments in a local buffer, through generic pointers.
    pub has_varargs: bool,
    /// It reads memory that the IR itself declares constant, where `.nc` is always right.
    pub reads_constants: bool,
    /// It has a read that can rightly become a plain `ld.global`.
    pub has_plain_reads: bool,
    /// The IR reads parameter space without asm. Otherwise an `ld.param` through a register is
    /// LLVM's own, which indexes the function's parameters or chooses between two of them.
    pub reads_param_space: bool,
    /// What the back end's IR passes left. A depot or a generic access that does not show there
    /// comes from instruction selection, which spills vectors to index them.
    pub keeps_stack_slot: bool,
    pub keeps_generic_access: bool,
}

/// Takes the surveys by the names in the PTX. Returns warnings, or the cause if the PTX is unsafe.
pub(crate) fn audit(surveys: &FxHashMap<String, Survey>, ptx: &str) -> Result<Vec<String>, String> {
    let mut warnings = Vec::new();
    for printed in scan::functions(ptx) {
        let Some(survey) = surveys.get(printed.name) else { continue };
        let found = Found::in_function(&printed);
        let name = || demangle(&survey.plan.function);
        if let Some((fault, instruction)) = survey.unsafe_result(&found) {
            return Err(format!("the PTX of `{}` is unsafe: `{instruction}` {fault}", name()));
        }
        for choice in survey.undone_choices(&found) {
            warnings.push(format!("LLVM undid part of the plan for `{}`: {choice}", name()));
        }
    }
    Ok(warnings)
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
                // Instruction selection spills a vector to its frame in order to index it.
                Some(Access { space: Space::Generic, .. }) if base() == "%SP" => continue,
                Some(Access { space: Space::Generic, .. }) => &mut found.generic_access,
                Some(Access { noncoherent: true, .. }) => &mut found.noncoherent_load,
                Some(Access { space: Space::Global, writes: false, .. }) => {
                    &mut found.plain_global_load
                }
                Some(Access { space: Space::Param, writes, .. }) => {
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

impl Survey<'_> {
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
                    .filter(|_| plan.reads_entry_params && self.reads_param_space),
            ),
        ];
        faults.into_iter().find_map(|(fault, instruction)| Some((fault, instruction?)))
    }

    fn undone_choices(&self, found: &Found) -> Vec<String> {
        let plan = self.plan;

        let mut undone = Vec::new();
        if found.has_depot && !(plan.uses_stack || self.has_varargs) && self.keeps_stack_slot {
            undone.push("it made a local copy".into());
        }
        if let Some(access) = found.generic_access
            && plan.generic_accesses == 0
            && !self.has_varargs
            && self.keeps_generic_access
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

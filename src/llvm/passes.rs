//! Runs LLVM's own passes.

use super::{
    Machine, Module, Opcode, Place, TypeKind, Value, borrowed_text, c_string, ffi, kind::Kind,
};
use llvm_sys::{error, transforms::pass_builder};
use rustc_hash::{FxHashMap, FxHashSet};
use std::ptr::null_mut;

impl Module {
    /// Runs a pipeline in `opt`'s syntax on the whole module, or on one function, `optnone` or not.
    pub fn run_passes(
        &self,
        pipeline: &str,
        function: Option<Value>,
        machine: Option<&Machine>,
    ) -> Result<(), String> {
        let runs_sroa = pipeline.contains("sroa") || pipeline.contains("default<");
        let pipeline = c_string(pipeline);
        let machine = machine.map_or(null_mut(), |machine| machine.0);
        let options = ffi!(pass_builder::LLVMCreatePassBuilderOptions());
        let optnone = function.and_then(|it| Some((it, it.attribute(Place::Function, "optnone")?)));
        optnone.inspect(|(function, _)| function.remove_attribute(Place::Function, "optnone"));
        let failure = match function {
            Some(function) => ffi!(pass_builder::LLVMRunPassesOnFunction(
                function.raw_as(Kind::Function),
                pipeline.as_ptr(),
                machine,
                options
            )),
            None => {
                ffi!(pass_builder::LLVMRunPasses(self.raw, pipeline.as_ptr(), machine, options))
            }
        };
        optnone.inspect(|&(function, optnone)| function.add_attribute(Place::Function, optnone));
        ffi!(pass_builder::LLVMDisposePassBuilderOptions(options));
        if failure.is_null() {
            if runs_sroa {
                let functions =
                    function.map_or_else(|| self.functions(), |function| vec![function]);
                functions
                    .into_iter()
                    .for_each(|function| put_uses_after_definitions(self, function));
            }
            return Ok(());
        }
        let message = ffi!(error::LLVMGetErrorMessage(failure));
        let text = borrowed_text(message, ffi!(libc::strlen(message)));
        ffi!(error::LLVMDisposeErrorMessage(message));
        Err(text)
    }
}

/// LLVM 22's SROA joins the vectors that are stored to a slot in front of the store at the highest offset,
/// which need not be the last. The back end would read registers that nothing has set yet.
fn put_uses_after_definitions(module: &Module, function: Value) {
    for block in function.blocks() {
        let instructions =
            Vec::from_iter(block.instructions().filter(|it| it.opcode() != Some(Opcode::Phi)));
        if !instructions.iter().any(|it| it.ty().kind() == TypeKind::Vector) {
            continue;
        }
        let mut unplaced = FxHashSet::from_iter(instructions.iter().copied());
        let mut waiting_for: FxHashMap<Value, Vec<Value>> = FxHashMap::default();
        for pair in instructions.windows(2) {
            let mut ready = vec![pair[0]];
            while let Some(instruction) = ready.pop() {
                if let Some(missing) = instruction.operands().find(|it| unplaced.contains(it)) {
                    waiting_for.entry(missing).or_default().push(instruction);
                    continue;
                }
                if instruction != pair[0] {
                    module.builder().before(pair[1]).take(instruction);
                }
                unplaced.remove(&instruction);
                ready.extend(waiting_for.remove(&instruction).unwrap_or_default());
            }
        }
    }
}

//! Runs LLVM's own passes.

use super::{Machine, Module, Place, Value, borrowed_text, c_string, ffi, kind::Kind};
use llvm_sys::{error, transforms::pass_builder};
use std::ptr::null_mut;

impl Module {
    /// Runs a pipeline in `opt`'s syntax on the whole module, or on one function, `optnone` or not.
    pub fn run_passes(
        &self,
        pipeline: &str,
        function: Option<Value>,
        machine: Option<&Machine>,
    ) -> Result<(), String> {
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
            return Ok(());
        }
        let message = ffi!(error::LLVMGetErrorMessage(failure));
        let text = borrowed_text(message, ffi!(libc::strlen(message)));
        ffi!(error::LLVMDisposeErrorMessage(message));
        Err(text)
    }
}

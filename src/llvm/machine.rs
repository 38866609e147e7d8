//! LLVM's NVPTX back end.

use super::{Module, c_string, ffi, module::take_buffer, owned_text};
use llvm_sys::{core::*, target, target_machine::*};
use std::{ptr::null_mut, sync::Once};

pub(crate) struct Machine(pub(super) LLVMTargetMachineRef);

impl Machine {
    pub fn new(triple: &str, cpu: &str, features: &str, level: u8) -> Result<Self, String> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            ffi!(target::LLVMInitializeNVPTXTargetInfo());
            ffi!(target::LLVMInitializeNVPTXTarget());
            ffi!(target::LLVMInitializeNVPTXTargetMC());
            ffi!(target::LLVMInitializeNVPTXAsmPrinter());
        });
        let triple = c_string(triple);
        let (mut target, mut message) = (null_mut(), null_mut());
        if ffi!(LLVMGetTargetFromTriple(triple.as_ptr(), &mut target, &mut message)) != 0 {
            return Err(owned_text(message));
        }
        let level = match level {
            0 => LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            1 => LLVMCodeGenOptLevel::LLVMCodeGenLevelLess,
            2 => LLVMCodeGenOptLevel::LLVMCodeGenLevelDefault,
            _ => LLVMCodeGenOptLevel::LLVMCodeGenLevelAggressive,
        };
        Ok(Self(ffi!(LLVMCreateTargetMachine(
            target,
            triple.as_ptr(),
            c_string(cpu).as_ptr(),
            c_string(features).as_ptr(),
            level,
            LLVMRelocMode::LLVMRelocDefault,
            LLVMCodeModel::LLVMCodeModelDefault
        ))))
    }

    /// Gives the module this machine's triple and data layout.
    pub fn adopt(&self, module: &Module) {
        let triple = c_string(&owned_text(ffi!(LLVMGetTargetMachineTriple(self.0))));
        ffi!(LLVMSetTarget(module.raw, triple.as_ptr()));
        let layout = ffi!(LLVMCreateTargetDataLayout(self.0));
        ffi!(target::LLVMSetModuleDataLayout(module.raw, layout));
        ffi!(target::LLVMDisposeTargetData(layout));
    }

    /// Selects instructions and prints PTX. The back end changes the module as it goes.
    pub fn print(&self, module: &Module) -> Result<String, String> {
        let (mut buffer, mut message) = (null_mut(), null_mut());
        let kind = LLVMCodeGenFileType::LLVMAssemblyFile;
        if ffi!(LLVMTargetMachineEmitToMemoryBuffer(
            self.0,
            module.raw,
            kind,
            &mut message,
            &mut buffer
        )) != 0
        {
            return Err(owned_text(message));
        }
        Ok(String::from_utf8_lossy(&take_buffer(buffer)).into_owned())
    }
}

impl Drop for Machine {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.0));
    }
}

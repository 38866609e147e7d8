//! LLVM's NVPTX back end.

use super::{Module, c_string, ffi, module::take_buffer, options, owned_text};
use llvm_sys::{core::*, target, target_machine::*};
use std::{
    ptr::null_mut,
    sync::{Mutex, Once, PoisonError},
};

pub(crate) struct Machine(pub(super) LLVMTargetMachineRef, MachineRecipe);

/// What makes another machine of the same kind. One machine serves one thread.
#[derive(Clone)]
pub(crate) struct MachineRecipe {
    triple: String,
    cpu: String,
    features: String,
    level: u8,
    short_pointers: bool,
}

impl MachineRecipe {
    pub fn make(&self) -> Result<Machine, String> {
        Machine::new(&self.triple, &self.cpu, &self.features, self.level, self.short_pointers)
    }
}

impl Machine {
    /// With `short_pointers`, pointers to shared, constant and local memory have 32 bits.
    pub fn new(
        triple: &str,
        cpu: &str,
        features: &str,
        level: u8,
        short_pointers: bool,
    ) -> Result<Self, String> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(|| {
            ffi!(target::LLVMInitializeNVPTXTargetInfo());
            ffi!(target::LLVMInitializeNVPTXTarget());
            ffi!(target::LLVMInitializeNVPTXTargetMC());
            ffi!(target::LLVMInitializeNVPTXAsmPrinter());
        });
        let recipe = MachineRecipe {
            triple: triple.into(),
            cpu: cpu.into(),
            features: features.into(),
            level,
            short_pointers,
        };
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
        let options = ffi!(LLVMCreateTargetMachineOptions());
        ffi!(LLVMTargetMachineOptionsSetCPU(options, c_string(cpu).as_ptr()));
        ffi!(LLVMTargetMachineOptionsSetFeatures(options, c_string(features).as_ptr()));
        ffi!(LLVMTargetMachineOptionsSetCodeGenOptLevel(options, level));
        // LLVM 23 takes this as an ABI, and 22 only as the option below.
        if short_pointers {
            ffi!(LLVMTargetMachineOptionsSetABI(options, c"shortptr".as_ptr()));
        }
        let machine = with_short_pointer_option(short_pointers, || {
            Self(ffi!(LLVMCreateTargetMachineWithOptions(target, triple.as_ptr(), options)), recipe)
        });
        ffi!(LLVMDisposeTargetMachineOptions(options));
        // The comments that llc prints.
        ffi!(LLVMSetTargetMachineAsmVerbosity(machine.0, 1));
        Ok(machine)
    }

    pub fn recipe(&self) -> MachineRecipe {
        self.1.clone()
    }

    pub fn layout_text(&self) -> String {
        let layout = ffi!(LLVMCreateTargetDataLayout(self.0));
        let text = owned_text(ffi!(target::LLVMCopyStringRepOfTargetData(layout)));
        ffi!(target::LLVMDisposeTargetData(layout));
        text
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
        super::fatal::remember_functions(module);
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
        let text = String::from_utf8(take_buffer(buffer));
        Ok(text.unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
    }
}

/// LLVM reads this process-wide option as it creates a machine. It is off at all other times.
fn with_short_pointer_option(on: bool, create: impl FnOnce() -> Machine) -> Machine {
    static CREATING: Mutex<()> = Mutex::new(());
    let _alone = CREATING.lock().unwrap_or_else(PoisonError::into_inner);
    if !on {
        return create();
    }
    options::parse(&["-nvptx-short-ptr=true"]);
    let machine = create();
    options::parse(&["-nvptx-short-ptr=false"]);
    machine
}

impl Drop for Machine {
    fn drop(&mut self) {
        ffi!(LLVMDisposeTargetMachine(self.0));
    }
}

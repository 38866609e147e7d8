//! Modules that are read only to be linked into another.

use super::{Machine, Module, Value, diagnostics, ffi, module::copy_to_buffer};
use llvm_sys::{bit_reader, core::*, linker};
use std::{marker::PhantomData, mem::ManuallyDrop, ptr::null_mut};

/// Lives in the context of the module that it will join, which frees it if it never does.
pub(crate) struct Library<'a>(ManuallyDrop<Module>, PhantomData<&'a Module>);

impl Module {
    pub fn read_text_library(&self, name: &str, bytes: &[u8]) -> Result<Library<'_>, String> {
        let mut library = self.empty_library();
        library.0.raw = super::module::parse_into(self.context, name, bytes)?;
        Ok(library)
    }

    /// Reads a function's body only when the linker asks for it.
    pub fn read_bitcode_library(&self, bytes: &[u8]) -> Result<Library<'_>, String> {
        let mut library = self.empty_library();
        // The library owns the buffer from here on.
        let (buffer, raw) = (copy_to_buffer("", bytes), &mut library.0.raw);
        if ffi!(bit_reader::LLVMGetBitcodeModuleInContext2(self.context, buffer, raw)) != 0 {
            return Err(diagnostics::take_errors());
        }
        Ok(library)
    }

    fn empty_library(&self) -> Library<'_> {
        Library(ManuallyDrop::new(Module { raw: null_mut(), context: self.context }), PhantomData)
    }

    /// Links the library in. A failure shows in [`take_diagnostics`](super::take_diagnostics).
    pub fn absorb(&self, library: Library) {
        assert_eq!(self.context, library.0.context);
        ffi!(linker::LLVMLinkModules2(self.raw, library.0.raw));
    }
}

impl Library<'_> {
    pub fn triple(&self) -> String {
        self.0.triple()
    }

    pub fn layout_text(&self) -> String {
        self.0.layout_text()
    }

    pub fn adopt(&self, machine: &Machine) {
        machine.adopt(&self.0);
    }

    /// Functions, variables and aliases.
    pub fn symbols(&self) -> Vec<Value> {
        let first_alias = ffi!(LLVMGetFirstGlobalAlias(self.0.raw));
        let aliases = Value::chain(first_alias, LLVMGetNextGlobalAlias);
        self.0.functions().into_iter().chain(self.0.variables()).chain(aliases).collect()
    }

    pub fn absorb(&self, other: Library) {
        self.0.absorb(other);
    }
}

//! Reads some of a module's functions from its bitcode, into a context of their own.

use super::{Module, Value, diagnostics, ffi, kind::Kind};
use llvm_sys::{bit_reader, core::*, prelude::LLVMValueRef};
use std::ptr::null_mut;

// The C API cannot drop a body that has not been read.
unsafe extern "C" {
    #[link_name = "_ZN4llvm8Function14deleteBodyImplEb"]
    fn delete_body(function: LLVMValueRef, drops_operands: bool);
}

impl Module {
    /// Reads all but the bodies of the functions that are not `wanted`, by their place among all
    /// functions. Of those, one that is still named keeps its linkage and attributes, and gets an
    /// empty body, so that the back end calls it as it would the real one. The others go.
    pub fn read_part(bitcode: &[u8], wanted: impl Fn(usize) -> bool) -> Result<Self, String> {
        let mut module = Self { raw: null_mut(), context: ffi!(LLVMContextCreate()) };
        diagnostics::collect_from(module.context);
        // The module owns the buffer, but not its bytes. It reads none after this function.
        let (start, name) = (bitcode.as_ptr().cast(), c"".as_ptr());
        let buffer = ffi!(LLVMCreateMemoryBufferWithMemoryRange(start, bitcode.len(), name, 0));
        let raw = &mut module.raw;
        if ffi!(bit_reader::LLVMGetBitcodeModuleInContext2(module.context, buffer, raw)) != 0 {
            return Err(diagnostics::take_errors());
        }
        let definitions = module.functions().into_iter().enumerate();
        let (own, others): (Vec<_>, Vec<_>) = definitions
            .filter(|(_, function)| !function.is_declaration())
            .partition(|&(index, _)| wanted(index));

        // Running no passes on a function is the C API's way to have its body read.
        let reader = ffi!(LLVMCreateFunctionPassManagerForModule(module.raw));
        for (_, function) in own {
            ffi!(LLVMRunFunctionPassManager(reader, function.raw()));
        }
        ffi!(LLVMDisposePassManager(reader));

        let builder = module.builder();
        for (_, function) in others {
            if function.is_used() {
                ffi!(delete_body(function.raw_as(Kind::Function), true));
                ffi!(LLVMBuildUnreachable(builder.at_end(function.append_block()).0));
            } else {
                function.erase_function();
            }
        }
        drop(builder);
        Ok(module)
    }
}

impl Value {
    /// Whether other modules cannot name this symbol.
    pub fn has_local_linkage(self) -> bool {
        use super::Linkage::{LLVMInternalLinkage, LLVMPrivateLinkage};
        matches!(self.linkage(), LLVMInternalLinkage | LLVMPrivateLinkage)
    }

    /// Of a function: whether a constant holds the address of one of its blocks.
    pub fn has_block_address(self) -> bool {
        let is_named = |block: super::Block| {
            block.as_value().each_user().any(|user| user.is(LLVMIsABlockAddress))
        };
        self.blocks().into_iter().any(is_named)
    }
}

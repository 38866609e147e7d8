//! Which compilers wrote a module.

use super::{Module, Value, ffi};
use llvm_sys::core::*;
use std::ptr::null_mut;

impl Module {
    /// The signatures in `llvm.ident`, such as `rustc version 1.95.0`.
    pub fn producers(&self) -> Vec<String> {
        let name = c"llvm.ident".as_ptr();
        let count = ffi!(LLVMGetNamedMetadataNumOperands(self.raw, name));
        let mut nodes = vec![null_mut(); count as usize];
        ffi!(LLVMGetNamedMetadataOperands(self.raw, name, nodes.as_mut_ptr()));
        // The verifier has seen to it that each node is one string.
        let text = |node| Value::known(node).optional_operand(0)?.as_metadata_string();
        nodes.into_iter().filter_map(text).collect()
    }
}

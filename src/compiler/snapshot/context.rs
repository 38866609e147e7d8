//! What the readers of all functions share, and what leads back from a snapshot to LLVM.

use crate::compiler::ir::{BlockId, Effects, FunctionId, Operand};
use crate::llvm::{self, Layout, Linkage, Opcode, Place};
use index_vec::IndexVec;
use rustc_hash::{FxHashMap, FxHashSet};
use std::cell::RefCell;

/// What a function's snapshot stands for in LLVM.
#[derive(Clone)]
pub(crate) struct Handles {
    pub function: llvm::Value,
    /// By [`crate::compiler::ir::ValueId`].
    pub values: Vec<llvm::Value>,
    pub blocks: IndexVec<BlockId, llvm::Block>,
}

pub(super) struct Context {
    pub layout: Layout,
    pub functions: FxHashMap<llvm::Value, FunctionId>,
    pub variables: FxHashMap<llvm::Value, usize>,
    /// Functions whose asm gets at a parameter by its name, which the IR does not show as a use.
    pub naming_parameters: FxHashSet<llvm::Value>,
    pub invariant_load: u32,
    pub alias_scope: u32,
    pub profile: u32,
    /// Inline asm that was read already.
    pub assembly: RefCell<FxHashMap<llvm::Value, (Effects, Vec<Operand>)>>,
}

impl Context {
    /// The callee, where the call is an ordinary one and no other body can take its place.
    pub fn definition_called(&self, call: llvm::Value) -> Option<FunctionId> {
        use Linkage::*;
        let callee = call.callee();
        let id = *self.functions.get(&callee)?;
        let byval = |holder: llvm::Value, index| {
            holder
                .attribute(Place::Parameter(index), "byval")
                .map(|byval| self.layout.size(byval.ty()))
        };
        let ordinary = call.opcode() == Some(Opcode::Call)
            && call.called_type() == callee.value_type()
            && !call.called_type().is_variadic()
            && !callee.is_kernel()
            && !self.naming_parameters.contains(&callee)
            && !call.bundles_pointer()
            && (0..call.argument_count()).all(|index| {
                byval(call, index).is_none_or(|size| Some(size) == byval(callee, index))
            });
        (ordinary
            && !matches!(
                callee.linkage(),
                LLVMWeakAnyLinkage | LLVMLinkOnceAnyLinkage | LLVMAvailableExternallyLinkage
            ))
        .then_some(id)
    }
}

//! Labels on memory accesses that LLVM's passes hand on.
//!
//! A label is an alias scope that no access is in, listed in `!noalias`. That promises nothing. The
//! pieces of an access keep it, and accesses that are merged keep it only if all of them have it.

use super::{Module, Value, ffi};
use llvm_sys::core::{LLVMMDNodeInContext2, LLVMMetadataAsValue, LLVMValueAsMetadata};

const DOMAIN: &str = "ptxsat.labels";

impl Module {
    pub fn add_label(&self, access: Value, label: &str) {
        let kind = self.metadata_kind("noalias");
        let earlier = access.metadata(kind).into_iter().flat_map(Value::operands);
        let scopes = Vec::from_iter(earlier.chain([self.scope(label)]));
        access.set_metadata(kind, Some(self.node_of(&scopes)));
    }

    pub fn has_label(&self, access: Value, label: &str) -> bool {
        let scopes = access.metadata(self.metadata_kind("noalias"));
        scopes.is_some_and(|scopes| scopes.operands().any(|scope| scope == self.scope(label)))
    }

    fn scope(&self, label: &str) -> Value {
        self.node_of(&[self.metadata_node(&[label]).operand(0), self.metadata_node(&[DOMAIN])])
    }

    fn node_of(&self, items: &[Value]) -> Value {
        let mut items = Vec::from_iter(items.iter().map(|it| ffi!(LLVMValueAsMetadata(it.raw()))));
        Value::known(ffi!(LLVMMetadataAsValue(
            self.context,
            LLVMMDNodeInContext2(self.context, items.as_mut_ptr(), items.len())
        )))
    }
}

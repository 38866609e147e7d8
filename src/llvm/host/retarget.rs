//! The edits that turn a module for the GPU into one for this machine.

use crate::llvm::{Builder, Linkage, Module, Place, Type, UNNAMED, Value, borrowed_text, ffi};
use llvm_sys::{LLVMRealPredicate, core::*, debuginfo::LLVMStripModuleDebugInfo};

impl Module {
    /// Removes debug info and module-level asm, and puts each alias's target in its place.
    pub fn strip_to_code(&self) -> Result<(), String> {
        ffi!(LLVMStripModuleDebugInfo(self.raw));
        ffi!(LLVMSetModuleInlineAsm2(self.raw, UNNAMED, 0));
        let first = ffi!(LLVMGetFirstGlobalAlias(self.raw));
        for alias in Value::chain(first, LLVMGetNextGlobalAlias) {
            alias.replace_uses_with(Value(ffi!(LLVMAliasGetAliasee(alias.0))));
            alias.set_linkage(Linkage::LLVMInternalLinkage);
        }
        if first.is_null() { Ok(()) } else { self.run_passes("globaldce", None, None) }
    }
}

impl Value {
    /// Removes a function or a variable. Its uses become poison.
    pub fn discard_global(self) {
        self.replace_uses_with(self.ty().poison());
        if self.is_function() { self.erase_function() } else { ffi!(LLVMDeleteGlobal(self.0)) }
    }

    /// Gives a function or a call the C calling convention and no attributes.
    pub fn make_plain(self) {
        let function = self.is_function();
        let count = if function { ffi!(LLVMCountParams(self.0)) } else { self.argument_count() };
        let places = (0..count).map(Place::Parameter).chain([Place::Return, Place::Function]);
        for place in places {
            for attribute in self.attributes(place) {
                let (at, raw, mut length) = (place.index(), attribute.0, 0);
                if ffi!(LLVMIsStringAttribute(raw)) != 0 {
                    let key = ffi!(LLVMGetStringAttributeKind(raw, &mut length));
                    self.remove_attribute(place, &borrowed_text(key, length as usize));
                } else if function {
                    ffi!(LLVMRemoveEnumAttributeAtIndex(self.0, at, LLVMGetEnumAttributeKind(raw)));
                } else {
                    ffi!(LLVMRemoveCallSiteEnumAttribute(
                        self.0,
                        at,
                        LLVMGetEnumAttributeKind(raw)
                    ));
                }
            }
        }
        if function {
            ffi!(LLVMSetFunctionCallConv(self.0, 0));
        } else {
            ffi!(LLVMSetInstructionCallConv(self.0, 0));
            self.clear_tail();
        }
    }

    pub fn clear_fast_math(self) {
        if ffi!(LLVMCanValueUseFastMathFlags(self.0)) != 0 {
            ffi!(LLVMSetFastMathFlags(self.0, 0));
        }
    }

    /// A member of a constant struct, array or vector.
    pub fn constant_member(self, index: u64) -> Option<Value> {
        Value::new(ffi!(LLVMGetAggregateElement(self.0, index as u32)))
    }

    /// Whether the host may set this variable before a launch.
    pub fn is_set_by_host(self) -> bool {
        self.is_declaration() || ffi!(LLVMIsExternallyInitialized(self.0)) != 0
    }
}

impl Builder {
    pub fn call_address(&self, result: Type, callee: Value, arguments: &[Value]) -> Value {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        self.call_as(result.function(&types), callee, arguments)
    }

    pub fn is_nan(&self, value: Value) -> Value {
        let unordered = LLVMRealPredicate::LLVMRealUNO;
        Value(ffi!(LLVMBuildFCmp(self.0, unordered, value.0, value.0, UNNAMED)))
    }

    pub fn shift_right(&self, value: Value, bits: Value) -> Value {
        Value(ffi!(LLVMBuildLShr(self.0, value.0, bits.0, UNNAMED)))
    }

    pub fn int_to_float(&self, value: Value, to: Type) -> Value {
        Value(ffi!(LLVMBuildUIToFP(self.0, value.0, to.0, UNNAMED)))
    }

    pub fn return_void(&self) -> Value {
        Value(ffi!(LLVMBuildRetVoid(self.0)))
    }
}

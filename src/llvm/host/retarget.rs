//! The edits that turn a module for the GPU into one for this machine.

use crate::llvm::{
    Builder, Linkage, Module, Place, Type, UNNAMED, Value, borrowed_text, ffi, kind::Kind,
};
use llvm_sys::{LLVMRealPredicate, core::*, debuginfo::LLVMStripModuleDebugInfo};

impl Module {
    /// Removes debug info and module-level asm, and puts each alias's target in its place.
    pub fn strip_to_code(&self) -> Result<(), String> {
        ffi!(LLVMStripModuleDebugInfo(self.raw));
        ffi!(LLVMSetModuleInlineAsm2(self.raw, UNNAMED, 0));
        let first = ffi!(LLVMGetFirstGlobalAlias(self.raw));
        for alias in Value::chain(first, LLVMGetNextGlobalAlias) {
            alias.replace_uses_with(Value::known(ffi!(LLVMAliasGetAliasee(alias.raw()))));
            alias.set_linkage(Linkage::LLVMInternalLinkage);
        }
        if first.is_null() { Ok(()) } else { self.run_passes("globaldce", None, None) }
    }
}

impl Value {
    /// Removes a function or a variable. Its uses become poison.
    pub fn discard_global(self) {
        self.replace_uses_with(self.ty().poison());
        if self.is_function() {
            self.erase_function()
        } else {
            ffi!(LLVMDeleteGlobal(self.raw_as(Kind::Variable)))
        }
    }

    /// Gives a function or a call the C calling convention and no attributes.
    pub fn make_plain(self) {
        let function = self.is_function();
        let count =
            if function { ffi!(LLVMCountParams(self.raw())) } else { self.argument_count() };
        let places = (0..count).map(Place::Parameter).chain([Place::Return, Place::Function]);
        for place in places {
            for attribute in self.attributes(place) {
                let (at, raw, mut length) = (place.index(), attribute.0, 0);
                if ffi!(LLVMIsStringAttribute(raw)) != 0 {
                    let key = ffi!(LLVMGetStringAttributeKind(raw, &mut length));
                    self.remove_attribute(place, &borrowed_text(key, length as usize));
                } else if function {
                    ffi!(LLVMRemoveEnumAttributeAtIndex(
                        self.raw(),
                        at,
                        LLVMGetEnumAttributeKind(raw)
                    ));
                } else {
                    ffi!(LLVMRemoveCallSiteEnumAttribute(
                        self.raw_as(Kind::Call),
                        at,
                        LLVMGetEnumAttributeKind(raw)
                    ));
                }
            }
        }
        if function {
            ffi!(LLVMSetFunctionCallConv(self.raw(), 0));
        } else {
            ffi!(LLVMSetInstructionCallConv(self.raw_as(Kind::Call), 0));
            self.clear_tail();
        }
    }

    pub fn clear_fast_math(self) {
        if ffi!(LLVMCanValueUseFastMathFlags(self.raw())) != 0 {
            ffi!(LLVMSetFastMathFlags(self.raw(), 0));
        }
    }

    /// A member of a constant struct, array or vector.
    pub fn constant_member(self, index: u64) -> Option<Value> {
        Value::new(ffi!(LLVMGetAggregateElement(self.raw_as(Kind::Constant), index as u32)))
    }

    /// Whether the host may set this variable before a launch.
    pub fn is_set_by_host(self) -> bool {
        self.is_declaration() || ffi!(LLVMIsExternallyInitialized(self.raw_as(Kind::Variable))) != 0
    }
}

impl Builder {
    pub fn call_address(&self, result: Type, callee: Value, arguments: &[Value]) -> Value {
        let types: Vec<_> = arguments.iter().map(|argument| argument.ty()).collect();
        self.call_as(result.function(&types), callee, arguments)
    }

    pub fn is_nan(&self, value: Value) -> Value {
        let unordered = LLVMRealPredicate::LLVMRealUNO;
        Value::known(ffi!(LLVMBuildFCmp(self.0, unordered, value.raw(), value.raw(), UNNAMED)))
    }

    pub fn shift_right(&self, value: Value, bits: Value) -> Value {
        Value::known(ffi!(LLVMBuildLShr(self.0, value.raw(), bits.raw(), UNNAMED)))
    }

    pub fn int_to_float(&self, value: Value, to: Type) -> Value {
        Value::known(ffi!(LLVMBuildUIToFP(self.0, value.raw(), to.0, UNNAMED)))
    }

    pub fn return_void(&self) -> Value {
        Value::known(ffi!(LLVMBuildRetVoid(self.0)))
    }
}

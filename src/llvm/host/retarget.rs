//! The edits that turn a module for the GPU into one for this machine.

use crate::llvm::{
    Builder, Linkage, Module, Opcode, Place, Type, UNNAMED, Value, borrowed_text, ffi, kind::Kind,
};
use llvm_sys::{LLVMRealPredicate, core::*, debuginfo::LLVMStripModuleDebugInfo};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Promise {
    NoSignedWrap,
    /// Whichever the opcode has: `nuw`, `exact`, `disjoint`, `nneg` or `samesign`.
    Other,
}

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

    /// Clears the fast-math flags. Returns whether they allowed more than fusing.
    pub fn take_fast_math(self) -> bool {
        if ffi!(LLVMCanValueUseFastMathFlags(self.raw())) == 0 {
            return false;
        }
        let flags = ffi!(LLVMGetFastMathFlags(self.raw()));
        ffi!(LLVMSetFastMathFlags(self.raw(), 0));
        flags & !llvm_sys::LLVMFastMathAllowContract != 0
    }

    /// The flags of an instruction whose breach makes its result poison.
    pub fn promises(self) -> Vec<Promise> {
        let flags = match self.opcode() {
            Some(Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl | Opcode::Trunc) => {
                [ffi!(LLVMGetNSW(self.raw())), ffi!(LLVMGetNUW(self.raw()))]
            }
            Some(Opcode::LShr | Opcode::AShr | Opcode::UDiv | Opcode::SDiv) => {
                [0, ffi!(LLVMGetExact(self.raw()))]
            }
            Some(Opcode::Or) => [0, ffi!(LLVMGetIsDisjoint(self.raw()))],
            Some(Opcode::ZExt) => [0, ffi!(LLVMGetNNeg(self.raw()))],
            Some(Opcode::ICmp) => [0, ffi!(LLVMGetICmpSameSign(self.raw()))],
            _ => [0, 0],
        };
        let named = [Promise::NoSignedWrap, Promise::Other].into_iter().zip(flags);
        named.filter_map(|(promise, flag)| (flag != 0).then_some(promise)).collect()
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

    pub fn is_below_zero(&self, value: Value) -> Value {
        let below = LLVMRealPredicate::LLVMRealOLT;
        Value::known(ffi!(LLVMBuildFCmp(
            self.0,
            below,
            value.raw(),
            value.ty().zero().raw(),
            UNNAMED
        )))
    }

    pub fn shift_right(&self, value: Value, bits: Value, signed: bool) -> Value {
        let build = if signed { LLVMBuildAShr } else { LLVMBuildLShr };
        Value::known(ffi!(build(self.0, value.raw(), bits.raw(), UNNAMED)))
    }

    pub fn fmul(&self, left: Value, right: Value) -> Value {
        Value::known(ffi!(LLVMBuildFMul(self.0, left.raw(), right.raw(), UNNAMED)))
    }

    pub fn return_void(&self) -> Value {
        Value::known(ffi!(LLVMBuildRetVoid(self.0)))
    }
}

//! The kinds of value that LLVM's functions take on trust. Debug builds check them.

use llvm_sys::{core::*, prelude::LLVMValueRef};

/// Gives null, or another value.
pub(super) type Query = unsafe extern "C" fn(LLVMValueRef) -> LLVMValueRef;

#[derive(Clone, Copy, Debug)]
pub(super) enum Kind {
    /// What has operands.
    User,
    Instruction,
    /// A load, a store or an atomic.
    Access,
    /// An access or a fence.
    Ordered,
    /// An access, an alloca, a function or a variable.
    Aligned,
    Alloca,
    AtomicRmw,
    Call,
    Comparison,
    /// The instruction or the constant expression.
    Gep,
    MemberAccess,
    Phi,
    Block,
    Constant,
    Global,
    Function,
    Variable,
}

impl Kind {
    /// A value is of the kind if it passes any of them.
    pub fn tests(self) -> &'static [Query] {
        match self {
            Self::User => &[LLVMIsAUser, LLVMIsAMDNode],
            Self::Instruction => &[LLVMIsAInstruction],
            Self::Access => {
                &[LLVMIsALoadInst, LLVMIsAStoreInst, LLVMIsAAtomicRMWInst, LLVMIsAAtomicCmpXchgInst]
            }
            Self::Ordered => &[
                LLVMIsALoadInst,
                LLVMIsAStoreInst,
                LLVMIsAAtomicRMWInst,
                LLVMIsAAtomicCmpXchgInst,
                LLVMIsAFenceInst,
            ],
            Self::Aligned => &[
                LLVMIsALoadInst,
                LLVMIsAStoreInst,
                LLVMIsAAtomicRMWInst,
                LLVMIsAAtomicCmpXchgInst,
                LLVMIsAAllocaInst,
                LLVMIsAGlobalObject,
            ],
            Self::Alloca => &[LLVMIsAAllocaInst],
            Self::AtomicRmw => &[LLVMIsAAtomicRMWInst],
            Self::Call => &[LLVMIsACallInst, LLVMIsAInvokeInst, LLVMIsACallBrInst],
            Self::Comparison => &[LLVMIsAICmpInst],
            Self::Gep => &[LLVMIsAGetElementPtrInst, LLVMIsAConstantExpr],
            Self::MemberAccess => &[LLVMIsAExtractValueInst, LLVMIsAInsertValueInst],
            Self::Phi => &[LLVMIsAPHINode],
            Self::Block => &[LLVMIsABasicBlock],
            Self::Constant => &[LLVMIsAConstant],
            Self::Global => &[LLVMIsAGlobalValue],
            Self::Function => &[LLVMIsAFunction],
            Self::Variable => &[LLVMIsAGlobalVariable],
        }
    }
}

//! What an instruction does, and the parts that each kind has.

use super::{Block, Type, Value, borrowed_text, ffi};
use llvm_sys::{core::*, prelude::*};
use std::ptr::null_mut;

pub(crate) use llvm_sys::{LLVMAtomicOrdering as Ordering, LLVMIntPredicate as Predicate};

macro_rules! numbered {
    ($(#[$doc:meta])* $name:ident { $($variant:ident = $number:pat,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        pub(crate) enum $name { $($variant,)* Other }

        impl $name {
            fn from_number(number: u32) -> Self {
                match number { $($number => Self::$variant,)* _ => Self::Other }
            }
        }
    };
}

numbered! {
    /// LLVM 23 splits `br` in two; both are `Br` here.
    Opcode {
        Ret = 1, Br = 2 | 70 | 71, Switch = 3, Invoke = 5 | 67, Unreachable = 7,
        Add = 8, Sub = 10, Mul = 12, UDiv = 14, SDiv = 15, URem = 17, SRem = 18,
        Shl = 20, LShr = 21, AShr = 22, And = 23, Or = 24, Xor = 25,
        Alloca = 26, Load = 27, Store = 28, Gep = 29, Trunc = 30, ZExt = 31, SExt = 32,
        PtrToInt = 39 | 69, IntToPtr = 40, BitCast = 41, ICmp = 42, FCmp = 43, Phi = 44, Call = 45,
        Select = 46, VaArg = 49, ExtractElement = 50, InsertElement = 51, ShuffleVector = 52,
        ExtractValue = 53, InsertValue = 54, Fence = 55, CmpXchg = 56, AtomicRmw = 57,
        AddrSpaceCast = 60, Freeze = 68,
    }
}

numbered! {
    /// The operation of an `atomicrmw`, in LLVM's order.
    RmwOp {
        Xchg = 0, Add = 1, Sub = 2, And = 3, Nand = 4, Or = 5, Xor = 6, Max = 7, Min = 8, UMax = 9,
        UMin = 10, FAdd = 11, FSub = 12, FMax = 13, FMin = 14, UIncWrap = 15, UDecWrap = 16,
        USubCond = 17, USubSat = 18, FMaximum = 19, FMinimum = 20,
    }
}

// As numbers: a later LLVM returns values that `llvm-sys`'s enums lack.
unsafe extern "C" {
    #[link_name = "LLVMGetInstructionOpcode"]
    fn instruction_opcode(value: LLVMValueRef) -> u32;
    #[link_name = "LLVMGetConstOpcode"]
    fn constant_opcode(value: LLVMValueRef) -> u32;
    #[link_name = "LLVMGetAtomicRMWBinOp"]
    fn rmw_operation(value: LLVMValueRef) -> u32;
}

/// Each method needs the kind of instruction that has the part it names.
impl Value {
    /// Of an instruction or a constant expression; `None` for any other value.
    pub fn opcode(self) -> Option<Opcode> {
        match ffi!(instruction_opcode(self.0)) {
            0 if self.is(LLVMIsAConstantExpr) => {
                Some(Opcode::from_number(ffi!(constant_opcode(self.0))))
            }
            0 => None,
            number => Some(Opcode::from_number(number)),
        }
    }

    pub fn block(self) -> Block {
        Block(ffi!(LLVMGetInstructionParent(self.0)))
    }

    pub fn next(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetNextInstruction(self.0)))
    }

    /// The instruction must be unused.
    pub fn erase(self) {
        ffi!(LLVMInstructionEraseFromParent(self.0));
    }

    pub fn is_volatile(self) -> bool {
        ffi!(LLVMGetVolatile(self.0)) != 0
    }

    pub fn set_volatile(self, volatile: bool) {
        ffi!(LLVMSetVolatile(self.0, volatile.into()));
    }

    /// Of a load, store, fence or atomic; for a `cmpxchg`, the one that is not relaxed, if any.
    pub fn ordering(self) -> Ordering {
        if self.opcode() != Some(Opcode::CmpXchg) {
            return ffi!(LLVMGetOrdering(self.0));
        }
        match ffi!(LLVMGetCmpXchgFailureOrdering(self.0)) {
            Ordering::LLVMAtomicOrderingMonotonic => ffi!(LLVMGetCmpXchgSuccessOrdering(self.0)),
            stronger => stronger,
        }
    }

    /// Makes an atomic load or store an ordinary one.
    pub fn drop_ordering(self) {
        const SYSTEM_SCOPE: u32 = 1;
        ffi!(LLVMSetAtomicSyncScopeID(self.0, SYSTEM_SCOPE));
        ffi!(LLVMSetOrdering(self.0, Ordering::LLVMAtomicOrderingNotAtomic));
    }

    pub fn rmw_operation(self) -> RmwOp {
        RmwOp::from_number(ffi!(rmw_operation(self.0)))
    }

    pub fn predicate(self) -> Predicate {
        ffi!(LLVMGetICmpPredicate(self.0))
    }

    pub fn has_no_signed_wrap(self) -> bool {
        ffi!(LLVMGetNSW(self.0)) != 0
    }

    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.0)))
    }

    pub fn gep_source_type(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.0)))
    }

    /// `inbounds`, `nusw` and `nuw`, as the bits 1, 2 and 4.
    pub fn gep_flags(self) -> u32 {
        ffi!(LLVMGEPGetNoWrapFlags(self.0))
    }

    pub fn clear_gep_flags(self) {
        ffi!(LLVMGEPSetNoWrapFlags(self.0, 0));
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn member_indices(self) -> Vec<u32> {
        let count = ffi!(LLVMGetNumIndices(self.0)) as usize;
        ffi!(std::slice::from_raw_parts(LLVMGetIndices(self.0), count)).to_vec()
    }

    /// The condition of a `br` with two successors.
    pub fn branch_condition(self) -> Option<Value> {
        (ffi!(LLVMGetNumSuccessors(self.0)) == 2).then(|| Value(ffi!(LLVMGetCondition(self.0))))
    }

    pub fn incoming(self) -> impl Iterator<Item = (Value, Block)> {
        (0..ffi!(LLVMCountIncoming(self.0))).map(move |index| {
            (
                Value(ffi!(LLVMGetIncomingValue(self.0, index))),
                Block(ffi!(LLVMGetIncomingBlock(self.0, index))),
            )
        })
    }

    pub fn add_incoming(self, mut value: Value, mut from: Block) {
        ffi!(LLVMAddIncoming(self.0, &mut value.0, &mut from.0, 1));
    }

    pub fn callee(self) -> Value {
        Value(ffi!(LLVMGetCalledValue(self.0)))
    }

    pub fn called_type(self) -> Type {
        Type(ffi!(LLVMGetCalledFunctionType(self.0)))
    }

    pub fn argument_count(self) -> u32 {
        ffi!(LLVMGetNumArgOperands(self.0))
    }

    pub fn arguments(self) -> Vec<Value> {
        self.operands().take(self.argument_count() as usize).collect()
    }

    pub fn is_must_tail(self) -> bool {
        ffi!(LLVMGetTailCallKind(self.0)) == llvm_sys::LLVMTailCallKind::LLVMTailCallKindMustTail
    }

    /// `tail` promises that the callee touches none of the caller's stack.
    pub fn clear_tail(self) {
        ffi!(LLVMSetTailCall(self.0, 0));
    }

    pub fn metadata(self, kind: u32) -> Option<Value> {
        Value::new(ffi!(LLVMGetMetadata(self.0, kind)))
    }

    pub fn set_metadata(self, kind: u32, node: Option<Value>) {
        ffi!(LLVMSetMetadata(self.0, kind, node.map_or(null_mut(), |node| node.0)));
    }

    /// The file, line and column, where there is debug info.
    pub fn source_location(self) -> Option<(String, u32, u32)> {
        let line = ffi!(LLVMGetDebugLocLine(self.0));
        let mut length = 0;
        (line != 0).then(|| {
            let file =
                borrowed_text(ffi!(LLVMGetDebugLocFilename(self.0, &mut length)), length as usize);
            (file, line, ffi!(LLVMGetDebugLocColumn(self.0)))
        })
    }
}

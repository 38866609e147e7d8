//! What an instruction does, and the parts that each kind has.

use super::{Block, Type, Value, borrowed_text, ffi, kind::Kind};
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
        Add = 8, Sub = 10, Mul = 12, UDiv = 14, SDiv = 15, URem = 17, SRem = 18, FRem = 19,
        Shl = 20, LShr = 21, AShr = 22, And = 23, Or = 24, Xor = 25,
        Alloca = 26, Load = 27, Store = 28, Gep = 29, Trunc = 30, ZExt = 31, SExt = 32, FloatToUnsigned = 33, FloatToSigned = 34,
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
    pub(super) fn instruction_opcode(value: LLVMValueRef) -> u32;
    #[link_name = "LLVMGetConstOpcode"]
    fn constant_opcode(value: LLVMValueRef) -> u32;
    #[link_name = "LLVMGetAtomicRMWBinOp"]
    fn rmw_operation(value: LLVMValueRef) -> u32;
}

/// Each method needs the kind of instruction that has the part it names.
impl Value {
    /// Of an instruction or a constant expression; `None` for any other value.
    pub fn opcode(self) -> Option<Opcode> {
        match ffi!(instruction_opcode(self.raw())) {
            0 if self.is(LLVMIsAConstantExpr) => {
                Some(Opcode::from_number(ffi!(constant_opcode(self.raw()))))
            }
            0 => None,
            number => Some(Opcode::from_number(number)),
        }
    }

    /// Whether it is one of the floating-point operations and casts that [`Opcode`] calls `Other`.
    pub fn is_float_arithmetic(self) -> bool {
        matches!(ffi!(instruction_opcode(self.raw())), 9 | 11 | 13 | 16 | 35..=38 | 66)
    }

    pub fn block(self) -> Block {
        Block(ffi!(LLVMGetInstructionParent(self.raw_as(Kind::Instruction))))
    }

    /// Anywhere else a fixed `alloca` allocates at run time, and the entry token is invalid.
    pub fn belongs_in_entry(self) -> bool {
        match self.opcode() {
            Some(Opcode::Alloca) => self.operand(0).is_constant(),
            Some(Opcode::Call) => self.callee().name() == "llvm.experimental.convergence.entry",
            _ => false,
        }
    }

    /// Of a function.
    pub(super) fn may_have_loop_tokens(self) -> bool {
        let module = ffi!(LLVMGetGlobalParent(self.raw_as(Kind::Function)));
        !ffi!(LLVMGetNamedFunction(module, c"llvm.experimental.convergence.loop".as_ptr()))
            .is_null()
    }

    /// Such a token is valid only in its loop's header.
    pub(super) fn is_loop_token(self) -> bool {
        self.opcode() == Some(Opcode::Call)
            && self.callee().name() == "llvm.experimental.convergence.loop"
    }

    pub fn next(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetNextInstruction(self.raw_as(Kind::Instruction))))
    }

    /// The instruction must be unused.
    pub fn erase(self) {
        ffi!(LLVMInstructionEraseFromParent(self.raw_as(Kind::Instruction)));
    }

    /// Of a shuffle that gives every lane the first one of a vector: that vector.
    pub fn splatted_vector(self) -> Option<Value> {
        let is_first =
            |lane| ffi!(LLVMGetMaskValue(self.raw_as(Kind::Instruction), lane as u32)) == 0;
        (self.opcode() == Some(Opcode::ShuffleVector)
            && (0..self.ty().member_count()).all(is_first))
        .then(|| self.operand(0))
    }

    /// Whether it is a load or a store of this opcode that is neither volatile nor atomic.
    pub fn is_plain(self, opcode: Opcode) -> bool {
        self.opcode() == Some(opcode)
            && !self.is_volatile()
            && self.ordering() == Ordering::LLVMAtomicOrderingNotAtomic
    }

    pub fn is_volatile(self) -> bool {
        ffi!(LLVMGetVolatile(self.raw_as(Kind::Instruction))) != 0
    }

    pub fn set_volatile(self, volatile: bool) {
        ffi!(LLVMSetVolatile(self.raw_as(Kind::Access), volatile.into()));
    }

    /// Of a load, store, fence or atomic; for a `cmpxchg`, the one that is not relaxed, if any.
    pub fn ordering(self) -> Ordering {
        if self.opcode() != Some(Opcode::CmpXchg) {
            return ffi!(LLVMGetOrdering(self.raw_as(Kind::Ordered)));
        }
        match ffi!(LLVMGetCmpXchgFailureOrdering(self.raw())) {
            Ordering::LLVMAtomicOrderingMonotonic => {
                ffi!(LLVMGetCmpXchgSuccessOrdering(self.raw()))
            }
            stronger => stronger,
        }
    }

    /// Gives an atomic load or store of scope `singlethread` the system's scope.
    pub fn widen_single_thread_scope(self) {
        if ffi!(LLVMIsAtomicSingleThread(self.raw_as(Kind::Ordered))) != 0 {
            ffi!(LLVMSetAtomicSingleThread(self.raw(), 0));
        }
    }

    /// Makes an atomic load or store an ordinary one.
    pub fn drop_ordering(self) {
        const SYSTEM_SCOPE: u32 = 1;
        ffi!(LLVMSetAtomicSyncScopeID(self.raw_as(Kind::Ordered), SYSTEM_SCOPE));
        ffi!(LLVMSetOrdering(self.raw_as(Kind::Ordered), Ordering::LLVMAtomicOrderingNotAtomic));
    }

    pub fn rmw_operation(self) -> RmwOp {
        RmwOp::from_number(ffi!(rmw_operation(self.raw_as(Kind::AtomicRmw))))
    }

    pub fn predicate(self) -> Predicate {
        ffi!(LLVMGetICmpPredicate(self.raw_as(Kind::Comparison)))
    }

    pub fn has_no_signed_wrap(self) -> bool {
        ffi!(LLVMGetNSW(self.raw_as(Kind::Instruction))) != 0
    }

    pub fn allocated_type(self) -> Type {
        Type(ffi!(LLVMGetAllocatedType(self.raw_as(Kind::Alloca))))
    }

    pub fn gep_source_type(self) -> Type {
        Type(ffi!(LLVMGetGEPSourceElementType(self.raw_as(Kind::Gep))))
    }

    /// The pointer that a chain of GEPs starts from. The chain must be in code that can be reached.
    pub fn without_offsets(mut self) -> Value {
        while self.opcode() == Some(Opcode::Gep) {
            self = self.operand(0);
        }
        self
    }

    /// `inbounds`, `nusw` and `nuw`, as the bits 1, 2 and 4.
    pub fn gep_flags(self) -> u32 {
        ffi!(LLVMGEPGetNoWrapFlags(self.raw_as(Kind::Gep)))
    }

    pub fn clear_gep_flags(self) {
        ffi!(LLVMGEPSetNoWrapFlags(self.raw_as(Kind::Gep), 0));
    }

    /// The path of an `extractvalue` or `insertvalue`.
    pub fn member_indices(self) -> Vec<u32> {
        let count = ffi!(LLVMGetNumIndices(self.raw_as(Kind::MemberAccess))) as usize;
        ffi!(std::slice::from_raw_parts(LLVMGetIndices(self.raw()), count)).to_vec()
    }

    /// The condition of a `br` with two successors.
    pub fn branch_condition(self) -> Option<Value> {
        (ffi!(LLVMGetNumSuccessors(self.raw_as(Kind::Instruction))) == 2)
            .then(|| Value::known(ffi!(LLVMGetCondition(self.raw()))))
    }

    pub fn incoming(self) -> impl Iterator<Item = (Value, Block)> {
        (0..ffi!(LLVMCountIncoming(self.raw_as(Kind::Phi)))).map(move |index| {
            (
                Value::known(ffi!(LLVMGetIncomingValue(self.raw(), index))),
                Block(ffi!(LLVMGetIncomingBlock(self.raw(), index))),
            )
        })
    }

    pub fn add_incoming(self, value: Value, mut from: Block) {
        ffi!(LLVMAddIncoming(self.raw_as(Kind::Phi), &mut value.raw(), &mut from.0, 1));
    }

    pub fn callee(self) -> Value {
        Value::known(ffi!(LLVMGetCalledValue(self.raw_as(Kind::Call))))
    }

    pub fn called_type(self) -> Type {
        Type(ffi!(LLVMGetCalledFunctionType(self.raw_as(Kind::Call))))
    }

    pub fn argument_count(self) -> u32 {
        ffi!(LLVMGetNumArgOperands(self.raw_as(Kind::Call)))
    }

    pub fn arguments(self) -> Vec<Value> {
        self.operands().take(self.argument_count() as usize).collect()
    }

    /// The arguments, then the operands of any bundles, then the blocks of a `callbr`.
    pub fn operands_before_callee(self) -> Vec<Value> {
        self.operands().take(self.operand_count() as usize - 1).collect()
    }

    /// Whether an operand bundle hands the callee an address that no argument shows.
    pub fn bundles_pointer(self) -> bool {
        (self.argument_count()..self.operand_count() - 1)
            .any(|index| self.operand(index).ty().holds_pointer())
    }

    pub fn bundle_tags(self) -> Vec<String> {
        let tag = |index| {
            let (bundle, mut length) = (ffi!(LLVMGetOperandBundleAtIndex(self.raw(), index)), 0);
            let tag = borrowed_text(ffi!(LLVMGetOperandBundleTag(bundle, &mut length)), length);
            ffi!(LLVMDisposeOperandBundle(bundle));
            tag
        };
        (0..ffi!(LLVMGetNumOperandBundles(self.raw_as(Kind::Call)))).map(tag).collect()
    }

    pub fn is_must_tail(self) -> bool {
        self.opcode() == Some(Opcode::Call)
            && ffi!(LLVMGetTailCallKind(self.raw()))
                == llvm_sys::LLVMTailCallKind::LLVMTailCallKindMustTail
    }

    /// `tail` promises that the callee touches none of the caller's stack.
    pub fn clear_tail(self) {
        if self.opcode() == Some(Opcode::Call) {
            ffi!(LLVMSetTailCall(self.raw(), 0));
        }
    }

    pub fn metadata(self, kind: u32) -> Option<Value> {
        Value::new(ffi!(LLVMGetMetadata(self.raw_as(Kind::Instruction), kind)))
    }

    pub fn set_metadata(self, kind: u32, node: Option<Value>) {
        ffi!(LLVMSetMetadata(
            self.raw_as(Kind::Instruction),
            kind,
            node.map_or(null_mut(), |node| node.raw())
        ));
    }

    /// The file, line and column, where there is debug info.
    pub fn source_location(self) -> Option<(String, u32, u32)> {
        let line = ffi!(LLVMGetDebugLocLine(self.raw()));
        let mut length = 0;
        (line != 0).then(|| {
            let file = borrowed_text(
                ffi!(LLVMGetDebugLocFilename(self.raw(), &mut length)),
                length as usize,
            );
            (file, line, ffi!(LLVMGetDebugLocColumn(self.raw())))
        })
    }
}

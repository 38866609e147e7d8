//! Builds instructions. Operands must have the types that the instruction needs.

use super::{Block, Ordering, Predicate, RmwOp, Type, TypeKind, UNNAMED, Value, ffi, kind::Kind};
use llvm_sys::{LLVMInlineAsmDialect, core::*, debuginfo::*, prelude::*};

pub(crate) struct Builder(pub(super) LLVMBuilderRef);

macro_rules! binary {
    ($($name:ident: $build:ident,)*) => {$(
        pub fn $name(&self, left: Value, right: Value) -> Value {
            Value::known(ffi!($build(self.0, left.raw(), right.raw(), UNNAMED)))
        }
    )*};
}

macro_rules! casts {
    ($($name:ident: $build:ident,)*) => {$(
        pub fn $name(&self, value: Value, to: Type) -> Value {
            Value::known(ffi!($build(self.0, value.raw(), to.0, UNNAMED)))
        }
    )*};
}

impl Builder {
    pub(super) fn new(context: LLVMContextRef) -> Self {
        Self(ffi!(LLVMCreateBuilderInContext(context)))
    }

    /// What follows goes in front of `instruction`, with its source location.
    pub fn before(&self, instruction: Value) -> &Self {
        ffi!(LLVMPositionBuilderBefore(self.0, instruction.raw_as(Kind::Instruction)));
        ffi!(LLVMSetCurrentDebugLocation2(
            self.0,
            LLVMInstructionGetDebugLoc(instruction.raw_as(Kind::Instruction))
        ));
        self
    }

    /// What follows goes at the end of `block`, with the source location last set.
    pub fn at_end(&self, block: Block) -> &Self {
        ffi!(LLVMPositionBuilderAtEnd(self.0, block.0));
        self
    }

    binary! {
        add: LLVMBuildAdd, sub: LLVMBuildSub, mul: LLVMBuildMul, and: LLVMBuildAnd, or: LLVMBuildOr,
        xor: LLVMBuildXor, shl: LLVMBuildShl, fadd: LLVMBuildFAdd, fsub: LLVMBuildFSub,
    }

    casts! {
        bit_cast: LLVMBuildBitCast, space_cast: LLVMBuildAddrSpaceCast, ptr_to_int: LLVMBuildPtrToInt,
        int_to_ptr: LLVMBuildIntToPtr,
    }

    pub fn freeze(&self, value: Value) -> Value {
        Value::known(ffi!(LLVMBuildFreeze(self.0, value.raw(), UNNAMED)))
    }

    /// Truncates or extends an integer.
    pub fn resize(&self, value: Value, to: Type, signed: bool) -> Value {
        Value::known(ffi!(LLVMBuildIntCast2(self.0, value.raw(), to.0, signed.into(), UNNAMED)))
    }

    pub fn compare(&self, predicate: Predicate, left: Value, right: Value) -> Value {
        Value::known(ffi!(LLVMBuildICmp(self.0, predicate, left.raw(), right.raw(), UNNAMED)))
    }

    pub fn select(&self, condition: Value, then: Value, otherwise: Value) -> Value {
        Value::known(ffi!(LLVMBuildSelect(
            self.0,
            condition.raw(),
            then.raw(),
            otherwise.raw(),
            UNNAMED
        )))
    }

    /// An empty phi at the start of a finished block. Moves the builder.
    pub fn phi(&self, block: Block, ty: Type) -> Value {
        ffi!(LLVMPositionBuilderBeforeInstrAndDbgRecords(self.0, LLVMGetFirstInstruction(block.0)));
        ffi!(LLVMSetCurrentDebugLocation2(self.0, std::ptr::null_mut()));
        Value::known(ffi!(LLVMBuildPhi(self.0, ty.0, UNNAMED)))
    }

    pub fn alloca(&self, ty: Type, align: u64) -> Value {
        let slot = Value::known(ffi!(LLVMBuildAlloca(self.0, ty.0, UNNAMED)));
        slot.set_alignment(align);
        slot
    }

    pub fn array_alloca(&self, ty: Type, count: Value, align: u64) -> Value {
        let slot = Value::known(ffi!(LLVMBuildArrayAlloca(self.0, ty.0, count.raw(), UNNAMED)));
        slot.set_alignment(align);
        slot
    }

    pub fn load(&self, ty: Type, address: Value, align: u64) -> Value {
        let load = Value::known(ffi!(LLVMBuildLoad2(self.0, ty.0, address.raw(), UNNAMED)));
        load.set_alignment(align);
        load
    }

    pub fn store(&self, value: Value, address: Value, align: u64) -> Value {
        let store = Value::known(ffi!(LLVMBuildStore(self.0, value.raw(), address.raw())));
        store.set_alignment(align);
        store
    }

    pub fn gep(&self, source: Type, base: Value, indices: &[Value], flags: u32) -> Value {
        let mut indices: Vec<_> = indices.iter().map(|index| index.raw()).collect();
        Value::known(ffi!(LLVMBuildGEPWithNoWrapFlags(
            self.0,
            source.0,
            base.raw(),
            indices.as_mut_ptr(),
            indices.len() as u32,
            UNNAMED,
            flags
        )))
    }

    /// `base` plus a run-time number of bytes, with no promise about bounds.
    pub fn offset_by(&self, base: Value, bytes: Value) -> Value {
        self.gep(Type(ffi!(LLVMInt8TypeInContext(base.context()))), base, &[bytes], 0)
    }

    /// `base` plus a fixed number of bytes, with no promise about bounds.
    pub fn offset(&self, base: Value, bytes: i64) -> Value {
        if bytes == 0 {
            return base;
        }
        self.offset_by(base, Type(ffi!(LLVMInt64TypeInContext(base.context()))).constant(bytes))
    }

    /// A member of an aggregate or a vector.
    pub fn extract(&self, whole: Value, index: u32) -> Value {
        Value::known(match whole.ty().kind() {
            TypeKind::Vector => {
                ffi!(LLVMBuildExtractElement(self.0, whole.raw(), lane(whole, index), UNNAMED))
            }
            _ => ffi!(LLVMBuildExtractValue(self.0, whole.raw(), index, UNNAMED)),
        })
    }

    pub fn insert(&self, whole: Value, member: Value, index: u32) -> Value {
        Value::known(match whole.ty().kind() {
            TypeKind::Vector => {
                ffi!(LLVMBuildInsertElement(
                    self.0,
                    whole.raw(),
                    member.raw(),
                    lane(whole, index),
                    UNNAMED
                ))
            }
            _ => ffi!(LLVMBuildInsertValue(self.0, whole.raw(), member.raw(), index, UNNAMED)),
        })
    }

    pub fn call(&self, function: Value, arguments: &[Value]) -> Value {
        let call = self.call_as(function.value_type(), function, arguments);
        ffi!(LLVMSetInstructionCallConv(
            call.raw_as(Kind::Call),
            LLVMGetFunctionCallConv(function.raw_as(Kind::Function))
        ));
        call
    }

    /// Calls inline asm. LLVM does not move it if `pinned`.
    pub fn asm(
        &self,
        result: Type,
        template: &str,
        constraints: &str,
        arguments: &[Value],
        pinned: bool,
    ) -> Value {
        let signature =
            result.function(&arguments.iter().map(|argument| argument.ty()).collect::<Vec<_>>());
        let dialect = LLVMInlineAsmDialect::LLVMInlineAsmDialectATT;
        let asm = ffi!(LLVMGetInlineAsm(
            signature.0,
            template.as_ptr().cast(),
            template.len(),
            constraints.as_ptr().cast(),
            constraints.len(),
            pinned.into(),
            0,
            dialect,
            0
        ));
        self.call_as(signature, Value::known(asm), arguments)
    }

    /// The same, for asm that touches no memory that can change.
    pub fn memoryless_asm(
        &self,
        result: Type,
        template: &str,
        constraints: &str,
        arguments: &[Value],
        pinned: bool,
    ) -> Value {
        let call = self.asm(result, template, constraints, arguments, pinned);
        for name in ["memory", "nounwind", "willreturn"] {
            call.add_number_attribute(super::Place::Function, name, 0);
        }
        call
    }

    /// An `atomicrmw` of an address and an operand, or with no operation a `cmpxchg` of two.
    pub fn relaxed_atomic(&self, operation: Option<RmwOp>, operands: &[Value]) -> Value {
        unsafe extern "C" {
            // By number, as `RmwOp` is.
            fn LLVMBuildAtomicRMW(
                builder: LLVMBuilderRef,
                operation: u32,
                address: LLVMValueRef,
                operand: LLVMValueRef,
                ordering: Ordering,
                single_thread: LLVMBool,
            ) -> LLVMValueRef;
        }
        let (address, given, relaxed) =
            (operands[0].raw(), operands[1].raw(), Ordering::LLVMAtomicOrderingMonotonic);
        Value::known(match operation {
            Some(operation) => {
                ffi!(LLVMBuildAtomicRMW(self.0, operation as u32, address, given, relaxed, 0))
            }
            None => ffi!(LLVMBuildAtomicCmpXchg(
                self.0,
                address,
                given,
                operands[2].raw(),
                relaxed,
                relaxed,
                0
            )),
        })
    }

    pub(super) fn call_as(&self, signature: Type, callee: Value, arguments: &[Value]) -> Value {
        let mut arguments: Vec<_> = arguments.iter().map(|argument| argument.raw()).collect();
        Value::known(ffi!(LLVMBuildCall2(
            self.0,
            signature.0,
            callee.raw(),
            arguments.as_mut_ptr(),
            arguments.len() as u32,
            UNNAMED
        )))
    }

    pub fn jump(&self, to: Block) -> Value {
        Value::known(ffi!(LLVMBuildBr(self.0, to.0)))
    }

    pub fn branch(&self, condition: Value, then: Block, otherwise: Block) -> Value {
        Value::known(ffi!(LLVMBuildCondBr(self.0, condition.raw(), then.0, otherwise.0)))
    }

    /// Inserts a copy of an instruction, with the same operands and metadata.
    pub fn duplicate(&self, instruction: Value) -> Value {
        let copy = ffi!(LLVMInstructionClone(instruction.raw_as(Kind::Instruction)));
        ffi!(LLVMInsertIntoBuilder(self.0, copy));
        Value::known(copy)
    }

    /// Moves an instruction to where the builder stands.
    pub fn take(&self, instruction: Value) {
        let name = super::c_string(&instruction.name());
        ffi!(LLVMInstructionRemoveFromParent(instruction.raw_as(Kind::Instruction)));
        ffi!(LLVMInsertIntoBuilderWithName(self.0, instruction.raw(), name.as_ptr()));
    }

    /// Puts an if-then-else in front of `instruction`, which is no phi, and returns the jumps that
    /// end its two arms. The instruction and all after it keep their block. Moves the builder.
    pub fn fork_before(&self, instruction: Value, condition: Value) -> [Value; 2] {
        let tail = instruction.block();
        let add_block =
            || Block(ffi!(LLVMInsertBasicBlockInContext(instruction.context(), tail.0, UNNAMED)));
        let head = add_block();
        // Replacing a block's uses would also rename it in its successors' phis, so go by edge.
        for last in tail.as_value().users().into_iter().filter(|user| user.is_instruction()) {
            for index in 0..ffi!(LLVMGetNumSuccessors(last.raw_as(Kind::Instruction))) {
                if ffi!(LLVMGetSuccessor(last.raw(), index)) == tail.0 {
                    ffi!(LLVMSetSuccessor(last.raw(), index, head.0));
                }
            }
        }
        ffi!(LLVMSetCurrentDebugLocation2(self.0, std::ptr::null_mut()));
        self.at_end(head);
        let earlier: Vec<_> =
            tail.instructions().take_while(|&other| other != instruction).collect();

        let in_entry = head == tail.function().entry_block();
        let stays_in_head = |it: &Value| it.is_loop_token() || (in_entry && it.belongs_in_entry());
        // Many forks in one long block must not each read the rest of it.
        let rest = tail.instructions().skip(earlier.len());
        let may_hold_any = in_entry || tail.function().may_have_loop_tokens();
        let later = if may_hold_any { rest.filter(stays_in_head).collect() } else { Vec::new() };
        earlier.into_iter().chain(later).for_each(|moved| self.take(moved));
        ffi!(LLVMSetCurrentDebugLocation2(
            self.0,
            LLVMInstructionGetDebugLoc(instruction.raw_as(Kind::Instruction))
        ));
        let arms = [add_block(), add_block()];
        self.branch(condition, arms[0], arms[1]);
        arms.map(|arm| self.at_end(arm).jump(tail))
    }

    /// The phi of what the two arms of a fork in front of `instruction` computed.
    pub fn join(&self, instruction: Value, arms: [Value; 2], results: [Value; 2]) -> Value {
        let phi = self.phi(instruction.block(), results[0].ty());
        arms.into_iter()
            .zip(results)
            .for_each(|(arm, result)| phi.add_incoming(result, arm.block()));
        phi
    }
}

fn lane(vector: Value, index: u32) -> LLVMValueRef {
    Type(ffi!(LLVMInt32TypeInContext(vector.context()))).constant(index.into()).raw()
}

impl Drop for Builder {
    fn drop(&mut self) {
        ffi!(LLVMDisposeBuilder(self.0));
    }
}

//! What decides whether a multiply and an add are fused.

use super::{UNNAMED, Value, ffi, instruction::instruction_opcode, kind::Kind};
use llvm_sys::{LLVMFastMathAllowContract, LLVMOpcode, core::*};

impl Value {
    fn has_opcode(self, opcodes: &[LLVMOpcode]) -> bool {
        let own = ffi!(instruction_opcode(self.raw()));
        opcodes.iter().any(|&opcode| opcode as u32 == own)
    }

    /// An `fadd` or an `fsub`.
    pub fn is_float_sum(self) -> bool {
        self.has_opcode(&[LLVMOpcode::LLVMFAdd, LLVMOpcode::LLVMFSub])
    }

    pub fn is_float_product(self) -> bool {
        self.has_opcode(&[LLVMOpcode::LLVMFMul])
    }

    pub fn is_float_negation(self) -> bool {
        self.has_opcode(&[LLVMOpcode::LLVMFNeg])
    }

    /// Adds `contract` to an instruction, if it is of a kind that takes fast-math flags.
    pub fn allow_contraction(self) {
        if ffi!(LLVMCanValueUseFastMathFlags(self.raw_as(Kind::Instruction))) != 0 {
            let flags = ffi!(LLVMGetFastMathFlags(self.raw()));
            ffi!(LLVMSetFastMathFlags(self.raw(), flags | LLVMFastMathAllowContract));
        }
    }

    /// Replaces a call of `llvm.fmuladd` by an `fmul` and an `fadd` with its flags.
    pub fn split_multiply_add(self) {
        let builder = ffi!(LLVMCreateBuilderInContext(self.context()));
        ffi!(LLVMPositionBuilderBefore(builder, self.raw_as(Kind::Call)));
        let [a, b, c] = [0, 1, 2].map(|index| self.operand(index).raw());
        let product = Value::known(ffi!(LLVMBuildFMul(builder, a, b, UNNAMED)));
        let sum = Value::known(ffi!(LLVMBuildFAdd(builder, product.raw(), c, UNNAMED)));
        ffi!(LLVMDisposeBuilder(builder));
        for part in [product, sum].into_iter().filter(|part| part.is_instruction()) {
            ffi!(LLVMSetFastMathFlags(part.raw(), LLVMGetFastMathFlags(self.raw())));
        }
        self.replace_uses_with(sum);
        self.erase();
    }
}

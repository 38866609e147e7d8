//! Values, constants, functions and blocks.

use super::{
    Type, TypeKind, UNNAMED, borrowed_text, ffi,
    kind::{Kind, Query},
    owned_text,
};
use llvm_sys::{LLVMCallConv, LLVMValue, comdat, core::*, prelude::*};
use std::{
    iter::successors,
    ptr::{NonNull, null_mut},
};

pub(crate) use llvm_sys::LLVMLinkage as Linkage;

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Value {
    pointer: NonNull<LLVMValue>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub(crate) struct Block(pub(super) LLVMBasicBlockRef);

impl Value {
    pub(super) fn new(raw: LLVMValueRef) -> Option<Self> {
        NonNull::new(raw).map(|pointer| Self { pointer })
    }

    /// For a call that gives null only if it is misused.
    #[track_caller]
    pub(super) fn known(raw: LLVMValueRef) -> Self {
        Self::new(raw).expect("LLVM has no such value")
    }

    pub(super) fn raw(self) -> LLVMValueRef {
        self.pointer.as_ptr()
    }

    /// For a call that casts its argument without looking.
    #[track_caller]
    pub(super) fn raw_as(self, kind: Kind) -> LLVMValueRef {
        debug_assert!(kind.tests().iter().any(|&test| self.is(test)), "`{self}` is no {kind:?}");
        self.raw()
    }

    /// Walks one of LLVM's linked lists.
    pub(super) fn chain(first: LLVMValueRef, next: Query) -> impl Iterator<Item = Self> {
        successors(Self::new(first), move |value| Self::new(ffi!(next(value.raw()))))
    }

    pub(super) fn is(self, test: Query) -> bool {
        !ffi!(test(self.raw())).is_null()
    }

    pub(super) fn context(self) -> LLVMContextRef {
        ffi!(LLVMGetValueContext(self.raw()))
    }

    pub fn ty(self) -> Type {
        Type(ffi!(LLVMTypeOf(self.raw())))
    }

    pub fn name(self) -> String {
        let mut length = 0;
        borrowed_text(ffi!(LLVMGetValueName2(self.raw(), &mut length)), length)
    }

    pub fn set_name(self, name: &str) {
        ffi!(LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()));
    }

    pub fn is_instruction(self) -> bool {
        self.is(LLVMIsAInstruction)
    }

    pub fn is_argument(self) -> bool {
        self.is(LLVMIsAArgument)
    }

    pub fn is_constant(self) -> bool {
        self.is(LLVMIsAConstant)
    }

    pub fn is_function(self) -> bool {
        self.is(LLVMIsAFunction)
    }

    pub fn is_variable(self) -> bool {
        self.is(LLVMIsAGlobalVariable)
    }

    /// A function, variable or alias.
    pub fn is_global(self) -> bool {
        self.is(LLVMIsAGlobalValue)
    }

    /// `undef` or `poison`.
    pub fn is_undefined(self) -> bool {
        self.is(LLVMIsAUndefValue)
    }

    pub fn is_zero(self) -> bool {
        self.is_constant() && ffi!(LLVMIsNull(self.raw())) != 0
    }

    /// The sign-extended value of an integer constant of at most 64 bits.
    pub fn as_int(self) -> Option<i64> {
        let fits = self.is(LLVMIsAConstantInt) && matches!(self.ty().kind(), TypeKind::Int(..=64));
        fits.then(|| ffi!(LLVMConstIntGetSExtValue(self.raw())))
    }

    /// The text of a metadata string.
    pub fn as_metadata_string(self) -> Option<String> {
        let mut length = 0;
        let text = ffi!(LLVMGetMDString(self.raw(), &mut length));
        (!text.is_null()).then(|| borrowed_text(text, length as usize))
    }

    /// A type-based alias tag is (base, type, offset), with a fourth member for constant memory.
    pub fn is_immutable_tag(self) -> bool {
        self.operand_count() > 3
    }

    /// The text of a constant array of bytes, up to its first NUL.
    pub fn as_c_string(self) -> Option<String> {
        let is_text =
            self.is(LLVMIsAConstantDataArray) && ffi!(LLVMIsConstantString(self.raw())) != 0;
        let mut length = 0;
        let text = is_text
            .then(|| borrowed_text(ffi!(LLVMGetAsString(self.raw(), &mut length)), length))?;
        text.split('\0').next().map(String::from)
    }

    pub fn is_inline_asm(self) -> bool {
        self.is(LLVMIsAInlineAsm)
    }

    /// The template and the constraints of inline asm.
    pub fn as_inline_asm(self) -> Option<(String, String)> {
        self.is_inline_asm().then(|| {
            let mut length = 0;
            let template =
                borrowed_text(ffi!(LLVMGetInlineAsmAsmString(self.raw(), &mut length)), length);
            (
                template,
                borrowed_text(
                    ffi!(LLVMGetInlineAsmConstraintString(self.raw(), &mut length)),
                    length,
                ),
            )
        })
    }

    /// Of an instruction, a constant or a metadata node.
    pub fn operand_count(self) -> u32 {
        ffi!(LLVMGetNumOperands(self.raw_as(Kind::User))) as u32
    }

    pub fn operand(self, index: u32) -> Value {
        Value::known(self.raw_operand(index))
    }

    /// A metadata node may leave an operand out.
    pub(super) fn optional_operand(self, index: u32) -> Option<Value> {
        Value::new(self.raw_operand(index))
    }

    fn raw_operand(self, index: u32) -> LLVMValueRef {
        debug_assert!(index < self.operand_count(), "`{self}` has no operand {index}");
        ffi!(LLVMGetOperand(self.raw(), index))
    }

    pub fn operands(self) -> impl Iterator<Item = Value> {
        (0..self.operand_count()).filter_map(move |index| self.optional_operand(index))
    }

    /// Setting the same value again would reorder its uses, which changes the back end's code.
    pub fn set_operand(self, index: u32, value: Value) {
        if self.raw_operand(index) != value.raw() {
            ffi!(LLVMSetOperand(self.raw_as(Kind::User), index, value.raw()));
        }
    }

    /// Wherever `old` is an operand.
    pub fn replace_operand(self, old: Value, new: Value) {
        for index in (0..self.operand_count()).filter(|&index| self.operand(index) == old) {
            self.set_operand(index, new);
        }
    }

    /// One entry for each use.
    pub fn users(self) -> Vec<Value> {
        self.each_user().collect()
    }

    /// As [`users`](Self::users), for a caller that changes no use meanwhile.
    pub fn each_user(self) -> impl Iterator<Item = Value> {
        let live = |used: LLVMUseRef| (!used.is_null()).then_some(used);
        successors(live(ffi!(LLVMGetFirstUse(self.raw()))), move |&used| {
            live(ffi!(LLVMGetNextUse(used)))
        })
        .map(|used| Value::known(ffi!(LLVMGetUser(used))))
    }

    pub fn is_used(self) -> bool {
        !ffi!(LLVMGetFirstUse(self.raw())).is_null()
    }

    /// The types must be equal.
    pub fn replace_uses_with(self, other: Value) {
        debug_assert_eq!(self.ty(), other.ty());
        ffi!(LLVMReplaceAllUsesWith(self.raw(), other.raw()));
    }

    /// Of a load, store, atomic, alloca or variable. 0 for a variable that states none.
    pub fn alignment(self) -> u64 {
        ffi!(LLVMGetAlignment(self.raw_as(Kind::Aligned))).into()
    }

    pub fn set_alignment(self, bytes: u64) {
        ffi!(LLVMSetAlignment(self.raw_as(Kind::Aligned), bytes.min(1 << 31) as u32));
    }
}

/// Functions and variables.
impl Value {
    pub fn is_declaration(self) -> bool {
        ffi!(LLVMIsDeclaration(self.raw_as(Kind::Global))) != 0
    }

    /// A function's signature, or the type of what a variable holds.
    pub fn value_type(self) -> Type {
        Type(ffi!(LLVMGlobalGetValueType(self.raw_as(Kind::Global))))
    }

    pub fn linkage(self) -> Linkage {
        ffi!(LLVMGetLinkage(self.raw_as(Kind::Global)))
    }

    pub fn set_linkage(self, linkage: Linkage) {
        ffi!(LLVMSetLinkage(self.raw_as(Kind::Global), linkage));
    }

    /// Unless it has another visibility already, or is not seen outside its module.
    pub fn protect(self) {
        use llvm_sys::LLVMVisibility::{LLVMDefaultVisibility, LLVMProtectedVisibility};
        let global = self.raw_as(Kind::Global);
        if self.linkage() == Linkage::LLVMExternalLinkage
            && ffi!(LLVMGetVisibility(global)) == LLVMDefaultVisibility
        {
            ffi!(LLVMSetVisibility(global, LLVMProtectedVisibility));
        }
    }

    /// Hides a definition from other modules.
    pub fn make_internal(self) {
        ffi!(comdat::LLVMSetComdat(self.raw_as(Kind::Global), null_mut()));
        self.set_linkage(Linkage::LLVMInternalLinkage);
    }

    pub fn initializer(self) -> Option<Value> {
        Value::new(ffi!(LLVMGetInitializer(self.raw_as(Kind::Variable))))
    }

    pub fn is_constant_variable(self) -> bool {
        ffi!(LLVMIsGlobalConstant(self.raw_as(Kind::Variable))) != 0
    }

    /// LLVM's readers turn a `kernel` entry of `nvvm.annotations` into this calling convention.
    pub fn is_kernel(self) -> bool {
        ffi!(LLVMGetFunctionCallConv(self.raw_as(Kind::Function)))
            == LLVMCallConv::LLVMPTXKernelCallConv as u32
    }

    pub fn parameters(self) -> Vec<Value> {
        Value::chain(ffi!(LLVMGetFirstParam(self.raw_as(Kind::Function))), LLVMGetNextParam)
            .collect()
    }

    pub fn blocks(self) -> Vec<Block> {
        let live = |block: LLVMBasicBlockRef| (!block.is_null()).then_some(Block(block));
        successors(live(ffi!(LLVMGetFirstBasicBlock(self.raw_as(Kind::Function)))), |block| {
            live(ffi!(LLVMGetNextBasicBlock(block.0)))
        })
        .collect()
    }

    pub fn entry_block(self) -> Block {
        Block(ffi!(LLVMGetEntryBasicBlock(self.raw_as(Kind::Function))))
    }

    /// All of a function's instructions, in the order of its blocks.
    pub fn instructions(self) -> Vec<Value> {
        self.blocks().into_iter().flat_map(Block::instructions).collect()
    }

    pub fn append_block(self) -> Block {
        Block(ffi!(LLVMAppendBasicBlockInContext(
            self.context(),
            self.raw_as(Kind::Function),
            UNNAMED
        )))
    }

    /// The function must be unused.
    pub fn erase_function(self) {
        ffi!(LLVMDeleteFunction(self.raw_as(Kind::Function)));
    }
}

impl std::fmt::Display for Value {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        out.write_str(owned_text(ffi!(LLVMPrintValueToString(self.raw()))).trim())
    }
}

impl Block {
    /// Collect these before you erase any.
    pub fn instructions(self) -> impl Iterator<Item = Value> {
        Value::chain(ffi!(LLVMGetFirstInstruction(self.0)), LLVMGetNextInstruction)
    }

    /// Of a finished block.
    pub fn terminator(self) -> Value {
        Value::known(ffi!(LLVMGetLastInstruction(self.0)))
    }

    /// The first instruction that is no phi, in a finished block.
    pub fn first_after_phis(self) -> Value {
        self.instructions()
            .find(|instruction| !instruction.is(LLVMIsAPHINode))
            .unwrap_or_else(|| self.terminator())
    }

    pub fn successors(self) -> impl Iterator<Item = Block> {
        let last = self.terminator().raw();
        (0..ffi!(LLVMGetNumSuccessors(last)))
            .map(move |index| Block(ffi!(LLVMGetSuccessor(last, index))))
    }

    pub fn function(self) -> Value {
        Value::known(ffi!(LLVMGetBasicBlockParent(self.0)))
    }

    pub fn as_value(self) -> Value {
        Value::known(ffi!(LLVMBasicBlockAsValue(self.0)))
    }
}

/// Constants.
impl Type {
    /// A constant of an integer type.
    pub fn constant(self, value: i64) -> Value {
        let wide = Type(ffi!(LLVMInt64TypeInContext(LLVMGetTypeContext(self.0))));
        match self.kind() {
            TypeKind::Int(bits @ ..64) => {
                Value::known(ffi!(LLVMConstInt(self.0, value as u64 & ((1 << bits) - 1), 0)))
            }
            _ => Value::known(ffi!(LLVMConstInt(self.0, value as u64, (self != wide).into()))),
        }
    }

    pub fn zero(self) -> Value {
        Value::known(ffi!(LLVMConstNull(self.0)))
    }

    pub fn undef(self) -> Value {
        Value::known(ffi!(LLVMGetUndef(self.0)))
    }

    pub fn poison(self) -> Value {
        Value::known(ffi!(LLVMGetPoison(self.0)))
    }
}

//! A module with the context that owns it.

use super::{
    Builder, Layout, Opcode, Type, Value, borrowed_text, c_string, ffi, kind::Kind, owned_text,
};
use llvm_sys::{analysis, bit_writer, core::*, ir_reader, prelude::*, target};
use rustc_hash::FxHashSet;
use std::ptr::null_mut;

pub(crate) struct Module {
    pub(super) raw: LLVMModuleRef,
    pub(super) context: LLVMContextRef,
}

impl Module {
    /// Reads text or bitcode. The error is LLVM's message.
    pub fn parse(name: &str, bytes: &[u8]) -> Result<Self, String> {
        let mut module = Self { raw: null_mut(), context: ffi!(LLVMContextCreate()) };
        super::diagnostics::collect_from(module.context);
        module.raw = parse_into(module.context, name, bytes)?;
        Ok(module)
    }

    pub fn verify(&self) -> Result<(), String> {
        let mut message = null_mut();
        let action = analysis::LLVMVerifierFailureAction::LLVMReturnStatusAction;
        let broken = ffi!(analysis::LLVMVerifyModule(self.raw, action, &mut message));
        let message = owned_text(message);
        if broken != 0 { Err(message) } else { Ok(()) }
    }

    pub fn to_text(&self) -> String {
        owned_text(ffi!(LLVMPrintModuleToString(self.raw)))
    }

    /// Keeps the order of each value's uses, which bears on the code.
    pub fn to_bitcode(&self) -> Vec<u8> {
        super::options::parse(&["-preserve-bc-uselistorder"]);
        take_buffer(ffi!(bit_writer::LLVMWriteBitcodeToMemoryBuffer(self.raw)))
    }

    pub fn triple(&self) -> String {
        let text = ffi!(LLVMGetTarget(self.raw));
        borrowed_text(text, ffi!(libc::strlen(text)))
    }

    /// Empty if the module states no data layout.
    pub fn layout_text(&self) -> String {
        let text = ffi!(LLVMGetDataLayoutStr(self.raw));
        borrowed_text(text, ffi!(libc::strlen(text)))
    }

    /// The value of a module flag that is an integer.
    pub fn flag(&self, name: &str) -> Option<i64> {
        let flag = ffi!(LLVMGetModuleFlag(self.raw, name.as_ptr().cast(), name.len()));
        if flag.is_null() {
            return None;
        }
        // Only as the operand of a node does a constant come out of its wrapping.
        let node = ffi!(LLVMMDNodeInContext2(self.context, [flag].as_mut_ptr(), 1));
        Value::known(ffi!(LLVMMetadataAsValue(self.context, node))).optional_operand(0)?.as_int()
    }

    /// Whether some compile unit describes variables and types, and not only lines.
    pub fn has_full_debug_info(&self) -> bool {
        self.has_compile_unit_of(&["FullDebug"])
    }

    /// Whether the PTX will have DWARF sections, and not only `.loc` and `.file`.
    pub fn has_debug_sections(&self) -> bool {
        self.has_compile_unit_of(&["FullDebug", "LineTablesOnly"])
    }

    fn has_compile_unit_of(&self, kinds: &[&str]) -> bool {
        let name = c"llvm.dbg.cu".as_ptr();
        let mut units =
            vec![null_mut(); ffi!(LLVMGetNamedMetadataNumOperands(self.raw, name)) as usize];
        ffi!(LLVMGetNamedMetadataOperands(self.raw, name, units.as_mut_ptr()));
        // The C API has no other way to read the field.
        let mut units = units.into_iter().map(|unit| Value::known(unit).to_string());
        units.any(|unit| kinds.iter().any(|kind| unit.contains(&format!(", emissionKind: {kind}"))))
    }

    /// The module-level inline asm.
    pub fn assembly(&self) -> String {
        let mut length = 0;
        borrowed_text(ffi!(LLVMGetModuleInlineAsm(self.raw, &mut length)), length)
    }

    /// The words of all the module's asm, which can name a symbol without LLVM seeing a use.
    pub fn words_in_assembly(&self) -> FxHashSet<String> {
        let instructions = self.functions().into_iter().flat_map(Value::instructions);
        let calls = instructions.filter(|instruction| {
            matches!(instruction.opcode(), Some(Opcode::Call | Opcode::Invoke))
        });
        let templates = calls.filter_map(|call| Some(call.callee().as_inline_asm()?.0));
        let words = |text: String| {
            text.split(|c: char| !(c.is_alphanumeric() || c == '_' || c == '$'))
                .map(String::from)
                .collect::<Vec<_>>()
        };
        templates.chain([self.assembly()]).flat_map(words).collect()
    }

    pub fn layout(&self) -> Layout {
        Layout(ffi!(target::LLVMGetModuleDataLayout(self.raw)))
    }

    pub fn builder(&self) -> Builder {
        Builder::new(self.context)
    }

    /// Definitions and declarations, in order.
    pub fn functions(&self) -> Vec<Value> {
        Value::chain(ffi!(LLVMGetFirstFunction(self.raw)), LLVMGetNextFunction).collect()
    }

    pub fn aliases(&self) -> Vec<Value> {
        Value::chain(ffi!(LLVMGetFirstGlobalAlias(self.raw)), LLVMGetNextGlobalAlias).collect()
    }

    pub fn variables(&self) -> Vec<Value> {
        Value::chain(ffi!(LLVMGetFirstGlobal(self.raw)), LLVMGetNextGlobal).collect()
    }

    pub fn function(&self, name: &str) -> Option<Value> {
        Value::new(ffi!(LLVMGetNamedFunctionWithLength(self.raw, name.as_ptr().cast(), name.len())))
    }

    /// Adds a declaration. LLVM changes the name if it is taken.
    pub fn add_function(&self, name: &str, signature: Type) -> Value {
        Value::known(ffi!(LLVMAddFunction(self.raw, c_string(name).as_ptr(), signature.0)))
    }

    /// Adds a variable that passes see, and the printer leaves out.
    pub fn add_unprinted_constant(&self, name: &str, value: Value, address_space: u32) {
        let name = c_string(name);
        let variable =
            ffi!(LLVMAddGlobalInAddressSpace(self.raw, value.ty().0, name.as_ptr(), address_space));
        ffi!(LLVMSetInitializer(variable, value.raw_as(Kind::Constant)));
        ffi!(LLVMSetSection(variable, c"llvm.metadata".as_ptr()));
        Value::known(variable).make_internal();
    }

    /// Declares the intrinsic `name`, which LLVM must know, for the given overloaded types.
    pub fn intrinsic(&self, name: &str, overloads: &[Type]) -> Value {
        let id = ffi!(LLVMLookupIntrinsicID(name.as_ptr().cast(), name.len()));
        assert_ne!(id, 0, "LLVM lacks {name}");
        let mut types: Vec<_> = overloads.iter().map(|ty| ty.0).collect();
        Value::known(ffi!(LLVMGetIntrinsicDeclaration(
            self.raw,
            id,
            types.as_mut_ptr(),
            types.len()
        )))
    }

    pub fn int_type(&self, bits: u32) -> Type {
        Type(ffi!(LLVMIntTypeInContext(self.context, bits)))
    }

    pub fn pointer_type(&self, address_space: u32) -> Type {
        Type(ffi!(LLVMPointerTypeInContext(self.context, address_space)))
    }

    pub fn struct_type(&self, members: &[Type]) -> Type {
        let mut members = Vec::from_iter(members.iter().map(|member| member.0));
        Type(ffi!(LLVMStructTypeInContext(
            self.context,
            members.as_mut_ptr(),
            members.len() as u32,
            0
        )))
    }

    pub fn void_type(&self) -> Type {
        Type(ffi!(LLVMVoidTypeInContext(self.context)))
    }

    /// The number of a kind of instruction metadata, such as `invariant.load`.
    pub fn metadata_kind(&self, name: &str) -> u32 {
        ffi!(LLVMGetMDKindIDInContext(self.context, name.as_ptr().cast(), name.len() as u32))
    }

    /// A metadata node of strings.
    pub fn metadata_node(&self, strings: &[&str]) -> Value {
        let mut items: Vec<_> = strings
            .iter()
            .map(|text| {
                ffi!(LLVMMDStringInContext2(self.context, text.as_ptr().cast(), text.len()))
            })
            .collect();
        Value::known(ffi!(LLVMMetadataAsValue(
            self.context,
            LLVMMDNodeInContext2(self.context, items.as_mut_ptr(), items.len())
        )))
    }
}

impl Drop for Module {
    fn drop(&mut self) {
        // The context frees the modules in it.
        ffi!(LLVMContextDispose(self.context));
    }
}

impl Value {
    /// Whether a function is named like an intrinsic that this LLVM does not have.
    pub fn is_unknown_intrinsic(self) -> bool {
        ffi!(LLVMGetIntrinsicID(self.raw())) == 0 && self.name().starts_with("llvm.")
    }

    /// Whether a definition passes the verifier.
    pub fn is_valid_function(self) -> bool {
        let action = analysis::LLVMVerifierFailureAction::LLVMReturnStatusAction;
        ffi!(analysis::LLVMVerifyFunction(self.raw_as(Kind::Function), action)) == 0
    }
}

pub(super) fn parse_into(
    context: LLVMContextRef,
    name: &str,
    bytes: &[u8],
) -> Result<LLVMModuleRef, String> {
    let buffer = copy_to_buffer(name, bytes);
    let (mut module, mut message) = (null_mut(), null_mut());
    let failed = ffi!(ir_reader::LLVMParseIRInContext2(context, buffer, &mut module, &mut message));
    ffi!(LLVMDisposeMemoryBuffer(buffer));
    if failed != 0 { Err(owned_text(message)) } else { Ok(module) }
}

pub(super) fn copy_to_buffer(name: &str, bytes: &[u8]) -> LLVMMemoryBufferRef {
    let (start, name) = (bytes.as_ptr().cast(), c_string(name));
    ffi!(LLVMCreateMemoryBufferWithMemoryRangeCopy(start, bytes.len(), name.as_ptr()))
}

/// Copies and frees a buffer that LLVM allocated for the caller.
pub(super) fn take_buffer(buffer: LLVMMemoryBufferRef) -> Vec<u8> {
    // SAFETY: the buffer is ours, and is not used after it is freed.
    unsafe {
        let bytes = std::slice::from_raw_parts(
            LLVMGetBufferStart(buffer).cast(),
            LLVMGetBufferSize(buffer),
        )
        .to_vec();
        LLVMDisposeMemoryBuffer(buffer);
        bytes
    }
}

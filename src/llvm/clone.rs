//! Copies a function, and changes the types of a function's parameters. LLVM's C API does neither.

use super::{Module, Opcode, Place, Type, Value, debug_info::Relocator, ffi, kind::Kind};
use llvm_sys::{comdat, core::*};
use rustc_hash::FxHashMap;

impl Module {
    /// A declaration like `function`. Parameters whose type changes lose their attributes.
    fn declare_like(&self, function: Value, name: &str, parameters: &[Type]) -> Value {
        let like =
            self.add_function(name, function.value_type().return_type().function(parameters));
        like.set_linkage(function.linkage());
        ffi!(LLVMSetFunctionCallConv(
            like.raw(),
            LLVMGetFunctionCallConv(function.raw_as(Kind::Function))
        ));
        ffi!(LLVMSetVisibility(like.raw(), LLVMGetVisibility(function.raw())));
        ffi!(LLVMSetUnnamedAddress(like.raw(), LLVMGetUnnamedAddress(function.raw())));
        ffi!(comdat::LLVMSetComdat(
            like.raw_as(Kind::Global),
            comdat::LLVMGetComdat(function.raw())
        ));
        let kept =
            function.parameters().into_iter().zip(parameters).map(|(old, &new)| old.ty() == new);
        copy_attributes(function, like, kept);
        for (old, new) in function.parameters().into_iter().zip(like.parameters()) {
            new.set_name(&old.name());
        }
        like
    }

    /// Moves the body of `function` into a new function of the same name, which takes over its
    /// uses. `adapt` is given each parameter whose type changed and its successor, and must
    /// replace its uses.
    pub fn retype(
        &self,
        function: Value,
        parameters: &[Type],
        mut adapt: impl FnMut(Value, Value),
    ) -> Value {
        let name = function.name();
        function.set_name("");
        let new = self.declare_like(function, &name, parameters);
        let mut count = 0;
        let entries = ffi!(LLVMGlobalCopyAllMetadata(function.raw(), &mut count));
        for index in 0..count as u32 {
            ffi!(LLVMGlobalSetMetadata(
                new.raw(),
                LLVMValueMetadataEntriesGetKind(entries, index),
                LLVMValueMetadataEntriesGetMetadata(entries, index)
            ));
        }
        ffi!(LLVMDisposeValueMetadataEntries(entries));
        for block in function.blocks() {
            ffi!(LLVMRemoveBasicBlockFromParent(block.0));
            ffi!(LLVMAppendExistingBasicBlock(new.raw(), block.0));
        }
        for (old, new) in function.parameters().into_iter().zip(new.parameters()) {
            if old.ty() == new.ty() { old.replace_uses_with(new) } else { adapt(old, new) }
        }
        function.replace_uses_with(new);
        function.erase_function();
        new
    }

    /// An internal copy of a definition, and what each of its parameters, blocks and instructions
    /// became.
    pub fn duplicate_function(
        &self,
        function: Value,
        name: &str,
    ) -> (Value, FxHashMap<Value, Value>) {
        let parameters = function.parameters();
        let copy = self.declare_like(
            function,
            name,
            &parameters.iter().map(|parameter| parameter.ty()).collect::<Vec<_>>(),
        );
        copy.make_internal();
        let mut became: FxHashMap<_, _> = parameters.into_iter().zip(copy.parameters()).collect();
        let blocks: Vec<_> =
            function.blocks().into_iter().map(|block| (block, copy.append_block())).collect();
        became.extend(blocks.iter().map(|(old, new)| (old.as_value(), new.as_value())));
        let builder = self.builder();
        let assignment = self.metadata_kind("DIAssignID");
        let mut relocator = Relocator::new(self, function, copy);
        let mut pairs = Vec::new();
        for (old_block, new_block) in blocks {
            builder.at_end(new_block);
            for old in old_block.instructions() {
                // The blocks that a phi names cannot be changed, so it is built afresh.
                let new = if old.opcode() == Some(Opcode::Phi) {
                    Value::known(ffi!(LLVMBuildPhi(builder.0, old.ty().0, super::UNNAMED)))
                } else {
                    builder.duplicate(old)
                };
                if let Some(relocator) = &mut relocator {
                    relocator.relocate(old, new);
                }
                new.set_metadata(assignment, None);
                pairs.push((old, new));
            }
        }
        became.extend(pairs.iter().copied());
        let renamed = |value: Value| became.get(&value).copied().unwrap_or(value);
        for (old, new) in pairs {
            if old.opcode() == Some(Opcode::Phi) {
                old.incoming().for_each(|(value, from)| {
                    new.add_incoming(renamed(value), renamed(from.as_value()).as_block())
                });
            } else {
                (0..old.operand_count())
                    .for_each(|index| new.set_operand(index, renamed(old.operand(index))));
            }
        }
        (copy, became)
    }

    /// Replaces `call` by a call of `callee`, in front of it. Arguments that are not `kept` lose
    /// their attributes. The old call stays, for the caller to replace and erase.
    pub fn recall(
        &self,
        call: Value,
        callee: Value,
        arguments: &[Value],
        kept: impl Iterator<Item = bool>,
    ) -> Value {
        let new = self.builder().before(call).call(callee, arguments);
        copy_attributes(call, new, kept);
        new
    }

    /// The same for inline asm that gets another template.
    pub fn recall_asm(
        &self,
        call: Value,
        template: &str,
        arguments: &[Value],
        kept: impl Iterator<Item = bool>,
    ) -> Value {
        let (_, constraints) = call.callee().as_inline_asm().unwrap_or_default();
        let pinned = ffi!(LLVMGetInlineAsmHasSideEffects(call.callee().raw())) != 0;
        let new =
            self.builder().before(call).asm(call.ty(), template, &constraints, arguments, pinned);
        copy_attributes(call, new, kept);
        let source = self.metadata_kind("srcloc");
        new.set_metadata(source, call.metadata(source));
        new
    }
}

fn copy_attributes(from: Value, to: Value, kept: impl Iterator<Item = bool>) {
    let parameters = (0..).zip(kept).filter(|entry| entry.1).map(|entry| Place::Parameter(entry.0));
    for place in parameters.chain([Place::Function, Place::Return]) {
        from.attributes(place).into_iter().for_each(|attribute| to.add_attribute(place, attribute));
    }
}

impl Value {
    /// Of a value that [`super::Block::as_value`] gave.
    pub fn as_block(self) -> super::Block {
        super::Block(ffi!(LLVMValueAsBasicBlock(self.raw_as(Kind::Block))))
    }
}

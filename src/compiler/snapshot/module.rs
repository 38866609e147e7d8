//! Takes the snapshot of a module.

use super::{
    context::{Context, Handles},
    inline_asm,
};
use crate::compiler::{
    ir::{Callee, Function, FunctionId, Program, Variable},
    target::Space,
};
use crate::llvm::{self, Layout, Linkage, Module, Opcode, Type, TypeKind};
use index_vec::IndexVec;
use rustc_hash::FxHashSet;
use std::cell::RefCell;

pub(crate) fn read(module: &Module, level: u8) -> (Program, IndexVec<FunctionId, Handles>) {
    let definitions: IndexVec<FunctionId, _> =
        module.functions().into_iter().filter(|function| !function.is_declaration()).collect();
    let variables = module.variables();

    let context = Context {
        layout: module.layout(),
        functions: definitions.iter_enumerated().map(|(id, &function)| (function, id)).collect(),
        variables: variables.iter().copied().zip(0..).collect(),
        naming_parameters: definitions.iter().copied().filter(names_parameter_in_asm).collect(),
        invariant_load: module.metadata_kind("invariant.load"),
        alias_scope: module.metadata_kind("alias.scope"),
        assembly: RefCell::default(),
        profile: module.metadata_kind("prof"),
    };
    let (mut functions, handles): (IndexVec<_, _>, _) =
        definitions.iter().map(|&function| context.function(function, level)).unzip();
    if functions
        .iter()
        .flat_map(Function::calls)
        .any(|(_, call)| matches!(call.callee, Callee::Opaque(effects) if effects.unknown))
        || !module.assembly().is_empty()
    {
        let named = module.words_in_assembly();
        functions
            .iter_mut()
            .for_each(|function| function.address_taken |= named.contains(function.name.as_str()));
    }
    let program = Program {
        functions,
        variables: variables
            .iter()
            .map(|variable| Variable { constant: variable.is_constant_variable() })
            .collect(),
        pointer_bytes: context.layout.pointer_bytes(0).into(),
        data_holds_non_global_address: data_holds_non_global_address(&variables)
            || variables
                .iter()
                .any(|&variable| may_get_address_from_elsewhere(context.layout, variable)),
    };
    (program, handles)
}

fn names_parameter_in_asm(function: &llvm::Value) -> bool {
    let names = |instruction: llvm::Value| {
        instruction.opcode() == Some(Opcode::Call)
            && (instruction.callee().as_inline_asm())
                .is_some_and(|(template, _)| inline_asm::names_parameter(&template))
    };
    !function.is_kernel() && function.instructions().into_iter().any(names)
}

fn data_holds_non_global_address(variables: &[llvm::Value]) -> bool {
    let data = variables.iter().filter(|variable| !variable.name().starts_with("llvm."));
    let mut pending: Vec<_> = data.filter_map(|variable| variable.initializer()).collect();
    let mut seen = FxHashSet::default();
    while let Some(constant) = pending.pop() {
        if constant.ty().address_space().is_some_and(|space| space > Space::Global.number())
            && !constant.is_zero()
        {
            return true;
        }
        if !constant.is_global() {
            pending.extend(constant.operands().filter(|&operand| seen.insert(operand)));
        }
    }
    false
}

/// Whether another module may initialise a variable, with the address of a constant for all we know.
fn may_get_address_from_elsewhere(layout: Layout, variable: llvm::Value) -> bool {
    use Linkage::*;
    let (ty, word_bytes) = (variable.value_type(), layout.pointer_bytes(0));
    let is_replaceable = variable.is_declaration()
        || matches!(
            variable.linkage(),
            LLVMWeakAnyLinkage | LLVMLinkOnceAnyLinkage | LLVMCommonLinkage
        );
    // Some front ends declare all data as bytes.
    let may_be_address = |ty: Type| match ty.kind() {
        TypeKind::Int(bits) => bits == 8 || bits >= 8 * word_bytes,
        kind => matches!(kind, TypeKind::Pointer(_)),
    };
    is_replaceable
        && variable.is_used()
        && variable.ty().address_space() != Some(Space::Shared.number())
        && (!ty.is_sized()
            || (!(1..word_bytes.into()).contains(&layout.size(ty)) && ty.contains(&may_be_address)))
}

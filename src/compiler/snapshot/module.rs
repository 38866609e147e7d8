//! Takes the snapshot of a module.

use super::{
    context::{Context, Handles},
    inline_asm, variables,
};
use crate::compiler::ir::{Callee, Function, FunctionId, Program};
use crate::llvm::{self, Module, Opcode};
use index_vec::IndexVec;
use std::cell::{LazyCell, RefCell};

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
    let named = LazyCell::new(|| module.words_in_assembly());
    if functions
        .iter()
        .flat_map(Function::calls)
        .any(|(_, call)| matches!(call.callee, Callee::Opaque(effects) if effects.unknown))
        || !module.assembly().is_empty()
    {
        functions
            .iter_mut()
            .for_each(|function| function.address_taken |= named.contains(function.name.as_str()));
    }
    let program = Program {
        functions,
        variables: variables::read(module, &variables, &context.variables, &|| &named),
        pointer_bytes: context.layout.pointer_bytes(0).into(),
        data_holds_non_global_address: variables::hold_non_global_address(
            context.layout,
            &variables,
        ),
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

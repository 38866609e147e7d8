//! Refuses the signatures and calls for which LLVM prints PTX that is wrong, or that ptxas will not take.

use crate::compiler::target::Space;
use crate::llvm::{Layout, Module, Opcode, Place, Type, TypeKind, Value};

pub(super) fn check(module: &Module) -> Result<(), String> {
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        check_function(module.layout(), function).map_err(|cause| {
            let kind = if function.is_kernel() { "kernel" } else { "function" };
            format!("{kind} `{}` {cause}", function.name())
        })?;
    }
    Ok(())
}

fn check_function(layout: Layout, function: Value) -> Result<(), String> {
    let is_scalable = |value: &Value| {
        let slot = (value.opcode() == Some(Opcode::Alloca)).then(|| value.allocated_type());
        slot.unwrap_or(value.ty()).contains(&|ty| ty.kind() == TypeKind::Scalable)
    };
    if function.parameters().iter().chain(&function.instructions()).any(is_scalable) {
        return Err("has a scalable vector, which PTX has no form for".into());
    }
    let is_empty = |ty: Type| ty.is_aggregate() && ty.is_sized() && layout.size(ty) == 0;
    let first_empty = |holders: &[Value], values: Vec<Value>| {
        (0..).zip(values).position(|(index, value)| {
            let byval =
                holders.iter().find_map(|it| it.attribute(Place::Parameter(index), "byval"));
            is_empty(byval.map_or(value.ty(), |byval| byval.ty()))
        })
    };
    let has_misplaced_byval = |holder: Value, values: Vec<Value>| {
        (0..).zip(values).any(|(index, value)| {
            let space = value.ty().address_space().and_then(Space::from_number);
            holder.has_attribute(Place::Parameter(index), "byval")
                && match space {
                    Some(Space::Generic) => false,
                    Some(Space::Param) => {
                        !(holder == function && function.is_kernel() && is_only_loaded(value))
                    }
                    _ => true,
                }
        })
    };
    const MISPLACED: &str =
        "a `byval` pointer that is not generic, which LLVM would read through the wrong space";
    if has_misplaced_byval(function, function.parameters()) {
        return Err(format!("takes {MISPLACED}"));
    }
    let refuse = |what: String| Err(format!("{what}; PTX has no parameter or result of 0 bytes"));
    if let Some(index) = first_empty(&[function], function.parameters()) {
        return refuse(format!("takes an empty value as parameter {index}"));
    }
    if is_empty(function.value_type().return_type()) {
        return refuse("returns an empty value".into());
    }
    let is_call = |call: &Value| matches!(call.opcode(), Some(Opcode::Call | Opcode::Invoke));
    for call in function.instructions().into_iter().filter(is_call) {
        let callee = call.callee();
        let needs_run_time = |tag: &String| matches!(tag.as_str(), "deopt" | "ptrauth");
        if let Some(tag) = call.bundle_tags().into_iter().find(needs_run_time) {
            return Err(format!("has a call with a `{tag}` bundle, which PTX has no form for"));
        }
        if callee.is_inline_asm() || callee.name().starts_with("llvm.") {
            continue;
        }
        if callee.is_function() && callee.is_kernel() {
            return Err(format!(
                "calls the kernel `{}`; PTX can only launch a kernel",
                callee.name()
            ));
        }
        if has_misplaced_byval(call, call.arguments()) {
            return Err(format!("passes {MISPLACED}"));
        }
        let holders = [call, if callee.is_function() { callee } else { call }];
        if let Some(index) = first_empty(&holders, call.arguments()) {
            return refuse(format!("passes an empty value as argument {index} of a call"));
        }
        if is_empty(call.ty()) {
            return refuse("takes an empty result from a call".into());
        }
    }
    Ok(())
}

fn is_only_loaded(pointer: Value) -> bool {
    let mut pending = vec![pointer];
    while let Some(pointer) = pending.pop() {
        for user in pointer.each_user() {
            match user.opcode() {
                Some(Opcode::Gep) => pending.push(user),
                Some(Opcode::Load) => {}
                _ => return false,
            }
        }
    }
    true
}

//! Refuses a module that LLVM cannot take.

use super::source;
use crate::llvm::{self, Module, Value};

pub(super) fn verify(module: &Module) -> Result<(), String> {
    module.verify().map_err(|cause| {
        let mut definitions = module.functions().into_iter().filter(|f| !f.is_declaration());
        let place = definitions.find(|function| !function.is_valid_function());
        let place = place.map_or(String::new(), |f| format!(" in function `{}`", f.name()));
        format!("invalid IR{place}: {}", source::abridge(&cause))
    })
}

/// The back end would print a call to an external function, with a name that PTX does not allow.
pub(super) fn check_intrinsics(module: &Module) -> Result<(), String> {
    let unknown = |function: &Value| function.is_used() && function.is_unknown_intrinsic();
    let Some(intrinsic) = module.functions().into_iter().find(unknown) else { return Ok(()) };
    let call = intrinsic.users().into_iter().find(|user| user.is_instruction());
    let place = call.map(|call| format!("in function `{}`, ", call.block().function().name()));
    Err(format!(
        "{}`{}` is not an intrinsic of LLVM {}; is the module from a newer LLVM?",
        place.unwrap_or_default(),
        intrinsic.name(),
        llvm::major_version()
    ))
}

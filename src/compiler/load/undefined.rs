//! Calls that a whole program leaves open.

use super::floats::REFLECT_FUNCTIONS;
use crate::base::demangle::demangle;
use crate::llvm::{Module, Value};

/// What the driver defines for every module.
const SYSTEM_CALLS: [&str; 4] = ["vprintf", "malloc", "free", "__assertfail"];

/// Whether LLVM or the driver supplies the function of this name.
pub(super) fn is_built_in(name: &str) -> bool {
    name.starts_with("llvm.") || SYSTEM_CALLS.contains(&name) || REFLECT_FUNCTIONS.contains(&name)
}

/// One for each function that is used and that nothing defines.
pub(super) fn warnings(module: &Module) -> Vec<String> {
    let warning = |function: Value| {
        let name = function.name();
        if !function.is_declaration() || !function.is_used() || is_built_in(&name) {
            return None;
        }
        let call = function.users().into_iter().find(|user| user.is_instruction());
        let user = call.map_or("the module".into(), |call| {
            format!("`{}`", demangle(&call.block().function().name()))
        });
        let library = if name.starts_with("__nv_") { "libdevice.10.bc" } else { "its module" };
        Some(format!(
            "{user} uses `{}`, which nothing defines, so the PTX will not load; \
             name {library} with --link",
            demangle(&name)
        ))
    };
    module.functions().into_iter().filter_map(warning).collect()
}

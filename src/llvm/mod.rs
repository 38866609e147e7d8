//! Thin wrappers round LLVM's C API. All of the compiler's `unsafe` lives here.
//!
//! [`Module`] owns its context and everything in it. [`Value`], [`Block`] and [`Type`] are plain
//! handles into one module: keep none past the module's life, nor past the erasure of what it
//! names. They are neither `Send` nor `Sync`, and none leaves the crate.

mod attribute;
mod builder;
mod clone;
mod crash_notes;
mod debug_info;
mod diagnostics;
mod fatal;
mod floats;
#[cfg(all(target_os = "linux", target_env = "gnu"))]
mod heap;
#[cfg(feature = "tools")]
pub(crate) mod host;
mod instruction;
mod kind;
mod labels;
mod library;
mod loops;
mod machine;
mod module;
mod no_alias;
mod options;
mod part;
mod passes;
mod producers;
mod specific;
#[cfg(test)]
mod tests;
pub(crate) mod threads;
mod types;
mod value;
mod variable;

pub(crate) use attribute::Place;
pub(crate) use builder::Builder;
pub(crate) use diagnostics::take_diagnostics;
pub(crate) use fatal::{Original, Stage, exit_on_death, survive_fatal_errors};
pub(crate) use instruction::{Opcode, Ordering, Predicate, RmwOp};
pub(crate) use library::Library;
pub(crate) use machine::{Machine, MachineRecipe};
pub(crate) use module::Module;
pub(crate) use options::use_options;
pub(crate) use specific::target_needed_by;
pub(crate) use types::{Layout, Type, TypeKind};
pub(crate) use value::{Block, Linkage, Value};

use std::ffi::{CStr, CString, c_char};

/// Calls LLVM on handles.
///
/// Every use has the same reason to be sound: the arguments are live handles of one context (the
/// contract above) or buffers that outlive the call, and a wrapper that needs a particular kind of
/// value says so in its documentation, and checks it in debug builds with [`Value::raw_as`].
macro_rules! ffi {
    ($call:expr) => {
        // SAFETY: see above.
        unsafe { $call }
    };
}
use ffi;

/// The name of a value that needs none.
const UNNAMED: *const c_char = c"".as_ptr();

/// C strings end at a NUL, so any in `text` is left out.
fn c_string(text: &str) -> CString {
    CString::new(text.replace('\0', "")).unwrap_or_default()
}

/// Copies text that LLVM keeps.
fn borrowed_text(start: *const c_char, length: usize) -> String {
    if start.is_null() {
        return String::new();
    }
    // SAFETY: LLVM gave `start` and `length` together, and the bytes are copied at once.
    String::from_utf8_lossy(unsafe { std::slice::from_raw_parts(start.cast(), length) }).into()
}

/// Copies and frees a message that LLVM allocated for the caller.
fn owned_text(message: *mut c_char) -> String {
    if message.is_null() {
        return String::new();
    }
    // SAFETY: the message ends in a NUL, is ours, and is not used after it is freed.
    unsafe {
        let text = CStr::from_ptr(message).to_string_lossy().into_owned();
        llvm_sys::core::LLVMDisposeMessage(message);
        text
    }
}

/// The major, minor and patch version of the LLVM in use.
pub(crate) fn version() -> [u32; 3] {
    let (mut major, mut minor, mut patch) = (0, 0, 0);
    ffi!(llvm_sys::core::LLVMGetVersion(&mut major, &mut minor, &mut patch));
    [major, minor, patch]
}

pub(crate) fn major_version() -> u32 {
    version()[0]
}

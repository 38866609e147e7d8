//! Collects the errors and warnings that LLVM reports through a context. Left alone, it would
//! print them, and exit on an error.

use super::{ffi, owned_text};
use llvm_sys::{LLVMDiagnosticSeverity, core::*, prelude::*};
use std::{cell::RefCell, ffi::c_void, ptr::null_mut};

// A module never leaves its thread, so neither do its diagnostics.
thread_local! {
    static ERRORS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
    static WARNINGS: RefCell<Vec<String>> = const { RefCell::new(Vec::new()) };
}

pub(super) fn collect_from(context: LLVMContextRef) {
    ffi!(LLVMContextSetDiagnosticHandler(context, Some(record), null_mut()));
}

extern "C" fn record(diagnostic: LLVMDiagnosticInfoRef, _: *mut c_void) {
    let list = match ffi!(LLVMGetDiagInfoSeverity(diagnostic)) {
        LLVMDiagnosticSeverity::LLVMDSError => &ERRORS,
        LLVMDiagnosticSeverity::LLVMDSWarning => &WARNINGS,
        _ => return,
    };
    let text = owned_text(ffi!(LLVMGetDiagInfoDescription(diagnostic)));
    let text = text.trim_start_matches("<unknown>:0:0: ").trim_end();
    list.with_borrow_mut(|list| list.push(text.into()));
}

pub(super) fn take_errors() -> String {
    let mut errors = ERRORS.take();
    errors.dedup();
    errors.join("\n")
}

/// The warnings since the last call, or the errors if there were any, each naming `file`.
pub(crate) fn take_diagnostics(file: &str) -> Result<Vec<String>, String> {
    let (errors, warnings) = (take_errors(), WARNINGS.take());
    if !errors.is_empty() {
        return Err(format!("{file}: {errors}"));
    }
    Ok(warnings.into_iter().map(|warning| format!("{file}: {warning}")).collect())
}

//! Finds the function that LLVM's back end is working on, for a message about its death.
//!
//! The C API does not tell. The pass manager keeps it in a list of notes for crash reports, which
//! two C++ symbols lead to. With a libLLVM that lacks them, the message names no function.

use super::{Value, ffi};
use llvm_sys::prelude::LLVMValueRef;
use std::{
    ffi::{CStr, c_void},
    sync::OnceLock,
};

/// `llvm::PassManagerPrettyStackEntry`. Other kinds of note share only the first two fields.
#[repr(C)]
struct Note {
    vtable: usize,
    older: *const Note,
    pass: *const u8,
    value: LLVMValueRef,
}

type NewestNote = unsafe extern "C" fn() -> *const Note;

struct Symbols {
    newest_note: NewestNote,
    pass_note_vtable: usize,
}

static SYMBOLS: OnceLock<Option<Symbols>> = OnceLock::new();

/// Call it in advance, as a signal handler cannot ask the dynamic linker.
pub(super) fn look_up() {
    let find = |name: &CStr| {
        Some(ffi!(libc::dlsym(libc::RTLD_DEFAULT, name.as_ptr()))).filter(|it| !it.is_null())
    };
    SYMBOLS.get_or_init(|| {
        let newest_note = find(c"_ZN4llvm20SavePrettyStackStateEv")?;
        let vtable = find(c"_ZTVN4llvm27PassManagerPrettyStackEntryE")?;
        Some(Symbols {
            // SAFETY: the mangled name says that it takes nothing, and it returns the list's head.
            newest_note: unsafe { std::mem::transmute::<*mut c_void, NewestNote>(newest_note) },
            // An object points past the two words that head its vtable.
            pass_note_vtable: vtable.addr() + 2 * size_of::<usize>(),
        })
    });
}

/// The result is only fit to be compared.
pub(super) fn function_being_compiled() -> Option<Value> {
    let symbols = SYMBOLS.get()?.as_ref()?;
    // SAFETY: the notes live in this thread's stack frames, all of which are still there, and
    // `value` is read only from a note whose vtable shows that it has one.
    unsafe {
        let mut note = (symbols.newest_note)();
        while !note.is_null() {
            if (*note).vtable == symbols.pass_note_vtable && !(*note).value.is_null() {
                return Value::new((*note).value);
            }
            note = (*note).older;
        }
    }
    None
}

//! LLVM's command-line options, which hold for the whole process.

use super::{c_string, ffi, major_version};
use std::{
    ffi::{c_char, c_int, c_void},
    ptr::null,
    sync::{Mutex, PoisonError, RwLock, RwLockReadGuard},
};

/// `llvm::StringRef`.
#[repr(C)]
struct Text(*const c_char, usize);

// The C API neither tells whether an option was taken, nor takes one back.
unsafe extern "C" {
    #[link_name = "_ZN4llvm2cl23ParseCommandLineOptionsEiPKPKcNS_9StringRefEPNS_11raw_ostreamEPNS_3vfs10FileSystemES2_b"]
    fn parse_command_line(
        count: c_int,
        words: *const *const c_char,
        overview: Text,
        errors: *mut c_void,
        file_system: *const c_void,
        variable: *const c_char,
        long_options_have_two_dashes: bool,
    ) -> bool;
    #[link_name = "_ZN4llvm2cl25ResetAllOptionOccurrencesEv"]
    fn reset_all_options();
    #[link_name = "_ZN4llvm5nullsEv"]
    fn null_stream() -> *mut c_void;
}

static IN_FORCE: RwLock<Vec<String>> = RwLock::new(Vec::new());

/// While one of these lives, LLVM's options stay as they are.
pub(crate) struct OptionsInForce(#[expect(dead_code)] RwLockReadGuard<'static, Vec<String>>);

/// Puts `words` in force, and no other options. Threads that want the same ones run side by side,
/// and any other waits for them to finish. They stay in force until others are wanted.
pub(crate) fn use_options(words: &[String]) -> Result<OptionsInForce, String> {
    loop {
        let in_force = IN_FORCE.read().unwrap_or_else(PoisonError::into_inner);
        if *in_force == words {
            return Ok(OptionsInForce(in_force));
        }
        drop(in_force);
        let mut in_force = IN_FORCE.write().unwrap_or_else(PoisonError::into_inner);
        if !std::mem::take(&mut *in_force).is_empty() {
            ffi!(reset_all_options());
        }
        // A word with no dash is the value of the option before it.
        let mut options = words.chunk_by(|_, next| !next.starts_with('-'));
        options.try_for_each(set).inspect_err(|_| ffi!(reset_all_options()))?;
        *in_force = words.to_vec();
    }
}

fn set(option: &[String]) -> Result<(), String> {
    let name = option[0].trim_start_matches('-').split('=').next().unwrap_or_default();
    let whole = option.join(" ");
    if name == "h" || name == "version" || name.starts_with("help") {
        return Err(format!("`{whole}` would end the run inside LLVM; give it to llc instead"));
    }
    if !option[0].starts_with('-') || name.is_empty() || !parse(option) {
        return Err(format!(
            "LLVM {} does not take `{whole}`: it has no such option, or the value is wrong",
            major_version()
        ));
    }
    Ok(())
}

/// Whether LLVM took the option. It writes why a value is wrong to standard error, as a note.
pub(super) fn parse(option: &[impl AsRef<str>]) -> bool {
    static PARSING: Mutex<()> = Mutex::new(());
    let _alone = PARSING.lock().unwrap_or_else(PoisonError::into_inner);
    let words = ["note"].into_iter().chain(option.iter().map(AsRef::as_ref));
    let words: Vec<_> = words.map(c_string).collect();
    let pointers: Vec<_> = words.iter().map(|word| word.as_ptr()).collect();
    ffi!(parse_command_line(
        pointers.len() as c_int,
        pointers.as_ptr(),
        Text(c"".as_ptr(), 0),
        null_stream(),
        null(),
        null(),
        false
    ))
}

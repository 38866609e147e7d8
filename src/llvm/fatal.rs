//! Turns LLVM's deaths into messages: fatal errors, signals and stack overflows.

use super::{Module, Value, borrowed_text, crash_notes, ffi};
use crate::base::Error;
use llvm_sys::error_handling::LLVMInstallFatalErrorHandler;
use std::{
    cell::{Cell, RefCell},
    ffi::{c_char, c_int},
    panic::{AssertUnwindSafe, catch_unwind, resume_unwind},
    ptr::null_mut,
    sync::{
        Arc, Once,
        atomic::{AtomicBool, Ordering},
        mpsc,
    },
    thread::{self, JoinHandle},
};

/// LLVM recurses on the shape of its input. Only the part that is used takes memory.
const STACK_BYTES: usize = 256 << 20;

/// What a thread is doing, which decides whom a death is blamed on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Stage {
    Read,
    Optimise,
    Print,
}

struct Activity {
    stage: Stage,
    file: String,
    /// Taken in advance, as a dying LLVM cannot be asked.
    function_names: Vec<(Value, String)>,
    /// Where the module being printed is one that we changed.
    original: Option<Original>,
}

/// Has LLVM print the module as the user gave it, and tells whether that worked.
pub(crate) type Original = Arc<dyn Fn() -> bool + Send + Sync>;

type Reporter = Box<dyn Fn(Error)>;

thread_local! {
    static ACTIVITY: RefCell<Option<Activity>> = const { RefCell::new(None) };
    static REPORTER: RefCell<Option<Reporter>> = const { RefCell::new(None) };
    /// Whether the thread's work can be done again, so that its death must not end the process.
    static IS_EXPENDABLE: Cell<bool> = const { Cell::new(false) };
    static HAS_CRASHED: Cell<bool> = const { Cell::new(false) };
}

static EXIT_ON_DEATH: AtomicBool = AtomicBool::new(false);

/// Restores the thread's earlier stage when dropped.
pub(crate) struct StageGuard(Option<Activity>);

impl Stage {
    #[must_use]
    pub fn enter(self, file: &str) -> StageGuard {
        let activity =
            Activity { stage: self, file: file.into(), function_names: Vec::new(), original: None };
        StageGuard(ACTIVITY.replace(Some(activity)))
    }
}

impl StageGuard {
    /// A death in this stage is then our fault, unless `original` fails too.
    pub fn with_original(self, original: Option<Original>) -> Self {
        ACTIVITY.with_borrow_mut(|activity| {
            if let Some(activity) = activity {
                activity.original = original;
            }
        });
        self
    }
}

impl Drop for StageGuard {
    fn drop(&mut self) {
        ACTIVITY.set(self.0.take());
    }
}

/// Lets a death in the current stage name the function of `module` that it happened in.
pub(super) fn remember_functions(module: &Module) {
    crash_notes::look_up();
    let names = module.functions().into_iter().map(|function| (function, function.name()));
    let names = names.collect();
    ACTIVITY.with_borrow_mut(|activity| {
        if let Some(activity) = activity {
            activity.function_names = names;
        }
    });
}

/// Runs `work` on a thread with a large stack. After a fatal error LLVM must not be returned to,
/// so that thread then sleeps for good, and the error is returned.
pub(crate) fn survive_fatal_errors<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Error> {
    let (sender, receiver) = mpsc::channel();
    start(work, move |ending| drop(sender.send(ending)))?;
    let finished = receiver.recv().map_err(|error| error.to_string())??;
    Ok(finished.unwrap_or_else(|panic| resume_unwind(panic)))
}

/// A thread's result, its panic, or what LLVM died of.
pub(super) type Ending<T> = Result<thread::Result<T>, Error>;

/// Starts `work` on a thread with a large stack, which calls `report` once, however it ends.
fn start<T>(
    work: impl FnOnce() -> T + Send + 'static,
    report: impl Fn(Ending<T>) + Clone + Send + 'static,
) -> Result<JoinHandle<()>, String> {
    static INSTALL: Once = Once::new();
    INSTALL.call_once(|| ffi!(LLVMInstallFatalErrorHandler(Some(on_fatal_error))));
    let worker = move || {
        #[cfg(all(target_os = "linux", target_env = "gnu"))]
        let _room = EXIT_ON_DEATH.load(Ordering::Relaxed).then(super::heap::prefer_huge_pages);
        let on_death = report.clone();
        REPORTER.set(Some(Box::new(move |error| on_death(Err(error)))));
        report(Ok(catch_unwind(AssertUnwindSafe(work))));
    };
    let started = thread::Builder::new().stack_size(STACK_BYTES).spawn(worker);
    started.map_err(|error| format!("cannot start a thread: {error}"))
}

/// Starts work that can be done again in another way. Even under [`exit_on_death`], a death on its
/// thread prints nothing, and goes to `report`.
pub(super) fn start_expendable<T>(
    work: impl FnOnce() -> T + Send + 'static,
    report: impl Fn(Ending<T>) + Clone + Send + 'static,
) -> Result<JoinHandle<()>, String> {
    let marked = || {
        IS_EXPENDABLE.set(true);
        work()
    };
    start(marked, report)
}

/// For a program of our own: any death prints one message and exits, with status 2 if LLVM died
/// on the input, and 1 if our stages did.
pub(crate) fn exit_on_death() {
    EXIT_ON_DEATH.store(true, Ordering::Relaxed);
    #[cfg(all(target_os = "linux", target_env = "gnu"))]
    super::heap::keep_heaps();
    for signal in
        [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE, libc::SIGABRT, libc::SIGTRAP]
    {
        // SAFETY: all zeros is a valid `sigaction`, and the handler has the plain signature.
        // `SA_ONSTACK` uses the spare stack that Rust gives each thread, so overflows are caught.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            action.sa_sigaction = on_signal as extern "C" fn(c_int) as usize;
            action.sa_flags = libc::SA_ONSTACK | libc::SA_NODEFER;
            libc::sigaction(signal, &action, null_mut());
        }
    }
}

extern "C" fn on_fatal_error(reason: *const c_char) {
    let reason = borrowed_text(reason, ffi!(libc::strlen(reason)));
    die(reason.trim_end());
    // Some other user of LLVM in this process: do as LLVM would, which exits next.
    eprintln!("LLVM ERROR: {reason}");
}

extern "C" fn on_signal(signal: c_int) {
    const MOST_SECONDS: u32 = 600;
    if HAS_CRASHED.replace(true) {
        ffi!(libc::signal(signal, libc::SIG_DFL));
        ffi!(libc::raise(signal));
    }
    // A crash inside the allocator may have left it locked.
    ffi!(libc::alarm(MOST_SECONDS));
    die(match signal {
        libc::SIGSEGV | libc::SIGBUS => "it crashed with a bad memory access or a stack overflow",
        libc::SIGABRT => "it aborted, on a failed check or for lack of memory",
        libc::SIGFPE => "it crashed with an arithmetic fault",
        _ => "it crashed with an illegal instruction",
    })
}

/// Returns only on a thread that is none of ours, in a program that is not ours.
fn die(reason: &str) {
    if EXIT_ON_DEATH.load(Ordering::Relaxed) && !IS_EXPENDABLE.get() {
        exit_with(reason);
    }
    let (mut message, ours) = (String::new(), original_compiles());
    describe(reason, ours, |part| message.push_str(part));
    let Some(report) = REPORTER.take() else { return };
    report(if ours { Error::Internal(message) } else { Error::Input(message) });
    loop {
        thread::park();
    }
}

/// Tries the user's own module on a fresh thread. Should LLVM die there too, that death is the one
/// that a program reports.
fn original_compiles() -> bool {
    let original =
        ACTIVITY.try_with(|activity| activity.try_borrow().ok()?.as_ref()?.original.clone());
    let Ok(Some(original)) = original else { return false };
    survive_fatal_errors(move || original()) == Ok(true)
}

/// Writing the message allocates nothing and takes no lock, so that a signal handler can do it.
fn exit_with(reason: &str) -> ! {
    let write = |part: &str| {
        ffi!(libc::write(libc::STDERR_FILENO, part.as_ptr().cast(), part.len()));
    };
    let ours = original_compiles();
    write(if ours { "error: internal error: " } else { "error: " });
    let input_at_fault = describe(reason, ours, write);
    write(if ours {
        "\nThis is a fault in ptxsat or in a rule; --stock avoids it.\n"
    } else {
        "\n"
    });
    ffi!(libc::_exit(if input_at_fault { 2 } else { 1 }))
}

/// Gives `write` the parts of the message, and returns whether the input is to blame.
fn describe(reason: &str, ours: bool, mut write: impl FnMut(&str)) -> bool {
    let described = ACTIVITY.try_with(|activity| {
        let activity = activity.try_borrow().ok()?;
        let Activity { stage, file, function_names, .. } = activity.as_ref()?;
        write(file);
        write(match stage {
            Stage::Read => ": LLVM cannot read this module",
            Stage::Optimise => ": internal error while optimising",
            Stage::Print if ours => ": LLVM cannot compile the lowered module",
            Stage::Print => ": LLVM cannot compile this module",
        });
        let current = crash_notes::function_being_compiled();
        if let Some((_, name)) = function_names.iter().find(|(known, _)| Some(*known) == current) {
            [", in function `", name, "`"].into_iter().for_each(&mut write);
        }
        Some(*stage != Stage::Optimise && !ours)
    });
    let input_at_fault = described.ok().flatten();
    write(if input_at_fault.is_some() { ": " } else { "internal error: " });
    write(reason);
    if reason.starts_with("Cannot select") && !ours {
        let advice = super::specific::target_needed_by(reason)
            .unwrap_or("The GPU or the PTX version may lack this operation");
        ["\n", advice, "; see --arch and --ptx."].into_iter().for_each(&mut write);
    }
    input_at_fault == Some(true)
}

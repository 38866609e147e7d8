//! Compiles a module for this machine and runs it.
//!
//! Compiled code talks to its caller through one function, at [`request_address`]. A call of it
//! suspends the [`Fiber`] and hands its arguments over, so whoever answers needs no `unsafe`, can
//! switch between fibers, and can stop one for good.

use crate::llvm::{Layout, Linkage, Module, Value, borrowed_text, c_string, ffi, owned_text};
use corosensei::{Coroutine, CoroutineResult, Yielder, stack::DefaultStack};
use llvm_sys::{
    core::*,
    error::*,
    orc2::{lljit::*, *},
    target::*,
    target_machine::*,
};
use std::{
    cell::{Cell, RefCell},
    ptr::{null, null_mut},
    rc::Rc,
    sync::Once,
};

/// Mapped lazily, so only what a fiber touches costs memory.
const STACK_BYTES: usize = 8 << 20;

/// The arguments of a request. Those that the caller left out hold anything.
pub(crate) type Request = [u64; 4];

thread_local! {
    static HOST: Result<Rc<Host>, String> = Host::new().map(Rc::new);
    static RUNNING: Cell<*const Yielder<u64, Request>> = const { Cell::new(null()) };
    static SPARE_STACKS: RefCell<Vec<DefaultStack>> = const { RefCell::new(Vec::new()) };
}

/// This machine's back end and linker. They are slow to make, so each thread keeps its own.
pub(crate) struct Host {
    machine: LLVMTargetMachineRef,
    layout: LLVMTargetDataRef,
    linker: LLVMOrcLLJITRef,
    modules: Cell<u64>,
    /// LLVM reports some link errors here, and only their effect to the caller.
    complaint: Box<RefCell<Option<String>>>,
}

impl Host {
    pub fn get() -> Result<Rc<Self>, String> {
        HOST.with(Clone::clone)
    }

    fn new() -> Result<Self, String> {
        static REGISTER: Once = Once::new();
        REGISTER.call_once(register_host);
        let mut linker = null_mut();
        checked(ffi!(LLVMOrcCreateLLJIT(&mut linker, null_mut())))?;
        let triple = ffi!(LLVMOrcLLJITGetTripleString(linker));
        let (mut target, mut message) = (null_mut(), null_mut());
        if ffi!(LLVMGetTargetFromTriple(triple, &mut target, &mut message)) != 0 {
            return Err(owned_text(message));
        }
        // No optimisation means fast instruction selection; no CPU name means no fused arithmetic.
        let machine = ffi!(LLVMCreateTargetMachine(
            target,
            triple,
            c"".as_ptr(),
            c"".as_ptr(),
            LLVMCodeGenOptLevel::LLVMCodeGenLevelNone,
            LLVMRelocMode::LLVMRelocPIC,
            LLVMCodeModel::LLVMCodeModelSmall
        ));
        let complaint = Box::new(RefCell::new(None));
        ffi!(LLVMOrcExecutionSessionSetErrorReporter(
            LLVMOrcLLJITGetExecutionSession(linker),
            keep_complaint,
            (&raw const *complaint).cast_mut().cast()
        ));
        let layout = ffi!(LLVMCreateTargetDataLayout(machine));
        Ok(Self { machine, layout, linker, modules: Cell::new(0), complaint })
    }

    /// A layout for the types of one module. It caches by type, so it must not outlive them.
    pub fn with_layout<T>(&self, work: impl FnOnce(Layout) -> T) -> T {
        let layout = ffi!(LLVMCreateTargetDataLayout(self.machine));
        let result = work(Layout(layout));
        ffi!(LLVMDisposeTargetData(layout));
        result
    }

    /// Compiles the module, and finds the `exports`, which it defines.
    ///
    /// The first export takes no arguments and returns nothing, and the module has no asm; both are
    /// checked. The rest is taken on trust: the code runs in this process, so it must touch no
    /// memory but its stack and what the answers to its requests name.
    pub fn load_trusted(
        self: Rc<Self>,
        module: &Module,
        exports: &[Value],
    ) -> Result<Code, String> {
        let is_entry = |entry: &Value| entry.value_type() == module.void_type().function(&[]);
        if !exports.first().is_some_and(is_entry) {
            return Err("the first export is no function of the type `void ()`".into());
        }
        if module.words_in_assembly().iter().any(|word| !word.is_empty()) {
            return Err("it has asm, which would run on this machine".into());
        }
        let serial = self.modules.replace(self.modules.get() + 1);
        for (index, export) in exports.iter().enumerate() {
            export.set_name(&format!("ptxsat.{serial}.{index}"));
            export.set_linkage(Linkage::LLVMExternalLinkage);
        }
        let names: Vec<_> = exports.iter().map(|export| c_string(&export.name())).collect();
        ffi!(LLVMSetTarget(module.raw, LLVMOrcLLJITGetTripleString(self.linker)));
        ffi!(LLVMSetModuleDataLayout(module.raw, self.layout));
        let (mut object, mut message) = (null_mut(), null_mut());
        let kind = LLVMCodeGenFileType::LLVMObjectFile;
        if ffi!(LLVMTargetMachineEmitToMemoryBuffer(
            self.machine,
            module.raw,
            kind,
            &mut message,
            &mut object
        )) != 0
        {
            return Err(owned_text(message));
        }
        let linker = self.linker;
        let tracker =
            ffi!(LLVMOrcJITDylibCreateResourceTracker(LLVMOrcLLJITGetMainJITDylib(linker)));
        let mut code = Code { host: self, tracker, exports: Vec::new() };
        checked(ffi!(LLVMOrcLLJITAddObjectFileWithRT(linker, tracker, object)))?;
        for name in names {
            let mut address = 0;
            checked(ffi!(LLVMOrcLLJITLookup(linker, &mut address, name.as_ptr())))
                .map_err(|effect| code.host.complaint.take().unwrap_or(effect))?;
            code.exports.push(address);
        }
        Ok(code)
    }
}

impl Drop for Host {
    fn drop(&mut self) {
        let _ = checked(ffi!(LLVMOrcDisposeLLJIT(self.linker)));
        ffi!(LLVMDisposeTargetData(self.layout));
        ffi!(LLVMDisposeTargetMachine(self.machine));
    }
}

/// On other machines nothing is registered, and making the linker fails with a message.
fn register_host() {
    #[cfg(target_arch = "x86_64")]
    ffi!({
        LLVMInitializeX86TargetInfo();
        LLVMInitializeX86Target();
        LLVMInitializeX86TargetMC();
        LLVMInitializeX86AsmPrinter();
    });
    #[cfg(target_arch = "aarch64")]
    ffi!({
        LLVMInitializeAArch64TargetInfo();
        LLVMInitializeAArch64Target();
        LLVMInitializeAArch64TargetMC();
        LLVMInitializeAArch64AsmPrinter();
    });
}

extern "C" fn keep_complaint(slot: *mut libc::c_void, error: LLVMErrorRef) {
    // SAFETY: `slot` is the host's `complaint`, which outlives its linker and shares its thread.
    let slot = unsafe { &*slot.cast::<RefCell<Option<String>>>() };
    slot.replace(checked(error).err());
}

fn checked(error: LLVMErrorRef) -> Result<(), String> {
    if error.is_null() {
        return Ok(());
    }
    let message = ffi!(LLVMGetErrorMessage(error));
    let text = borrowed_text(message, ffi!(libc::strlen(message)));
    ffi!(LLVMDisposeErrorMessage(message));
    Err(text)
}

/// A compiled module.
pub(crate) struct Code {
    host: Rc<Host>,
    tracker: LLVMOrcResourceTrackerRef,
    exports: Vec<u64>,
}

impl Code {
    pub fn export(&self, index: usize) -> u64 {
        self.exports[index]
    }

    /// Prepares a call of the first export.
    pub fn start(&self) -> std::io::Result<Fiber<'_>> {
        // SAFETY: `load_trusted` checked this signature, and the fiber borrows the code.
        let entry = unsafe { std::mem::transmute::<u64, extern "C" fn()>(self.exports[0]) };
        let spare = SPARE_STACKS.with_borrow_mut(Vec::pop);
        let stack = spare.map_or_else(|| DefaultStack::new(STACK_BYTES), Ok)?;
        let routine = Coroutine::with_stack(stack, move |yielder: &Yielder<u64, Request>, _| {
            RUNNING.set(yielder);
            entry();
        });
        Ok(Fiber { routine: Some(routine), _code: self })
    }
}

impl Drop for Code {
    fn drop(&mut self) {
        let _ = checked(ffi!(LLVMOrcResourceTrackerRemove(self.tracker)));
        ffi!(LLVMOrcReleaseResourceTracker(self.tracker));
    }
}

/// A call of compiled code, on a stack of its own.
pub(crate) struct Fiber<'a> {
    routine: Option<Coroutine<u64, Request, (), DefaultStack>>,
    _code: &'a Code,
}

impl Fiber<'_> {
    /// Answers the last request and runs to the next one, or to the end.
    pub fn resume(&mut self, answer: u64) -> Option<Request> {
        match self.routine.as_mut()?.resume(answer) {
            CoroutineResult::Yield(request) => Some(request),
            CoroutineResult::Return(()) => None,
        }
    }
}

impl Drop for Fiber<'_> {
    fn drop(&mut self) {
        if let Some(mut routine) = self.routine.take() {
            // SAFETY: no frame on that stack owns anything: they are compiled code and `request`.
            unsafe { routine.force_reset() };
            SPARE_STACKS.with_borrow_mut(|stacks| stacks.push(routine.into_stack()));
        }
    }
}

extern "C" fn request(first: u64, second: u64, third: u64, fourth: u64) -> u64 {
    let yielder = RUNNING.get();
    // SAFETY: only a fiber calls this, and each sets `RUNNING` whenever it starts or resumes.
    let answer = unsafe { &*yielder }.suspend([first, second, third, fourth]);
    RUNNING.set(yielder);
    answer
}

/// The function that compiled code calls, with one to four 64-bit arguments and a 64-bit result.
pub(crate) fn request_address() -> u64 {
    request as *const () as u64
}

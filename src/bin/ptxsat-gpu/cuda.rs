//! The calls to the CUDA driver, which is loaded at run time.
//!
//! The context, its stream and its events last as long as the process. Freeing the rest can fail
//! only after a fault, which has been reported by then.

use std::{
    ffi::{CStr, CString, c_void},
    fs,
    marker::PhantomData,
    ptr,
};

use cudarc::driver::{
    DriverError, result,
    sys::{self, CUdevice_attribute::*, CUjit_option::*},
};

use crate::format::{manifest::KitLaunch, measurements::Card};

/// A card, before any work is sent to it.
pub struct Device(sys::CUdevice);

/// A card whose context is current.
pub struct Gpu {
    stream: sys::CUstream,
    start: sys::CUevent,
    end: sys::CUevent,
}

/// A kernel, with a module of its own.
pub struct Function {
    module: sys::CUmodule,
    kernel: sys::CUfunction,
}

impl Drop for Function {
    fn drop(&mut self) {
        // SAFETY: nothing else owns the module, and the batches that launch it borrow `self`.
        let _ = unsafe { result::module::unload(self.module) };
    }
}

/// Launches that the card runs one after another, without waiting for the host between them.
pub struct Batch<'a>(sys::CUgraphExec, PhantomData<&'a Function>);

impl Drop for Batch<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else owns the handle.
        let _ = unsafe { result::graph::exec_destroy(self.0) };
    }
}

pub struct Memory {
    address: sys::CUdeviceptr,
    size: usize,
}

impl Memory {
    pub fn address(&self) -> u64 {
        self.address
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        // SAFETY: nothing else owns the allocation, and the host never follows its address.
        let _ = unsafe { result::free_sync(self.address) };
    }
}

fn failed(what: &str) -> impl Fn(DriverError) -> String {
    move |error| {
        let reason = error.error_string().map_or("no reason given".into(), CStr::to_string_lossy);
        format!("{what}: {reason} (CUDA error {})", error.0 as u32)
    }
}

impl Device {
    pub fn open(ordinal: u16) -> Result<Self, String> {
        // SAFETY: this loads NVIDIA's library, whose initialisers ask nothing of us. It must come
        // first, as cudarc's other calls panic without the library.
        if !unsafe { sys::is_culib_present() } {
            return Err("no CUDA driver: libcuda.so.1 cannot be loaded. Copy the kit and \
                        ptxsat-gpu to a machine with an NVIDIA GPU"
                .into());
        }
        let count = result::init().and_then(|()| result::device::get_count());
        match count.map_err(failed("no usable GPU"))? {
            0 => Err("no usable GPU: the CUDA driver found none".into()),
            count if count <= ordinal.into() => {
                Err(format!("no GPU {ordinal}: the last is {}", count - 1))
            }
            _ => result::device::get(ordinal.into()).map(Self).map_err(failed("no usable GPU")),
        }
    }

    pub fn card(&self) -> Result<Card, String> {
        let describe = || {
            // SAFETY: the driver gave us the device.
            let number = |name| unsafe { result::device::get_attribute(self.0, name) };
            let number = |name| number(name).map(i32::unsigned_abs);
            Ok(Card {
                name: result::device::get_name(self.0)?,
                driver: driver_version()?,
                sm: 10 * number(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR)?
                    + number(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR)?,
                multiprocessors: number(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)?,
                clock_khz: number(CU_DEVICE_ATTRIBUTE_CLOCK_RATE)?,
            })
        };
        describe().map_err(failed("cannot identify the GPU"))
    }

    pub fn start(self) -> Result<Gpu, String> {
        let start = || {
            // SAFETY: the driver gave us the device, and the context is never released.
            unsafe { result::ctx::set_current(result::primary_ctx::retain(self.0)?)? };
            let event = || result::event::create(sys::CUevent_flags::CU_EVENT_DEFAULT);
            // This kind waits for the copies, which go to the default stream.
            let stream = result::stream::create(result::stream::StreamKind::Default)?;
            Ok(Gpu { stream, start: event()?, end: event()? })
        };
        start().map_err(failed("cannot start the GPU"))
    }
}

/// The API's version, after the kernel module's release where Linux shows it.
fn driver_version() -> Result<String, DriverError> {
    let mut version = 0;
    // SAFETY: the pointer is to a live integer.
    unsafe { sys::cuDriverGetVersion(&mut version) }.result()?;
    let api = format!("CUDA {}.{}", version / 1000, version % 1000 / 10);
    Ok(match fs::read_to_string("/sys/module/nvidia/version") {
        Ok(release) => format!("{}, {api}", release.trim()),
        Err(_) => api,
    })
}

impl Gpu {
    pub fn load(&self, ptx: &str, entry: &str) -> Result<Function, String> {
        let c_string = |text| CString::new(text).map_err(|_| "it holds a NUL byte".to_owned());
        let (ptx, name) = (c_string(ptx)?, c_string(entry)?);
        let mut log = [0u8; 4096];
        let mut options = [CU_JIT_ERROR_LOG_BUFFER, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES];
        let mut values = [log.as_mut_ptr().cast(), ptr::without_provenance_mut(log.len())];
        let mut module = ptr::null_mut();
        // SAFETY: the text ends in NUL, there are two options and two values, and the log is as
        // long as they say.
        let loaded = unsafe {
            let (options, values) = (options.as_mut_ptr(), values.as_mut_ptr());
            sys::cuModuleLoadDataEx(&mut module, ptx.as_ptr().cast(), 2, options, values)
        };
        loaded.result().map_err(|error| {
            let log = CStr::from_bytes_until_nul(&log).unwrap_or_default().to_string_lossy();
            format!("{}\n{log}", failed("the driver refused it")(error)).trim_end().to_owned()
        })?;
        // SAFETY: the module was just loaded.
        let kernel = unsafe { result::module::get_function(module, name) };
        let kernel = kernel.map_err(failed(&format!("cannot find the kernel `{entry}`")))?;
        Ok(Function { module, kernel })
    }

    pub fn allocate(&self, size: usize) -> Result<Memory, String> {
        // SAFETY: the host reads it only as bytes, for which any value will do.
        let address = unsafe { result::malloc_sync(size) };
        let address = address.map_err(failed(&format!("cannot allocate {size} bytes")))?;
        Ok(Memory { address, size })
    }

    pub fn upload(&self, memory: &Memory, offset: usize, bytes: &[u8]) -> Result<(), String> {
        assert!(offset + bytes.len() <= memory.size);
        // SAFETY: the bytes fit.
        unsafe { result::memcpy_htod_sync(memory.address + offset as u64, bytes) }
            .map_err(failed("cannot write to the GPU"))
    }

    pub fn download(&self, memory: &Memory) -> Result<Vec<u8>, String> {
        let mut bytes = vec![0; memory.size];
        // SAFETY: both sides have the same size.
        unsafe { result::memcpy_dtoh_sync(&mut bytes, memory.address) }
            .map_err(failed("cannot read from the GPU"))?;
        Ok(bytes)
    }

    pub fn copy(&self, to: &Memory, from: &Memory) -> Result<(), String> {
        // SAFETY: neither side is shorter than the count.
        unsafe { result::memcpy_dtod_sync(to.address, from.address, to.size.min(from.size)) }
            .map_err(failed("cannot copy on the GPU"))
    }

    /// Records one launch for each list of arguments.
    pub fn batch<'a>(
        &self,
        function: &'a Function,
        launch: &KitLaunch,
        argument_lists: &[Vec<Vec<u8>>],
    ) -> Result<Batch<'a>, String> {
        let (grid, block, shared) = (launch.grid.into(), launch.block.into(), launch.shared_bytes);
        let (kernel, stream) = (function.kernel, self.stream);
        // SAFETY: the handles are live. The driver only reads the arguments, and a kit gives one of
        // the right size for each parameter. That is taken on trust, like the kit's code;
        // a kit that is wrong about it can bring down only this worker.
        let record = || unsafe {
            result::stream::begin_capture(
                stream,
                sys::CUstreamCaptureMode::CU_STREAM_CAPTURE_MODE_GLOBAL,
            )?;
            for arguments in argument_lists {
                let mut pointers: Vec<*mut c_void> =
                    arguments.iter().map(|bytes| bytes.as_ptr().cast_mut().cast()).collect();
                result::launch_kernel(kernel, grid, block, shared, stream, &mut pointers)?;
            }
            let (graph, mut batch) = (result::stream::end_capture(stream)?, ptr::null_mut());
            sys::cuGraphInstantiateWithFlags(&mut batch, graph, 0).result()?;
            result::graph::destroy(graph)?;
            Ok(Batch(batch, PhantomData))
        };
        record().map_err(failed("the launch failed"))
    }

    /// Runs a batch to its end, and gives the nanoseconds that it took on the card.
    pub fn run(&self, batch: &Batch) -> Result<f64, String> {
        // SAFETY: the handles are live.
        let run = || unsafe {
            result::event::record(self.start, self.stream)?;
            result::graph::launch(batch.0, self.stream)?;
            result::event::record(self.end, self.stream)?;
            result::event::synchronize(self.end)?;
            result::event::elapsed(self.start, self.end)
        };
        Ok(f64::from(run().map_err(failed("the launch failed"))?) * 1e6)
    }
}

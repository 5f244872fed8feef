//! NVIDIA's GPUs, through the CUDA driver.

mod module;
mod queue;

use crate::image::Shape;
use crate::{Accuracy, Arg, Clang, Compiler, Device, Error, Grid, Launcher, Program, Result, Signature, Source};
use crate::{Emit, cuda_target, ptx, quickest};
use cudarc::driver::{CudaContext, DriverError, sys};
use kernlib_clang::ptx::LOCAL_ALIGNMENT;
use module::Module;
use queue::Queue;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

/// An NVIDIA GPU.
pub struct Gpu {
    shared: Arc<Shared>,
    name: String,
    capability: i32,
}

/// What the programs of one GPU share.
struct Shared {
    context: Arc<CudaContext>,
    /// A launch takes one and puts it back, so there are as many as there have been launches at once.
    idle_queues: Mutex<Vec<Queue>>,
}

impl Gpu {
    /// The first that `CUDA_VISIBLE_DEVICES` leaves visible.
    pub fn open() -> Result<Self> {
        // SAFETY: loading the driver runs only its own initialisers. Without it, any other call of cudarc panics.
        if !unsafe { sys::is_culib_present() } {
            return Err(Error::NoGpu("the CUDA driver, libcuda.so.1, is not installed".to_owned()));
        }
        let absent = |error| Error::NoGpu(describe(error));
        let context = CudaContext::new(0).map_err(absent)?;
        // SAFETY: each buffer belongs to one queue, and is used on that queue's stream only.
        unsafe { context.disable_event_tracking() };
        let name = context.name().map_err(absent)?;
        let (major, minor) = context.compute_capability().map_err(absent)?;
        let shared = Arc::new(Shared { context, idle_queues: Mutex::default() });
        Ok(Self { shared, name, capability: 10 * major + minor })
    }

    /// Its compute capability: 90 for 9.0.
    pub fn capability(&self) -> i32 {
        self.capability
    }

    /// A compiler for the newest architecture that this GPU runs and the installed clang knows.
    pub fn compiler(&self, level: Accuracy) -> Result<Compiler> {
        let clang = Clang::find()?;
        let newest_known = if clang.release().major() >= 16 { 90 } else { 86 };
        Compiler::new(clang, cuda_target(), Some(&format!("sm_{}", self.capability.min(newest_known))), level)
    }
}

impl Device for Gpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn load(&self, source: &Source, level: Accuracy) -> Result<Program> {
        let (text, warnings) = match source {
            Source::Ptx(text) => (text.clone(), String::new()),
            _ => {
                let compiled = self.compiler(level)?.compile(source, Emit::Assembly)?;
                (String::from_utf8_lossy(&compiled.code).into_owned(), compiled.warnings)
            }
        };
        let entries = ptx::entries(&text);
        let module = Module::load(&self.shared.context, &ptx::for_cuda(&text, &entries))?;
        let kernels = entries.iter().map(|entry| entry.kernel.clone()).collect();
        Ok(Program::new(kernels, warnings, Loaded { gpu: self.shared.clone(), module, entries }))
    }
}

struct Loaded {
    gpu: Arc<Shared>,
    module: Module,
    entries: Vec<ptx::Entry>,
}

impl Launcher for Loaded {
    unsafe fn launch(
        &self,
        kernel: &Signature,
        grid: &Grid,
        args: &mut [Arg],
        _: &[Shape],
        budget: Duration,
    ) -> Result<Duration> {
        if kernel.params.iter().any(crate::Param::is_for_images) {
            return Err(Error::NoImages(kernel.name.clone()));
        }
        let entry = self.entries.iter().find(|it| it.kernel.signature.name == kernel.name).ok_or(Error::NoKernel)?;
        let function = self.module.function(&entry.symbol)?;
        let shape = function.shape(kernel, grid)?;
        let idle_queues = || self.gpu.idle_queues.lock().unwrap_or_else(PoisonError::into_inner);
        let idle = idle_queues().pop();
        let mut queue = idle.map_or_else(|| Queue::new(&self.gpu.context), Ok).map_err(failed("make a CUDA stream"))?;

        let mut values = Vec::new();
        let mut local_bytes = 0usize;
        for (index, arg) in args.iter().enumerate() {
            let address = match arg {
                Arg::Value(bytes) => {
                    values.push(bytes.to_vec());
                    continue;
                }
                Arg::In(bytes) => queue.upload(index, bytes),
                Arg::InOut(bytes) => queue.upload(index, bytes),
                Arg::Out(bytes) => queue.zeros(index, bytes.len()),
                &Arg::Local(size) => {
                    let offset = local_bytes.checked_next_multiple_of(LOCAL_ALIGNMENT).unwrap_or(usize::MAX);
                    local_bytes = offset.saturating_add(size);
                    Ok(offset as u64)
                }
            };
            values.push(address.map_err(failed("copy an array to the GPU"))?.to_ne_bytes().to_vec());
        }
        for ((value, slot), param) in values.iter().zip(&entry.params).zip(&kernel.params) {
            if value.len() != slot.size {
                return Err(param.expected(format!("{} bytes, not {}", slot.size, value.len())));
            }
        }
        let local_bytes = function.allow_local_memory(local_bytes)?;

        let time = quickest(budget, || {
            // SAFETY: there is one value for each parameter, and of its size.
            let time = queue.timed(|stream| unsafe { function.launch(stream, shape, local_bytes, &mut values) });
            time.map_err(failed("run the kernel"))
        })?;
        for (index, arg) in args.iter_mut().enumerate() {
            if let Arg::Out(bytes) | Arg::InOut(bytes) = arg {
                queue.download(index, bytes).map_err(failed("copy an array from the GPU"))?;
            }
        }
        idle_queues().push(queue);
        Ok(time)
    }
}

fn failed(action: &'static str) -> impl Fn(DriverError) -> Error {
    move |error| Error::Driver { action, report: describe(error) }
}

fn describe(error: DriverError) -> String {
    let meaning = error.error_string().map_or("the driver failed".into(), |text| text.to_string_lossy());
    format!("{meaning} ({:?})", error.0)
}

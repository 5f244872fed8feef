//! Any installed OpenCL platform. It compiles kernels itself, with its own builtins or the libclc that it has loaded.

mod image;

use crate::image::Shape;
use crate::{Accuracy, Arg, Device, Error, Grid, Launcher, OpenClC, Param, Passing, Program, Result};
use crate::{Signature, Source, quickest};
use kernlib_ir::Profile;
use kernlib_kernel::Kernel as Described;
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{self as cl_device, CL_DEVICE_TYPE_ALL, CL_DEVICE_TYPE_GPU};
use opencl3::error_codes::{CL_BUILD_PROGRAM_FAILURE, ClError, DLOPEN_RUNTIME_LOAD_FAILED};
use opencl3::kernel::{self as cl_kernel, Kernel};
use opencl3::memory::{Buffer, CL_MEM_READ_WRITE, ClMem};
use opencl3::types::CL_BLOCKING;
use std::ptr::null_mut;
use std::sync::Arc;
use std::time::{Duration, Instant};

/// A device of an OpenCL platform.
pub struct OpenCl {
    context: Arc<Context>,
    name: String,
}

impl OpenCl {
    /// The first GPU of any platform, or else the first device. `OCL_ICD_VENDORS` narrows the choice to one platform.
    pub fn open() -> Result<Self> {
        let platforms = opencl3::platform::get_platforms().map_err(|error| {
            Error::NoOpenCl(match error.0 {
                DLOPEN_RUNTIME_LOAD_FAILED => "the loader, libOpenCL.so.1, is not installed".to_owned(),
                _ => format!("no platform is installed ({error})"),
            })
        })?;
        let first = |kind| platforms.iter().find_map(|platform| platform.get_devices(kind).ok()?.first().copied());
        let id = first(CL_DEVICE_TYPE_GPU).or_else(|| first(CL_DEVICE_TYPE_ALL));
        let device = cl_device::Device::new(id.ok_or(Error::NoOpenCl("no platform offers one".to_owned()))?);
        let context = Context::from_device(&device).map_err(failed("open the OpenCL device"))?;
        Ok(Self { context: Arc::new(context), name: device.name().map_err(failed("open the OpenCL device"))? })
    }

    /// What the device says of its arithmetic.
    pub fn profile(&self) -> Profile {
        let float = self.device().single_fp_config().unwrap_or(0);
        Profile {
            fma: float & cl_device::CL_FP_FMA != 0,
            fp64: self.has_extension("cl_khr_fp64"),
            subnormals: float & cl_device::CL_FP_DENORM != 0,
            exact_division: float & cl_device::CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT != 0,
            ..Profile::IEEE
        }
    }

    /// Whether the device has the extension `name`.
    pub fn has_extension(&self, name: &str) -> bool {
        self.device().extensions().is_ok_and(|names| names.split_whitespace().any(|known| known == name))
    }

    fn device(&self) -> cl_device::Device {
        cl_device::Device::new(self.context.default_device())
    }

    fn build(&self, source: &OpenClC) -> Result<opencl3::program::Program> {
        let refused = |log: String| Error::Compile { name: source.name(), log: log.trim_end().to_owned() };
        let folder = source.path.as_ref().and_then(|path| path.parent()).map(|folder| folder.display().to_string());
        let beside = folder.map(|folder| format!("-I{}", if folder.is_empty() { "." } else { &folder }));
        // Platforms split the options at blanks, and do not agree on quoting.
        let beside = beside.filter(|option| !option.contains(|letter: char| letter.is_whitespace() || letter == '"'));
        if let Some(option) = source.options.iter().find(|option| option.contains([' ', '\t', '\0'])) {
            return Err(refused(format!("OpenCL cannot take an option with a blank in it: {option}")));
        }
        let options = format!("-cl-kernel-arg-info {} {}", beside.unwrap_or_default(), source.options.join(" "));

        // OpenCL takes a length of zero to mean that the text ends in a zero byte.
        let text = format!("{}\n", source.text);
        let mut program =
            opencl3::program::Program::create_from_source(&self.context, &text).map_err(failed("make a program"))?;
        match program.build(self.context.devices(), options.trim_end()) {
            Ok(()) => Ok(program),
            Err(ClError(CL_BUILD_PROGRAM_FAILURE)) => {
                Err(refused(program.get_build_log(self.context.default_device()).unwrap_or_default()))
            }
            Err(error) => Err(refused(error.to_string())),
        }
    }

    fn signature(&self, program: &opencl3::program::Program, name: &str) -> Result<Signature, ClError> {
        let kernel = Kernel::create(program, name)?;
        let param = |index| {
            let type_name = kernel.get_arg_type_name(index)?;
            let passing = match kernel.get_arg_address_qualifier(index)? {
                cl_kernel::CL_KERNEL_ARG_ADDRESS_GLOBAL if type_name.ends_with('*') => Passing::Global,
                cl_kernel::CL_KERNEL_ARG_ADDRESS_CONSTANT => Passing::Constant,
                cl_kernel::CL_KERNEL_ARG_ADDRESS_LOCAL => Passing::Local,
                _ => Passing::Value,
            };
            let access = match kernel.get_arg_access_qualifier(index)? {
                cl_kernel::CL_KERNEL_ARG_ACCESS_WRITE_ONLY => "write_only",
                cl_kernel::CL_KERNEL_ARG_ACCESS_READ_WRITE => "read_write",
                _ => "read_only",
            };
            Ok(Param::new(&kernel.get_arg_name(index)?, passing, &type_name).with_access(access))
        };
        let params = (0..kernel.num_args()?).map(param).collect::<Result<_, ClError>>()?;
        let required = kernel.get_compile_work_group_size(self.context.default_device())?;
        let required_group = required.try_into().ok().filter(|sizes: &[usize; 3]| !sizes.contains(&0));
        Ok(Signature { name: name.to_owned(), params, required_group })
    }
}

impl Device for OpenCl {
    fn name(&self) -> &str {
        &self.name
    }

    fn load(&self, source: &Source, _: Accuracy) -> Result<Program> {
        let Source::OpenClC(source) = source else { return Err(source.refused_by("OpenCL")) };
        let program = self.build(source)?;
        let names = program.kernel_names().split(';').filter(|name| !name.is_empty());
        let signatures = names.map(|name| self.signature(&program, name));
        let kernels = signatures.collect::<Result<Vec<_>, _>>().map_err(failed("ask for a kernel's signature"))?;
        let mut kernels: Vec<Described> = kernels.into_iter().map(Described::from).collect();
        if kernels.iter().flat_map(|kernel| &kernel.signature.params).any(|param| param.numeric().is_none()) {
            resolve_types(&mut kernels, source);
        }
        let log = program.get_build_log(self.context.default_device()).unwrap_or_default();
        let warnings = if log.contains("warning") { log.trim_end().to_owned() } else { String::new() };
        Ok(Program::new(kernels, warnings, Built { context: self.context.clone(), program }))
    }
}

/// OpenCL reports a `typedef` or a struct by its name. clang, where there is one, tells what that stands for.
fn resolve_types(kernels: &mut [Described], source: &OpenClC) {
    let Ok(unit) = kernlib_cpu::parse(source) else { return };
    for Described { signature, records } in kernels {
        let Some(resolved) = unit.kernel(&signature.name) else { continue };
        // The platform's macros may have chosen other parameters.
        if signature.params.iter().map(|it| &it.name).eq(resolved.signature.params.iter().map(|it| &it.name)) {
            records.clone_from(&resolved.records);
            for (param, resolved) in signature.params.iter_mut().zip(&resolved.signature.params) {
                if param.numeric().is_none() {
                    param.type_name.clone_from(&resolved.type_name);
                }
            }
        }
    }
}

struct Built {
    context: Arc<Context>,
    program: opencl3::program::Program,
}

impl Launcher for Built {
    unsafe fn launch(
        &self,
        signature: &Signature,
        grid: &Grid,
        args: &mut [Arg],
        images: &[Shape],
        budget: Duration,
    ) -> Result<Duration> {
        // A kernel object holds its arguments, so each launch has its own.
        let kernel = Kernel::create(&self.program, &signature.name).map_err(failed("find the kernel"))?;
        let device = cl_device::Device::new(self.context.default_device());
        let within = |limit: Result<usize, ClError>| grid.group(signature, limit.map_err(failed("ask for a limit"))?);
        // Some platforms run larger groups than they report for a kernel, so that figure only guides the default.
        let group =
            within(kernel.get_work_group_size(device.id())).or_else(|_| within(device.max_work_group_size()))?;
        check_local_memory(device, args)?;
        let queue = CommandQueue::create_default(&self.context, 0).map_err(failed("make an OpenCL queue"))?;
        let objects = image::Objects::pass(&self.context, &kernel, signature, args, images)
            .map_err(failed("pass an image or a sampler to the device"))?;
        let buffers = (0..).zip(args.iter_mut().zip(&signature.params)).map(|(index, (arg, param))| {
            if param.image().is_some() || param.is_sampler() {
                Ok(None)
            } else {
                self.pass(&queue, &kernel, index, arg)
            }
        });
        let buffers = buffers.collect::<Result<Vec<_>, _>>().map_err(failed("pass an argument to the device"))?;

        let (dimensions, sizes) = (grid.dimensions() as u32, [grid.offset(), grid.global(), group]);
        let [offset, global, group] = sizes.each_ref().map(|size| size.as_ptr());
        let time = quickest(budget, || {
            let start = Instant::now();
            // SAFETY: every argument is set, the buffers outlive the wait, and all sizes have three entries.
            unsafe { queue.enqueue_nd_range_kernel(kernel.get(), dimensions, offset, global, group, &[]) }
                .and_then(|run| run.wait())
                .map_err(failed("run the kernel"))?;
            Ok(start.elapsed())
        })?;
        for (arg, buffer) in args.iter_mut().zip(&buffers) {
            if let (Arg::Out(bytes @ [_, ..]) | Arg::InOut(bytes @ [_, ..]), Some(buffer)) = (arg, buffer) {
                // SAFETY: the buffer is as long as the slice, and the call returns when the copy is done.
                unsafe { queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, bytes, &[]) }
                    .map_err(failed("copy an array from the device"))?;
            }
        }
        objects.read_back(&queue, args).map_err(failed("copy an image from the device"))?;
        Ok(time)
    }
}

impl Built {
    /// Sets an argument. For an array, returns the buffer that holds its copy.
    fn pass(
        &self,
        queue: &CommandQueue,
        kernel: &Kernel,
        index: u32,
        arg: &mut Arg,
    ) -> Result<Option<Buffer<u8>>, ClError> {
        let bytes: &[u8] = match arg {
            Arg::Value(bytes) => {
                // SAFETY: the size is that of the slice, which the platform copies.
                let status =
                    unsafe { cl_kernel::set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast()) };
                return Ok(status.map(|()| None)?);
            }
            // SAFETY: only a size is passed.
            Arg::Local(size) => return unsafe { kernel.set_arg_local_buffer(index, *size) }.map(|()| None),
            Arg::In(bytes) => bytes,
            Arg::InOut(bytes) => bytes,
            Arg::Out(bytes) => {
                bytes.fill(0);
                bytes
            }
        };
        // SAFETY: the buffer has no host memory and is as long as the slice, the write returns when the copy is done,
        // and the parameter is a pointer.
        unsafe {
            let mut buffer = Buffer::create(&self.context, CL_MEM_READ_WRITE, bytes.len().max(1), null_mut())?;
            if !bytes.is_empty() {
                queue.enqueue_write_buffer(&mut buffer, CL_BLOCKING, 0, bytes, &[])?;
            }
            kernel.set_arg(index, &buffer.get())?;
            Ok(Some(buffer))
        }
    }
}

/// Not every platform checks this itself.
fn check_local_memory(device: cl_device::Device, args: &[Arg]) -> Result<()> {
    let free = device.local_mem_size().map_err(failed("ask for a limit"))?;
    match args.iter().map(|arg| if let &Arg::Local(size) = arg { size as u128 } else { 0 }).sum::<u128>() {
        bytes if bytes <= free.into() => Ok(()),
        bytes => Err(Error::Grid(format!("the device has {free} bytes of local memory, not {bytes}"))),
    }
}

fn failed(action: &'static str) -> impl Fn(ClError) -> Error {
    move |error| Error::Driver { action, report: error.to_string() }
}

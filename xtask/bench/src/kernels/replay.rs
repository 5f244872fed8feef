//! Repeats a recorded launch on the one OpenCL platform that this process sees.

use anyhow::{Context as _, Result, anyhow};
use kernlib_recorder::{Arg, Image, Launch, Object};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::device::{CL_DEVICE_TYPE_ALL, Device, get_all_devices};
use opencl3::error_codes::ClError;
use opencl3::kernel::{Kernel, set_kernel_arg};
use opencl3::memory::{self, Buffer, CL_MEM_OBJECT_IMAGE2D, CL_MEM_READ_WRITE, ClMem};
use opencl3::program::Program;
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};
use std::ptr::{null, null_mut};
use std::time::{Duration, Instant};

/// What a contestant made of a launch.
pub struct Outcome {
    /// The seconds from the source to the end of the first launch.
    pub first: f64,
    /// Those of the quickest launch.
    pub quickest: f64,
    /// What the objects held after the first, in a row.
    pub results: Vec<u8>,
}

impl Outcome {
    pub fn to_bytes(&self) -> Vec<u8> {
        [&self.first.to_ne_bytes()[..], &self.quickest.to_ne_bytes(), &self.results].concat()
    }

    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let (&first, rest) = bytes.split_first_chunk()?;
        let (&quickest, results) = rest.split_first_chunk()?;
        Some(Self {
            first: f64::from_ne_bytes(first),
            quickest: f64::from_ne_bytes(quickest),
            results: results.to_vec(),
        })
    }
}

/// Builds the program of `launch`, and then repeats that for `budget`, each time on the recorded contents.
pub fn replay(launch: &Launch, budget: Duration) -> Result<Outcome> {
    let device = Device::new(*get_all_devices(CL_DEVICE_TYPE_ALL)?.first().context("there is no device")?);
    let context = Context::from_device(&device)?;
    let queue = CommandQueue::create_default(&context, 0)?;
    let mut objects = launch.objects.iter().map(|it| Memory::new(&context, &queue, it)).collect::<Result<Vec<_>>>()?;

    // Intel's compiler refuses clFFT's kernels for what the others only warn of.
    let source = format!("#pragma clang diagnostic ignored \"-Wincompatible-pointer-types\"\n{}", launch.source);
    let start = Instant::now();
    let program = Program::create_and_build_from_source(&context, &source, &launch.options);
    let kernel = Kernel::create(&program.map_err(|log| anyhow!(log))?, &launch.kernel)?;
    for (index, arg) in (0..).zip(&launch.args) {
        // SAFETY: the program passed such an argument.
        unsafe {
            match arg {
                Arg::Value(bytes) => {
                    set_kernel_arg(kernel.get(), index, bytes.len(), bytes.as_ptr().cast()).map_err(ClError)
                }
                Arg::Local(size) => kernel.set_arg_local_buffer(index, *size),
                Arg::Object(object) => kernel.set_arg(index, &objects[*object].handle()),
            }
        }?;
    }
    let run = |start: Instant| -> Result<f64> {
        let [offset, local] = [&launch.offset, &launch.local].map(|it| it.as_ref().map_or(null(), |it| it.as_ptr()));
        let (dimensions, global) = (launch.global.len() as u32, launch.global.as_ptr());
        // SAFETY: the program made this launch.
        unsafe { queue.enqueue_nd_range_kernel(kernel.get(), dimensions, offset, global, local, &[]) }?.wait()?;
        Ok(start.elapsed().as_secs_f64())
    };
    let first = run(start)?;
    let results = objects.iter().map(|memory| memory.read(&queue)).collect::<Result<Vec<_>>>()?;

    let (start, mut quickest) = (Instant::now(), first);
    while start.elapsed() < budget {
        let changed = objects.iter_mut().zip(&results).filter(|(memory, after)| memory.recorded.bytes != **after);
        changed.into_iter().try_for_each(|(memory, _)| memory.restore(&queue))?;
        quickest = quickest.min(run(Instant::now())?);
    }
    Ok(Outcome { first, quickest, results: results.concat() })
}

struct Memory<'a> {
    recorded: &'a Object,
    handle: Handle,
}

enum Handle {
    Buffer(Buffer<u8>),
    Image(memory::Image, [usize; 3]),
}

const ORIGIN: *const usize = [0; 3].as_ptr();

impl<'a> Memory<'a> {
    fn new(context: &Context, queue: &CommandQueue, recorded: &'a Object) -> Result<Self> {
        // SAFETY: neither has host memory, and a description is numbers and a pointer that may be null.
        let handle = unsafe {
            match recorded.image {
                None => Handle::Buffer(Buffer::create(context, CL_MEM_READ_WRITE, recorded.bytes.len(), null_mut())?),
                Some(Image { format: [image_channel_order, image_channel_data_type], region }) => {
                    let format = cl_image_format { image_channel_order, image_channel_data_type };
                    let (image_type, [image_width, image_height, _]) = (CL_MEM_OBJECT_IMAGE2D, region);
                    let form = cl_image_desc { image_type, image_width, image_height, ..std::mem::zeroed() };
                    Handle::Image(
                        memory::Image::create(context, CL_MEM_READ_WRITE, &format, &form, null_mut())?,
                        region,
                    )
                }
            }
        };
        let mut memory = Self { recorded, handle };
        memory.restore(queue).map(|()| memory)
    }

    fn handle(&self) -> opencl3::types::cl_mem {
        match &self.handle {
            Handle::Buffer(buffer) => buffer.get(),
            Handle::Image(image, _) => image.get(),
        }
    }

    fn restore(&mut self, queue: &CommandQueue) -> Result<()> {
        let (bytes, pixels) = (&self.recorded.bytes, self.recorded.bytes.as_ptr().cast_mut().cast());
        // SAFETY: the object has that many bytes, which the call only reads before it returns.
        unsafe {
            match &mut self.handle {
                Handle::Buffer(buffer) => queue.enqueue_write_buffer(buffer, CL_BLOCKING, 0, bytes, &[]),
                Handle::Image(image, region) => {
                    queue.enqueue_write_image(image, CL_BLOCKING, ORIGIN, region.as_ptr(), 0, 0, pixels, &[])
                }
            }
        }?;
        Ok(())
    }

    fn read(&self, queue: &CommandQueue) -> Result<Vec<u8>> {
        let mut bytes = vec![0; self.recorded.bytes.len()];
        // SAFETY: the object has that many bytes, and the call returns when the copy is done.
        unsafe {
            match &self.handle {
                Handle::Buffer(buffer) => queue.enqueue_read_buffer(buffer, CL_BLOCKING, 0, &mut bytes, &[]),
                Handle::Image(image, region) => {
                    let pixels = bytes.as_mut_ptr().cast();
                    queue.enqueue_read_image(image, CL_BLOCKING, ORIGIN, region.as_ptr(), 0, 0, pixels, &[])
                }
            }
        }?;
        Ok(bytes)
    }
}

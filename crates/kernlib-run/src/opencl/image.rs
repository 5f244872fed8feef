//! The platform's objects for a launch's images and samplers.

use crate::image::{Access, Addressing, Kind, Shape};
use crate::{Arg, Signature};
use opencl3::command_queue::CommandQueue;
use opencl3::context::Context;
use opencl3::error_codes::ClError;
use opencl3::kernel::Kernel;
use opencl3::memory::{self as cl, Buffer, ClMem, Image, Sampler};
use opencl3::types::{CL_BLOCKING, cl_image_desc, cl_image_format};
use std::ptr::null_mut;

#[derive(Default)]
pub struct Objects {
    /// Each with the index of its argument, and its size along each coordinate.
    images: Vec<(usize, Image, [usize; 3])>,
    samplers: Vec<Sampler>,
    buffers: Vec<Buffer<u8>>,
}

impl Objects {
    /// Makes them of `args`, which have been checked, and gives them to `kernel`.
    pub fn pass(
        context: &Context,
        kernel: &Kernel,
        signature: &Signature,
        args: &mut [Arg],
        shapes: &[Shape],
    ) -> Result<Self, ClError> {
        let mut objects = Self::default();
        for ((index, ty), &Shape { format, size }) in signature.images().zip(shapes) {
            if let Arg::Out(bytes) = &mut args[index] {
                bytes.fill(0);
            }
            let bytes = args[index].array().unwrap_or_default();
            let access = match ty.access {
                Access::ReadOnly => cl::CL_MEM_READ_ONLY,
                _ => cl::CL_MEM_READ_WRITE,
            };
            let (mut flags, mut pixels) = (access | cl::CL_MEM_COPY_HOST_PTR, bytes.as_ptr().cast_mut().cast());
            let mut description = description(ty.kind, size);
            if ty.kind == Kind::Buffer {
                // SAFETY: the platform only copies the slice.
                let buffer = unsafe { Buffer::create(context, flags, bytes.len(), pixels) }?;
                (description.buffer, flags, pixels) = (buffer.get(), access, null_mut());
                objects.buffers.push(buffer);
            }
            let format = cl_image_format {
                image_channel_order: format.order as _,
                image_channel_data_type: format.channel as _,
            };
            // SAFETY: the slice has the bytes of such an image, which the platform only copies, and the parameter is one.
            let image = unsafe {
                let image = Image::create(context, flags, &format, &description, pixels)?;
                kernel.set_arg(index as u32, &image.get()).map(|()| image)?
            };
            let mut region = [1; 3];
            region.iter_mut().zip(ty.kind.sides()).for_each(|(length, side)| *length = size[side]);
            objects.images.push((index, image, region));
        }
        for (index, (arg, param)) in (0..).zip(args.iter().zip(&signature.params)) {
            let Some(settings) = arg.sampler().filter(|_| param.is_sampler()) else { continue };
            let addressing = match settings.addressing {
                Addressing::None => cl::CL_ADDRESS_NONE,
                Addressing::ClampToEdge => cl::CL_ADDRESS_CLAMP_TO_EDGE,
                Addressing::Clamp => cl::CL_ADDRESS_CLAMP,
                Addressing::Repeat => cl::CL_ADDRESS_REPEAT,
                Addressing::MirroredRepeat => cl::CL_ADDRESS_MIRRORED_REPEAT,
            };
            let filter = if settings.is_linear { cl::CL_FILTER_LINEAR } else { cl::CL_FILTER_NEAREST };
            #[allow(deprecated, reason = "platforms before OpenCL 2.0 have no other way")]
            let sampler = Sampler::create(context, settings.is_normalised.into(), addressing, filter)?;
            // SAFETY: the parameter is a sampler.
            unsafe { kernel.set_arg(index, &sampler.get()) }?;
            objects.samplers.push(sampler);
        }
        Ok(objects)
    }

    /// Copies each image that is a result into its own one of the `args` that it was made of.
    pub fn read_back(&self, queue: &CommandQueue, args: &mut [Arg]) -> Result<(), ClError> {
        for (index, image, region) in &self.images {
            if let Arg::Out(bytes) | Arg::InOut(bytes) = &mut args[*index] {
                let (origin, pixels) = ([0; 3], bytes.as_mut_ptr().cast());
                // SAFETY: the slice has the bytes of the whole image, and the call returns when the copy is done.
                unsafe {
                    queue.enqueue_read_image(image, CL_BLOCKING, origin.as_ptr(), region.as_ptr(), 0, 0, pixels, &[])
                }?;
            }
        }
        Ok(())
    }
}

fn description(kind: Kind, [width, height, depth]: [usize; 3]) -> cl_image_desc {
    let image_type = match (kind.dimensions(), kind.is_array()) {
        _ if kind == Kind::Buffer => cl::CL_MEM_OBJECT_IMAGE1D_BUFFER,
        (1, false) => cl::CL_MEM_OBJECT_IMAGE1D,
        (1, true) => cl::CL_MEM_OBJECT_IMAGE1D_ARRAY,
        (2, false) => cl::CL_MEM_OBJECT_IMAGE2D,
        (2, true) => cl::CL_MEM_OBJECT_IMAGE2D_ARRAY,
        _ => cl::CL_MEM_OBJECT_IMAGE3D,
    };
    cl_image_desc {
        image_type,
        image_width: width,
        image_height: height,
        image_depth: depth,
        image_array_size: depth,
        image_row_pitch: 0,
        image_slice_pitch: 0,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: null_mut(),
    }
}

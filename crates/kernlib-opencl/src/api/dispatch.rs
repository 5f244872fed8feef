//! The table through which a loader calls the driver.

use super::context::{release, retain};
use super::entry::entry;
use super::{
    absent, context, device, event, image, kernel, launch, memory, platform, program, queue, sampler, svm, transfer,
};
use crate::core::context::Context;
use crate::core::event::Event;
use crate::core::kernel::Kernel;
use crate::core::memory::Memory;
use crate::core::program::Program;
use crate::core::queue::Queue;
use crate::core::sampler::Sampler;
use opencl_sys::cl_icd::cl_icd_dispatch;

pub static DISPATCH: cl_icd_dispatch = cl_icd_dispatch {
    clGetPlatformIDs: entry(platform::list),
    clGetPlatformInfo: entry(platform::info),
    clGetExtensionFunctionAddress: entry(platform::function),
    clGetExtensionFunctionAddressForPlatform: entry(platform::own_function),
    clUnloadCompiler: entry(platform::unload_compiler),
    clUnloadPlatformCompiler: entry(platform::unload_own_compiler),

    clGetDeviceIDs: entry(device::list),
    clGetDeviceInfo: entry(device::info),
    clRetainDevice: entry(device::keep),
    clReleaseDevice: entry(device::keep),
    clRetainDeviceEXT: entry(device::keep),
    clReleaseDeviceEXT: entry(device::keep),
    clGetHostTimer: entry(device::host_time),
    clGetDeviceAndHostTimer: entry(device::both_times),

    clCreateContext: entry(context::create),
    clCreateContextFromType: entry(context::create_from_type),
    clRetainContext: entry(retain::<Context>),
    clReleaseContext: entry(release::<Context>),
    clGetContextInfo: entry(context::info),
    clSetContextDestructorCallback: entry(context::on_destruction),

    clCreateCommandQueue: entry(queue::create),
    clCreateCommandQueueWithProperties: entry(queue::create_with_properties),
    clRetainCommandQueue: entry(retain::<Queue>),
    clReleaseCommandQueue: entry(release::<Queue>),
    clGetCommandQueueInfo: entry(queue::info),
    clSetCommandQueueProperty: entry(queue::set_flags),
    clFlush: entry(queue::flush),
    clFinish: entry(queue::finish),
    clEnqueueMarkerWithWaitList: entry(queue::marker),
    clEnqueueBarrierWithWaitList: entry(queue::barrier),
    clEnqueueMarker: entry(queue::plain_marker),
    clEnqueueBarrier: entry(queue::plain_barrier),
    clEnqueueWaitForEvents: entry(queue::wait_for),

    clCreateUserEvent: entry(event::create),
    clSetUserEventStatus: entry(event::set_status),
    clRetainEvent: entry(retain::<Event>),
    clReleaseEvent: entry(release::<Event>),
    clWaitForEvents: entry(event::wait),
    clSetEventCallback: entry(event::on_status),
    clGetEventInfo: entry(event::info),
    clGetEventProfilingInfo: entry(event::profile),

    clCreateBuffer: entry(memory::create),
    clCreateBufferWithProperties: entry(memory::create_with_properties),
    clCreateSubBuffer: entry(memory::create_part),
    clRetainMemObject: entry(retain::<Memory>),
    clReleaseMemObject: entry(release::<Memory>),
    clGetMemObjectInfo: entry(memory::info),
    clSetMemObjectDestructorCallback: entry(memory::on_destruction),

    clEnqueueReadBuffer: entry(transfer::read),
    clEnqueueWriteBuffer: entry(transfer::write),
    clEnqueueCopyBuffer: entry(transfer::copy),
    clEnqueueReadBufferRect: entry(transfer::read_rectangle),
    clEnqueueWriteBufferRect: entry(transfer::write_rectangle),
    clEnqueueCopyBufferRect: entry(transfer::copy_rectangle),
    clEnqueueFillBuffer: entry(transfer::fill),
    clEnqueueMapBuffer: entry(transfer::map),
    clEnqueueUnmapMemObject: entry(transfer::unmap),
    clEnqueueMigrateMemObjects: entry(transfer::migrate),

    clGetSupportedImageFormats: entry(image::formats),
    clCreateImage: entry(image::create),
    clCreateImageWithProperties: entry(image::create_with_properties),
    clCreateImage2D: entry(image::create_2d),
    clCreateImage3D: entry(image::create_3d),
    clGetImageInfo: entry(image::info),
    clEnqueueReadImage: entry(image::read),
    clEnqueueWriteImage: entry(image::write),
    clEnqueueCopyImage: entry(image::copy),
    clEnqueueCopyImageToBuffer: entry(image::copy_to_buffer),
    clEnqueueCopyBufferToImage: entry(image::copy_from_buffer),
    clEnqueueFillImage: entry(image::fill),
    clEnqueueMapImage: entry(image::map),

    clCreateSampler: entry(sampler::create),
    clCreateSamplerWithProperties: entry(sampler::create_with_properties),
    clRetainSampler: entry(retain::<Sampler>),
    clReleaseSampler: entry(release::<Sampler>),
    clGetSamplerInfo: entry(sampler::info),

    clCreateProgramWithSource: entry(program::from_source),
    clCreateProgramWithIL: entry(program::from_spirv),
    clCreateProgramWithBinary: entry(program::from_binary),
    clRetainProgram: entry(retain::<Program>),
    clReleaseProgram: entry(release::<Program>),
    clSetProgramSpecializationConstant: entry(program::specialise),
    clBuildProgram: entry(program::build),
    clCompileProgram: entry(program::compile),
    clLinkProgram: entry(program::link),
    clGetProgramInfo: entry(program::info),
    clGetProgramBuildInfo: entry(program::build_info),

    clCreateKernel: entry(kernel::create),
    clCreateKernelsInProgram: entry(kernel::create_all),
    clCloneKernel: entry(kernel::duplicate),
    clRetainKernel: entry(retain::<Kernel>),
    clReleaseKernel: entry(release::<Kernel>),
    clSetKernelArg: entry(kernel::set_arg),
    clGetKernelInfo: entry(kernel::info),
    clGetKernelArgInfo: entry(kernel::arg_info),

    clEnqueueNDRangeKernel: entry(launch::range),
    clEnqueueTask: entry(launch::task),
    clGetKernelWorkGroupInfo: entry(launch::group_info),
    clGetKernelSubGroupInfo: entry(launch::sub_group_info),
    clGetKernelSubGroupInfoKHR: entry(launch::sub_group_info),

    clSVMAlloc: entry(svm::allocate),
    clSVMFree: entry(svm::free),
    clEnqueueSVMFree: entry(svm::free_later),
    clEnqueueSVMMemcpy: entry(svm::copy),
    clEnqueueSVMMemFill: entry(svm::fill),
    clEnqueueSVMMap: entry(svm::map),
    clEnqueueSVMUnmap: entry(svm::unmap),
    clEnqueueSVMMigrateMem: entry(svm::migrate),
    clSetKernelArgSVMPointer: entry(svm::set_arg),
    clSetKernelExecInfo: entry(svm::announce),

    clCreateSubDevices: entry(absent::sub_devices),
    clCreateSubDevicesEXT: entry(absent::sub_devices),
    clCreateProgramWithBuiltInKernels: entry(absent::built_in_kernels),
    clEnqueueNativeKernel: entry(absent::native_kernel),
    clCreatePipe: entry(absent::pipe),
    clGetPipeInfo: entry(absent::pipe_info),
    clSetDefaultDeviceCommandQueue: entry(absent::device_queue),
    clSetProgramReleaseCallback: entry(absent::program_destructor),
    clCreateFromGLBuffer: entry(absent::gl_object),
    clCreateFromGLRenderbuffer: entry(absent::gl_object),
    clCreateFromGLTexture: entry(absent::gl_texture),
    clCreateFromGLTexture2D: entry(absent::gl_texture),
    clCreateFromGLTexture3D: entry(absent::gl_texture),
    clGetGLObjectInfo: entry(absent::gl_name),
    clGetGLTextureInfo: entry(absent::gl_texture_info),
    clGetGLContextInfoKHR: entry(absent::gl_context_info),
    clEnqueueAcquireGLObjects: entry(absent::gl_handover),
    clEnqueueReleaseGLObjects: entry(absent::gl_handover),

    // SAFETY: the others are optional functions, of extensions that the platform does not name.
    ..unsafe { std::mem::zeroed() }
};

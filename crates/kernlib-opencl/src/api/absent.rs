//! The errors that OpenCL prescribes for the features that the device lacks.

#![allow(clippy::too_many_arguments, reason = "the parameters are OpenCL's")]

use super::arguments::{Handle, In, Opaque, Out};
use super::context::Callback;
use super::device::{self, Device};
use super::replies::Info;
use crate::Result;
use crate::core::context::Context;
use crate::core::memory::Memory;
use crate::core::object::Ref;
use crate::core::program::Program;
use crate::core::queue::{Command, Queue};
use opencl_sys::*;
use std::ffi::{c_char, c_void};

pub fn sub_devices<Property>(_: Device, _: In<Property>, _: u32, _: Out<Handle>, _: Out<u32>) -> Result<()> {
    Err(CL_INVALID_VALUE)
}

pub fn built_in_kernels(_: Ref<Context>, count: u32, devices: In<Handle>, _: In<c_char>) -> Result<Ref<Program>> {
    device::check_list(count, devices).and(Err(CL_INVALID_VALUE))
}

pub fn native_kernel(
    _: Ref<Queue>,
    _: Option<unsafe extern "C" fn(*mut c_void)>,
    _: Opaque,
    _: usize,
    _: u32,
    _: In<Handle>,
    _: Out<*const c_void>,
) -> Result<Command> {
    Err(CL_INVALID_OPERATION)
}

pub fn pipe(_: Ref<Context>, _: cl_mem_flags, _: u32, _: u32, _: In<cl_pipe_properties>) -> Result<Ref<Memory>> {
    Err(CL_INVALID_OPERATION)
}

pub fn pipe_info(_: Opaque, _: cl_pipe_info) -> Result<Info> {
    Err(CL_INVALID_MEM_OBJECT)
}

pub fn device_queue(_: Ref<Context>, _: Device, _: Opaque) -> Result<()> {
    Err(CL_INVALID_OPERATION)
}

pub fn program_destructor(_: Ref<Program>, _: Callback, _: Opaque) -> Result<()> {
    Err(CL_INVALID_OPERATION)
}

// No context shares with OpenGL, but a loader calls these without asking.

pub fn gl_object(_: Opaque, _: cl_mem_flags, _: u32) -> Result<Ref<Memory>> {
    Err(CL_INVALID_CONTEXT)
}

pub fn gl_texture(_: Opaque, _: cl_mem_flags, _: u32, _: i32, _: u32) -> Result<Ref<Memory>> {
    Err(CL_INVALID_CONTEXT)
}

pub fn gl_name(_: Ref<Memory>, _: Out<u32>, _: Out<u32>) -> Result<()> {
    Err(CL_INVALID_GL_OBJECT)
}

pub fn gl_texture_info(_: Ref<Memory>, _: u32) -> Result<Info> {
    Err(CL_INVALID_GL_OBJECT)
}

pub fn gl_context_info(_: In<cl_context_properties>, _: u32) -> Result<Info> {
    Err(CL_INVALID_OPERATION)
}

pub fn gl_handover(_: Ref<Queue>, _: u32, _: In<Handle>) -> Result<Command> {
    Err(CL_INVALID_CONTEXT)
}

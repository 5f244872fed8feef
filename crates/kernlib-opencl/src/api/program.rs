//! Programs. They are built within the call, and a callback comes before it returns.

#![allow(clippy::too_many_arguments, reason = "the parameters are OpenCL's")]

use super::arguments::{Handle, In, Opaque, Out};
use super::context::{Callback, call};
use super::device::{self, DEVICE, Device};
use super::replies::Info;
use crate::core::binary::{Binary, NAME};
use crate::core::context::Context;
use crate::core::object::Ref;
use crate::core::program::{Intermediate, Origin, Program};
use crate::core::{lock, options, threads};
use crate::{Result, ensure};
use kernlib_kernel::Spirv;
use opencl_sys::*;
use std::ffi::{c_char, c_void};

pub fn from_source(
    context: Ref<Context>,
    count: u32,
    strings: Out<*const c_char>,
    lengths: In<usize>,
) -> Result<Ref<Program>> {
    ensure(count > 0, CL_INVALID_VALUE)?;
    let mut text = Vec::new();
    for (index, string) in strings.read().pointers(count)?.iter().enumerate() {
        match lengths.list(count as usize).map_or(0, |lengths| lengths[index]) {
            0 => text.extend(string.bytes()),
            // Programs often count the zero at the end.
            length => text.extend(string.cast::<u8>().list(length)?.iter().filter(|&&byte| byte != 0)),
        }
    }
    Ok(Program::new(context, Origin::Source(text), None))
}

pub fn from_spirv(context: Ref<Context>, bytes: In<c_void>, length: usize) -> Result<Ref<Program>> {
    let spirv = Spirv { bytes: bytes.cast().some(length)?.to_vec(), name: NAME.into() };
    let sizes = threads::compiling(|| Ok(spirv.constant_sizes()?)).map_err(|error| {
        context.report(error);
        CL_INVALID_VALUE
    })?;
    let origin = Origin::Spirv(Intermediate { bytes: spirv.bytes, sizes, constants: Default::default() });
    Ok(Program::new(context, origin, None))
}

pub fn from_binary(
    context: Ref<Context>,
    count: u32,
    devices: In<Handle>,
    lengths: In<usize>,
    binaries: Out<*const u8>,
    statuses: Out<cl_int>,
) -> Result<Ref<Program>> {
    device::check_list(count, devices)?;
    let read = |(binary, &length): (&In<u8>, _)| Binary::from_bytes(binary.some(length)?).ok_or(CL_INVALID_BINARY);
    let lengths = lengths.some(count as usize)?;
    let read: Vec<Result<Binary>> = match binaries.read().pointers(count) {
        Ok(binaries) => binaries.iter().zip(lengths).map(read).collect(),
        Err(error) => vec![Err(error); lengths.len()],
    };
    statuses.set_all(read.iter().map(|binary| *binary.as_ref().err().unwrap_or(&CL_SUCCESS)));
    Ok(Program::new(context, Origin::Binary, read.into_iter().collect::<Result<Vec<_>>>()?.pop()))
}

pub fn specialise(program: Ref<Program>, id: u32, size: usize, value: In<c_void>) -> Result<()> {
    let Origin::Spirv(spirv) = &program.origin else { return Err(CL_INVALID_PROGRAM) };
    ensure(*spirv.sizes.get(&id).ok_or(CL_INVALID_SPEC_ID)? == size, CL_INVALID_VALUE)?;
    let mut bits = [0; 8];
    bits[..size].copy_from_slice(value.cast().some(size)?);
    lock(&spirv.constants).insert(id, u64::from_le_bytes(bits));
    Ok(())
}

fn check_request(count: u32, devices: In<Handle>, callback: Callback, data: Opaque) -> Result<()> {
    device::check_list(count, devices)?;
    ensure(callback.is_some() || data.0 == 0, CL_INVALID_VALUE)
}

/// Tells the program of the `outcome`, if there was an attempt.
fn announce(outcome: Result<()>, program: &Ref<Program>, callback: Callback, data: Opaque) -> Result<()> {
    if outcome != Err(CL_INVALID_OPERATION) {
        call(callback, program.handle(), data);
    }
    outcome
}

pub fn build(
    program: Ref<Program>,
    count: u32,
    devices: In<Handle>,
    options: In<c_char>,
    callback: Callback,
    data: Opaque,
) -> Result<()> {
    check_request(count, devices, callback, data)?;
    announce(program.build(&options.text()), &program, callback, data)
}

pub fn compile(
    program: Ref<Program>,
    count: u32,
    devices: In<Handle>,
    options: In<c_char>,
    header_count: u32,
    headers: In<Handle>,
    names: Out<*const c_char>,
    callback: Callback,
    data: Opaque,
) -> Result<()> {
    check_request(count, devices, callback, data)?;
    let (names, programs) = (names.read().pointers(header_count)?, headers.objects::<Program>(header_count)?);
    let headers = names.iter().zip(&programs).map(|(name, header)| match &header.origin {
        Origin::Source(text) => Ok((name.text(), &text[..])),
        _ => Err(CL_INVALID_OPERATION),
    });
    announce(program.compile(&options.text(), &headers.collect::<Result<Vec<_>>>()?), &program, callback, data)
}

pub fn link(
    context: Ref<Context>,
    count: u32,
    devices: In<Handle>,
    options: In<c_char>,
    input_count: u32,
    inputs: In<Handle>,
    callback: Callback,
    data: Opaque,
) -> Result<(Opaque, Result<()>)> {
    check_request(count, devices, callback, data)?;
    ensure(input_count > 0, CL_INVALID_VALUE)?;
    let (options, inputs) = (options.text(), inputs.objects::<Program>(input_count)?);
    let kind = match options::makes_library(&options).map_err(|error| context.report(error)) {
        Ok(true) => CL_PROGRAM_BINARY_TYPE_LIBRARY,
        Ok(false) => CL_PROGRAM_BINARY_TYPE_EXECUTABLE,
        Err(()) => return Err(CL_INVALID_LINKER_OPTIONS),
    };
    let linkable = |input: &Ref<Program>| input.binary().filter(|it| it.kind != CL_PROGRAM_BINARY_TYPE_EXECUTABLE);
    let binaries = inputs.iter().map(linkable).collect::<Option<Vec<_>>>().ok_or(CL_INVALID_OPERATION)?;
    let program = Program::new(context, Origin::Link, None);
    let handle = Opaque(program.clone().retain());
    Ok((handle, announce(program.link(&options, kind, &binaries), &program, callback, data)))
}

pub fn info(program: Ref<Program>, name: cl_program_info) -> Result<Info> {
    let binary = || program.binary().map(|binary| binary.to_bytes()).unwrap_or_default();
    Ok(match (name, &program.origin) {
        (CL_PROGRAM_REFERENCE_COUNT, _) => Info::of(program.references()),
        (CL_PROGRAM_CONTEXT, _) => Info::of(program.context.handle()),
        (CL_PROGRAM_NUM_DEVICES, _) => Info::of(1u32),
        (CL_PROGRAM_DEVICES, _) => Info::of(DEVICE.handle()),
        (CL_PROGRAM_SOURCE, Origin::Source(text)) => Info::text(text),
        (CL_PROGRAM_SOURCE, _) => Info::text(""),
        (CL_PROGRAM_IL, Origin::Spirv(spirv)) => Info::list(&spirv.bytes),
        (CL_PROGRAM_IL, _) => Info::Bytes(Vec::new()),
        (CL_PROGRAM_BINARY_SIZES, _) => Info::of(binary().len()),
        (CL_PROGRAM_BINARIES, _) => Info::Indirect(binary()),
        (CL_PROGRAM_NUM_KERNELS, _) => Info::of(program.code()?.kernels.len()),
        (CL_PROGRAM_KERNEL_NAMES, _) => {
            Info::text(Vec::from_iter(program.code()?.kernels.iter().map(|it| &it.signature.name[..])).join(";"))
        }
        (CL_PROGRAM_SCOPE_GLOBAL_CTORS_PRESENT | CL_PROGRAM_SCOPE_GLOBAL_DTORS_PRESENT, _) => Info::flag(false),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn build_info(program: Ref<Program>, _: Device, name: cl_program_build_info) -> Result<Info> {
    let build = lock(&program.build);
    Ok(match name {
        CL_PROGRAM_BUILD_STATUS => Info::of(build.status),
        CL_PROGRAM_BUILD_OPTIONS => Info::text(&build.options),
        CL_PROGRAM_BUILD_LOG => Info::text(&build.log),
        CL_PROGRAM_BINARY_TYPE => Info::of(build.binary.as_ref().map_or(CL_PROGRAM_BINARY_TYPE_NONE, |it| it.kind)),
        CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE => Info::of(build.code.as_ref().map_or(0, |it| it.global_memory())),
        _ => return Err(CL_INVALID_VALUE),
    })
}

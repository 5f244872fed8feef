//! Kernel objects and their arguments.

use super::arguments::{Handle, In, Opaque, Out};
use super::replies::Info;
use crate::core::code::Slot;
use crate::core::kernel::{Arg, Kernel};
use crate::core::lock;
use crate::core::memory::Memory;
use crate::core::object::{Object, Ref};
use crate::core::program::{Origin, Program};
use crate::core::sampler::Sampler;
use crate::{Result, ensure};
use kernlib_cpu::Passed;
use kernlib_kernel::Passing;
use kernlib_kernel::image::Access;
use opencl_sys::*;
use std::ffi::{c_char, c_void};
use std::sync::Arc;

const QUALIFIERS: [(&str, u32); 3] = [
    ("const", CL_KERNEL_ARG_TYPE_CONST),
    ("restrict", CL_KERNEL_ARG_TYPE_RESTRICT),
    ("volatile", CL_KERNEL_ARG_TYPE_VOLATILE),
];

pub fn create(program: Ref<Program>, name: In<c_char>) -> Result<Ref<Kernel>> {
    let code = program.code()?;
    ensure(!name.is_null(), CL_INVALID_VALUE)?;
    let index = code.kernels.iter().position(|kernel| kernel.signature.name.as_bytes() == name.bytes());
    Ok(Kernel::new(program, code, index.ok_or(CL_INVALID_KERNEL_NAME)?))
}

pub fn create_all(program: Ref<Program>, room: u32, kernels: Out<Handle>, count: Out<u32>) -> Result<()> {
    let code = program.code()?;
    if !kernels.is_null() {
        ensure(room as usize >= code.kernels.len(), CL_INVALID_VALUE)?;
        let create = |index| Opaque(Kernel::new(program.clone(), code.clone(), index).retain()).pointer();
        kernels.set_all((0..code.kernels.len()).map(create));
    }
    count.set(code.kernels.len() as u32);
    Ok(())
}

pub fn duplicate(kernel: Ref<Kernel>) -> Result<Ref<Kernel>> {
    Ok(kernel.duplicate())
}

pub fn set_arg(kernel: Ref<Kernel>, index: u32, size: usize, value: In<c_void>) -> Result<()> {
    let (slot, value) = (kernel.slot(index)?, value.cast::<u8>());
    let bytes = |expected| {
        ensure(size == expected, CL_INVALID_ARG_SIZE)?;
        value.list(size).or(Err(CL_INVALID_ARG_VALUE))
    };
    let handle = || bytes(size_of::<usize>()).map(bytemuck::pod_read_unaligned::<usize>);
    let memory = || {
        let memory = Object::<Memory>::find(handle()?)?;
        kernel.program.context.same_as(&memory.context).or(Err(CL_INVALID_MEM_OBJECT)).map(|()| memory)
    };
    let arg = match slot {
        Slot::Number(ty, size) => Arg::Lanes(Passed::lanes(ty, bytes(size)?)),
        Slot::Struct(size) => Arg::Struct(bytes(size)?.to_vec()),
        Slot::Local => {
            ensure(value.is_null(), CL_INVALID_ARG_VALUE)?;
            ensure(size > 0, CL_INVALID_ARG_SIZE).map(|()| Arg::Local(size))?
        }
        Slot::Sampler if handle() == Err(CL_INVALID_ARG_VALUE) => return Err(CL_INVALID_SAMPLER),
        Slot::Sampler => Arg::Lanes(vec![Object::<Sampler>::find(handle()?)?.settings.bits().into()]),
        Slot::Buffer if matches!(handle(), Ok(0) | Err(CL_INVALID_ARG_VALUE)) => Arg::Lanes(vec![0]),
        Slot::Buffer => {
            let buffer = memory()?;
            ensure(buffer.image.is_none(), CL_INVALID_MEM_OBJECT).map(|()| Arg::Memory(Arc::downgrade(&buffer)))?
        }
        Slot::Image(ty) => {
            let memory = memory()?;
            ensure(memory.image.as_ref().is_some_and(|image| image.kind == ty.kind), CL_INVALID_MEM_OBJECT)?;
            ensure(ty.access == Access::ReadOnly || !memory.has(CL_MEM_READ_ONLY), CL_INVALID_ARG_VALUE)?;
            ensure(ty.access == Access::WriteOnly || !memory.has(CL_MEM_WRITE_ONLY), CL_INVALID_ARG_VALUE)?;
            Arg::Memory(Arc::downgrade(&memory))
        }
    };
    lock(&kernel.args)[index as usize] = Some(arg);
    Ok(())
}

pub fn info(kernel: Ref<Kernel>, name: cl_kernel_info) -> Result<Info> {
    let description = kernel.description();
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => Info::text(&description.signature.name),
        CL_KERNEL_NUM_ARGS => Info::of(description.slots.len() as u32),
        CL_KERNEL_REFERENCE_COUNT => Info::of(kernel.references()),
        CL_KERNEL_CONTEXT => Info::of(kernel.program.context.handle()),
        CL_KERNEL_PROGRAM => Info::of(kernel.program.handle()),
        CL_KERNEL_ATTRIBUTES if matches!(kernel.program.origin, Origin::Spirv(_)) => Info::text(""),
        CL_KERNEL_ATTRIBUTES => Info::text(kernel.code.notes(description).attributes().join(" ")),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn arg_info(kernel: Ref<Kernel>, index: u32, name: cl_kernel_arg_info) -> Result<Info> {
    let (slot, index, description) = (kernel.slot(index)?, index as usize, kernel.description());
    let (param, notes) = (&description.signature.params[index], kernel.code.notes(description));
    Ok(match name {
        CL_KERNEL_ARG_NAME => Info::text(&param.name),
        CL_KERNEL_ARG_TYPE_NAME => Info::text(notes.text("kernel_arg_type", index)),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            let has = |word| notes.text("kernel_arg_type_qual", index).contains(word);
            Info::of(QUALIFIERS.iter().filter(|it| has(it.0)).map(|it| u64::from(it.1)).sum::<u64>())
        }
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::of(match (param.passing, slot) {
            (Passing::Global, _) | (_, Slot::Image(_)) => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            (Passing::Constant, _) => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            (Passing::Local, _) => CL_KERNEL_ARG_ADDRESS_LOCAL,
            _ => CL_KERNEL_ARG_ADDRESS_PRIVATE,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::of(match param.image().map(|image| image.access) {
            Some(Access::ReadOnly) => CL_KERNEL_ARG_ACCESS_READ_ONLY,
            Some(Access::WriteOnly) => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
            Some(Access::ReadWrite) => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            None => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        _ => return Err(CL_INVALID_VALUE),
    })
}

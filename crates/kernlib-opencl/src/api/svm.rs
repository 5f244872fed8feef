//! Shared virtual memory. Kernels run in the program's own process, so every address of its is one of theirs.

use super::arguments::{Handle, In, Opaque, Out};
use super::memory::DEVICE_ACCESS;
use super::replies::Nothing;
use super::transfer::{check_map_flags, check_migration_flags, copying, filling};
use crate::core::bytes::{Allocation, Rows};
use crate::core::code::Slot;
use crate::core::context::Context;
use crate::core::device::HARDWARE;
use crate::core::kernel::{Arg, Kernel};
use crate::core::lock;
use crate::core::object::Ref;
use crate::core::queue::{Command, Queue};
use crate::{Result, ensure};
use opencl_sys::*;
use std::ffi::c_void;

type Free = Option<unsafe extern "C" fn(cl_command_queue, u32, *mut Handle, *mut c_void)>;

pub fn allocate(context: Ref<Context>, flags: cl_svm_mem_flags, size: usize, align: u32) -> Result<Opaque> {
    let grain = flags & !DEVICE_ACCESS;
    let is_grain =
        [0, CL_MEM_SVM_FINE_GRAIN_BUFFER, CL_MEM_SVM_FINE_GRAIN_BUFFER | CL_MEM_SVM_ATOMICS].contains(&grain);
    ensure(is_grain && (flags & DEVICE_ACCESS).count_ones() <= 1 && align.count_ones() <= 1, CL_INVALID_VALUE)?;
    ensure((1..=HARDWARE.largest_allocation()).contains(&size), CL_INVALID_VALUE)?;
    let allocation = Allocation::new(size, align as usize)?;
    let address = allocation.address();
    lock(&context.shared).insert(address, allocation);
    Ok(Opaque(address))
}

pub fn free(context: Ref<Context>, Opaque(address): Opaque) -> Result<Nothing> {
    lock(&context.shared).remove(&address);
    Ok(Nothing)
}

pub fn free_later(queue: Ref<Queue>, count: u32, list: Out<Handle>, own: Free, data: Opaque) -> Result<Command> {
    let addresses: Vec<usize> = list.read().list(count as usize)?.iter().map(|it| it.expose_provenance()).collect();
    Ok(Command::new(queue.clone(), CL_COMMAND_SVM_FREE, move || {
        let Some(own) = own else {
            return addresses.into_iter().try_for_each(|it| free(queue.context.clone(), Opaque(it)).map(drop));
        };
        let mut pointers: Vec<Handle> = addresses.into_iter().map(|address| Opaque(address).pointer()).collect();
        // SAFETY: the program vouches for its function, and the list has that many.
        unsafe { own(Opaque(queue.handle()).pointer(), count, pointers.as_mut_ptr(), data.pointer()) };
        Ok(())
    }))
}

pub fn copy(queue: Ref<Queue>, blocks: cl_bool, to: Out<c_void>, from: In<c_void>, size: usize) -> Result<Command> {
    let all = Rows::line(0, size)?;
    Ok(copying(queue, CL_COMMAND_SVM_MEMCPY, from.place(all)?, to.read().place(all)?)?.blocking(blocks))
}

pub fn fill(queue: Ref<Queue>, to: Out<c_void>, pattern: In<c_void>, step: usize, size: usize) -> Result<Command> {
    let place = to.read().place(Rows::line(0, size)?)?;
    filling(queue, CL_COMMAND_SVM_MEMFILL, place, to.read().address(), pattern, step)
}

pub fn map(queue: Ref<Queue>, blocks: cl_bool, flags: cl_map_flags, start: Opaque, size: usize) -> Result<Command> {
    check_map_flags(flags)?;
    ensure(start.0 != 0 && size > 0, CL_INVALID_VALUE)?;
    Ok(Command::idle(queue, CL_COMMAND_SVM_MAP).blocking(blocks))
}

pub fn unmap(queue: Ref<Queue>, start: Opaque) -> Result<Command> {
    ensure(start.0 != 0, CL_INVALID_VALUE).map(|()| Command::idle(queue, CL_COMMAND_SVM_UNMAP))
}

pub fn migrate(queue: Ref<Queue>, count: u32, list: Out<*const c_void>, _: In<usize>, flags: u64) -> Result<Command> {
    ensure(!list.read().pointers(count)?.is_empty(), CL_INVALID_VALUE)?;
    check_migration_flags(flags).map(|()| Command::idle(queue, CL_COMMAND_SVM_MIGRATE_MEM))
}

pub fn set_arg(kernel: Ref<Kernel>, index: u32, pointer: In<c_void>) -> Result<()> {
    ensure(matches!(kernel.slot(index)?, Slot::Buffer), CL_INVALID_ARG_VALUE)?;
    lock(&kernel.args)[index as usize] = Some(Arg::Shared(pointer.address()));
    Ok(())
}

/// A kernel reaches all memory, whatever the program announces.
pub fn announce(_: Ref<Kernel>, name: cl_kernel_exec_info, size: usize, value: In<c_void>) -> Result<()> {
    let is_valid = match name {
        CL_KERNEL_EXEC_INFO_SVM_PTRS => size.is_multiple_of(size_of::<usize>()) && (size == 0 || !value.is_null()),
        _ => name == CL_KERNEL_EXEC_INFO_SVM_FINE_GRAIN_SYSTEM && size == size_of::<cl_bool>() && !value.is_null(),
    };
    ensure(is_valid, CL_INVALID_VALUE)
}

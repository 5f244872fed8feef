//! The commands that read, write, copy, fill and map buffers.

#![allow(clippy::too_many_arguments, reason = "the parameters are OpenCL's")]

use super::arguments::{Handle, In, Opaque, Out};
use super::replies::Mapping;
use crate::core::bytes::{ALIGN, Place, Rows};
use crate::core::lock;
use crate::core::memory::Memory;
use crate::core::object::Ref;
use crate::core::queue::{Command, Queue};
use crate::{Result, ensure};
use opencl_sys::*;
use std::ffi::c_void;

/// The access of a command that the host has no part in.
pub const ON_DEVICE: cl_map_flags = 0;

/// The `rows` of `buffer` for a command of `queue`, by which the host has this `access` to them.
pub fn in_buffer(queue: &Queue, buffer: &Ref<Memory>, rows: Result<Rows>, access: cl_map_flags) -> Result<Place> {
    ensure(buffer.image.is_none(), CL_INVALID_MEM_OBJECT)?;
    queue.context.same_as(&buffer.context)?;
    let place = Place::within(buffer, rows?)?;
    buffer.allow_host(access).map(|()| place)
}

/// The command that copies between the host's memory and an object, which may be the same.
pub fn moving(queue: Ref<Queue>, kind: cl_command_type, from: Place, to: Place) -> Command {
    Command::new(queue, kind, move || {
        to.copy_from(&from);
        Ok(())
    })
}

/// The same within the device, where the two must be apart.
pub fn copying(queue: Ref<Queue>, kind: cl_command_type, from: Place, to: Place) -> Result<Command> {
    ensure(!from.overlaps(&to), CL_MEM_COPY_OVERLAP).map(|()| moving(queue, kind, from, to))
}

/// The command that repeats a `pattern` of `size` bytes over `place`, which is at `offset`.
pub fn filling(
    queue: Ref<Queue>,
    kind: cl_command_type,
    place: Place,
    offset: usize,
    pattern: In<c_void>,
    size: usize,
) -> Result<Command> {
    ensure(size.is_power_of_two() && size <= ALIGN, CL_INVALID_VALUE)?;
    ensure((offset | (place.rows.end - place.rows.start)).is_multiple_of(size), CL_INVALID_VALUE)?;
    let pattern = pattern.cast::<u8>().some(size)?.to_vec();
    Ok(Command::new(queue, kind, move || {
        place.fill(&pattern);
        Ok(())
    }))
}

pub fn check_map_flags(flags: cl_map_flags) -> Result<cl_map_flags> {
    let is_valid = flags == CL_MAP_WRITE_INVALIDATE_REGION || flags & !(CL_MAP_READ | CL_MAP_WRITE) == 0;
    ensure(is_valid, CL_INVALID_VALUE).map(|()| flags)
}

pub fn check_migration_flags(flags: cl_mem_migration_flags) -> Result<()> {
    ensure(flags & !(CL_MIGRATE_MEM_OBJECT_HOST | CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED) == 0, CL_INVALID_VALUE)
}

fn rectangle(origin: In<usize>, region: In<usize>, row_pitch: usize, slice_pitch: usize) -> Result<Rows> {
    let rows = Rows::new(origin.triple()?, region.triple()?, [row_pitch, slice_pitch])?;
    ensure(rows.pitches[1].is_multiple_of(rows.pitches[0]), CL_INVALID_VALUE).map(|()| rows)
}

pub fn read(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocks: cl_bool,
    offset: usize,
    size: usize,
    host: Out<c_void>,
) -> Result<Command> {
    let from = in_buffer(&queue, &buffer, Rows::line(offset, size), CL_MAP_READ)?;
    Ok(moving(queue, CL_COMMAND_READ_BUFFER, from, host.read().place(Rows::line(0, size)?)?).blocking(blocks))
}

pub fn write(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocks: cl_bool,
    offset: usize,
    size: usize,
    host: In<c_void>,
) -> Result<Command> {
    let to = in_buffer(&queue, &buffer, Rows::line(offset, size), CL_MAP_WRITE)?;
    Ok(moving(queue, CL_COMMAND_WRITE_BUFFER, host.place(Rows::line(0, size)?)?, to).blocking(blocks))
}

pub fn copy(
    queue: Ref<Queue>,
    source: Ref<Memory>,
    target: Ref<Memory>,
    source_offset: usize,
    target_offset: usize,
    size: usize,
) -> Result<Command> {
    let from = in_buffer(&queue, &source, Rows::line(source_offset, size), ON_DEVICE)?;
    let to = in_buffer(&queue, &target, Rows::line(target_offset, size), ON_DEVICE)?;
    copying(queue, CL_COMMAND_COPY_BUFFER, from, to)
}

pub fn read_rectangle(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocks: cl_bool,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: Out<c_void>,
) -> Result<Command> {
    let from = in_buffer(&queue, &buffer, rectangle(origin, region, row_pitch, slice_pitch), CL_MAP_READ)?;
    let to = host.read().place(rectangle(host_origin, region, host_row_pitch, host_slice_pitch)?)?;
    Ok(moving(queue, CL_COMMAND_READ_BUFFER_RECT, from, to).blocking(blocks))
}

pub fn write_rectangle(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    blocks: cl_bool,
    origin: In<usize>,
    host_origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host_row_pitch: usize,
    host_slice_pitch: usize,
    host: In<c_void>,
) -> Result<Command> {
    let to = in_buffer(&queue, &buffer, rectangle(origin, region, row_pitch, slice_pitch), CL_MAP_WRITE)?;
    let from = host.place(rectangle(host_origin, region, host_row_pitch, host_slice_pitch)?)?;
    Ok(moving(queue, CL_COMMAND_WRITE_BUFFER_RECT, from, to).blocking(blocks))
}

pub fn copy_rectangle(
    queue: Ref<Queue>,
    source: Ref<Memory>,
    target: Ref<Memory>,
    source_origin: In<usize>,
    target_origin: In<usize>,
    region: In<usize>,
    source_row_pitch: usize,
    source_slice_pitch: usize,
    target_row_pitch: usize,
    target_slice_pitch: usize,
) -> Result<Command> {
    let from = rectangle(source_origin, region, source_row_pitch, source_slice_pitch);
    let to = rectangle(target_origin, region, target_row_pitch, target_slice_pitch);
    let (from, to) = (in_buffer(&queue, &source, from, ON_DEVICE)?, in_buffer(&queue, &target, to, ON_DEVICE)?);
    let shares_a_pitch = (0..2).any(|index| from.rows.pitches[index] == to.rows.pitches[index]);
    ensure(source.handle() != target.handle() || shares_a_pitch, CL_INVALID_VALUE)?;
    copying(queue, CL_COMMAND_COPY_BUFFER_RECT, from, to)
}

pub fn fill(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    pattern: In<c_void>,
    pattern_size: usize,
    offset: usize,
    size: usize,
) -> Result<Command> {
    let place = in_buffer(&queue, &buffer, Rows::line(offset, size), ON_DEVICE)?;
    filling(queue, CL_COMMAND_FILL_BUFFER, place, offset, pattern, pattern_size)
}

pub fn map(
    queue: Ref<Queue>,
    memory: Ref<Memory>,
    blocks: cl_bool,
    flags: cl_map_flags,
    offset: usize,
    size: usize,
) -> Result<Mapping> {
    let address = in_buffer(&queue, &memory, Rows::line(offset, size), check_map_flags(flags)?)?.address();
    ensure(size > 0, CL_INVALID_VALUE)?;
    Ok(Mapping { command: Command::idle(queue, CL_COMMAND_MAP_BUFFER).blocking(blocks), memory, address })
}

pub fn unmap(queue: Ref<Queue>, memory: Ref<Memory>, Opaque(address): Opaque) -> Result<Command> {
    queue.context.same_as(&memory.context)?;
    ensure(lock(&memory.maps).contains(&address), CL_INVALID_VALUE)?;
    Ok(Command::new(queue, CL_COMMAND_UNMAP_MEM_OBJECT, move || {
        let mut maps = lock(&memory.maps);
        let index = maps.iter().position(|&mapped| mapped == address).ok_or(CL_INVALID_VALUE)?;
        maps.swap_remove(index);
        Ok(())
    }))
}

/// The host and the device have one memory, so nothing moves.
pub fn migrate(queue: Ref<Queue>, count: u32, objects: In<Handle>, flags: cl_mem_migration_flags) -> Result<Command> {
    ensure(count > 0, CL_INVALID_VALUE)?;
    objects.objects::<Memory>(count)?.iter().try_for_each(|memory| queue.context.same_as(&memory.context))?;
    check_migration_flags(flags).map(|()| Command::idle(queue, CL_COMMAND_MIGRATE_MEM_OBJECTS))
}

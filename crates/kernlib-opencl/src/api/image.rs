//! Making images, and the commands on them.

#![allow(clippy::too_many_arguments, reason = "the parameters are OpenCL's")]

use super::arguments::{In, Out};
use super::memory::{allocate, check_flags, inherit, no_properties};
use super::replies::{Info, Mapping};
use super::transfer::{ON_DEVICE, check_map_flags, copying, in_buffer, moving};
use crate::core::bytes::Place;
use crate::core::context::Context;
use crate::core::device::HARDWARE;
use crate::core::image::{Image, kinds};
use crate::core::memory::{Contents, Memory};
use crate::core::object::{Object, Ref};
use crate::core::queue::{Command, Queue};
use crate::{Result, ensure};
use kernlib_kernel::image::{Channel, Format, Kind, Order};
use opencl_sys::*;
use std::ffi::c_void;
use std::ptr;

fn in_c(format: Format) -> cl_image_format {
    cl_image_format { image_channel_order: format.order as u32, image_channel_data_type: format.channel as u32 }
}

fn format_of(given: In<cl_image_format>) -> Result<Format> {
    let given = given.get().ok_or(CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let (order, channel) = (given.image_channel_order, given.image_channel_data_type);
    let is_defined = (CL_R..=CL_ABGR).contains(&order) && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel);
    // kernlib has each allowed pair of the orders and the types that it knows.
    let is_known =
        Order::ALL.iter().any(|&it| it as u32 == order) && Channel::ALL.iter().any(|&it| it as u32 == channel);
    let error =
        if is_defined && !is_known { CL_IMAGE_FORMAT_NOT_SUPPORTED } else { CL_INVALID_IMAGE_FORMAT_DESCRIPTOR };
    Format::of(order, channel).ok_or(error)
}

pub fn formats(
    _: Ref<Context>,
    flags: cl_mem_flags,
    number: cl_mem_object_type,
    room: u32,
    formats: Out<cl_image_format>,
    count: Out<u32>,
) -> Result<()> {
    check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    ensure(kinds(number).next().is_some() && (formats.is_null() || room > 0), CL_INVALID_VALUE)?;
    let all = Format::all().filter(|&format| kinds(number).any(|kind| kind.takes(format)));
    count.set(all.clone().count() as u32);
    formats.set_all(all.map(in_c).take(room as usize));
    Ok(())
}

pub fn create_with_properties(
    context: Ref<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Out<c_void>,
) -> Result<Ref<Memory>> {
    let description = description.get().ok_or(CL_INVALID_IMAGE_DESCRIPTOR);
    make(context, no_properties(properties)?, flags, format, description, host.read())
}

pub fn create(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: In<cl_image_desc>,
    host: Out<c_void>,
) -> Result<Ref<Memory>> {
    create_with_properties(context, In::NULL, flags, format, description, host)
}

pub fn create_2d(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    row_pitch: usize,
    host: Out<c_void>,
) -> Result<Ref<Memory>> {
    let description = describe(CL_MEM_OBJECT_IMAGE2D, [width, height, 1], [row_pitch, 0]);
    make(context, Vec::new(), flags, format, Ok(description), host.read()).map_err(as_size_error)
}

pub fn create_3d(
    context: Ref<Context>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    width: usize,
    height: usize,
    depth: usize,
    row_pitch: usize,
    slice_pitch: usize,
    host: Out<c_void>,
) -> Result<Ref<Memory>> {
    let description = describe(CL_MEM_OBJECT_IMAGE3D, [width, height, depth], [row_pitch, slice_pitch]);
    make(context, Vec::new(), flags, format, Ok(description), host.read()).map_err(as_size_error)
}

/// The functions of OpenCL 1.1 have no descriptor to blame.
fn as_size_error(code: cl_int) -> cl_int {
    if code == CL_INVALID_IMAGE_DESCRIPTOR { CL_INVALID_IMAGE_SIZE } else { code }
}

fn describe(image_type: cl_mem_object_type, size: [usize; 3], pitches: [usize; 2]) -> cl_image_desc {
    let ([image_width, image_height, image_depth], [image_row_pitch, image_slice_pitch]) = (size, pitches);
    cl_image_desc {
        image_type,
        image_width,
        image_height,
        image_depth,
        image_array_size: 0,
        image_row_pitch,
        image_slice_pitch,
        num_mip_levels: 0,
        num_samples: 0,
        buffer: ptr::null_mut(),
    }
}

fn make(
    context: Ref<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    format: In<cl_image_format>,
    description: Result<cl_image_desc>,
    host: In<c_void>,
) -> Result<Ref<Memory>> {
    check_flags(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let (format, it) = (format_of(format)?, description?);
    let is_plain = it.num_mip_levels == 0 && it.num_samples == 0;
    ensure(is_plain && kinds(it.image_type).next().is_some(), CL_INVALID_IMAGE_DESCRIPTOR)?;
    let kind = kinds(it.image_type).find(|kind| kind.takes(format)).ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
    let given = [it.image_width, it.image_height, if kind.is_array() { it.image_array_size } else { it.image_depth }];
    let mut size = [1; 3];
    kind.sides().for_each(|side| size[side] = given[side]);
    let pitches = [it.image_row_pitch, if kind.sides().any(|side| side == 2) { it.image_slice_pitch } else { 0 }];

    if it.buffer.is_null() {
        let image = Image::new(kind, format, size, pitches)?;
        ensure(kind != Kind::Buffer && (!host.is_null() || pitches == [0; 2]), CL_INVALID_IMAGE_DESCRIPTOR)?;
        ensure(image.bytes() <= HARDWARE.largest_allocation(), CL_MEM_OBJECT_ALLOCATION_FAILURE)?;
        return allocate(context, properties, flags, image.bytes(), host, Some(image));
    }
    let parent = Object::<Memory>::find(it.buffer.addr()).or(Err(CL_INVALID_IMAGE_DESCRIPTOR))?;
    context.same_as(&parent.context)?;
    let inherited = parent.image.as_ref().filter(|_| pitches[0] == 0).map(Image::pitches);
    let mut image = Image::new(kind, format, size, inherited.unwrap_or(pitches))?;
    ensure(kind == Kind::Buffer || it.image_type == CL_MEM_OBJECT_IMAGE2D, CL_INVALID_IMAGE_DESCRIPTOR)?;
    let is_compatible = parent.image.as_ref().is_none_or(|other| kind != Kind::Buffer && other.can_be_seen_as(&image));
    ensure(is_compatible, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let flags = inherit(&parent, flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    ensure(host.is_null(), CL_INVALID_HOST_PTR)?;
    let contents = Contents::part_of(parent, 0, image.bytes()).or(Err(CL_INVALID_IMAGE_SIZE))?;
    image.descriptor.pixels = contents.address() as u64;
    Ok(Memory::new(context, flags, properties, contents, Some(image)))
}

fn image_of(memory: &Memory) -> Result<&Image> {
    memory.image.as_ref().ok_or(CL_INVALID_MEM_OBJECT)
}

pub fn info(memory: Ref<Memory>, name: cl_image_info) -> Result<Info> {
    let image = image_of(&memory)?;
    Ok(match name {
        CL_IMAGE_FORMAT => Info::list(&[image.format().order as u32, image.format().channel as u32]),
        CL_IMAGE_ELEMENT_SIZE => Info::of(image.format().size()),
        CL_IMAGE_ROW_PITCH => Info::of(image.pitches()[0]),
        CL_IMAGE_SLICE_PITCH => Info::of(image.pitches()[1]),
        CL_IMAGE_WIDTH => Info::of(image.side(0)),
        CL_IMAGE_HEIGHT => Info::of(image.side(1)),
        CL_IMAGE_DEPTH => Info::of(if image.kind.is_array() { 0 } else { image.side(2) }),
        CL_IMAGE_ARRAY_SIZE => Info::of(if image.kind.is_array() { image.side(2) } else { 0 }),
        CL_IMAGE_BUFFER => Info::object(memory.parent().map(|it| it.0).filter(|parent| parent.image.is_none())),
        CL_IMAGE_NUM_MIP_LEVELS | CL_IMAGE_NUM_SAMPLES => Info::of(0u32),
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// Some pixels of an image for a command of `queue`, by which the host has this `access` to them.
fn pixels(queue: &Queue, memory: &Ref<Memory>, origin: In<usize>, region: In<usize>, access: u64) -> Result<Place> {
    let image = image_of(memory)?;
    queue.context.same_as(&memory.context)?;
    let place = Place::within(memory, image.rows(origin.triple()?, region.triple()?)?)?;
    memory.allow_host(access).map(|()| place)
}

pub fn read(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    blocks: cl_bool,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host: Out<c_void>,
) -> Result<Command> {
    let from = pixels(&queue, &image, origin, region, CL_MAP_READ)?;
    let to = host.read().place(image_of(&image)?.host_rows(from.rows, [row_pitch, slice_pitch])?)?;
    Ok(moving(queue, CL_COMMAND_READ_IMAGE, from, to).blocking(blocks))
}

pub fn write(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    blocks: cl_bool,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: usize,
    slice_pitch: usize,
    host: In<c_void>,
) -> Result<Command> {
    let to = pixels(&queue, &image, origin, region, CL_MAP_WRITE)?;
    let from = host.place(image_of(&image)?.host_rows(to.rows, [row_pitch, slice_pitch])?)?;
    Ok(moving(queue, CL_COMMAND_WRITE_IMAGE, from, to).blocking(blocks))
}

pub fn copy(
    queue: Ref<Queue>,
    source: Ref<Memory>,
    target: Ref<Memory>,
    source_origin: In<usize>,
    target_origin: In<usize>,
    region: In<usize>,
) -> Result<Command> {
    ensure(image_of(&source)?.format() == image_of(&target)?.format(), CL_IMAGE_FORMAT_MISMATCH)?;
    let from = pixels(&queue, &source, source_origin, region, ON_DEVICE)?;
    let to = pixels(&queue, &target, target_origin, region, ON_DEVICE)?;
    copying(queue, CL_COMMAND_COPY_IMAGE, from, to)
}

pub fn copy_to_buffer(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    buffer: Ref<Memory>,
    origin: In<usize>,
    region: In<usize>,
    offset: usize,
) -> Result<Command> {
    let from = pixels(&queue, &image, origin, region, ON_DEVICE)?;
    let to = in_buffer(&queue, &buffer, from.rows.moved(offset, [0; 2]), ON_DEVICE)?;
    Ok(moving(queue, CL_COMMAND_COPY_IMAGE_TO_BUFFER, from, to))
}

pub fn copy_from_buffer(
    queue: Ref<Queue>,
    buffer: Ref<Memory>,
    image: Ref<Memory>,
    offset: usize,
    origin: In<usize>,
    region: In<usize>,
) -> Result<Command> {
    let to = pixels(&queue, &image, origin, region, ON_DEVICE)?;
    let from = in_buffer(&queue, &buffer, to.rows.moved(offset, [0; 2]), ON_DEVICE)?;
    Ok(moving(queue, CL_COMMAND_COPY_BUFFER_TO_IMAGE, from, to))
}

pub fn fill(
    queue: Ref<Queue>,
    image: Ref<Memory>,
    colour: In<c_void>,
    origin: In<usize>,
    region: In<usize>,
) -> Result<Command> {
    let (place, format) = (pixels(&queue, &image, origin, region, ON_DEVICE)?, image_of(&image)?.format());
    let colour = match format.order {
        Order::Depth => colour.cast::<u32>().get().map(|depth| [depth; 4]),
        _ => colour.cast().get(),
    };
    let colour = colour.ok_or(CL_INVALID_VALUE)?;
    Ok(Command::new(queue, CL_COMMAND_FILL_IMAGE, move || {
        place.fill(&format.encode(colour));
        Ok(())
    }))
}

pub fn map(
    queue: Ref<Queue>,
    memory: Ref<Memory>,
    blocks: cl_bool,
    flags: cl_map_flags,
    origin: In<usize>,
    region: In<usize>,
    row_pitch: Out<usize>,
    slice_pitch: Out<usize>,
) -> Result<Mapping> {
    let address = pixels(&queue, &memory, origin, region, check_map_flags(flags)?)?.address();
    let [row, slice] = image_of(&memory)?.pitches();
    ensure(!row_pitch.is_null() && (slice == 0 || !slice_pitch.is_null()), CL_INVALID_VALUE)?;
    row_pitch.set(row);
    slice_pitch.set(slice);
    Ok(Mapping { command: Command::idle(queue, CL_COMMAND_MAP_IMAGE).blocking(blocks), memory, address })
}

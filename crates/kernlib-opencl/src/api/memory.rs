//! Making buffers, and what they share with images.

use super::arguments::{In, Opaque, Out};
use super::context::{Callback, add_destructor};
use super::replies::Info;
use crate::core::bytes::{ALIGN, Place, Rows};
use crate::core::context::Context;
use crate::core::device::HARDWARE;
use crate::core::image::Image;
use crate::core::lock;
use crate::core::memory::{Contents, Memory};
use crate::core::object::Ref;
use crate::{Result, ensure};
use opencl_sys::*;
use std::ffi::c_void;

pub const DEVICE_ACCESS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_READ_ONLY | CL_MEM_WRITE_ONLY;
const HOST_ACCESS: cl_mem_flags = CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS;
const PLACING: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

pub fn check_flags(flags: cl_mem_flags) -> Result<()> {
    let exclusive = [DEVICE_ACCESS, HOST_ACCESS, PLACING & !CL_MEM_ALLOC_HOST_PTR, PLACING & !CL_MEM_COPY_HOST_PTR];
    let agree = exclusive.iter().all(|group| (flags & group).count_ones() <= 1);
    ensure(agree && flags & !(DEVICE_ACCESS | HOST_ACCESS | PLACING) == 0, CL_INVALID_VALUE)
}

/// The flags of an object that is made of `parent` with `flags`. It may not allow what that forbids.
pub fn inherit(parent: &Memory, flags: cl_mem_flags) -> Result<cl_mem_flags> {
    check_flags(flags)?;
    ensure(flags & PLACING == 0, CL_INVALID_VALUE)?;
    let choose = |group, always_allowed| match (flags & group, parent.flags & group) {
        (0, theirs) => Ok(theirs),
        (own, 0 | CL_MEM_READ_WRITE) => Ok(own),
        (own, theirs) => ensure(own == theirs || own == always_allowed, CL_INVALID_VALUE).map(|()| own),
    };
    Ok(choose(DEVICE_ACCESS, 0)? | choose(HOST_ACCESS, CL_MEM_HOST_NO_ACCESS)? | parent.flags & PLACING)
}

/// No property of a memory object is known, so the list is empty.
pub fn no_properties(list: In<cl_mem_properties>) -> Result<Vec<cl_mem_properties>> {
    let properties = list.properties(CL_INVALID_PROPERTY)?;
    ensure(properties.len() <= 1, CL_INVALID_PROPERTY).map(|()| properties)
}

/// An object of `size` bytes that is no part of another. `host` is used as its `flags` say.
pub fn allocate(
    context: Ref<Context>,
    properties: Vec<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: In<c_void>,
    mut image: Option<Image>,
) -> Result<Ref<Memory>> {
    ensure(host.is_null() == (flags & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) == 0), CL_INVALID_HOST_PTR)?;
    let all = Rows::line(0, size)?;
    let contents =
        if flags & CL_MEM_USE_HOST_PTR != 0 { Contents::lent(host.place(all)?) } else { Contents::new(size)? };
    image.iter_mut().for_each(|image| image.descriptor.pixels = contents.address() as u64);
    // The program's memory may end with the last pixel.
    let used = image.as_ref().map_or(Ok(all), |image| Rows::line(0, image.end()))?;
    let memory = Memory::new(context, if flags == 0 { CL_MEM_READ_WRITE } else { flags }, properties, contents, image);
    if flags & CL_MEM_COPY_HOST_PTR != 0 {
        Place::within(&memory, used)?.copy_from(&host.place(used)?);
    }
    Ok(memory)
}

pub fn create(context: Ref<Context>, flags: cl_mem_flags, size: usize, host: Out<c_void>) -> Result<Ref<Memory>> {
    create_with_properties(context, In::NULL, flags, size, host)
}

pub fn create_with_properties(
    context: Ref<Context>,
    properties: In<cl_mem_properties>,
    flags: cl_mem_flags,
    size: usize,
    host: Out<c_void>,
) -> Result<Ref<Memory>> {
    let (properties, host) = (no_properties(properties)?, host.read());
    check_flags(flags)?;
    let shared = context.shared_after(host.address()).filter(|_| flags & CL_MEM_USE_HOST_PTR != 0);
    ensure((1..=shared.unwrap_or(HARDWARE.largest_allocation())).contains(&size), CL_INVALID_BUFFER_SIZE)?;
    allocate(context, properties, flags, size, host, None)
}

pub fn create_part(
    parent: Ref<Memory>,
    flags: cl_mem_flags,
    kind: cl_buffer_create_type,
    region: In<c_void>,
) -> Result<Ref<Memory>> {
    ensure(parent.image.is_none() && parent.parent().is_none(), CL_INVALID_MEM_OBJECT)?;
    let (context, flags) = (parent.context.clone(), inherit(&parent, flags)?);
    ensure(kind == CL_BUFFER_CREATE_TYPE_REGION, CL_INVALID_VALUE)?;
    let cl_buffer_region { origin, size } = region.cast().get().ok_or(CL_INVALID_VALUE)?;
    ensure(size > 0, CL_INVALID_BUFFER_SIZE)?;
    let contents = Contents::part_of(parent, origin, size)?;
    ensure(origin.is_multiple_of(ALIGN), CL_MISALIGNED_SUB_BUFFER_OFFSET)?;
    Ok(Memory::new(context, flags, Vec::new(), contents, None))
}

pub fn info(memory: Ref<Memory>, name: cl_mem_info) -> Result<Info> {
    let host = if memory.has(CL_MEM_USE_HOST_PTR) { memory.address() } else { 0 };
    Ok(match name {
        CL_MEM_TYPE => Info::of(memory.image.as_ref().map_or(CL_MEM_OBJECT_BUFFER, Image::number)),
        CL_MEM_FLAGS => Info::of(memory.flags),
        CL_MEM_SIZE => Info::of(memory.size()),
        CL_MEM_HOST_PTR => Info::of(host),
        CL_MEM_MAP_COUNT => Info::of(lock(&memory.maps).len() as u32),
        CL_MEM_REFERENCE_COUNT => Info::of(memory.references()),
        CL_MEM_CONTEXT => Info::of(memory.context.handle()),
        CL_MEM_ASSOCIATED_MEMOBJECT => Info::object(memory.parent().map(|(parent, _)| parent)),
        CL_MEM_OFFSET => Info::of(memory.parent().map_or(0, |(_, offset)| offset)),
        CL_MEM_USES_SVM_POINTER => Info::flag(memory.context.shared_after(host).is_some()),
        CL_MEM_PROPERTIES => Info::list(&memory.properties),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn on_destruction(memory: Ref<Memory>, callback: Callback, data: Opaque) -> Result<()> {
    add_destructor(&memory.destructors, memory.handle(), callback, data)
}

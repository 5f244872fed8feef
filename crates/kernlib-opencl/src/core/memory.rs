//! Buffers and images.

use super::bytes::{ALIGN, Allocation, Place, Rows};
use super::context::Context;
use super::image::Image;
use super::object::{Class, Destructors, Object, Ref};
use crate::{Result, ensure};
use opencl_sys::*;
use std::sync::Mutex;

pub struct Memory {
    /// These come first, as they must run before the bytes go.
    pub destructors: Destructors,
    pub context: Ref<Context>,
    pub flags: cl_mem_flags,
    /// As the program gave them.
    pub properties: Vec<cl_mem_properties>,
    pub image: Option<Image>,
    /// The addresses that are mapped, each as often as it is.
    pub maps: Mutex<Vec<usize>>,
    storage: Storage,
    size: usize,
}

/// Where the bytes are.
enum Storage {
    Own(Allocation),
    /// At this address of the program's.
    Lent(usize),
    /// At this offset in another object.
    Part(Ref<Memory>, usize),
}

/// Some bytes that an object can be made of.
pub struct Contents(Storage, usize);

impl Contents {
    pub fn new(size: usize) -> Result<Self> {
        Ok(Self(Storage::Own(Allocation::new(size, ALIGN).or(Err(CL_MEM_OBJECT_ALLOCATION_FAILURE))?), size))
    }

    /// The row that `place` is.
    pub fn lent(place: Place) -> Self {
        Self(Storage::Lent(place.address()), place.rows.end - place.rows.start)
    }

    pub fn part_of(parent: Ref<Memory>, offset: usize, size: usize) -> Result<Self> {
        Place::within(&parent, Rows::line(offset, size)?)?;
        Ok(Self(Storage::Part(parent, offset), size))
    }

    pub fn address(&self) -> usize {
        self.0.address()
    }
}

impl Storage {
    fn address(&self) -> usize {
        match self {
            Self::Own(allocation) => allocation.address(),
            Self::Lent(address) => *address,
            Self::Part(parent, offset) => parent.address() + offset,
        }
    }
}

impl Class for Memory {
    const INVALID: cl_int = CL_INVALID_MEM_OBJECT;
}

impl Memory {
    pub fn new(
        context: Ref<Context>,
        flags: cl_mem_flags,
        properties: Vec<cl_mem_properties>,
        Contents(storage, size): Contents,
        image: Option<Image>,
    ) -> Ref<Self> {
        let (destructors, maps) = Default::default();
        Object::new(Self { destructors, context, flags, properties, image, maps, storage, size })
    }

    pub fn address(&self) -> usize {
        self.storage.address()
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// The object that it is a part of, and its offset there.
    pub fn parent(&self) -> Option<(&Ref<Self>, usize)> {
        if let Storage::Part(parent, offset) = &self.storage { Some((parent, *offset)) } else { None }
    }

    pub fn has(&self, flags: cl_mem_flags) -> bool {
        self.flags & flags != 0
    }

    /// Fails unless the host may do to it what a map with these `flags` does.
    pub fn allow_host(&self, flags: cl_map_flags) -> Result<()> {
        let (reads, writes) = (flags & CL_MAP_READ != 0, flags & !CL_MAP_READ != 0);
        ensure(!(reads && self.has(CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION)?;
        ensure(!(writes && self.has(CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS)), CL_INVALID_OPERATION)
    }
}

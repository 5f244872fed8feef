//! Memory that kernels and the program share. Either may write it at any time, so Rust never holds a reference to it.

use super::memory::Memory;
use super::object::Ref;
use crate::{Result, ensure};
use opencl_sys::{CL_INVALID_VALUE, CL_OUT_OF_HOST_MEMORY};
use std::alloc::{self, Layout};
use std::ptr;

/// That of the largest type, `long16`.
pub const ALIGN: usize = kernlib_cpu::Array::ALIGN;

/// Bytes on the heap, which start with no particular contents.
pub struct Allocation {
    address: usize,
    size: usize,
    layout: Layout,
}

impl Allocation {
    pub fn new(size: usize, align: usize) -> Result<Self> {
        let layout = Layout::from_size_align(size.max(1), align.max(ALIGN)).or(Err(CL_OUT_OF_HOST_MEMORY))?;
        let layout = layout.pad_to_align();
        // SAFETY: the size is not zero.
        let address = unsafe { alloc::alloc(layout) }.expose_provenance();
        ensure(address != 0, CL_OUT_OF_HOST_MEMORY).map(|()| Self { address, size, layout })
    }

    pub fn of(bytes: &[u8]) -> Result<Self> {
        let allocation = Self::new(bytes.len(), ALIGN)?;
        // SAFETY: it is new, and has that many bytes.
        unsafe { pointer(allocation.address).copy_from_nonoverlapping(bytes.as_ptr(), bytes.len()) };
        Ok(allocation)
    }

    pub fn address(&self) -> usize {
        self.address
    }

    pub fn size(&self) -> usize {
        self.size
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(pointer(self.address), self.layout) };
    }
}

/// Where some rows of bytes lie, counted from the start of their memory. They rise, and do not overlap.
#[derive(Clone, Copy)]
pub struct Rows {
    pub start: usize,
    /// From one row to the next, and from one slice of them to the next.
    pub pitches: [usize; 2],
    /// The bytes in a row, the rows in a slice, and the slices.
    size: [usize; 3],
    /// Just after the last byte.
    pub end: usize,
}

impl Rows {
    /// A box of `size` at `origin`. A pitch of zero leaves no gaps.
    pub fn new(origin: [usize; 3], size: [usize; 3], [row, slice]: [usize; 2]) -> Result<Self> {
        ensure(!size.contains(&0), CL_INVALID_VALUE)?;
        let row = if row == 0 { size[0] } else { row };
        let tight = row.checked_mul(size[1]).ok_or(CL_INVALID_VALUE)?;
        let slice = if slice == 0 { tight } else { slice };
        ensure(row >= size[0] && slice >= tight, CL_INVALID_VALUE)?;
        let offset = |[x, y, z]: [usize; 3]| x.checked_add(y.checked_mul(row)?)?.checked_add(z.checked_mul(slice)?);
        let start = offset(origin).ok_or(CL_INVALID_VALUE)?;
        let end = offset([size[0], size[1] - 1, size[2] - 1]).and_then(|length| start.checked_add(length));
        Ok(Self { start, pitches: [row, slice], size, end: end.ok_or(CL_INVALID_VALUE)? })
    }

    /// One row, which may be empty.
    pub fn line(start: usize, length: usize) -> Result<Self> {
        let end = start.checked_add(length).ok_or(CL_INVALID_VALUE)?;
        Ok(Self { start, pitches: [length; 2], size: [length, 1, 1], end })
    }

    /// As many rows, from `start` on and with these `pitches`.
    pub fn moved(self, start: usize, pitches: [usize; 2]) -> Result<Self> {
        Self::new([start, 0, 0], self.size, pitches)
    }
}

/// Rows that may be read and written.
pub struct Place {
    base: usize,
    pub rows: Rows,
    _owner: Option<Ref<Memory>>,
}

impl Place {
    /// Fails unless they are within `memory`.
    pub fn within(memory: &Ref<Memory>, rows: Rows) -> Result<Self> {
        ensure(rows.end <= memory.size(), CL_INVALID_VALUE)?;
        Ok(Self { base: memory.address(), rows, _owner: Some(memory.clone()) })
    }

    /// # Safety
    /// While it lasts, the `rows` after `base` must be valid for what is done to them.
    pub unsafe fn at(base: usize, rows: Rows) -> Result<Self> {
        ensure(base != 0 && base.checked_add(rows.end).is_some(), CL_INVALID_VALUE)?;
        Ok(Self { base, rows, _owner: None })
    }

    pub fn address(&self) -> usize {
        self.base + self.rows.start
    }

    fn starts(&self) -> impl Iterator<Item = usize> {
        let Rows { pitches: [row, slice], size: [_, rows, slices], .. } = self.rows;
        (0..slices).flat_map(move |z| (0..rows).map(move |y| self.address() + y * row + z * slice))
    }

    pub fn overlaps(&self, other: &Self) -> bool {
        if self.base + self.rows.end <= other.address() || other.base + other.rows.end <= self.address() {
            return false;
        }
        let mut theirs = other.starts().peekable();
        self.starts().any(|start| {
            while theirs.next_if(|&their| their + other.rows.size[0] <= start).is_some() {}
            theirs.peek().is_some_and(|&their| their < start + self.rows.size[0])
        })
    }

    /// Gives it the bytes of `source`, which has the same size.
    pub fn copy_from(&self, source: &Self) {
        assert_eq!(self.rows.size, source.rows.size);
        for (to, from) in self.starts().zip(source.starts()).filter(|(to, from)| to != from) {
            // SAFETY: each is the start of a row of that length, which its place keeps valid.
            unsafe { pointer(to).copy_from(pointer(from), self.rows.size[0]) };
        }
    }

    /// Repeats `pattern` along each row.
    pub fn fill(&self, pattern: &[u8]) {
        const CHUNK: usize = 4096;
        let length = self.rows.size[0];
        let chunk = pattern.repeat(length.min(CHUNK).div_ceil(pattern.len()).max(1));
        for row in self.starts() {
            for done in (0..length).step_by(chunk.len()) {
                // SAFETY: it ends within the row, which this place keeps valid.
                unsafe { pointer(row + done).copy_from_nonoverlapping(chunk.as_ptr(), chunk.len().min(length - done)) };
            }
        }
    }
}

fn pointer(address: usize) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address)
}

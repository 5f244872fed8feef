//! Memory for a kernel, between two ranges that nothing may touch.

use kernlib_kernel::{Error, Result};
use std::{ptr, slice};

/// The bytes on either side. They cost only addresses.
const GUARD: usize = 1 << 24;

/// A multiple of the size of a page on any machine.
const PAGE: usize = 1 << 16;

/// Bytes that are zero at first. An access that strays from them traps, rather than spoil the heap.
pub struct Array {
    mapping: *mut u8,
    /// The bytes between the guards. The array is as near their end as its alignment allows.
    room: usize,
    start: usize,
    length: usize,
}

// SAFETY: it owns its mapping, as a `Vec` does its memory.
unsafe impl Send for Array {}

impl Array {
    /// That of the largest type, `long16`.
    pub const ALIGN: usize = 128;

    /// `align` is at most the size of a page.
    pub fn zeroed(length: usize, align: usize) -> Result<Self> {
        if length > isize::MAX as usize / 2 {
            return Err(Error::OutOfMemory(length));
        }
        let (room, private) = (length.next_multiple_of(PAGE), libc::MAP_PRIVATE | libc::MAP_ANONYMOUS);
        // SAFETY: a new mapping at no given address disturbs nothing.
        let mapping = unsafe { libc::mmap(ptr::null_mut(), room + 2 * GUARD, libc::PROT_NONE, private, -1, 0) };
        if mapping == libc::MAP_FAILED {
            return Err(Error::OutOfMemory(length));
        }
        let array =
            Self { mapping: mapping.cast(), room, start: GUARD + room - length.next_multiple_of(align), length };
        // SAFETY: the range is within the mapping.
        let status = unsafe { libc::mprotect(mapping.byte_add(GUARD), room, libc::PROT_READ | libc::PROT_WRITE) };
        if status == 0 { Ok(array) } else { Err(Error::OutOfMemory(length)) }
    }

    /// A copy of `bytes`.
    pub fn of(bytes: &[u8]) -> Result<Self> {
        let mut array = Self::zeroed(bytes.len(), Self::ALIGN)?;
        array.bytes().copy_from_slice(bytes);
        Ok(array)
    }

    /// Its bytes.
    pub fn bytes(&mut self) -> &mut [u8] {
        // SAFETY: they are between the guards, where the mapping is readable and writable, and `self` is borrowed.
        unsafe { slice::from_raw_parts_mut(self.mapping.add(self.start), self.length) }
    }

    /// Where they start.
    pub fn address(&mut self) -> u64 {
        self.bytes().as_mut_ptr().expose_provenance() as u64
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        // SAFETY: this is the whole mapping, and nothing borrows from it.
        unsafe { libc::munmap(self.mapping.cast(), self.room + 2 * GUARD) };
    }
}

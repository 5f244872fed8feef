//! The memory in which a thread runs work-groups. It is kept from one launch to the next.

use crate::Array;
use kernlib_kernel::Result;
use kernlib_vectorise::ARENA_ALIGN;
use std::cell::RefCell;

thread_local! {
    static ARRAYS: RefCell<Vec<Array>> = RefCell::default();
}

/// Calls `work` with a place for each of `sizes`. Each is aligned for an arena, and has its margins, and then a guard.
pub fn lend<T>(sizes: impl Iterator<Item = usize>, work: impl FnOnce(&[*mut u8]) -> Result<T>) -> Result<T> {
    ARRAYS.with_borrow_mut(|arrays| {
        let place = |(index, size): (usize, usize)| {
            let size = size.saturating_add(3 * ARENA_ALIGN - 1) / ARENA_ALIGN * ARENA_ALIGN;
            if index == arrays.len() {
                arrays.push(Array::zeroed(size, ARENA_ALIGN)?);
            } else if arrays[index].bytes().len() < size {
                arrays[index] = Array::zeroed(size, ARENA_ALIGN)?;
            }
            let bytes = arrays[index].bytes();
            let start = bytes.len() - size + ARENA_ALIGN;
            Ok(bytes.as_mut_ptr().wrapping_add(start))
        };
        work(&sizes.enumerate().map(place).collect::<Result<Vec<_>>>()?)
    })
}

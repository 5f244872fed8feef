//! The memory in which a thread runs work-groups. It is kept from one launch to the next.

use crate::Array;
use kernlib_kernel::Result;
use kernlib_vectorise::ARENA_ALIGN;
use std::cell::RefCell;

thread_local! {
    static ARRAYS: RefCell<Vec<Array>> = RefCell::default();
}

/// Calls `work` with a place for each of `sizes`. Each is aligned for an arena, and has a guard after its last page.
pub fn lend<T>(sizes: impl Iterator<Item = usize>, work: impl FnOnce(&[*mut u8]) -> Result<T>) -> Result<T> {
    ARRAYS.with_borrow_mut(|arrays| {
        let place = |(index, size): (usize, usize)| {
            if index == arrays.len() {
                arrays.push(Array::zeroed(size, ARENA_ALIGN)?);
            } else if arrays[index].bytes().len() < size {
                arrays[index] = Array::zeroed(size, ARENA_ALIGN)?;
            }
            let bytes = arrays[index].bytes();
            let start = bytes.len().next_multiple_of(ARENA_ALIGN) - size.next_multiple_of(ARENA_ALIGN);
            Ok(bytes.as_mut_ptr().wrapping_add(start))
        };
        work(&sizes.enumerate().map(place).collect::<Result<Vec<_>>>()?)
    })
}

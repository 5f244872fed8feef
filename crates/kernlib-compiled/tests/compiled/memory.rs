//! Slices that end at pages which fault when touched.

use crate::for_each_function;
use std::{ptr, slice};

/// Enough for a page on any system.
const PAGE: usize = 1 << 16;

/// Memory between two pages that may not be touched. It is never freed.
fn between_guards() -> &'static mut [u8] {
    // SAFETY: the mapping is new, and only its middle is opened and handed out.
    unsafe {
        let all =
            libc::mmap(ptr::null_mut(), 3 * PAGE, libc::PROT_NONE, libc::MAP_PRIVATE | libc::MAP_ANONYMOUS, -1, 0);
        assert_ne!(all, libc::MAP_FAILED);
        let middle = all.byte_add(PAGE);
        assert_eq!(libc::mprotect(middle, PAGE, libc::PROT_READ | libc::PROT_WRITE), 0);
        slice::from_raw_parts_mut(middle.cast(), PAGE)
    }
}

#[test]
fn nothing_outside_the_slices_is_read_or_written() {
    let input = between_guards();
    let mut outputs = [between_guards(), between_guards()];
    for_each_function(|subject| {
        for len in [0, 1, 3, 7, 16, 31, 33, 70] {
            for at_end in [false, true] {
                let span = |size: &usize| if at_end { PAGE - len * size..PAGE } else { 0..len * size };
                let from: Vec<&[u8]> = subject.compiled.input_sizes().iter().map(|size| &input[span(size)]).collect();
                let sizes = subject.compiled.output_sizes();
                let mut to: Vec<_> =
                    outputs.iter_mut().zip(sizes).map(|(output, size)| &mut output[span(size)]).collect();
                assert_eq!(subject.compiled.call(subject.set, &from, &mut to), Ok(()));
            }
        }
    });
}

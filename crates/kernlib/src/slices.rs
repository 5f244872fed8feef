//! Runs vector code over slices of any length and alignment.
//!
//! The last few elements go through the same loop as the others, by way of buffers. So a formula is compiled once, an
//! element's result cannot depend on its place, and nothing outside the slices is touched.

use crate::{Element, Isa, Vector};
use core::mem::MaybeUninit;
use core::{array, error, fmt, ptr};

pub(crate) const MAX_LANES: usize = 64;

/// Slices that go together differ in length.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct LengthMismatch {
    /// The elements in the first slice.
    pub expected: usize,
    /// The elements in another.
    pub found: usize,
}

impl fmt::Display for LengthMismatch {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the slices differ in length: the first has {} elements, another {}", self.expected, self.found)
    }
}

impl error::Error for LengthMismatch {}

/// The length that all of `lengths` have.
#[inline]
pub(crate) fn common_length(lengths: impl IntoIterator<Item = usize>) -> Result<usize, LengthMismatch> {
    let mut lengths = lengths.into_iter();
    let expected = lengths.next().unwrap_or(0);
    lengths.find(|&found| found != expected).map_or(Ok(expected), |found| Err(LengthMismatch { expected, found }))
}

/// Where the elements of an input or an output are.
#[derive(Clone, Copy)]
pub(crate) struct Column {
    pub first: *mut u8,
    /// The bytes in an element.
    pub size: usize,
}

impl Column {
    /// Stands where a function has fewer inputs or outputs than there is room for.
    pub const NONE: Self = Self { first: ptr::dangling_mut(), size: 0 };

    #[inline]
    pub fn of<T>(first: *const T) -> Self {
        Self { first: first.cast_mut().cast(), size: size_of::<T>() }
    }

    /// # Safety
    /// The column must hold a whole vector of `T` from `index` on.
    #[inline(always)]
    pub unsafe fn read<T: Element, S: Isa>(self, isa: S, index: usize) -> Vector<T, S> {
        // SAFETY: the caller vouches for it.
        unsafe { Vector::read(isa, self.first.cast::<T>().add(index)) }
    }

    /// # Safety
    /// The column must have room for a whole vector of `T` from `index` on.
    #[inline(always)]
    pub unsafe fn write<T: Element, S: Isa>(self, index: usize, vector: Vector<T, S>) {
        // SAFETY: the caller vouches for it.
        unsafe { vector.write(self.first.cast::<T>().add(index)) }
    }

    /// Copies the elements from `start` up to `end` into `buffer`, and repeats the last until there are `lanes`.
    ///
    /// # Safety
    /// Those elements must be readable, and number from 1 to `lanes`, which is at most [`MAX_LANES`].
    unsafe fn pad(self, start: usize, end: usize, buffer: *mut u8, lanes: usize) {
        unsafe fn repeat<T: Copy>(buffer: *mut u8, filled: usize, lanes: usize) {
            let buffer = buffer.cast::<T>();
            // SAFETY: the buffer is aligned, has room for `lanes` elements, and holds `filled` of them.
            unsafe {
                let last = buffer.add(filled - 1).read();
                (filled..lanes).for_each(|lane| buffer.add(lane).write(last));
            }
        }
        let repeat = match self.size {
            0 => return,
            1 => repeat::<u8>,
            2 => repeat::<u16>,
            4 => repeat::<u32>,
            _ => repeat::<u64>,
        };
        // SAFETY: the caller vouches for the elements, and they fit the buffer.
        unsafe {
            buffer.copy_from_nonoverlapping(self.first.add(start * self.size), (end - start) * self.size);
            repeat(buffer, end - start, lanes);
        }
    }
}

#[derive(Clone, Copy)]
#[repr(align(64))]
struct Buffer(#[expect(dead_code, reason = "it is read through pointers")] MaybeUninit<[u64; MAX_LANES]>);

/// Calls `pass` with the columns and the greatest multiple of `lanes` in `len`. If elements are left over, calls it
/// again on buffers of `lanes` elements that stand in for them.
///
/// # Safety
/// The inputs must hold `len` elements and the outputs have room for them, and `pass` must write all that it is given.
/// `lanes` is from 1 to [`MAX_LANES`].
#[inline(always)]
pub(crate) unsafe fn in_passes<const INPUTS: usize, const OUTPUTS: usize>(
    inputs: [Column; INPUTS],
    outputs: [Column; OUTPUTS],
    len: usize,
    lanes: usize,
    mut pass: impl FnMut([Column; INPUTS], [Column; OUTPUTS], usize),
) {
    let whole = len - len % lanes;
    let mut input_buffers = [Buffer(MaybeUninit::uninit()); INPUTS];
    let mut output_buffers = [Buffer(MaybeUninit::uninit()); OUTPUTS];
    let (mut from, mut to, mut count, mut buffered) = (inputs, outputs, whole, false);
    // A loop, so that there is one call of `pass` to inline.
    loop {
        pass(from, to, count);
        if buffered || whole == len {
            break;
        }
        for (column, buffer) in from.iter_mut().zip(&mut input_buffers) {
            let buffer = ptr::from_mut(buffer).cast();
            // SAFETY: the input holds `len` elements, fewer than `lanes` of which are past `whole`.
            unsafe { column.pad(whole, len, buffer, lanes) };
            column.first = buffer;
        }
        for (column, buffer) in to.iter_mut().zip(&mut output_buffers) {
            column.first = ptr::from_mut(buffer).cast();
        }
        (count, buffered) = (lanes, true);
    }
    if buffered {
        for (Column { first, size }, buffer) in outputs.into_iter().zip(to) {
            // SAFETY: `pass` has filled the buffer, and the output has room for `len` elements.
            unsafe { first.add(whole * size).copy_from_nonoverlapping(buffer.first, (len - whole) * size) };
        }
    }
}

/// # Safety
/// The inputs must hold `len` elements of `T`, and the outputs have room for as many of `U`.
#[inline(always)]
unsafe fn map_columns<T: Element, U: Element, S: Isa, const INPUTS: usize, const OUTPUTS: usize>(
    isa: S,
    inputs: [Column; INPUTS],
    outputs: [Column; OUTPUTS],
    len: usize,
    mut formula: impl FnMut([Vector<T, S>; INPUTS]) -> [Vector<U, S>; OUTPUTS],
) {
    // SAFETY: the caller vouches for the columns, and a pass is given a whole number of vectors.
    unsafe {
        in_passes(
            inputs,
            outputs,
            len,
            S::LANES,
            #[inline(always)]
            |from, to, count| {
                for index in (0..count).step_by(S::LANES) {
                    let results = formula(array::from_fn(|input| from[input].read(isa, index)));
                    (0..OUTPUTS).for_each(|output| to[output].write(index, results[output]));
                }
            },
        );
    }
}

#[inline(always)]
pub(crate) fn map<T: Element, U: Element, S: Isa, const INPUTS: usize, const OUTPUTS: usize>(
    isa: S,
    inputs: [&[T]; INPUTS],
    outputs: [&mut [U]; OUTPUTS],
    formula: impl FnMut([Vector<T, S>; INPUTS]) -> [Vector<U, S>; OUTPUTS],
) -> Result<(), LengthMismatch> {
    let len = common_length(inputs.iter().map(|input| input.len()).chain(outputs.iter().map(|output| output.len())))?;
    let inputs = inputs.map(|input| Column::of(input.as_ptr()));
    let outputs = outputs.map(|output| Column::of(output.as_mut_ptr()));
    // SAFETY: the columns are slices of `len` elements of those types.
    unsafe { map_columns(isa, inputs, outputs, len, formula) };
    Ok(())
}

#[inline(always)]
pub(crate) fn map_in_place<T: Element, S: Isa>(
    isa: S,
    slice: &mut [T],
    mut formula: impl FnMut(Vector<T, S>) -> Vector<T, S>,
) {
    let column = [Column::of(slice.as_mut_ptr())];
    // SAFETY: the column is a slice of that length and type.
    unsafe {
        map_columns(
            isa,
            column,
            column,
            slice.len(),
            #[inline(always)]
            |[x]| [formula(x)],
        );
    }
}

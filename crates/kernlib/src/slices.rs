//! Runs vector code over slices of any length and alignment.
//!
//! The last few elements go through the same loop as the others, by way of buffers. So a formula is compiled once, an
//! element's result cannot depend on its place, and nothing outside the slices is touched.

use crate::element::{Lane, RegisterOf};
use crate::register::{Moves, Register};
use crate::{Element, Integer, Isa, Vector};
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

    /// The column from `index` on.
    #[inline(always)]
    pub fn skip(self, index: usize) -> Self {
        Self { first: self.first.wrapping_add(index * self.size), ..self }
    }

    /// A column of the same type in `buffer`.
    #[inline(always)]
    pub fn in_buffer(self, buffer: &mut Buffer) -> Self {
        Self { first: buffer.0.as_mut_ptr().cast(), ..self }
    }

    /// A vector in `buffer` of the first `count` elements, whose spare lanes repeat the last of them. It is written
    /// whole, as reading a vector of several recent writes would stall.
    ///
    /// # Safety
    /// Those elements must be readable, and number from 1 to the lanes.
    #[inline(always)]
    pub unsafe fn pad<S: Isa>(self, isa: S, count: usize, buffer: &mut Buffer) -> Self {
        let padded = self.in_buffer(buffer);
        // SAFETY: the caller vouches for the elements, and a buffer holds any vector.
        unsafe {
            match self.size {
                0 => {}
                1 => padded.write(0, self.read_few::<u8, S>(isa, count)),
                2 => padded.write(0, self.read_few::<u16, S>(isa, count)),
                4 => padded.write(0, self.read_few::<u32, S>(isa, count)),
                _ => padded.write(0, self.read_few::<u64, S>(isa, count)),
            }
        }
        padded
    }

    #[inline(always)]
    unsafe fn read_few<U: Integer, S: Isa>(self, isa: S, count: usize) -> Vector<U, S> {
        let first = self.first.cast::<U>();
        // SAFETY: the caller vouches for `count` elements, and no others are touched.
        unsafe {
            let last = Vector::splat(isa, first.add(count - 1).read_unaligned());
            if count == 1 {
                return last;
            }
            let lanes = RegisterOf::<U, S>::from_fn(isa.base(), |lane| Lane::truncated(lane as u64));
            let mask = Register::slt(lanes, lanes.constant(count as u64));
            Vector { isa, register: Register::select(mask, Moves::read_masked(isa.base(), mask, first), last.register) }
        }
    }

    /// Takes the first `count` elements of `source`, in two pieces of a fixed size that may overlap. That is quicker than
    /// a call of `memcpy`, and on AMD than a masked store.
    ///
    /// # Safety
    /// Both must hold as many, from 1 to less than the lanes of `S`, and must not overlap.
    #[inline(always)]
    pub unsafe fn copy_few<S: Isa>(self, source: Self, count: usize) {
        let bytes = count * self.size;
        macro_rules! in_pieces_of {
            ($($piece:literal)+) => {$(
                if (self.size..S::LANES * self.size).contains(&$piece) && bytes < 2 * $piece {
                    // SAFETY: no smaller piece has covered the bytes, so they hold one of this size.
                    return unsafe {
                        self.first.copy_from_nonoverlapping(source.first, $piece);
                        if $piece == self.size {
                            return;
                        }
                        self.first.add(bytes - $piece).copy_from_nonoverlapping(source.first.add(bytes - $piece), $piece);
                    };
                }
            )+};
        }
        in_pieces_of!(1 2 4 8 16 32 64 128 256);
    }
}

/// Room for any vector.
#[derive(Clone, Copy)]
#[repr(align(64))]
pub(crate) struct Buffer(MaybeUninit<[u64; MAX_LANES]>);

impl Buffer {
    pub const NEW: Self = Self(MaybeUninit::uninit());
}

/// # Safety
/// The inputs must hold `len` elements of `T`, and the outputs have room for as many of `U`.
#[inline(always)]
pub(crate) unsafe fn map_columns<T: Element, U: Element, S: Isa, const INPUTS: usize, const OUTPUTS: usize>(
    isa: S,
    inputs: [Column; INPUTS],
    outputs: [Column; OUTPUTS],
    len: usize,
    mut formula: impl FnMut([Vector<T, S>; INPUTS]) -> [Vector<U, S>; OUTPUTS],
) {
    let (mut input_buffers, mut output_buffers) = ([Buffer::NEW; INPUTS], [Buffer::NEW; OUTPUTS]);
    let (whole, spare) = (len - len % S::LANES, len % S::LANES);
    let (mut from, mut to, mut count, mut is_buffered) = (inputs, outputs, whole, false);
    // SAFETY: the caller vouches for the columns, and the formula is given whole vectors.
    unsafe {
        // A loop, so that there is one call of `formula` to inline.
        loop {
            for index in (0..count).step_by(S::LANES) {
                let results = formula(array::from_fn(|input| from[input].read(isa, index)));
                (0..OUTPUTS).for_each(|output| to[output].write(index, results[output]));
            }
            if is_buffered || spare == 0 {
                break;
            }
            for (column, buffer) in from.iter_mut().zip(&mut input_buffers) {
                *column = column.skip(whole).pad(isa, spare, buffer);
            }
            for (column, buffer) in to.iter_mut().zip(&mut output_buffers) {
                *column = column.in_buffer(buffer);
            }
            (count, is_buffered) = (S::LANES, true);
        }
        if is_buffered {
            outputs.into_iter().zip(to).for_each(|(output, buffer)| output.skip(whole).copy_few::<S>(buffer, spare));
        }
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

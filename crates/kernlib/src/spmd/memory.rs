//! Loads and stores under a mask. An inactive lane touches no memory, and a load gives it zero.

use crate::cast::cast;
use crate::element::{Kind, Lane};
use crate::register::moves::ones;
use crate::register::{Moves, Register};
use crate::{Element, Integer, Isa, Mask, Vector};
use core::fmt::Debug;

impl<T: Element, S: Isa> Vector<T, S> {
    /// Element `i` of `slice` in each active lane `i`, and zero in the others, which touch no memory.
    ///
    /// # Panics
    /// If an active lane is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn load_masked(slice: &[T], active: Mask<S>) -> Self {
        check_lanes(active, slice.len());
        // SAFETY: the active lanes are within the slice.
        unsafe { Self::read_masked(slice.as_ptr(), active) }
    }

    /// Writes each active lane `i` to element `i` of `slice`.
    ///
    /// # Panics
    /// If an active lane is out of bounds. Nothing is written then.
    #[inline(always)]
    #[track_caller]
    pub fn store_masked(self, slice: &mut [T], active: Mask<S>) {
        check_lanes(active, slice.len());
        // SAFETY: the active lanes are within the slice.
        unsafe { self.write_masked(slice.as_mut_ptr(), active) }
    }

    /// The first elements of `slice` in the active lanes, in order, and zero in the others.
    ///
    /// # Panics
    /// If there are more active lanes than elements.
    #[inline(always)]
    #[track_caller]
    pub fn load_packed(slice: &[T], active: Mask<S>) -> Self {
        let first = slice[..active.count()].as_ptr().cast::<T::Unsigned>();
        // SAFETY: the slice has an element for each active lane.
        let bits = unsafe { Moves::read_packed(active.isa.base(), T::Lane::from_mask(active), first) };
        Self { isa: active.isa, register: T::decode(bits) }
    }

    /// Writes the active lanes, in order, to the first elements of `slice`, and returns how many they are.
    ///
    /// # Panics
    /// If there are more active lanes than elements. Nothing is written then.
    #[inline(always)]
    #[track_caller]
    pub fn store_packed(self, slice: &mut [T], active: Mask<S>) -> usize {
        let first = slice[..active.count()].as_mut_ptr().cast::<T::Unsigned>();
        // SAFETY: the slice has an element for each active lane.
        unsafe { Moves::write_packed(T::Lane::from_mask(active), first, T::encode(self.register)) };
        active.count()
    }

    /// The elements of `slice` at `indices` in the active lanes, and zero in the others, whose indices may be anything.
    ///
    /// ```
    /// use kernlib::{InstructionSet, Isa, Vector, foreach};
    ///
    /// kernlib::simd! {
    ///     dispatch fn look_up<S: Isa>(isa: S, table: &[f64], keys: &[u8], out: &mut [f64]) {
    ///         for span in foreach(isa, 0..keys.len()) {
    ///             span.store(Vector::gather(table, span.load(keys), span.active()), out);
    ///         }
    ///     }
    /// }
    ///
    /// let mut out = [0.0; 3];
    /// look_up(InstructionSet::best(), &[0.5, 1.5], &[1, 0, 1], &mut out);
    /// assert_eq!(out, [1.5, 0.5, 1.5]);
    /// ```
    ///
    /// # Panics
    /// If an active lane's index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn gather<I: Integer>(slice: &[T], indices: Vector<I, S>, active: Mask<S>) -> Self {
        check_indices(indices, active, slice.len());
        // SAFETY: the active lanes' indices are within the slice.
        unsafe { Self::read_gathered(slice.as_ptr(), indices, active) }
    }

    /// Writes the active lanes to `slice` at `indices`. Of lanes with the same index, the last wins.
    ///
    /// # Panics
    /// If an active lane's index is out of bounds. Nothing is written then.
    #[inline(always)]
    #[track_caller]
    pub fn scatter<I: Integer>(self, slice: &mut [T], indices: Vector<I, S>, active: Mask<S>) {
        check_indices(indices, active, slice.len());
        // SAFETY: the active lanes' indices are within the slice.
        unsafe { self.write_scattered(slice.as_mut_ptr(), indices, active) }
    }

    /// [`load_masked`](Self::load_masked) from a pointer, which needs no alignment.
    ///
    /// # Safety
    /// The elements of the active lanes must be readable.
    #[inline(always)]
    pub unsafe fn read_masked(first: *const T, active: Mask<S>) -> Self {
        let first = first.cast::<T::Unsigned>();
        // SAFETY: the caller vouches for the memory.
        let bits = unsafe { Moves::read_masked(active.isa.base(), T::Lane::from_mask(active), first) };
        Self { isa: active.isa, register: T::decode(bits) }
    }

    /// [`store_masked`](Self::store_masked) to a pointer, which needs no alignment.
    ///
    /// # Safety
    /// The elements of the active lanes must be writable.
    #[inline(always)]
    pub unsafe fn write_masked(self, first: *mut T, active: Mask<S>) {
        // SAFETY: the caller vouches for the memory.
        unsafe {
            Moves::write_masked::<T::Unsigned>(T::Lane::from_mask(active), first.cast(), T::encode(self.register))
        }
    }

    /// [`gather`](Self::gather) from a pointer. The `offsets` count elements, and may be negative.
    ///
    /// # Safety
    /// The elements of the active lanes must be readable.
    #[inline(always)]
    pub unsafe fn read_gathered<I: Integer>(base: *const T, offsets: Vector<I, S>, active: Mask<S>) -> Self {
        let base = base.cast::<T::Unsigned>();
        // SAFETY: the caller vouches for the memory.
        let bits = unsafe {
            if const { T::BITS == 64 || I::BITS == 64 } {
                let bits = Moves::gather(active.wide, base, offsets.cast::<u64>().register);
                cast::<u64, T::Unsigned, S::Narrow, true>(bits)
            } else {
                let (shift, offsets) = as_signed_words(offsets);
                cast::<u32, T::Unsigned, S::Narrow, true>(Moves::gather(
                    active.narrow,
                    base.wrapping_add(shift),
                    offsets,
                ))
            }
        };
        Self { isa: active.isa, register: T::decode(bits) }
    }

    /// [`scatter`](Self::scatter) to a pointer. The `offsets` count elements, and may be negative.
    ///
    /// # Safety
    /// The elements of the active lanes must be writable.
    #[inline(always)]
    pub unsafe fn write_scattered<I: Integer>(self, base: *mut T, offsets: Vector<I, S>, active: Mask<S>) {
        let (base, bits) = (base.cast::<T::Unsigned>(), self.to_bits());
        // SAFETY: the caller vouches for the memory.
        unsafe {
            if const { T::BITS == 64 || I::BITS == 64 } {
                Moves::scatter(active.wide, base, offsets.cast::<u64>().register, bits.cast::<u64>().register);
            } else {
                let (shift, offsets) = as_signed_words(offsets);
                Moves::scatter(active.narrow, base.wrapping_add(shift), offsets, bits.cast::<u32>().register);
            }
        }
    }
}

/// The instructions take signed offsets. Those of type `u32` are made so by moving their base this many elements up.
#[inline(always)]
fn as_signed_words<I: Integer, S: Isa>(offsets: Vector<I, S>) -> (usize, S::Narrow) {
    let shift: u32 = if const { I::BITS == 32 && matches!(I::KIND, Kind::Unsigned) } { 1 << 31 } else { 0 };
    (shift as usize, (offsets.cast::<u32>() ^ shift).register)
}

#[inline(always)]
#[track_caller]
fn check_lanes<S: Isa>(active: Mask<S>, len: usize) {
    if len < S::LANES
        && let Some(excess) = ones(active.to_bits() >> len).next()
    {
        out_of_bounds(len + excess, &(len + excess), len);
    }
}

#[inline(always)]
#[track_caller]
pub(super) fn check_indices<I: Integer, S: Isa>(indices: Vector<I, S>, active: Mask<S>, len: usize) {
    // Read as unsigned, a negative index is above the greatest.
    let last = (len as u64).wrapping_sub(1).min(I::MAX.to_lane().into());
    let beyond = indices.mask(Register::ult(indices.register.constant(last), indices.register));
    let faults = active & (beyond | Mask::splat(active.isa, len == 0));
    if faults.any() {
        let lane = faults.to_bits().trailing_zeros() as usize;
        out_of_bounds(lane, &indices.lane(lane), len);
    }
}

#[cold]
#[track_caller]
fn out_of_bounds(lane: usize, index: &dyn Debug, len: usize) -> ! {
    panic!("index out of bounds in lane {lane}: the len is {len} but the index is {index:?}")
}

//! Moves between lanes, and between registers and memory.
//!
//! An element in memory is an unsigned integer `U`, of any alignment. If it is narrower than a lane, it is extended with
//! zeros on its way in and cut on its way out. Only a gather or scatter has such elements in 64-bit lanes.
//! A load gives zero in the inactive lanes.

/// Implements accesses to memory, which are generic over the element `U`.
#[cfg(target_arch = "x86_64")]
macro_rules! accesses {
    ($($op:ident $(<$U:ident>)? ($($arg:ident: $ty:ty),+) $(-> $result:ty)? $body:block)+) => {$(
        #[inline(always)]
        unsafe fn $op$(<$U: crate::Element>)?($($arg: $ty),+) $(-> $result)? {
            // SAFETY: the caller vouches for the memory, and an argument proves that the processor has the instructions.
            unsafe { $body }
        }
    )+};
}

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
mod by_lane;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "x86_64")]
mod sse42;

use super::{Pair, Register};
use crate::Element;

/// The positions of the ones in `bits`, from the lowest.
#[inline]
pub fn ones(mut bits: u64) -> impl Iterator<Item = usize> {
    core::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}

/// The integer whose lowest `count` bits are ones.
#[inline]
pub fn low_ones(count: usize) -> u64 {
    if count < 64 { (1 << count) - 1 } else { u64::MAX }
}

/// The moves of a register.
///
/// # Safety
/// For each unsafe method, the elements of the active lanes must be valid for that access. No others are touched.
#[allow(clippy::missing_safety_doc, reason = "all have the same condition")]
pub trait Moves: Register {
    /// The lanes of `x` at `index` modulo the lane count.
    #[inline(always)]
    fn permute(x: Self, index: Self) -> Self {
        index.map(|index| x.lanes()[index.into() as usize % Self::LANES])
    }

    /// The lanes of `x` and then `y`, at `index` modulo twice the lane count.
    #[inline(always)]
    fn permute2(x: Self, y: Self, index: Self) -> Self {
        let in_x = Self::eq(Self::and(index, index.constant(Self::LANES as u64)), index.constant(0));
        Self::select(in_x, Self::permute(x, index), Self::permute(y, index))
    }

    #[inline(always)]
    unsafe fn read<U: Element>(isa: Self::Isa, first: *const U) -> Self {
        // SAFETY: the caller vouches for the memory, and a register is laid out as an array of its lanes.
        unsafe {
            if const { U::FILLS_LANE } {
                first.cast::<Self>().read_unaligned()
            } else {
                Self::from_fn(isa, |lane| by_lane::load(first.add(lane)))
            }
        }
    }

    #[inline(always)]
    unsafe fn write<U: Element>(first: *mut U, x: Self) {
        // SAFETY: the caller vouches for the memory, and a register is laid out as an array of its lanes.
        unsafe {
            if const { U::FILLS_LANE } {
                first.cast::<Self>().write_unaligned(x);
            } else {
                (0..Self::LANES).for_each(|lane| by_lane::store(first.add(lane), x.lanes()[lane]));
            }
        }
    }

    /// Past the caches, and aligned to the register's size, as is the next.
    #[inline(always)]
    unsafe fn read_streaming(_isa: Self::Isa, place: *const Self) -> Self {
        // SAFETY: the caller vouches for the memory.
        unsafe { place.read() }
    }

    /// On x86, `sfence` must follow before the memory is accessed again.
    #[inline(always)]
    unsafe fn write_streaming(place: *mut Self, x: Self) {
        // SAFETY: the caller vouches for the memory.
        unsafe { place.write(x) }
    }

    #[inline(always)]
    unsafe fn read_masked<U: Element>(isa: Self::Isa, mask: Self::Mask, first: *const U) -> Self {
        // SAFETY: the caller vouches for the memory.
        unsafe { by_lane::read_masked(isa, mask, first) }
    }

    #[inline(always)]
    unsafe fn write_masked<U: Element>(mask: Self::Mask, first: *mut U, x: Self) {
        // SAFETY: the caller vouches for the memory.
        unsafe { by_lane::write_masked(mask, first, x) }
    }

    /// The active lanes take consecutive elements.
    #[inline(always)]
    unsafe fn read_packed<U: Element>(isa: Self::Isa, mask: Self::Mask, first: *const U) -> Self {
        // SAFETY: the caller vouches for the memory.
        unsafe { by_lane::read(isa, Self::mask_to_bits(mask), |rank, _| first.add(rank)) }
    }

    #[inline(always)]
    unsafe fn write_packed<U: Element>(mask: Self::Mask, first: *mut U, x: Self) {
        // SAFETY: the caller vouches for the memory.
        unsafe { by_lane::write(x, Self::mask_to_bits(mask), |rank, _| first.add(rank)) }
    }

    /// An offset is signed, and counts elements. `base` itself need not be valid.
    #[inline(always)]
    unsafe fn gather<U: Element>(mask: Self::Mask, base: *const U, offsets: Self) -> Self {
        // SAFETY: the caller vouches for the memory.
        unsafe { by_lane::gather(mask, base, offsets) }
    }

    /// Of lanes with one offset, the last wins.
    #[inline(always)]
    unsafe fn scatter<U: Element>(mask: Self::Mask, base: *mut U, offsets: Self, x: Self) {
        // SAFETY: the caller vouches for the memory.
        unsafe { by_lane::scatter(mask, base, offsets, x) }
    }
}

impl Moves for u32 {}
impl Moves for u64 {}

#[inline(always)]
fn active_count<R: Register>(mask: R::Mask) -> usize {
    R::mask_to_bits(mask).count_ones() as usize
}

/// The mask with as many active lanes as `mask`, all at the front.
#[cfg(target_arch = "x86_64")]
#[inline(always)]
fn packed_mask<R: Register>(isa: R::Isa, mask: R::Mask) -> R::Mask {
    R::mask_from_bits(isa, low_ones(active_count::<R>(mask)))
}

/// For four 32-bit lanes, the indices of the bytes of the lanes at `index`.
#[cfg(any(target_arch = "x86_64", target_arch = "aarch64"))]
#[inline(always)]
fn byte_indices<R: Register>(index: R) -> R {
    R::add(R::mul(R::and(index, index.constant(3)), index.constant(0x0404_0404)), index.constant(0x0302_0100))
}

impl<R: Moves> Moves for Pair<R> {
    #[inline(always)]
    fn permute(x: Self, index: Self) -> Self {
        Pair(R::permute2(x.0, x.1, index.0), R::permute2(x.0, x.1, index.1))
    }

    #[inline(always)]
    unsafe fn read_streaming(isa: R::Isa, place: *const Self) -> Self {
        // SAFETY: the caller vouches for both halves.
        unsafe { Pair(R::read_streaming(isa, &raw const (*place).0), R::read_streaming(isa, &raw const (*place).1)) }
    }

    #[inline(always)]
    unsafe fn write_streaming(place: *mut Self, x: Self) {
        // SAFETY: the caller vouches for both halves.
        unsafe {
            R::write_streaming(&raw mut (*place).0, x.0);
            R::write_streaming(&raw mut (*place).1, x.1);
        }
    }

    #[inline(always)]
    unsafe fn read_masked<U: Element>(isa: R::Isa, mask: Self::Mask, first: *const U) -> Self {
        // SAFETY: the caller vouches for both halves.
        unsafe { Pair(R::read_masked(isa, mask.0, first), R::read_masked(isa, mask.1, first.wrapping_add(R::LANES))) }
    }

    #[inline(always)]
    unsafe fn write_masked<U: Element>(mask: Self::Mask, first: *mut U, x: Self) {
        // SAFETY: the caller vouches for both halves.
        unsafe {
            R::write_masked(mask.0, first, x.0);
            R::write_masked(mask.1, first.wrapping_add(R::LANES), x.1);
        }
    }

    #[inline(always)]
    unsafe fn read_packed<U: Element>(isa: R::Isa, mask: Self::Mask, first: *const U) -> Self {
        let second = first.wrapping_add(active_count::<R>(mask.0));
        // SAFETY: the caller vouches for both halves.
        unsafe { Pair(R::read_packed(isa, mask.0, first), R::read_packed(isa, mask.1, second)) }
    }

    #[inline(always)]
    unsafe fn write_packed<U: Element>(mask: Self::Mask, first: *mut U, x: Self) {
        // SAFETY: the caller vouches for both halves.
        unsafe {
            R::write_packed(mask.0, first, x.0);
            R::write_packed(mask.1, first.wrapping_add(active_count::<R>(mask.0)), x.1);
        }
    }

    #[inline(always)]
    unsafe fn gather<U: Element>(mask: Self::Mask, base: *const U, offsets: Self) -> Self {
        // SAFETY: the caller vouches for both halves.
        unsafe { Pair(R::gather(mask.0, base, offsets.0), R::gather(mask.1, base, offsets.1)) }
    }

    #[inline(always)]
    unsafe fn scatter<U: Element>(mask: Self::Mask, base: *mut U, offsets: Self, x: Self) {
        // SAFETY: the caller vouches for both halves.
        unsafe {
            R::scatter(mask.0, base, offsets.0, x.0);
            R::scatter(mask.1, base, offsets.1, x.1);
        }
    }
}

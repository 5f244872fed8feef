//! Accesses to memory one lane at a time, for elements and instruction sets that have nothing better. Each is safe under
//! the condition of [`Moves`].

use super::{Moves, ones};
use crate::Element;
use crate::element::Lane;
use crate::register::Register;

#[inline]
pub unsafe fn load<U: Element, L: Lane>(place: *const U) -> L {
    // SAFETY: the caller vouches for the memory.
    L::truncated(unsafe { place.read_unaligned() }.to_lane().into())
}

#[inline]
pub unsafe fn store<U: Element, L: Lane>(place: *mut U, lane: L) {
    // SAFETY: the caller vouches for the memory.
    unsafe { place.write_unaligned(U::from_lane(Lane::truncated(lane.into()))) }
}

/// `place` is given an active lane's rank among the active ones, and its index.
#[inline]
pub unsafe fn read<U: Element, R: Register>(isa: R::Isa, active: u64, place: impl Fn(usize, usize) -> *const U) -> R {
    let mut rank = 0;
    R::from_fn(isa, |lane| {
        if active >> lane & 1 == 0 {
            return Lane::truncated(0);
        }
        rank += 1;
        // SAFETY: the caller vouches for the places of the active lanes.
        unsafe { load(place(rank - 1, lane)) }
    })
}

#[inline]
pub unsafe fn write<U: Element, R: Register>(x: R, active: u64, place: impl Fn(usize, usize) -> *mut U) {
    for (rank, lane) in ones(active).enumerate() {
        // SAFETY: the caller vouches for the places of the active lanes.
        unsafe { store(place(rank, lane), x.lanes()[lane % R::LANES]) }
    }
}

#[inline(always)]
pub unsafe fn read_masked<U: Element, R: Moves>(isa: R::Isa, mask: R::Mask, first: *const U) -> R {
    let place = |_, lane| first.wrapping_add(lane);
    // SAFETY: the caller vouches for the active lanes.
    unsafe { if R::all(mask) { R::read(isa, first) } else { read(isa, R::mask_to_bits(mask), place) } }
}

#[inline(always)]
pub unsafe fn write_masked<U: Element, R: Moves>(mask: R::Mask, first: *mut U, x: R) {
    let place = |_, lane| first.wrapping_add(lane);
    // SAFETY: the caller vouches for the active lanes.
    unsafe { if R::all(mask) { R::write(first, x) } else { write(x, R::mask_to_bits(mask), place) } }
}

#[inline]
fn signed_lane<R: Register>(x: &R, lane: usize) -> isize {
    let spare = 64 - R::BITS;
    ((x.lanes()[lane % R::LANES].into() << spare) as i64 >> spare) as isize
}

#[inline(always)]
pub unsafe fn gather<U: Element, R: Register>(mask: R::Mask, base: *const U, offsets: R) -> R {
    let place = |_, lane| base.wrapping_offset(signed_lane(&offsets, lane));
    // SAFETY: the caller vouches for the active lanes.
    unsafe { read(offsets.isa(), R::mask_to_bits(mask), place) }
}

#[inline(always)]
pub unsafe fn scatter<U: Element, R: Register>(mask: R::Mask, base: *mut U, offsets: R, x: R) {
    // SAFETY: the caller vouches for the active lanes.
    unsafe { write(x, R::mask_to_bits(mask), |_, lane| base.wrapping_offset(signed_lane(&offsets, lane))) }
}

//! Sets aside, many at a time, the results that cannot be the worst.
//!
//! A result that lies k numbers from the correctly rounded one has an error of at most k + ½ ULP. Once a larger error
//! is known, it needs no closer look.

use crate::Column;
use bytemuck::Pod;
use std::ops::{BitAnd, BitXor, Sub};

/// Calls `suspect` with each index at which `got` may be more than `steps` + ½ ULP from the true value.
pub fn suspects(got: &Column, rounded: &Column, steps: u16, suspect: impl FnMut(usize)) {
    match got.width() {
        2 => scan::<u16>(got, rounded, steps, suspect),
        4 => scan::<u32>(got, rounded, steps, suspect),
        _ => scan::<u64>(got, rounded, steps, suspect),
    }
}

fn scan<T>(got: &Column, rounded: &Column, steps: u16, mut suspect: impl FnMut(usize))
where
    T: Pod + Ord + From<u16> + TryFrom<u64> + Sub<Output = T> + BitAnd<Output = T> + BitXor<Output = T>,
{
    const BLOCK: usize = 64;
    let masks = got.ty().format().map_or([0; 3], |format| {
        [(1 << format.fraction_bits()) - 1, format.encode(f64::INFINITY), u64::MAX >> (65 - format.bits())]
    });
    let [fraction, infinity, magnitude] = masks.map(|mask| T::try_from(mask).unwrap_or(T::zeroed()));
    // Without branches, so that it vectorises. Zero, infinity and the powers of two, where the unit changes and most
    // special cases lie, must be met exactly.
    let harmless = |(&got, &rounded): (&T, &T)| {
        let (got_nan, rounded_nan) = (got & magnitude > infinity, rounded & magnitude > infinity);
        let same_binade = (got ^ rounded <= fraction) & (rounded & fraction != T::zeroed());
        let near = got.max(rounded) - got.min(rounded) <= steps.into();
        (got == rounded) | (got_nan & rounded_nan) | (same_binade & near & !rounded_nan)
    };
    for (block, (got, rounded)) in got.view().chunks(BLOCK).zip(rounded.view().chunks(BLOCK)).enumerate() {
        if got == rounded || got.iter().zip(rounded).fold(true, |all, pair| all & harmless(pair)) {
            continue;
        }
        for (offset, pair) in got.iter().zip(rounded).enumerate() {
            if !harmless(pair) {
                suspect(block * BLOCK + offset);
            }
        }
    }
}

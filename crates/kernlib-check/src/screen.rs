//! Sets aside, many at a time, the results that cannot be the worst.
//!
//! A result that lies k numbers from the correctly rounded one has an error of at most k + ½ ULP. Once a larger error
//! is known, it needs no closer look. Of the other floats, most are cleared by one subtraction from the true value.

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
        // Two loops, as a branch on each verdict would be mispredicted.
        let mut verdicts = [true; BLOCK];
        verdicts.iter_mut().zip(got.iter().zip(rounded)).for_each(|(verdict, pair)| *verdict = harmless(pair));
        let (mut offsets, mut count) = ([0; BLOCK], 0);
        for (offset, is_harmless) in verdicts.into_iter().enumerate() {
            offsets[count % BLOCK] = offset;
            count += usize::from(!is_harmless);
        }
        offsets[..count].iter().for_each(|offset| suspect(block * BLOCK + offset));
    }
}

/// Whether `got` is plainly within `limit` ULP of `truth`: it is a normal number, in the same binade, and no special case.
pub fn is_float_within(got: f32, truth: f64, limit: f64) -> bool {
    const FRACTION: u32 = (1 << (f32::MANTISSA_DIGITS - 1)) - 1;
    let rounded = (truth as f32).to_bits();
    let unit = f64::from(f32::from_bits(got.abs().to_bits() & !FRACTION)) * f64::from(f32::EPSILON);
    let same_binade = got.to_bits() ^ rounded <= FRACTION && rounded & FRACTION != 0;
    got.is_normal() && same_binade && (f64::from(got) - truth).abs() < limit * unit
}

//! Looks through a block for unusual numbers. It reads them as integers, and so raises no flag.

use kernlib::by_name::Block;
use kernlib::{InstructionSet, Isa};
use std::ops::{BitAnd, BitOr, Not};
use std::slice;

/// The bits of a float.
pub trait Bits: Copy + Ord + From<u8> + BitAnd<Output = Self> + BitOr<Output = Self> + Not<Output = Self> {
    const SIGN: Self;
    const LEAST_NORMAL: Self;
    const INFINITY: Self;

    fn minus(self, other: Self) -> Self;

    #[inline(always)]
    fn magnitude(self) -> Self {
        self & !Self::SIGN
    }

    /// Has its sign bit set if the magnitude is below `low` or not below `high`.
    #[inline(always)]
    fn outside(self, low: Self, high: Self) -> Self {
        self.magnitude().minus(low) | high.minus(1.into()).minus(self.magnitude())
    }

    #[inline(always)]
    fn is_normal(self) -> bool {
        self.outside(Self::LEAST_NORMAL, Self::INFINITY) < Self::SIGN
    }
}

macro_rules! bits {
    ($($bits:ident $float:ident),+) => {$(
        impl Bits for $bits {
            const SIGN: Self = $float::to_bits(-0.0);
            const LEAST_NORMAL: Self = $float::MIN_POSITIVE.to_bits();
            const INFINITY: Self = $float::INFINITY.to_bits();

            #[inline(always)]
            fn minus(self, other: Self) -> Self {
                self.wrapping_sub(other)
            }
        }
    )+};
}

bits!(u32 f32, u64 f64);

/// The elements of `block` from `first` on.
///
/// # Safety
/// That must be one of its columns, of this width, which nothing writes while the slice is in use. NumPy aligns them.
#[inline(always)]
pub unsafe fn column<'a, T>(block: Block<'a>, first: *const u8) -> &'a [T] {
    // SAFETY: the caller vouches for it.
    unsafe { slice::from_raw_parts(first.cast(), block.len) }
}

/// Whether any of `results` is subnormal, or is zero though neither argument is zero, infinite or NaN.
#[inline(always)]
pub fn has_underflowed<B: Bits>(set: InstructionSet, results: &[B], x: &[B], y: &[B]) -> bool {
    !matches!(results, [only] if only.is_normal()) && has_underflowed_by_vectors(set, results, x, y)
}

kernlib::simd! {
    /// Whether any of `numbers` is zero, subnormal, infinite or NaN.
    pub dispatch fn has_abnormal<S: Isa, B: Bits>(_isa: S, numbers: &[B]) -> bool {
        numbers.iter().fold(B::from(0), |found, x| found | x.outside(B::LEAST_NORMAL, B::INFINITY)) >= B::SIGN
    }

    dispatch fn has_underflowed_by_vectors<S: Isa, B: Bits>(_isa: S, results: &[B], x: &[B], y: &[B]) -> bool {
        let tiny = |result: &B| result.magnitude().minus(B::LEAST_NORMAL);
        if results.iter().fold(B::from(0), |found, result| found | tiny(result)) < B::SIGN {
            return false;
        }
        let irregular = |x: &B| x.outside(1.into(), B::INFINITY);
        let each = results.iter().zip(x).zip(y).map(|((r, x), y)| tiny(r) & !(irregular(r) & (irregular(x) | irregular(y))));
        each.fold(B::from(0), B::bitor) >= B::SIGN
    }
}

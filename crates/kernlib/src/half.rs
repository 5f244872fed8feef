//! Floats of 16 bits.

use crate::element::{Held, Kind};
use crate::register::Register;
use crate::{Element, Portable, Vector};
use core::ops;

/// IEEE 754's binary16, which stable Rust lacks. It is laid out as its bits, like the `half` crate's `f16`.
///
/// Arithmetic is correctly rounded, on numbers and on [`Vector`]s. A signalling NaN turns quiet in a vector.
///
/// ```
/// use kernlib::F16;
///
/// assert_eq!((F16::from_f32(2048.0) + F16::from_f32(1.0)).to_f32(), 2048.0);
/// ```
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct F16(u16);

impl F16 {
    /// The number with these bits.
    pub const fn from_bits(bits: u16) -> Self {
        Self(bits)
    }

    /// The bits.
    pub const fn to_bits(self) -> u16 {
        self.0
    }

    /// The nearest to `value`, or of two the even one.
    #[inline]
    pub fn from_f32(value: f32) -> Self {
        Self::from_lane(value.to_bits())
    }

    /// The same number.
    #[inline]
    pub fn to_f32(self) -> f32 {
        f32::from_bits(self.to_lane())
    }

    /// The lesser. Beside a NaN, it is the other operand.
    #[inline]
    pub fn min(self, other: Self) -> Self {
        Vector::splat(Portable::NEW, self).min(other).lane(0)
    }

    /// The greater. Beside a NaN, it is the other operand.
    #[inline]
    pub fn max(self, other: Self) -> Self {
        Vector::splat(Portable::NEW, self).max(other).lane(0)
    }

    /// 1 / `self`.
    #[inline]
    pub fn recip(self) -> Self {
        Self::from_f32(self.to_f32().recip())
    }
}

impl Element for F16 {
    type Unsigned = u16;
}

/// A lane holds the `f32` of the same value. That has over twice the precision, so rounding twice does no harm.
impl Held for F16 {
    type Lane = u32;
    const KIND: Kind = Kind::Float;

    #[inline]
    fn to_lane(self) -> u32 {
        Self::decode(self.0.into())
    }

    #[inline]
    fn from_lane(lane: u32) -> Self {
        Self(Self::encode(lane) as u16)
    }

    #[inline(always)]
    fn wrap<R: Register>(x: R) -> R {
        Self::decode(Self::encode(x))
    }

    #[inline(always)]
    fn decode<R: Register>(bits: R) -> R {
        R::half_to_float(bits)
    }

    #[inline(always)]
    fn encode<R: Register>(x: R) -> R {
        R::float_to_half(x)
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident),+) => {$(
        impl ops::$operator for F16 {
            type Output = Self;

            #[inline]
            fn $method(self, other: Self) -> Self {
                Self::from_f32(ops::$operator::$method(self.to_f32(), other.to_f32()))
            }
        }
    )+};
}

arithmetic!(Add add, Sub sub, Mul mul, Div div);

impl ops::Neg for F16 {
    type Output = Self;

    #[inline]
    fn neg(self) -> Self {
        Self(self.0 ^ 1 << 15)
    }
}

/// Has a float of 16 bits convert, compare and print as its `to_f32` does.
macro_rules! like_its_f32 {
    ($ty:ty) => {
        impl From<$ty> for f32 {
            #[inline]
            fn from(number: $ty) -> Self {
                number.to_f32()
            }
        }

        impl PartialEq for $ty {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                self.to_f32() == other.to_f32()
            }
        }

        impl PartialOrd for $ty {
            #[inline]
            fn partial_cmp(&self, other: &Self) -> Option<core::cmp::Ordering> {
                self.to_f32().partial_cmp(&other.to_f32())
            }
        }

        impl core::fmt::Debug for $ty {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Debug::fmt(&self.to_f32(), f)
            }
        }

        impl core::fmt::Display for $ty {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                core::fmt::Display::fmt(&self.to_f32(), f)
            }
        }
    };
}
pub(crate) use like_its_f32;

like_its_f32!(F16);

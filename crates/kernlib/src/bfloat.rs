//! The top halves of `f32`s.

use crate::Element;
use crate::element::{Held, Kind};
use crate::register::Register;

/// A bfloat16, for the functions of [`narrow`](crate::narrow). It is laid out as its bits, like the `half` crate's `bf16`.
///
/// ```
/// assert_eq!(kernlib::BF16::from_f32(257.0).to_f32(), 256.0);
/// ```
#[derive(Clone, Copy, Default)]
#[repr(transparent)]
pub struct BF16(u16);

impl BF16 {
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
        InLanes::from_lane(value.to_bits()).0
    }

    /// The same number.
    #[inline]
    pub fn to_f32(self) -> f32 {
        f32::from_bits(InLanes(self).to_lane())
    }
}

crate::half::like_its_f32!(BF16);

/// A [`BF16`] in a vector, to convert it from and to other floats. It is private, as a cast from an integer would round twice.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd)]
#[repr(transparent)]
pub struct InLanes(BF16);

/// The bits that an `f32` has beyond a bfloat16's.
const EXTRA_FRACTION: u32 = 16;
const QUIET: u64 = 0x40;

impl Element for InLanes {
    type Unsigned = u16;
}

impl Held for InLanes {
    type Lane = u32;
    const KIND: Kind = Kind::Float;

    #[inline]
    fn to_lane(self) -> u32 {
        Self::decode(self.0.0.into())
    }

    #[inline]
    fn from_lane(lane: u32) -> Self {
        Self(BF16(Self::encode(lane) as u16))
    }

    #[inline(always)]
    fn wrap<R: Register>(x: R) -> R {
        Self::decode(Self::encode(x))
    }

    #[inline(always)]
    fn decode<R: Register>(bits: R) -> R {
        R::shl_by(bits, EXTRA_FRACTION)
    }

    #[inline(always)]
    fn encode<R: Register>(x: R) -> R {
        let cut = R::ushr_by(x, EXTRA_FRACTION);
        let to_even = R::add(R::and(cut, x.constant(1)), x.constant((1 << (EXTRA_FRACTION - 1)) - 1));
        R::select(R::feq(x, x), R::ushr_by(R::add(x, to_even), EXTRA_FRACTION), R::or(cut, x.constant(QUIET)))
    }
}

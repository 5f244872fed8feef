//! The Rust types that stand for the types of symbolic values.

use crate::{Format, Primitive, Type};
use half::f16;

/// A type that a [`Val`](super::Val) can have.
pub trait Kind: Copy + Send + Sync + 'static {
    /// The type in OpenCL C.
    const PRIMITIVE: Primitive;
    /// The type in the IR.
    const TYPE: Type = Type::Scalar(Self::PRIMITIVE.scalar());
    /// The width in bits.
    const WIDTH: i64 = Self::PRIMITIVE.bits() as i64;
}

/// A type with bit operations: `bool` or an integer.
pub trait Logic: Kind {}

/// A type with arithmetic.
pub trait Number: Kind {
    /// The signed integer of this width.
    type Signed: Int<Signed = Self::Signed, Unsigned = Self::Unsigned>;
    /// The unsigned integer of this width.
    type Unsigned: Int<Signed = Self::Signed, Unsigned = Self::Unsigned>;
}

/// An integer type. Its constants are written as `i64`, and cut to its width.
pub trait Int: Number + Logic {
    /// Whether it has negative values.
    const SIGNED: bool = Self::PRIMITIVE.is_signed();
    /// The least value.
    const LEAST: i64 = if Self::SIGNED { -1 << (Self::WIDTH - 1) } else { 0 };
    /// The greatest value; as bits for `u64`.
    const GREATEST: i64 = (u64::MAX >> (64 - Self::WIDTH + Self::SIGNED as i64)) as i64;
}

/// A floating-point type. Its constants are written as `f64`, and rounded to it.
pub trait Float: Number {
    /// The format.
    const FORMAT: Format = Self::PRIMITIVE.format().expect("floats have a format");
    /// The stored bits of the significand, without its leading one.
    const FRACTION_BITS: i64 = Self::FORMAT.fraction_bits() as i64;
    /// The exponent of the largest finite number, which is also the bias.
    const MAX_EXPONENT: i64 = Self::FORMAT.max_exponent() as i64;
    /// The exponent of the smallest normal number.
    const MIN_EXPONENT: i64 = 1 - Self::MAX_EXPONENT;
    /// The sign bit.
    const SIGN_MASK: i64 = -1 << (Self::WIDTH - 1);
    /// The stored bits of the significand.
    const FRACTION_MASK: i64 = (1 << Self::FRACTION_BITS) - 1;
    /// The bits of the exponent, which are also those of infinity.
    const EXPONENT_MASK: i64 = !(Self::SIGN_MASK | Self::FRACTION_MASK);
    /// The smallest normal number.
    const MIN_NORMAL: f64 = power_of_two(Self::MIN_EXPONENT);
    /// The largest finite number.
    const MAX_FINITE: f64 = power_of_two(Self::MAX_EXPONENT) * (2.0 - power_of_two(-Self::FRACTION_BITS));

    /// The number of this type nearest to `value`.
    fn nearest(value: f64) -> f64 {
        Self::FORMAT.decode(Self::FORMAT.encode(value))
    }

    /// The bits of the number of this type nearest to `value`.
    fn bits_of(value: f64) -> i64 {
        Self::FORMAT.encode(value) as i64
    }
}

/// 2^exponent, for an exponent of a normal `f64`.
pub const fn power_of_two(exponent: i64) -> f64 {
    f64::from_bits(((exponent + f64::MAX_EXPONENT) << f64::FRACTION_BITS) as u64)
}

impl Kind for bool {
    const PRIMITIVE: Primitive = Primitive::Bool;
}

impl Logic for bool {}

macro_rules! numbers {
    ($($rust:ty: $primitive:ident, $signed:ty, $unsigned:ty, $($class:ident)+;)+) => {$(
        impl Kind for $rust {
            const PRIMITIVE: Primitive = Primitive::$primitive;
        }
        impl Number for $rust {
            type Signed = $signed;
            type Unsigned = $unsigned;
        }
        $(impl $class for $rust {})+
    )+};
}

numbers! {
    i8: Char, i8, u8, Int Logic;
    u8: UChar, i8, u8, Int Logic;
    i16: Short, i16, u16, Int Logic;
    u16: UShort, i16, u16, Int Logic;
    i32: Int, i32, u32, Int Logic;
    u32: UInt, i32, u32, Int Logic;
    i64: Long, i64, u64, Int Logic;
    u64: ULong, i64, u64, Int Logic;
    f16: Half, i16, u16, Float;
    f32: Float, i32, u32, Float;
    f64: Double, i64, u64, Float;
}

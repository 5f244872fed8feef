//! OpenCL C's scalar types, which unlike the IR's have a sign.

use crate::{Format, Scalar};
use std::fmt;

/// A scalar type of OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[allow(missing_docs, reason = "each variant is the OpenCL type of its name")]
pub enum Primitive {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Half,
    Float,
    Double,
}

impl Primitive {
    /// The integer types.
    pub const INTEGERS: [Self; 8] =
        [Self::Char, Self::UChar, Self::Short, Self::UShort, Self::Int, Self::UInt, Self::Long, Self::ULong];

    /// The floating-point types.
    pub const FLOATS: [Self; 3] = [Self::Half, Self::Float, Self::Double];

    /// The integer and floating-point types.
    pub fn numbers() -> impl Iterator<Item = Self> + Clone {
        Self::INTEGERS.into_iter().chain(Self::FLOATS)
    }

    /// The name in OpenCL C.
    pub const fn name(self) -> &'static str {
        ["bool", "char", "uchar", "short", "ushort", "int", "uint", "long", "ulong", "half", "float", "double"]
            [self as usize]
    }

    /// The width in bits.
    pub const fn bits(self) -> u32 {
        [1, 8, 8, 16, 16, 32, 32, 64, 64, 16, 32, 64][self as usize]
    }

    /// Whether this is a signed integer.
    pub const fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    /// The format, if this is a floating-point type.
    pub const fn format(self) -> Option<Format> {
        match self {
            Self::Half => Some(Format::Half),
            Self::Float => Some(Format::Single),
            Self::Double => Some(Format::Double),
            _ => None,
        }
    }

    /// The IR type that holds it.
    pub const fn scalar(self) -> Scalar {
        match self.format() {
            Some(format) => Scalar::Float(format),
            None => Scalar::Int(self.bits() as u16),
        }
    }
}

impl fmt::Display for Primitive {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

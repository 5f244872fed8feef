//! The types that a lane can have.

use crate::math::Math;
use crate::register::{Moves, Narrow, Register};
use crate::{Isa, Mask};
use core::fmt::Debug;

/// A type that the lanes of a [`Vector`](crate::Vector) can have: an integer of 8 to 64 bits, [`F16`](crate::F16), `f32`
/// or `f64`.
pub trait Element: Held + Copy + Default + PartialOrd + Debug + Send + Sync + 'static {
    /// The unsigned integer of this width.
    type Unsigned: Integer + Held<Lane = Self::Lane>;
}

/// An integer of 8 to 64 bits.
pub trait Integer: Element + Ord + From<bool> {
    /// The least value.
    const MIN: Self;
    /// The greatest value.
    const MAX: Self;
}

/// `f32` or `f64`. In a formula that is generic over it, write a constant as `T::from(0.5)`.
pub trait Float: Element + From<f32> + Into<f64> {
    #[doc(hidden)]
    type Math<S: Isa>: Math<Self>;
}

/// How the bits of a lane are read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Signed,
    Unsigned,
    Float,
}

/// How an element sits in a register. One of 8 or 16 bits is extended to 32, which with equal lane counts costs little.
pub trait Held: Sized {
    type Lane: Lane;
    const KIND: Kind;
    const BITS: u32 = 8 * size_of::<Self>() as u32;
    /// Whether it takes up a whole lane.
    const FILLS_LANE: bool = size_of::<Self>() == size_of::<Self::Lane>();

    fn to_lane(self) -> Self::Lane;
    fn from_lane(lane: Self::Lane) -> Self;

    /// Cuts each lane to this type's width, and extends it again.
    #[inline(always)]
    fn wrap<R: Register>(x: R) -> R {
        if const { Self::FILLS_LANE } {
            return x;
        }
        let spare = R::BITS - Self::BITS;
        let top = R::shl_by(x, spare);
        if Self::KIND == Kind::Signed { R::sshr_by(top, spare) } else { R::ushr_by(top, spare) }
    }

    /// The elements whose bits in memory are those of each lane.
    #[inline(always)]
    fn decode<R: Register>(bits: R) -> R {
        Self::wrap(bits)
    }

    /// The bits that each element has in memory, at the bottom of its lane.
    #[inline(always)]
    fn encode<R: Register>(x: R) -> R {
        x
    }
}

/// The bits of a lane: `u32` or `u64`.
pub trait Lane: Register<Lane = Self> + Into<u64> + 'static {
    /// The register of this width among `N` and its wide form.
    type In<N: Narrow<Lane = u32>>: Moves<Isa = N::Isa, Lane = Self>;

    fn truncated(bits: u64) -> Self;
    fn to_mask<S: Isa>(isa: S, mask: MaskOf<Self, S>) -> Mask<S>;
    fn from_mask<S: Isa>(mask: Mask<S>) -> MaskOf<Self, S>;
}

/// The register that holds a vector of `T`.
pub type RegisterOf<T, S> = <<T as Held>::Lane as Lane>::In<<S as crate::isa::Backend>::Narrow>;

/// The mask of a register of lanes `L`.
pub type MaskOf<L, S> = <<L as Lane>::In<<S as crate::isa::Backend>::Narrow> as Register>::Mask;

impl Lane for u32 {
    type In<N: Narrow<Lane = u32>> = N;

    #[inline]
    fn truncated(bits: u64) -> Self {
        bits as u32
    }

    #[inline(always)]
    fn to_mask<S: Isa>(isa: S, narrow: MaskOf<Self, S>) -> Mask<S> {
        Mask { isa, narrow, wide: S::Narrow::mask_widen(narrow) }
    }

    #[inline(always)]
    fn from_mask<S: Isa>(mask: Mask<S>) -> MaskOf<Self, S> {
        mask.narrow
    }
}

impl Lane for u64 {
    type In<N: Narrow<Lane = u32>> = N::Wide;

    #[inline]
    fn truncated(bits: u64) -> Self {
        bits
    }

    #[inline(always)]
    fn to_mask<S: Isa>(isa: S, wide: MaskOf<Self, S>) -> Mask<S> {
        Mask { isa, narrow: S::Narrow::mask_narrow(wide), wide }
    }

    #[inline(always)]
    fn from_mask<S: Isa>(mask: Mask<S>) -> MaskOf<Self, S> {
        mask.wide
    }
}

macro_rules! elements {
    ($($ty:ident: $kind:ident, $unsigned:ident in $lane:ident;)+) => {$(
        impl Element for $ty {
            type Unsigned = $unsigned;
        }

        impl Held for $ty {
            type Lane = $lane;
            const KIND: Kind = Kind::$kind;

            #[inline]
            fn to_lane(self) -> $lane {
                elements!(@bits $kind self) as $lane
            }

            #[inline]
            fn from_lane(lane: $lane) -> Self {
                Self::from_ne_bytes((lane as $unsigned).to_ne_bytes())
            }
        }

        elements!(@class $kind $ty);
    )+};
    (@bits Float $x:ident) => { $x.to_bits() };
    (@bits $kind:ident $x:ident) => { $x };
    (@class Float $ty:ident) => { impl Float for $ty { type Math<S: Isa> = S::Math; } };
    (@class $kind:ident $ty:ident) => { impl Integer for $ty { const MIN: Self = $ty::MIN; const MAX: Self = $ty::MAX; } };
}

elements! {
    i8: Signed, u8 in u32;
    u8: Unsigned, u8 in u32;
    i16: Signed, u16 in u32;
    u16: Unsigned, u16 in u32;
    i32: Signed, u32 in u32;
    u32: Unsigned, u32 in u32;
    i64: Signed, u64 in u64;
    u64: Unsigned, u64 in u64;
    f32: Float, u32 in u32;
    f64: Float, u64 in u64;
}

//! A truth value per lane.

use crate::element::{Lane, MaskOf, RegisterOf};
use crate::register::{Bitwise, Register};
use crate::{Element, Isa, Operand, Vector};
use core::{fmt, ops};

/// A truth value for each of the lanes of `S`, as comparisons give. It goes with vectors of every element type.
#[derive(Clone, Copy)]
pub struct Mask<S: Isa> {
    pub(crate) isa: S,
    // The same truth values, for registers of either width. The optimiser drops the form that nothing reads.
    pub(crate) narrow: MaskOf<u32, S>,
    pub(crate) wide: MaskOf<u64, S>,
}

impl<S: Isa> Mask<S> {
    /// The mask with `value` in every lane.
    #[inline(always)]
    pub fn splat(isa: S, value: bool) -> Self {
        Self::from_bits(isa, if value { u64::MAX } else { 0 })
    }

    /// The mask whose lane `i` is bit `i` of `bits`.
    #[inline(always)]
    pub fn from_bits(isa: S, bits: u64) -> Self {
        u32::to_mask(isa, S::Narrow::mask_from_bits(isa.base(), bits))
    }

    /// The integer whose bit `i` is lane `i`.
    #[inline(always)]
    pub fn to_bits(self) -> u64 {
        S::Narrow::mask_to_bits(self.narrow)
    }

    /// The instruction set.
    #[inline(always)]
    pub fn isa(self) -> S {
        self.isa
    }

    /// Whether some lane is true.
    #[inline(always)]
    pub fn any(self) -> bool {
        S::Narrow::any(self.narrow)
    }

    /// Whether every lane is true.
    #[inline(always)]
    pub fn all(self) -> bool {
        S::Narrow::all(self.narrow)
    }

    /// Whether no lane is true.
    #[inline(always)]
    pub fn none(self) -> bool {
        !self.any()
    }

    /// `if_true` in the lanes that are true, and `if_false` in the others.
    #[inline(always)]
    pub fn select<T: Element>(self, if_true: impl Operand<T, S>, if_false: impl Operand<T, S>) -> Vector<T, S> {
        let (if_true, if_false) = (if_true.vector(self.isa), if_false.vector(self.isa));
        if_true.with(RegisterOf::<T, S>::select(T::Lane::from_mask(self), if_true.register, if_false.register))
    }
}

impl<S: Isa> ops::Not for Mask<S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self { isa: self.isa, narrow: Bitwise::not(self.narrow), wide: Bitwise::not(self.wide) }
    }
}

macro_rules! logic {
    ($($operator:ident $method:ident, $assign:ident $assign_method:ident: $op:ident;)+) => {$(
        impl<S: Isa> ops::$operator for Mask<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Self) -> Self {
                let (narrow, wide) = (Bitwise::$op(self.narrow, other.narrow), Bitwise::$op(self.wide, other.wide));
                Self { isa: self.isa, narrow, wide }
            }
        }

        impl<S: Isa> ops::$assign for Mask<S> {
            #[inline(always)]
            fn $assign_method(&mut self, other: Self) {
                *self = ops::$operator::$method(*self, other);
            }
        }
    )+};
}

logic! {
    BitAnd bitand, BitAndAssign bitand_assign: and;
    BitOr bitor, BitOrAssign bitor_assign: or;
    BitXor bitxor, BitXorAssign bitxor_assign: xor;
}

impl<S: Isa> fmt::Debug for Mask<S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries((0..S::LANES).map(|lane| self.to_bits() >> lane & 1 != 0)).finish()
    }
}

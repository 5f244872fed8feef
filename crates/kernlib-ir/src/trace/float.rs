//! Operations on symbolic floats.

use super::{Float, Int, Operand, Val, profile};
use crate::{Binary, Estimate, Flags, Op, Unary};

impl<F: Float> Val<F> {
    /// self·factor + addend, rounded once. Only for a profile with `fma`.
    pub fn fma(self, factor: impl Operand<F>, addend: impl Operand<F>) -> Self {
        assert!(profile().fma, "this profile has no fused multiply-add");
        Self::apply(Op::Fma, &[self.erase(), factor.val().erase(), addend.val().erase()])
    }

    /// self·factor + addend: fused if the profile can, and otherwise rounded twice.
    pub fn mad(self, factor: impl Operand<F>, addend: impl Operand<F>) -> Self {
        if profile().fma { self.fma(factor, addend) } else { self * factor + addend }
    }

    /// The hardware's approximation of a function, if the profile has one.
    pub fn estimate(self, estimate: Estimate) -> Option<Self> {
        profile().estimates.correct_bits(estimate, F::FORMAT)?;
        Some(Self::apply(Op::Estimate(estimate), &[self.erase()]))
    }

    /// The magnitude.
    pub fn abs(self) -> Self {
        self.unary(Unary::FAbs)
    }

    /// The magnitude with the sign bit of `sign`.
    pub fn copysign(self, sign: impl Operand<F>) -> Self {
        self.binary(Binary::CopySign, sign)
    }

    /// The square root, correctly rounded if the profile has `exact_division`.
    pub fn sqrt(self) -> Self {
        self.unary(Unary::Sqrt)
    }

    /// Rounds down to an integer.
    pub fn floor(self) -> Self {
        self.unary(Unary::Floor)
    }

    /// Rounds up to an integer.
    pub fn ceil(self) -> Self {
        self.unary(Unary::Ceil)
    }

    /// Rounds toward zero to an integer.
    pub fn trunc(self) -> Self {
        self.unary(Unary::Trunc)
    }

    /// Rounds to the nearest integer, ties to even.
    pub fn round_even(self) -> Self {
        self.unary(Unary::RoundEven)
    }

    /// [`Unary::Exponent`]. Only for a profile with `exponent_instructions`.
    pub fn exponent(self) -> Self {
        self.unary(Unary::Exponent)
    }

    /// [`Unary::Mantissa`]. Only for a profile with `exponent_instructions`.
    pub fn mantissa(self) -> Self {
        self.unary(Unary::Mantissa)
    }

    /// [`Unary::NearOne`]. Only for a profile with `exponent_instructions`.
    pub fn near_one(self) -> Self {
        self.unary(Unary::NearOne)
    }

    /// [`Binary::Scale`]. Only for a profile with `exponent_instructions`.
    pub fn scale(self, exponent: impl Operand<F>) -> Self {
        self.binary(Binary::Scale, exponent)
    }

    /// Rounds toward zero to an `I`. Cheaper than [`cast`](Self::cast), as a number out of range gives any value.
    pub fn cast_in_range<I: Int>(self) -> Val<I> {
        self.convert(Flags::IN_RANGE)
    }

    /// Whether this is a NaN.
    pub fn is_nan(self) -> Val<bool> {
        self.differs(self)
    }

    /// Whether this is an infinity.
    pub fn is_infinite(self) -> Val<bool> {
        self.abs().equals(f64::INFINITY)
    }

    /// Whether this is neither an infinity nor a NaN.
    pub fn is_finite(self) -> Val<bool> {
        self.abs().below(f64::INFINITY)
    }

    /// Whether the sign bit is set, as it is for -0.
    pub fn sign_bit(self) -> Val<bool> {
        self.signed_bits().below(0)
    }
}

//! Rounding to integers and scaling by powers of two, without the slow conversion instructions.

use kernlib_ir::trace::*;

/// A number rounded to a few fraction bits by adding a constant so large that the others fall off the end.
/// It must be below 2^(FRACTION_BITS − 1) units.
#[derive(Clone, Copy)]
pub struct Rounded<F: Float> {
    /// The rounded number.
    pub value: Val<F>,
    /// Its count of units in the low bits, in two's complement.
    pub bits: Val<F::Unsigned>,
    fraction_bits: i64,
}

impl<F: Float> Rounded<F> {
    /// x·factor, rounded to a multiple of 2^-fraction_bits.
    pub fn product(x: Val<F>, factor: impl Operand<F>, fraction_bits: i64) -> Self {
        let is_one = factor.val().erase().constant_bits() == Some(F::bits_of(1.0) as u64);
        let shift = 1.5 * power_of_two(F::FRACTION_BITS - fraction_bits);
        let shifted = if is_one { x + shift } else { x.mad(factor, shift) };
        Self { value: shifted - shift, bits: shifted.bits(), fraction_bits }
    }

    /// Its floor, in the place of a float's exponent.
    pub fn as_exponent(self) -> Val<F::Unsigned> {
        let aligned = self.bits << (F::FRACTION_BITS - self.fraction_bits);
        if self.fraction_bits == 0 { aligned } else { aligned & !F::FRACTION_MASK }
    }

    /// y·2^⌊self⌋, where both y and the result are normal.
    pub fn scale_normal(self, y: Val<F>) -> Val<F> {
        if profile().exponent_instructions {
            y.scale(self.value)
        } else {
            (y.bits() + self.as_exponent()).reinterpret()
        }
    }

    /// As [`scale`](Self::scale) but cheaper, for an exponent from 1.5·MIN_EXPONENT to 0 and a y of moderate size.
    pub fn scale_down(self, y: Val<F>) -> Val<F> {
        if profile().exponent_instructions {
            return y.scale(self.value);
        }
        let lift = power_of_two(F::MAX_EXPONENT / 2);
        y * (self.as_exponent() + F::bits_of(lift)).reinterpret::<F>() * lift.recip()
    }

    /// y·2^⌊self⌋, which may overflow or be subnormal. Each half of the exponent must be that of a normal number.
    pub fn scale(self, y: Val<F>) -> Val<F> {
        if profile().exponent_instructions {
            return y.scale(self.value);
        }
        let half = Self::product(self.value, 0.5, 0).as_exponent();
        let power = |exponent: Val<F::Unsigned>| (exponent + F::bits_of(1.0)).reinterpret::<F>();
        y * power(half) * power(self.as_exponent() - half)
    }
}

/// A positive normal x as (k, m), where x = 2^k·m and least ≤ m < 2·least. `least` lies between 1/2 and 1.
pub fn split_normal<F: Float>(x: Val<F>, least: f64) -> (Val<F>, Val<F>) {
    // Whole upper words keep a GPU from touching the lower ones.
    let least = F::bits_of(least) & (-1 << (F::WIDTH - 32));
    let offset = x.bits() + (F::bits_of(1.0) - least);
    (unbiased(offset >> F::FRACTION_BITS), ((offset & F::FRACTION_MASK) + least).reinterpret())
}

/// The exponent that a float's exponent `field` stands for.
pub fn unbiased<F: Float>(field: Val<F::Unsigned>) -> Val<F> {
    let integers = power_of_two(F::FRACTION_BITS);
    (field + F::bits_of(integers)).reinterpret::<F>() - (integers + F::MAX_EXPONENT as f64)
}

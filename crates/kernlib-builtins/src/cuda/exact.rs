//! Functions that make no error.

use super::Form;
use crate::Definition;
use crate::math::kit::*;
use kernlib_ir::trace::*;

pub fn forms() -> Vec<Form> {
    [forms_at::<f32>(), forms_at::<f64>()].into_iter().flatten().collect()
}

fn forms_at<F: Float>() -> [Form; 3] {
    [
        ("frexp", Definition::new(frexp::<F>)),
        ("ilogb", Definition::new(ilogb::<F>)),
        ("logb", Definition::new(logb::<F>)),
    ]
}

/// A number that is cut to the integer nearest to x, with ties away from zero.
pub fn half_further<F: Float>(x: Val<F>) -> Val<F> {
    x + Val::<F>::with_bits(F::bits_of(0.5) - 1).copysign(x)
}

/// x with a subnormal lifted among the normal numbers, its binary exponent, and whether it has one.
fn normalised<F: Float>(x: Val<F>) -> (Val<F>, Val<i32>, Val<bool>) {
    let (is_tiny, lift) = (magnitude_below(x, F::MIN_NORMAL), F::FRACTION_BITS + 1);
    let (x, bias) = if keeps_subnormals::<F>() {
        (x * is_tiny.select(power_of_two(lift), 1.0), is_tiny.select(F::MAX_EXPONENT + lift, F::MAX_EXPONENT))
    } else {
        (x, Val::new(F::MAX_EXPONENT))
    };
    let field = (x.bits() >> F::FRACTION_BITS).cast::<u32>() & (2 * F::MAX_EXPONENT + 1);
    (x, field.signed_bits() - bias, (field - 1).below(2 * F::MAX_EXPONENT))
}

fn frexp<F: Float>(x: Val<F>) -> (Val<F>, Val<i32>) {
    let (x, exponent, is_regular) = normalised(x);
    let mantissa = (x.bits() & !F::EXPONENT_MASK | F::bits_of(0.5)).reinterpret();
    select(is_regular, (mantissa, exponent + 1), (x, Val::new(0)))
}

/// CUDA gives a NaN the exponent of zero.
fn ilogb<F: Float>(x: Val<F>) -> Val<i32> {
    let (_, exponent, is_regular) = normalised(x);
    is_regular.select(exponent, x.is_infinite().select(i32::GREATEST, i32::LEAST))
}

fn logb<F: Float>(x: Val<F>) -> Val<F> {
    let (x, exponent, is_regular) = normalised(x);
    is_regular.select(exponent.cast::<F>(), magnitude_below(x, 1.0).select(f64::NEG_INFINITY, x.abs()))
}

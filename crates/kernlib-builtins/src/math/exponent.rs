//! Taking a float apart and putting it together. Subnormals pass through integers, so no machine flushes them.

use super::kit::{is_positive_normal, keeps_subnormals, unbiased};
use crate::{Builtin, Limit, at, floats};
use kernlib_ir::trace::*;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("frexp", "The m and e for which x = m·2^e and ½ ≤ |m| < 1.", Limit::Exact, floats!(frexp)),
        Builtin::new("ilogb", "The binary exponent of x, as an integer.", Limit::Exact, floats!(ilogb)),
        Builtin::new("logb", "The binary exponent of x.", Limit::Exact, floats!(logb)),
        Builtin::new("ldexp", "x·2^n.", Limit::Exact, floats!(ldexp)).with_scalars(&[1]),
        Builtin::new("nan", "A quiet NaN that carries a code.", Limit::Exact, at!(nan: f16 f32 f64)),
    ]
}

fn frexp<F: Float>(x: Val<F>) -> (Val<F>, Val<i32>) {
    let mantissa: Val<F> = (x.bits() & !F::EXPONENT_MASK | F::bits_of(0.5)).reinterpret();
    unless_rare(is_normal(x), (mantissa, exponent_field(x).cast::<i32>() - (F::MAX_EXPONENT - 1)), || {
        let (mantissa, exponent) = decompose(x);
        select(is_finite_nonzero(x), (mantissa * 0.5, exponent.cast::<i32>() + 1), (unscaled(x), Val::new(0)))
    })
}

fn ilogb<F: Float>(x: Val<F>) -> Val<i32> {
    unless_rare(is_normal(x), exponent_field(x).cast::<i32>() - F::MAX_EXPONENT, || {
        raise(Exception::Invalid, !is_finite_nonzero(x));
        let special = x.equals(0.0).select(i32::LEAST, i32::GREATEST);
        is_finite_nonzero(x).select(decompose(x).1.cast::<i32>(), special)
    })
}

fn logb<F: Float>(x: Val<F>) -> Val<F> {
    let raise_at_pole = || raise(Exception::DivideByZero, x.equals(0.0));
    if profile().exponent_instructions {
        raise_at_pole();
        return x.exponent();
    }
    unless_rare(is_normal(x), unbiased::<F>(exponent_field(x)), || {
        raise_at_pole();
        let special = x.equals(0.0).select(f64::NEG_INFINITY, x.abs());
        is_finite_nonzero(x).select(decompose(x).1.cast::<i32>().cast::<F>(), special)
    })
}

fn is_normal<F: Float>(x: Val<F>) -> Val<bool> {
    is_positive_normal((x.bits() & F::EXPONENT_MASK).reinterpret::<F>())
}

fn exponent_field<F: Float>(x: Val<F>) -> Val<F::Unsigned> {
    (x.bits() & F::EXPONENT_MASK) >> F::FRACTION_BITS
}

pub fn ldexp<F: Float>(x: Val<F>, n: Val<i32>) -> Val<F> {
    if profile().exponent_instructions {
        return x.scale(n.cast::<F>());
    }
    let is_one_factor = (n - F::MIN_EXPONENT).bits().at_most(F::MAX_EXPONENT - F::MIN_EXPONENT);
    let product = x * harmless(is_one_factor, two_to::<F>(n.cast()), 1.0);
    let ordinary =
        if keeps_subnormals::<F>() { is_one_factor } else { is_one_factor & product.abs().at_least(F::MIN_NORMAL) };
    unless_rare(ordinary, product, || {
        let (mantissa, exponent) = decompose(x);
        let n = n.clamp(-4 * F::MAX_EXPONENT, 4 * F::MAX_EXPONENT).cast::<F::Signed>();
        let scaled = scale_rounded(mantissa, Val::new(0), exponent + n);
        raise(Exception::Overflow, is_finite_nonzero(x) & scaled.is_infinite());
        is_finite_nonzero(x).select(scaled, unscaled(x))
    })
}

/// A zero, an infinity or a NaN. A machine that flushes may also bring a subnormal here, by flushing its magnitude,
/// and must then flush the result too.
fn unscaled<F: Float>(x: Val<F>) -> Val<F> {
    if keeps_subnormals::<F>() { x } else { x + x }
}

fn nan<F: Float>(code: Val<F::Unsigned>) -> Val<F> {
    let quiet = 1 << (F::FRACTION_BITS - 1);
    (code & F::FRACTION_MASK | F::EXPONENT_MASK | quiet).reinterpret()
}

/// 2^n, for the exponent of a normal number.
pub fn two_to<F: Float>(n: Val<F::Signed>) -> Val<F> {
    ((n + F::MAX_EXPONENT) << F::FRACTION_BITS).reinterpret()
}

/// Whether x is normal or subnormal.
pub fn is_finite_nonzero<F: Float>(x: Val<F>) -> Val<bool> {
    (x.abs().bits() - 1).below(F::EXPONENT_MASK - 1)
}

/// The m and e for which x = m·2^e and 1 ≤ |m| < 2. For zero, e is less than for any other number; for an infinity or a
/// NaN, greater.
pub fn decompose<F: Float>(x: Val<F>) -> (Val<F>, Val<F::Signed>) {
    let with_exponent_zero = |x: Val<F>| (x.bits() & F::FRACTION_MASK | F::bits_of(1.0)).reinterpret::<F>();
    let has_exponent = x.bits().has_any(F::EXPONENT_MASK);
    // The second is a subnormal x in units of the smallest normal number.
    let normal = has_exponent.select(x.abs(), with_exponent_zero(x) - 1.0);
    let bias = has_exponent.select(F::MAX_EXPONENT, F::MAX_EXPONENT - F::MIN_EXPONENT);
    (with_exponent_zero(normal).copysign(x), (normal.bits() >> F::FRACTION_BITS).signed_bits() - bias)
}

/// x·2^n for a normal x, rounded once however small it is. If x was itself rounded, `side` is 1 or -1 as the true
/// magnitude is greater or less, and otherwise 0.
pub fn scale_rounded<F: Float>(x: Val<F>, side: Val<F::Signed>, n: Val<F::Signed>) -> Val<F> {
    const GUARD_BITS: i64 = 2;
    let field = (x.abs().bits() >> F::FRACTION_BITS).signed_bits() + n;
    let significand = x.signed_bits() & F::FRACTION_MASK | 1 << F::FRACTION_BITS;
    let significand = ((significand << GUARD_BITS) + side).bits();
    let lost_bits = ((1 - field).clamp(0, F::FRACTION_BITS + 2) + GUARD_BITS).bits();
    let nearly_half = (Val::new(1) << (lost_bits - 1)) - 1;
    let rounded = (significand + nearly_half + (significand >> lost_bits & 1)) >> lost_bits;
    // The significand's leading one adds the last unit to the exponent.
    let magnitude = ((field - 1).max(0).bits() << F::FRACTION_BITS) + rounded;
    let magnitude = field.above(2 * F::MAX_EXPONENT).select(F::EXPONENT_MASK, magnitude);
    (magnitude | x.bits() & F::SIGN_MASK).reinterpret()
}

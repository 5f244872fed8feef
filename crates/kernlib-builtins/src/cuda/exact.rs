//! Functions that make no error.

use super::{Form, estimate, form_of, upper_magnitude};
use crate::Definition;
use crate::math::kit::*;
use crate::math::{compare, exponent, remainder};
use kernlib_ir::{Estimate, Profile, trace::*};

pub fn forms() -> Vec<Form> {
    // The code that keeps subnormals works on their bits, so it is right in either mode, and the quicker.
    let ldexp = |x: Val<f32>, n| with_profile(Profile { subnormals: true, ..profile() }, || exponent::ldexp(x, n));
    vec![
        ("frexp", Definition::new(frexp::<f32>)),
        ("frexp", Definition::new(frexp::<f64>)),
        ("ilogb", Definition::new(ilogb::<f32>)),
        ("ilogb", Definition::new(ilogb::<f64>)),
        ("ldexp", Definition::new(ldexp)),
        form_of("logb", float_logb),
        form_of("logb", double_logb),
        ("nextafter", Definition::new(nextafter)),
        ("remainder", Definition::new(|x: Val<f32>, y| remquo(x, y, false).0)),
        ("remainder", Definition::new(|x: Val<f64>, y| remquo(x, y, false).0)),
        ("remquo", Definition::new(|x: Val<f32>, y| remquo(x, y, true))),
        ("remquo", Definition::new(|x: Val<f64>, y| remquo(x, y, true))),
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
    // A client that asks for flushing may still have arithmetic that keeps subnormals.
    let flushed = || x.abs().below(F::MIN_NORMAL).select(Val::new(0.0).copysign(x), x);
    let irregular = if keeps_subnormals::<F>() { x } else { flushed() };
    select(is_regular, (mantissa, exponent + 1), (irregular, Val::new(0)))
}

/// CUDA gives a NaN the exponent of zero.
fn ilogb<F: Float>(x: Val<F>) -> Val<i32> {
    let (_, exponent, is_regular) = normalised(x);
    is_regular.select(exponent, x.is_infinite().select(i32::GREATEST, i32::LEAST))
}

/// The logarithm of the exponent's bits alone, which also has the right limits.
fn float_logb(x: Val<f32>) -> Val<f32> {
    let (is_tiny, lift) = (x.abs().below(f32::MIN_NORMAL), 24);
    let if_tiny = |lifted, usual| if profile().subnormals { is_tiny.select(lifted, usual) } else { usual };
    let power: Val<f32> = (if_tiny(x * power_of_two(lift), x).bits() & f32::EXPONENT_MASK).reinterpret();
    let exponent = Rounded::product(estimate(power, Estimate::Log2), 1.0, 0).value;
    x.is_nan().select(x, if_tiny(exponent - lift as f64, exponent))
}

fn double_logb(x: Val<f64>) -> Val<f64> {
    let field = |x| upper_magnitude(x) >> 20;
    unless_rare((field(x) - 1).below(2 * f64::MAX_EXPONENT), unbiased(field(x).cast()), || {
        let lifted = field(x * power_of_two(54));
        let of_tiny = lifted.equals(0).select(f64::NEG_INFINITY, unbiased::<f64>(lifted.cast()) - 54.0);
        field(x).equals(0).select(of_tiny, x.abs())
    })
}

/// Where subnormals are flushed, CUDA steps over them.
fn nextafter(x: Val<f32>, y: Val<f32>) -> Val<f32> {
    if profile().subnormals {
        return compare::nextafter(x, y);
    }
    let flushed = |x: Val<f32>| x.abs().below(f32::MIN_NORMAL).select(Val::new(0.0).copysign(x), x);
    let is_from_zero = x.abs().below(f32::MIN_NORMAL) & y.abs().at_least(f32::MIN_NORMAL);
    let next = with_profile(Profile { subnormals: true, ..profile() }, || compare::nextafter(x, y));
    is_from_zero.select(Val::new(f32::MIN_NORMAL).copysign(y), flushed(next))
}

/// Any whole quotient that leaves less than half of y is the nearest, and then the difference is exact. Its bits are right
/// if it is short.
fn remquo<F: Float>(x: Val<F>, y: Val<F>, counts_quotient: bool) -> (Val<F>, Val<i32>) {
    let (a, b, integers) = (x.abs(), y.abs(), power_of_two(F::FRACTION_BITS));
    let guess = estimate(b, Estimate::Reciprocal);
    let shifted = a.mad(if F::WIDTH == 64 { guess.mad((-b).mad(guess, 1.0), guess) } else { guess }, integers);
    let rest = (integers - shifted).mad(b, a);
    let is_nearest = rest.abs().below(b * 0.5);
    let ordinary = if counts_quotient { is_nearest & magnitude_below(shifted, 2.0 * integers) } else { is_nearest };
    unless_rare(ordinary, remainder::with_signs((rest, shifted.bits()), x, y), || remainder::remquo(x, y))
}

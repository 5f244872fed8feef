//! What division by a whole quotient leaves. It is always a float, so these functions are exact.

use super::exponent::{decompose, is_finite_nonzero, scale_rounded, two_to};
use super::kit::{cancel, reciprocal, times_sign};
use crate::{Builtin, Limit, floats};
use kernlib_ir::{Estimate, trace::*};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("fmod", "x − n·y, where n is x/y rounded toward zero.", Limit::Exact, floats!(fmod)),
        Builtin::new("remainder", "x − n·y, where n is the integer nearest to x/y.", Limit::Exact, floats!(remainder)),
        Builtin::new(
            "remquo",
            "The remainder, and the sign and lowest seven bits of n.",
            Limit::Exact,
            floats!(remquo),
        ),
    ]
}

/// A remainder, and the low bits of the quotient.
type Division<F> = (Val<F>, Val<<F as Number>::Unsigned>);

/// How the quotient becomes whole.
#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    Down,
    ToNearest,
}

fn fmod<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    divide(x.abs(), y.abs(), Rounding::Down).0.copysign(x)
}

fn remainder<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    remquo(x, y).0
}

pub fn remquo<F: Float>(x: Val<F>, y: Val<F>) -> (Val<F>, Val<i32>) {
    with_signs(divide_to_nearest(x.abs(), y.abs()), x, y)
}

/// The results of `remquo`, from the division of the magnitudes of x and y.
pub fn with_signs<F: Float>((rest, quotient): Division<F>, x: Val<F>, y: Val<F>) -> (Val<F>, Val<i32>) {
    const QUOTIENT_MASK: i64 = 0x7f;
    let quotient = quotient.cast::<i32>() & QUOTIENT_MASK;
    (times_sign(rest, x), (x.sign_bit() ^ y.sign_bit()).select(-quotient, quotient))
}

/// Divides magnitudes. A correctly rounded quotient keeps a tie, and is seldom rounded to one that is none.
fn divide_to_nearest<F: Float>(x: Val<F>, y: Val<F>) -> Division<F> {
    let in_any_case = || divide(x, y, Rounding::ToNearest);
    if !(profile().fma && profile().subnormals && profile().exact_division) || reciprocal_bits::<F>().is_some() {
        return in_any_case();
    }
    let integers = power_of_two(F::FRACTION_BITS);
    let is_short = x.mad(2.0 / integers, F::MIN_NORMAL).below(y) & y.below(power_of_two(F::MAX_EXPONENT));
    let divisor = harmless(is_short, y, f64::NAN);
    let shifted = x / divisor + integers;
    let rest = cancel(integers - shifted, divisor, x);
    let is_right = is_short & (rest + rest).abs().at_most(divisor);
    unless_rare(is_right, (rest, shifted.bits() - F::bits_of(integers)), in_any_case)
}

/// Divides magnitudes.
fn divide<F: Float>(x: Val<F>, y: Val<F>, rounding: Rounding) -> Division<F> {
    // Nothing overflows with such a divisor, and a NaN in place of another is never right.
    let is_modest = x.mad(power_of_two(-2 * F::FRACTION_BITS), F::MIN_NORMAL).below(y)
        & y.below(power_of_two(F::MAX_EXPONENT - F::FRACTION_BITS));
    let divisor = harmless(is_modest, y, f64::NAN);
    let inverse = short_reciprocal(divisor);
    let (common, is_right) = divide_shortly(x, divisor, inverse, rounding);
    let in_two_steps = || {
        // Taking off a multiple of a far larger divisor first doubles the bits that the quotient may have.
        let larger = power_of_two(F::FRACTION_BITS - 5);
        let ((rest, _), is_first_right) = divide_at_once(x, divisor * larger, inverse * larger.recip());
        let (division, is_right) = divide_shortly(rest, divisor, inverse, rounding);
        unless_rare(is_first_right & is_right, division, || divide_any(x, y, rounding))
    };
    unless_rare(is_right, common, || {
        let is_defined = x.is_finite() & !y.is_nan() & y.bits().differs(0);
        raise(Exception::Invalid, !is_defined & !x.is_nan() & !y.is_nan());
        let special = (is_defined.select(x, f64::NAN), Val::new(0));
        unless_rare(!(is_finite_nonzero(x) & is_finite_nonzero(y)), special, || {
            if profile().fma { in_two_steps() } else { divide_any(x, y, rounding) }
        })
    })
}

/// One step, and whether that was enough.
fn divide_shortly<F: Float>(x: Val<F>, y: Val<F>, inverse: Val<F>, rounding: Rounding) -> (Division<F>, Val<bool>) {
    let (division, mut ordinary) = divide_at_once(x, y, inverse);
    if rounding == Rounding::ToNearest || !profile().fma {
        ordinary = ordinary & division.1.below(1 << F::FRACTION_BITS);
    }
    if !profile().subnormals {
        // Then neither the dividend nor any difference is subnormal.
        let least = F::bits_of(F::MIN_NORMAL * power_of_two(F::FRACTION_BITS + 1));
        ordinary = ordinary & x.bits().min(y.bits()).at_least(least);
    }
    (rounded(division, y, rounding), ordinary)
}

/// Divides any finite numbers but zero.
fn divide_any<F: Float>(x: Val<F>, y: Val<F>, rounding: Rounding) -> Division<F> {
    let ((x_mantissa, x_exponent), (y_mantissa, y_exponent)) = (decompose(x), decompose(y));
    // A dividend far below the divisor is its own remainder, as it is when only a little below.
    let exponent = y_exponent.min(x_exponent + 2);
    let division = divide_in_steps(x_mantissa, x_exponent - exponent, y_mantissa);
    let (rest, quotient) = rounded(division, y_mantissa, rounding);
    (rest.equals(0.0).select(rest, scale_rounded(rest, Val::new(0), exponent)), quotient)
}

/// Gives a division that was rounded down this `rounding`. Ties go to even.
fn rounded<F: Float>((rest, quotient): Division<F>, divisor: Val<F>, rounding: Rounding) -> Division<F> {
    if rounding == Rounding::Down {
        return (rest, quotient);
    }
    let lacking = divisor - rest;
    let round_up = lacking.below(rest) | lacking.equals(rest) & quotient.has_any(1);
    select(round_up, (-lacking, quotient + 1), (rest, quotient))
}

/// Divides x·2^shift by y, both from 1 to 2, taking as many of the quotient's bits at a time as 1/y is sure to give.
fn divide_in_steps<F: Float>(x: Val<F>, shift: Val<F::Signed>, y: Val<F>) -> Division<F> {
    let most_bits = F::FRACTION_BITS - 5;
    let inverse = reciprocal(y) * shortfall::<F>();
    let (division, _, _) = repeat_while(
        ((x, Val::<F::Unsigned>::new(0)), shift, Val::<bool>::new(true)),
        |(_, _, unfinished)| unfinished,
        |((rest, quotient), shift, _)| {
            let bits = shift.min(most_bits);
            let ((rest, digits), _) = divide_at_once(rest * two_to::<F>(bits), y, inverse);
            ((rest, (quotient << bits.bits()) + digits), shift - bits, shift.above(bits))
        },
    );
    division
}

/// Divides by way of an `inverse` a little short of 1/y, rounding down, and says whether the remainder is right.
///
/// Whatever the whole quotient, a difference below y is exact, as it is a multiple of y's last place. An x below y has
/// finer places, but then the quotient is 0, or it is 1 and x is at least y/2.
fn divide_at_once<F: Float>(x: Val<F>, y: Val<F>, inverse: Val<F>) -> (Division<F>, Val<bool>) {
    let integers = power_of_two(F::FRACTION_BITS);
    let shifted = x.mad(inverse, integers);
    let (rest, quotient) = (cancel(integers - shifted, y, x), shifted.bits() - F::bits_of(integers));
    (select(rest.below(0.0), (rest + y, quotient - 1), (rest, quotient)), rest.abs().below(y))
}

/// A factor that takes away more than any divider can have added.
fn shortfall<F: Float>() -> f64 {
    1.0 - 3.0 * power_of_two(-F::FRACTION_BITS)
}

/// The bits of the machine's estimate of a reciprocal, if they are enough to beat a division.
fn reciprocal_bits<F: Float>() -> Option<u32> {
    profile().estimates.correct_bits(Estimate::Reciprocal, F::FORMAT).filter(|&bits| bits >= 14)
}

/// A little less than 1/y, to at least 19 bits.
fn short_reciprocal<F: Float>(y: Val<F>) -> Val<F> {
    match reciprocal_bits::<F>().zip(y.estimate(Estimate::Reciprocal)) {
        Some((bits, estimate)) if i64::from(bits) >= F::FRACTION_BITS => estimate * shortfall::<F>(),
        Some((_, estimate)) => estimate.mad((-y).mad(estimate, shortfall::<F>()), estimate),
        None => shortfall::<F>() / y,
    }
}

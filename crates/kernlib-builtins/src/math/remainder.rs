//! What division by a whole quotient leaves. It is always a float, so these functions are exact.

use super::exponent::{decompose, is_finite_nonzero, scale_rounded, two_to};
use super::kit::{cancel, reciprocal, times_sign};
use crate::{Builtin, Limit, floats};
use kernlib_ir::trace::*;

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

fn fmod<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    divide(x.abs(), y.abs(), |division, _| division).0.copysign(x)
}

fn remainder<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    remquo(x, y).0
}

fn remquo<F: Float>(x: Val<F>, y: Val<F>) -> (Val<F>, Val<i32>) {
    const QUOTIENT_MASK: i64 = 0x7f;
    let (rest, quotient) = divide(x.abs(), y.abs(), to_nearest);
    let quotient = quotient.cast::<i32>() & QUOTIENT_MASK;
    (times_sign(rest, x), (x.sign_bit() ^ y.sign_bit()).select(-quotient, quotient))
}

/// Turns a quotient that was rounded down into the nearest one, ties to even.
fn to_nearest<F: Float>((rest, quotient): Division<F>, divisor: Val<F>) -> Division<F> {
    let lacking = divisor - rest;
    let round_up = lacking.below(rest) | lacking.equals(rest) & quotient.has_any(1);
    select(round_up, (-lacking, quotient + 1), (rest, quotient))
}

/// Divides magnitudes, rounding down, and lets `finish` adjust the outcome, given the divisor at the same scale.
fn divide<F: Float>(x: Val<F>, y: Val<F>, finish: impl Fn(Division<F>, Val<F>) -> Division<F>) -> Division<F> {
    let (division, is_right) = divide_at_once(x, y, reciprocal(y));
    let no_underflow = y.at_least(F::MIN_NORMAL * power_of_two(F::FRACTION_BITS));
    let ordinary = if profile().subnormals { is_right } else { is_right & no_underflow };
    unless_rare(ordinary, finish(division, y), || {
        let ((x_mantissa, x_exponent), (y_mantissa, y_exponent)) = (decompose(x), decompose(y));
        // A dividend far below the divisor is its own remainder, as it is when only a little below.
        let exponent = y_exponent.min(x_exponent + 2);
        let (rest, quotient) = finish(divide_in_steps(x_mantissa, x_exponent - exponent, y_mantissa), y_mantissa);
        let rest = rest.equals(0.0).select(rest, scale_rounded(rest, Val::new(0), exponent));

        let is_defined = x.is_finite() & !y.is_nan() & y.bits().differs(0);
        let special = (is_defined.select(x, f64::NAN), Val::new(0));
        select(is_finite_nonzero(x) & is_finite_nonzero(y), (rest, quotient), special)
    })
}

/// Divides x·2^shift by y, both from 1 to 2, taking as many of the quotient's bits at a time as 1/y is sure to give.
fn divide_in_steps<F: Float>(x: Val<F>, shift: Val<F::Signed>, y: Val<F>) -> Division<F> {
    let most_bits = F::FRACTION_BITS - 4;
    let inverse = reciprocal(y);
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

/// Divides by way of an approximate 1/y, and says whether that was good enough.
fn divide_at_once<F: Float>(x: Val<F>, y: Val<F>, inverse: Val<F>) -> (Division<F>, Val<bool>) {
    let integers = power_of_two(F::FRACTION_BITS);
    let shifted = x.mad(inverse, integers);
    // Whatever the whole quotient, a result below y is exact: it is a multiple of y's last place.
    let rest = cancel(integers - shifted, y, x);
    let quotient = shifted.bits() - F::bits_of(integers);
    let rounded_down = select(rest.below(0.0), (rest + y, quotient - 1), (rest, quotient));
    // Unless x is below y, and has finer places.
    let division = (x.below(y).select(x, rounded_down.0), rounded_down.1);
    (division, rest.abs().below(y) & shifted.below(2.0 * integers))
}

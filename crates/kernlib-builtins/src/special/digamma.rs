//! The digamma function ψ, the derivative of ln Γ.

#[path = "fitted/digamma.rs"]
mod fitted;

use super::log_ratio::log_ratio;
use crate::math::fitted::constants::LN_2;
use crate::math::kit::*;
use crate::math::log::{log, log1p_of_pair};
use crate::{Accuracy, Builtin, Special, floats};
use fitted::*;
use kernlib_ir::trace::*;
use std::f64::consts::FRAC_1_SQRT_2;

pub fn builtins() -> Vec<Builtin> {
    let special = Special::of("digamma(x)", [(0.01, 100.0)])
        .with_poles("x == 0")
        .with_error_floor("if(x < 0, log(2 - x), 0)")
        .with_fast_error_floor("if(x < 0, 2 + log(2 - x), 0)");
    vec![special.entry("digamma", "ψ(x), the derivative of ln Γ(x).", [4.0, 4.0], floats!(digamma))]
}

fn digamma<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let level = level_that_holds(level);
    // Below this, ψ(x) rounds as −1/x does.
    let tiny = power_of_two(-F::FRACTION_BITS - 8);
    let ordinary = is_within(x.abs(), tiny, power_of_two(F::MAX_EXPONENT - 2));
    let near = harmless(ordinary, x, 1.0);
    let is_negative = near.sign_bit();
    let mirrored = if level == Accuracy::Fast { (1.0 - near).into() } else { Pair::sum(1.0, -near) };
    let positive = Pair::new(is_negative.select(mirrored.hi, near), is_negative.select(mirrored.lo, 0.0));
    let common = of_positive(positive, level);
    let common = if_else(is_negative, || reflected(near, common, level), || common.value());
    unless_rare(ordinary, common, || {
        // A huge negative x is an integer, where the logarithm is undefined too.
        let is_tiny = magnitude_below(x, 1.0);
        is_tiny.select(pole(harmless(is_tiny, x, 1.0)), log(harmless(!is_tiny & !ordinary, x, 1.0), level))
    })
}

/// −1/x, for a tiny x or zero.
fn pole<F: Float>(x: Val<F>) -> Val<F> {
    if profile().exact_division {
        return -1.0 / x;
    }
    let gain = power_of_two(F::FRACTION_BITS + 8);
    let magnified = x * gain;
    magnified.equals(0.0).select(-1.0 / magnified, quotient(Val::new(-1.0), magnified) * gain)
}

/// ψ(x) = ln(1 + d/2) + (d/x)·(ln 2 + P(x)/Q(x)), where d is the way from the zero. Both terms have the sign of d.
fn of_positive<F: Float>(x: Pair<F>, level: Accuracy) -> Pair<F> {
    let zero = ZERO.words::<F>();
    // From here on the second term is ln 2, and a greater x would overflow the polynomials.
    let limited = x.hi.min(power_of_two(F::FRACTION_BITS + 2));
    let excess = || rough_quotient(NUMERATOR.at(limited, level), DENOMINATOR.at(limited, level));
    if level == Accuracy::Fast {
        let half = x.hi.mad(0.5, -0.5 * zero[0]) - 0.5 * zero[1];
        let logarithm = log1p_of_pair(half.into(), None, level);
        let ratio = quotient(limited - zero[0] - zero[1], limited);
        let ln_2 = LN_2.pair();
        return ratio.mad(ln_2.hi, ratio.mad(excess() + ln_2.lo, logarithm)).into();
    }
    let from_zero = |x: Pair<F>| ((x - zero[0]).normalised() - Pair::new(zero[1], zero[2])).normalised();
    let limited_pair = Pair::new(limited, limited.equals(x.hi).select(x.lo, 0.0));
    let factor = LN_2.pair().plus_smaller(excess());
    log1p(from_zero(x).map(|word| word * 0.5)) + from_zero(limited_pair) / limited_pair * factor
}

/// ln(1 + f), for an f above −3/4.
fn log1p<F: Float>(f: Pair<F>) -> Pair<F> {
    let sum = f.hi + 1.0;
    let (binades, mantissa) = split_normal(sum, FRAC_1_SQRT_2);
    // 2^-binades. Scaling f and 1 apart keeps the bits of f that the sum has lost.
    let scale: Val<F> = (mantissa.bits() - sum.bits() + F::bits_of(1.0)).reinterpret();
    let excess = Pair::sum(scale, -1.0) + f.map(|word| word * scale);
    log_ratio(binades, 1.0.into(), excess.normalised())
}

/// ψ(x) = ψ(1 − x) − π·cot πx, for a negative x.
fn reflected<F: Float>(x: Val<F>, mirrored: Pair<F>, level: Accuracy) -> Val<F> {
    let r = x - x.round_even();
    let is_integer = r.equals(0.0);
    raise(Exception::Invalid, is_integer);
    let r = harmless(!is_integer, r, 0.5);
    let value = if level == Accuracy::Fast {
        (-r).mad(COTANGENT.high.at(r * r, level), mirrored.hi) - quotient(Val::new(1.0), r)
    } else {
        (mirrored - COTANGENT.falling_at(Pair::product(r, r), level) * r - Pair::from(1.0) / r).value()
    };
    is_integer.select(f64::NAN, value)
}

//! The hyperbolic functions and their inverses. Each works on |x|, and the odd ones get their sign back at the end.

use super::exp::{Exponential, Reduced, estimated_exp, half_exp, is_moderate};
use super::fitted::{constants::LN_2, exp::*};
use super::kit::*;
use super::log::{log_of_any, log1p_of_pair};
use crate::{Accuracy, Builtin, Limit, floats};
use kernlib_ir::{Estimate, trace::*};
use std::f64::consts;

pub fn builtins() -> Vec<Builtin> {
    let (four, five) = (Limit::Ulp([2.0, 4.0, 4.0]), Limit::Ulp([2.0, 5.0, 5.0]));
    vec![
        Builtin::new("sinh", "The hyperbolic sine of x.", four, floats!(sinh)),
        Builtin::new("cosh", "The hyperbolic cosine of x.", four, floats!(cosh)),
        Builtin::new("tanh", "The hyperbolic tangent of x.", five, floats!(tanh)),
        Builtin::new("asinh", "The inverse hyperbolic sine of x.", four, floats!(asinh)),
        Builtin::new("acosh", "The inverse hyperbolic cosine of x.", four, floats!(acosh)),
        Builtin::new("atanh", "The inverse hyperbolic tangent of x.", five, floats!(atanh)),
    ]
}

fn sinh<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    by_addition_theorem(x.abs(), level, |[sinh, cosh]| [sinh, cosh]).copysign(x)
}

fn cosh<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if let (Accuracy::Fast, Some(half)) = (level, estimated_exp(x.abs(), -1)) {
        return reciprocal(half).mad(0.25, half);
    }
    if !has_tables() {
        return by_addition_theorem(x.abs(), level, |[sinh, cosh]| [cosh, sinh]);
    }
    let up = half_exp(x.abs(), level);
    let down = 0.25 / up.hi;
    // The low word moves the sum by 1 − down/up times itself.
    let rest = if level == Accuracy::Fast { down } else { up.lo.mad((down * down).mad(-4.0, 1.0), down) };
    unless_huge(x.abs(), up.hi + rest, level)
}

/// f(k·ln 2 + r) = f(k·ln 2)·cosh r + f′(k·ln 2)·sinh r, which needs no division.
/// `value_and_slope` picks f and f′ from sinh and cosh.
fn by_addition_theorem<F: Float>(
    x: Val<F>,
    level: Accuracy,
    value_and_slope: fn([Pair<F>; 2]) -> [Pair<F>; 2],
) -> Val<F> {
    let Reduced { k, r } = Reduced::of(x);
    let up = k.scale_normal(Val::new(0.5));
    // The exponent fields of two powers of two add up to the same for as long as their product stays the same.
    let down: Val<F> = (F::bits_of(0.5) + (F::bits_of(0.5) - up.bits())).reinterpret();
    let [value, slope] = value_and_slope([Pair::ordered_sum(up, -down), Pair::ordered_sum(up, down)]);
    let square = r.hi * r.hi;
    let curvature = (slope.hi * r.hi).mad(SINH.at(square, level), value.hi * COSH.at(square, level));
    let common = if level == Accuracy::Fast {
        square.mad(curvature, slope.hi.mad(r.hi, value.hi))
    } else {
        let line = Pair::mad(slope.hi, r.hi, value.hi).plus_low(value.lo).plus_low_product(slope.lo, r.hi);
        line.plus_low_product(value.hi.mad(r.hi, slope.hi), r.lo).plus_low_product(square, curvature).value()
    };
    unless_huge(x, common, level)
}

/// `common`, or for a huge x what sinh and cosh both come to: e^x/2, which is finite a little longer than e^x.
fn unless_huge<F: Float>(x: Val<F>, common: Val<F>, level: Accuracy) -> Val<F> {
    unless_rare(is_moderate(x), common, || {
        let power = Exponential::of(x.into(), level);
        Exponential { significand: power.significand * 0.5, ..power }.saturating(x)
    })
}

fn tanh<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let a = x.abs();
    if let Some(power) = (a * (2.0 * consts::LOG2_E)).estimate(Estimate::Exp2) {
        return tanh_near_zero(a, reciprocal(power + 1.0).mad(-2.0, 1.0), level).copysign(x);
    }
    let a = limited_to(a, (F::FRACTION_BITS + 4) as f64 * consts::LN_2 / 2.0);
    if F::WIDTH == 32 && has_tables() {
        let index = widening_part(a, TANH_PARTS[0].len().ilog2().into());
        let ([anchor, weight, coefficients @ ..], entry) = (TANH_PARTS, |column| Val::<F>::lookup(column, index));
        // Each entry is looked up where it is used, which spares registers.
        let rest = horner(a - entry(anchor), coefficients.into_iter().map(entry));
        return entry(weight).mad(a, rest).copysign(x);
    }
    let t = Reduced::of(a + a).expm1(level);
    if level == Accuracy::Fast {
        return quotient(t.hi, t.hi + 2.0).copysign(x);
    }
    let t = t.normalised();
    unless_tiny(x, (t / (t + 2.0)).value().copysign(x))
}

/// Polynomials for as far as 1 − 2/(e^2a + 1) shows the errors of its estimates, and from there on that `formula`.
fn tanh_near_zero<F: Float>(a: Val<F>, formula: Val<F>, level: Accuracy) -> Val<F> {
    let (square, [centre, end]) = (a * a, TANH_MIDDLE_RANGE);
    let series = (square * TANH.at(square, level)).mad(a, a);
    if level == Accuracy::Fast {
        return a.below(TANH_SERIES_END[0]).select(series, formula);
    }
    a.below(TANH_SERIES_END[1]).select(series, a.below(end).select(polynomial(a - centre, &TANH_MIDDLE), formula))
}

/// asinh x = ln(1 + x + x²/(1 + √(1 + x²))).
fn asinh<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let a = x.abs();
    let square = Pair::product(a, a);
    let excess = Pair::from(a).plus_smaller(square / ((square + 1.0).sqrt().plus_smaller(1.0)));
    let magnitude = unless_rare(a.below(huge::<F>()), log1p_of_pair(excess, level), || log_of_twice(a));
    unless_tiny(x, magnitude.copysign(x))
}

/// acosh x = ln(1 + t + √(t·(t + 2))), where t = x − 1.
fn acosh<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let t = x - 1.0;
    let excess = (Pair::sum(t, 2.0) * t).sqrt().plus_smaller(t);
    unless_rare(x.at_least(1.0) & x.below(huge::<F>()), log1p_of_pair(excess, level), || {
        x.above(1.0).select(log_of_twice(x), f64::NAN)
    })
}

/// atanh x = ln(1 + 2x/(1 − x))/2.
fn atanh<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let a = x.abs();
    let inside = log1p_of_pair(Pair::from(a + a) / Pair::ordered_sum(1.0, -a), level) * 0.5;
    unless_tiny(x, a.below(1.0).select(inside, a.equals(1.0).select(f64::INFINITY, f64::NAN)).copysign(x))
}

/// From here on, √(x² ± 1) is x to more bits than a logarithm can show.
fn huge<F: Float>() -> f64 {
    power_of_two(F::FRACTION_BITS - 1)
}

fn log_of_twice<F: Float>(x: Val<F>) -> Val<F> {
    x.is_finite().select(log_of_any(x).plus_smaller(LN_2.pair()).value(), x)
}

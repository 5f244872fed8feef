//! The hyperbolic functions and their inverses. Each works on |x|, and the odd ones get their sign back at the end.

use super::exp::{Reduced, estimated_exp, half_exp, immoderate_exp, is_moderate};
use super::fitted::exp::*;
use super::kit::*;
use super::log::log1p_of_pair;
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
    unless_huge(x.abs(), level, |a| by_addition_theorem(a, level, |[sinh, cosh]| [sinh, cosh])).copysign(x)
}

fn cosh<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if let (Accuracy::Fast, Some(half)) = (level, estimated_exp(x.abs(), -1)) {
        return reciprocal(half).mad(0.25, half);
    }
    unless_huge(x.abs(), level, |a| {
        if has_tables() {
            cosh_by_division(a, level)
        } else {
            by_addition_theorem(a, level, |[sinh, cosh]| [cosh, sinh])
        }
    })
}

fn cosh_by_division<F: Float>(a: Val<F>, level: Accuracy) -> Val<F> {
    let up = half_exp(a, level);
    let down = 0.25 / up.hi;
    // The low word moves the sum by 1 − down/up times itself.
    up.hi + if level == Accuracy::Fast { down } else { up.lo.mad((down * down).mad(-4.0, 1.0), down) }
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
    if level == Accuracy::Fast {
        square.mad(curvature, slope.hi.mad(r.hi, value.hi))
    } else {
        let line = Pair::mad(slope.hi, r.hi, value.hi).plus_low(value.lo).plus_low_product(slope.lo, r.hi);
        line.plus_low_product(value.hi.mad(r.hi, slope.hi), r.lo).plus_low_product(square, curvature).value()
    }
}

/// `moderate` of a, or for a huge a what sinh and cosh both come to: e^a/2, which is finite a little longer than e^a.
fn unless_huge<F: Float>(a: Val<F>, level: Accuracy, moderate: impl FnOnce(Val<F>) -> Val<F>) -> Val<F> {
    let ordinary = is_moderate(a);
    unless_rare(ordinary, moderate(harmless(ordinary, a, 0.0)), || immoderate_exp(a.into(), 0.5, level))
}

pub fn tanh<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let a = x.abs();
    if let Some(power) = (a * (2.0 * consts::LOG2_E)).estimate(Estimate::Exp2) {
        return tanh_near_zero(a, reciprocal(power + 1.0).mad(-2.0, 1.0), level).copysign(x);
    }
    let unsaturated = |x: Val<F>| limited_to(x.abs(), (F::FRACTION_BITS + 4) as f64 * consts::LN_2 / 2.0);
    if F::WIDTH == 32 && has_tables() {
        let a = unsaturated(x);
        let index = widening_part(a, TANH_PARTS[0].len().ilog2().into());
        let ([anchor, weight, coefficients @ ..], entry) = (TANH_PARTS, |column| Val::<F>::lookup(column, index));
        // Each entry is looked up where it is used, which spares registers.
        let rest = horner(a - entry(anchor), coefficients.into_iter().map(entry));
        return entry(weight).mad(a, rest).copysign(x);
    }
    let excess = |x: Val<F>| {
        let a = unsaturated(x);
        Reduced::of(a + a).expm1(level)
    };
    if level == Accuracy::Fast {
        let t = excess(x).hi;
        return quotient(t, t + 2.0).copysign(x);
    }
    unless_tiny(x, |x| {
        let t = excess(x).normalised();
        (t / (t + 2.0)).value().copysign(x)
    })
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
    let excess = |a: Val<F>| {
        if is_short(level) {
            return a.mad(rough_quotient(a, Root::of(a.mad(a, 1.0)).value + 1.0), a).into();
        }
        let square = Pair::product(a, a);
        Pair::from(a).plus_smaller(square / ((square + 1.0).sqrt().plus_smaller(1.0)))
    };
    odd(x, level, |a| area(a, magnitude_below(a, huge::<F>()), level, excess))
}

/// The odd function with that `magnitude`, which starts with a slope of 1.
fn odd<F: Float>(x: Val<F>, level: Accuracy, magnitude: impl FnOnce(Val<F>) -> Val<F>) -> Val<F> {
    let signed = |x: Val<F>| magnitude(x.abs()).copysign(x);
    if is_short(level) { unless_flushed(x, signed(x)) } else { unless_tiny(x, signed) }
}

/// acosh x = ln(1 + t + √(t·(t + 2))), where t = x − 1.
fn acosh<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    area(x, is_within(x, 1.0, huge::<F>()), level, |x| {
        let t = x - 1.0;
        if is_short(level) {
            return (rounded_root(t.mad(t, t + t)) + t).into();
        }
        (Pair::sum(t, 2.0) * t).sqrt().plus_smaller(t)
    })
}

/// Whether the excess over 1 may be one word.
fn is_short(level: Accuracy) -> bool {
    is_rough(level) && profile().exact_division
}

/// From here on, √(x² ± 1) is x, and 1 + x/8 is x/8, to more bits than a logarithm can show.
fn huge<F: Float>() -> f64 {
    power_of_two(F::FRACTION_BITS + 10)
}

/// ln(1 + excess(x)) for an `ordinary` x, and ln 2x for a huge one. Any other is outside the domain, or a NaN.
fn area<F: Float>(x: Val<F>, ordinary: Val<bool>, level: Accuracy, excess: impl FnOnce(Val<F>) -> Pair<F>) -> Val<F> {
    let (excess, zero) = (excess(harmless(ordinary, x, 1.0)), Val::<F>::new(0.0));
    let ((hi, lo), binades, extreme) = unless_rare(ordinary, ((excess.hi, excess.lo), zero, zero), || {
        raise(Exception::Invalid, x.below(1.0));
        let is_huge = is_within(x, 1.0, f64::INFINITY);
        let extreme = is_huge.select(0.0, x.below(1.0).select(f64::NAN, x));
        ((is_huge.select(x * 0.125, 0.0), zero), if is_short(level) { extreme + 4.0 } else { Val::new(4.0) }, extreme)
    });
    if is_short(level) {
        return log1p_of_pair(hi.into(), Some(binades), level);
    }
    log1p_of_pair(Pair::new(hi, lo), Some(binades), level) + extreme
}

fn atanh<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    odd(x, level, |a| atanh_of_magnitude(a, level))
}

/// atanh a = ln(1 + 2a/(1 − a))/2.
fn atanh_of_magnitude<F: Float>(a: Val<F>, level: Accuracy) -> Val<F> {
    let ordinary = magnitude_below(a, 1.0);
    let inside = harmless(ordinary, a, 0.0);
    let excess = if is_rough(level) {
        rough_quotient(inside, inside.mad(-0.5, 0.5)).into()
    } else {
        Pair::from(inside + inside) / Pair::ordered_sum(1.0, -inside)
    };
    unless_rare(ordinary, log1p_of_pair(excess, None, level) * 0.5, || {
        raise(Exception::DivideByZero, a.equals(1.0));
        raise(Exception::Invalid, a.above(1.0));
        a.equals(1.0).select(f64::INFINITY, f64::NAN)
    })
}

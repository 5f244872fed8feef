//! The inverses of the error functions and of the normal distribution.
//!
//! In the middle, erfinv x = x·G(v), where v = 1 − x² and G is nearly linear in ln v. In the tails, erfcinv y is nearly
//! √(−ln 4y).

#[path = "fitted/inverse_erf.rs"]
mod fitted;

use crate::math::fitted::log::LOG2;
use crate::math::kit::*;
use crate::math::log::{Factors, log2};
use crate::{Accuracy, Builtin, Special, floats};
use fitted::*;
use kernlib_ir::{Estimate, Estimates, trace::*};
use std::f64::consts::FRAC_1_SQRT_2;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Special::of("erfinv(x)", [(-1.0, 1.0)]).with_poles("abs(x) == 1").in_svml_as("erfinv").entry(
            "erfinv",
            "The number whose erf is x.",
            [2.5, 4.0],
            floats!(erfinv),
        ),
        Special::of("erfcinv(x)", [(0.0, 2.0)]).with_poles("x * (2 - x) == 0").in_svml_as("erfcinv").entry(
            "erfcinv",
            "The number whose erfc is x.",
            [4.0, 4.0],
            floats!(erfcinv),
        ),
        Special::of("0 - sqrt(2) * erfcinv(2 * x)", [(0.0, 1.0)])
            .with_poles("x * (1 - x) == 0")
            .in_svml_as("cdfnorminv")
            .entry(
                "normcdfinv",
                "The quantile x of the standard normal distribution.",
                [4.0, 4.0],
                floats!(normcdfinv),
            ),
    ]
}

fn erfinv<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let ordinary = magnitude_below(x, MIDDLE_END[0]);
    let near = harmless(ordinary, x, 0.0);
    let v = less_square(Val::new(1.0), near);
    let middle = if is_rough(level) {
        near.fma(rough_excess(v, 0), near)
    } else {
        without_underflow(near, |x| times_gain(x.into(), v))
    };
    unless_rare(ordinary, middle, || tail(1.0 - x.abs(), 1.0, Pair::value)).copysign(x)
}

fn erfcinv<F: Float>(y: Val<F>, level: Accuracy) -> Val<F> {
    let ordinary = is_in_middle(y, 2.0);
    let near = harmless(ordinary, y, 1.0);
    let (x, v) = (Pair::ordered_sum(1.0, -near), less_square(near + near, near));
    let middle = if is_rough(level) { x.hi.fma(rough_excess(v, 0), x.hi) } else { times_gain(x, v) };
    unless_rare(ordinary, middle, || tail(y.min(2.0 - y), 1.0, Pair::value).copysign(1.0 - y))
}

/// √2·erfinv(2p − 1).
fn normcdfinv<F: Float>(p: Val<F>, level: Accuracy) -> Val<F> {
    let ordinary = is_in_middle(p, 1.0);
    let near = harmless(ordinary, p, 0.5);
    let quarter_v = less_square(near, near);
    let middle = if is_rough(level) {
        let stretched = near.fma(ROOT_2.shifted(1).nearest(), -ROOT_2.nearest());
        stretched.fma(rough_excess(quarter_v, 2), stretched)
    } else {
        times_gain(Pair::ordered_sum(-0.5, near) * ROOT_2.shifted(1).pair(), quarter_v * 4.0)
    };
    unless_rare(ordinary, middle, || tail(p.min(1.0 - p), 2.0, |r| (r * ROOT_2.pair()).value()).copysign(p - 0.5))
}

/// Whether a number that runs from 0 to `end` is in neither tail.
fn is_in_middle<F: Float>(y: Val<F>, end: f64) -> Val<bool> {
    let margin = (1.0 - MIDDLE_END[0]) * end / 2.0;
    is_within(y, margin, end - margin)
}

/// c − a², rounded once.
fn less_square<F: Float>(c: Val<F>, a: Val<F>) -> Val<F> {
    if profile().fma { a.fma(-a, c) } else { (Pair::exact_product(a, -a) + c).value() }
}

/// G(v·2^shift) − 1.
fn rough_excess<F: Float>(v: Val<F>, shift: i64) -> Val<F> {
    // The logarithm errs by more the further it is from zero, so its zero is moved to where G is steep.
    middle_fit(rough_log2(v, shift + 2), Accuracy::Fast)
}

/// One long chain would keep a CPU waiting, so there all but the leading terms are summed in two.
fn middle_fit<F: Float>(t: Val<F>, level: Accuracy) -> Val<F> {
    if profile().estimates == Estimates::Fine {
        return MIDDLE.at(t, level);
    }
    let (leading, rest) = MIDDLE.coefficients::<F>(level).split_at(2);
    horner(t, leading.iter().map(|&term| Val::new(term)).chain([long_polynomial(t, rest)]))
}

/// log₂ v + shift for a normal v, with a small absolute error.
fn rough_log2<F: Float>(v: Val<F>, shift: i64) -> Val<F> {
    if has_tables() || profile().estimates.correct_bits(Estimate::Log2, F::FORMAT).is_some() {
        let shifted = v * power_of_two(shift);
        return shifted.estimate(Estimate::Log2).unwrap_or_else(|| log2(shifted, Accuracy::Fast));
    }
    let (k, m) = split_normal((v.bits() + (shift << F::FRACTION_BITS)).reinterpret::<F>(), FRAC_1_SQRT_2);
    let f = m - 1.0;
    if F::WIDTH == 32 {
        return f.mad(LOG2.at(f, Accuracy::Fast), k);
    }
    let s = rough_quotient(f, m + 1.0);
    s.mad(LOG2_BY_QUOTIENT.at(s * s, Accuracy::Fast), k)
}

/// x·G(v). G is so flat that the rounding of v costs a fifth of a ULP.
fn times_gain<F: Float>(x: Pair<F>, v: Val<F>) -> Val<F> {
    let log = Factors::of_normal(v).natural();
    let curve = middle_fit(-3.0 - log.value(), Accuracy::Precise);
    let line = log.hi.mad(-0.25, 0.875);
    let rest = log.lo.mad(-0.25, curve) + log.hi.mad(-0.25, 0.875 - line);
    let lesser = Pair::new(0.0, x.hi * rest).plus_low_product(x.lo, line + rest).lo;
    product_plus_small(x.hi, line, lesser)
}

/// What `finish` makes of erfcinv(y·factor), for a y in the tail. It is infinite at zero, and NaN below.
fn tail<F: Float>(y: Val<F>, factor: f64, finish: impl FnOnce(Pair<F>) -> Val<F>) -> Val<F> {
    raise(Exception::DivideByZero, y.equals(0.0));
    raise(Exception::Invalid, y.below(0.0));
    let is_inside = y.above(0.0) & y.below(0.01);
    let quadruple = harmless(is_inside, y, 0.01) * (4.0 * factor);
    let s = (-Factors::of_positive(quadruple).natural()).normalised().sqrt();
    let [p, q] = [TAIL_NUMERATOR, TAIL_DENOMINATOR].map(|fit| fit.at(s.hi, Accuracy::Precise));
    let root = finish(s.plus_low(rough_quotient(p, q)));
    // A machine may flush a subnormal in the product and yet not in a comparison.
    (is_inside & quadruple.above(0.0)).select(root, y.at_least(0.0).select(f64::INFINITY, f64::NAN))
}

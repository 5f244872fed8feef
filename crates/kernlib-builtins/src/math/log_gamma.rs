//! The logarithm of the gamma function.
//!
//! A positive x has a polynomial below 8, and Stirling's series from there on. A negative one needs double words throughout,
//! as ln |Γ| has two zeros between any two poles below −2.

use super::fitted::{constants::LN_2, gamma::*};
use super::gamma::{is_pole, reciprocal_gamma, reflection};
use super::kit::*;
use super::log::Factors;
use crate::Accuracy::{self, Fast, Precise};
use crate::{Builtin, Limit, floats};
use kernlib_ir::trace::*;

pub fn builtins() -> Vec<Builtin> {
    let unlimited = Limit::Ulp([f64::INFINITY; 3]);
    let with_sign = "ln |Γ(x)|, and the sign of Γ(x), which is 0 at a pole.";
    vec![
        Builtin::new("lgamma", "ln |Γ(x)|.", unlimited, floats!(lgamma)),
        Builtin::new("lgamma_r", with_sign, unlimited, floats!(lgamma_r)),
    ]
}

pub fn lgamma<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    lgamma_r(x, level).0
}

fn lgamma_r<F: Float>(x: Val<F>, level: Accuracy) -> (Val<F>, Val<i32>) {
    let ordinary = is_positive_normal(x);
    let positive = harmless(ordinary, x, 1.0);
    let common =
        of_positive(positive, Factors::of_normal(positive).natural(), if is_rough(level) { Fast } else { Precise });
    unless_irregular(x, ordinary, common)
}

/// ln |Γ(x)| and the sign. That is `common` for an `ordinary` x, which is one that is positive and normal.
pub fn unless_irregular<F: Float>(x: Val<F>, ordinary: Val<bool>, common: Val<F>) -> (Val<F>, Val<i32>) {
    unless_rare(ordinary, (common, Val::new(1)), || {
        raise(Exception::DivideByZero, is_pole(x) & x.is_finite());
        let is_regular = x.is_finite() & !is_pole(x) & !ordinary;
        let extreme = (x.abs() + f64::INFINITY, is_pole(x).select(0, 1));
        unless_rare(!is_regular, extreme, || in_double_words(harmless(is_regular, x, -0.5)))
    })
}

/// For a positive normal x, given its logarithm.
pub fn of_positive<F: Float>(x: Val<F>, log: Pair<F>, level: Accuracy) -> Val<F> {
    let is_near = magnitude_below(x, 8.0);
    let near_origin = || {
        // ln Γ(x) = ln Γ(1 + x) − ln x.
        let (x, is_small) = (harmless(is_near, x, 1.0), x.below(0.5));
        let a = is_small.select(x, x - 1.0);
        let s = Pair::ordered_sum(-1.0, a) / Pair::ordered_sum(3.0, a);
        if level == Fast {
            return a.mad(rough_ratio(s), is_small.select(-log.value(), 0.0));
        }
        select(is_small, -log, 0.0.into()).plus_smaller(ratio(s.normalised()) * a).value()
    };
    let stirling = || {
        let x = harmless(!is_near, x, 8.0);
        let (inverse, weight, log) = (reciprocal(x), x - 0.5, Pair::new(log.hi - 1.0, log.lo));
        // Rounded by itself, the product with a high word that is too large might overflow.
        let log = if profile().fma { log } else { log.normalised() };
        let series = inverse.mad(BINET_FAR.at(inverse * inverse, Fast), LN_ROOT_TWO_PI.nearest() - 0.5);
        // The weight of a large x is rounded.
        let (weight, series) = if level == Fast { (weight, series) } else { (x, log.value().mad(-0.5, series)) };
        weight.mad(log.hi, weight.mad(log.lo, series))
    };
    if_else(is_near, near_origin, stirling)
}

/// ln Γ(1 + a)/a, for a from −½ to 7. The variable s = (a − 1)/(a + 3) sends the poles and infinity to ±1, and the other zero
/// to 0.
fn rough_ratio<F: Float>(s: Pair<F>) -> Val<F> {
    let (&first, rest) = LOG_GAMMA.coefficients::<F>(Fast).split_first().expect("a fit has terms");
    s.hi.mad(first, (s.hi * s.hi).mad(long_polynomial(s.hi, rest), s.lo * first))
}

/// The same in two words, of a normalised s.
fn ratio<F: Float>(s: Pair<F>) -> Pair<F> {
    let [high, low] = [LOG_GAMMA, LOG_GAMMA_LOW].map(|fit| fit.coefficients::<F>(Precise));
    let (square, bend) = (s * s, s.hi.mad(long_polynomial(s.hi, &high[3..]), high[2]));
    let line = Pair::mad(s.hi, high[1], high[0]);
    let curve = Pair::mad(square.hi, bend, line.hi).plus_low(line.lo + low[0]);
    curve.plus_low_product(square.lo, bend).plus_low_product(s.lo, high[1]) * s
}

/// ln |Γ(x)| and the sign, for a subnormal or negative x that is no pole.
fn in_double_words<F: Float>(x: Val<F>) -> (Val<F>, Val<i32>) {
    // The logarithms of the reflection cancel as long as a float can come near a zero.
    let is_near = magnitude_below(x, by_format::<F, _>(10.0, 18.0));
    let far_out = || {
        let x = harmless(!is_near, x, -20.5);
        (reflection(x, -x), stirling(-x))
    };
    // 1/Γ(x) = factor·e^term.
    let (factor, term) = if_else(is_near, || by_recurrence(is_near.select(x, -0.5)), far_out);
    let magnitude = factor.map(|word| times_sign(word, factor.hi));
    let magnitude = Pair::new(harmless(factor.hi.differs(0.0), magnitude.hi, 1.0), magnitude.lo);
    let log = -(ln(magnitude.normalised()) + term).value();
    let log = unless_rare(!magnitude_below(log, power_of_two(-F::FRACTION_BITS / 2 - 4)), log, || near_zero(x));
    (log, factor.hi.below(0.0).select(-1, 1))
}

/// 1/Γ(x) = x/Γ(x + 1), in exact steps up to where |x| ≤ ½.
fn by_recurrence<F: Float>(x: Val<F>) -> (Pair<F>, Pair<F>) {
    // A tiny x is magnified, as Γ(x) is 1/x even so.
    let gain = 2 * F::FRACTION_BITS;
    let is_tiny = magnitude_below(x, power_of_two(-gain - F::FRACTION_BITS - 8));
    let start = x * is_tiny.select(power_of_two(gain), 1.0);
    let (z, steps) = repeat_while((start, Pair::from(1.0)), |(z, _)| z.below(-0.5), |(z, steps)| (z + 1.0, steps * z));
    let may_cancel = x.below(-2.0);
    let reciprocal = if_else(may_cancel, || reciprocal_gamma(z, Precise), || reciprocal_gamma(z, Fast));
    (reciprocal.normalised() * steps * z, LN_2.pair() * is_tiny.select(-gain as f64, 0.0))
}

/// ln Γ(a) = a·(ln a − 1) − ½·ln a + ln √(2π) + Σ B₂ₖ/(2k·(2k − 1)·a^(2k − 1)), normalised.
fn stirling<F: Float>(a: Val<F>) -> Pair<F> {
    const SERIES: [f64; 6] = [1.0 / 12.0, -1.0 / 360.0, 1.0 / 1260.0, -1.0 / 1680.0, 1.0 / 1188.0, -691.0 / 360360.0];
    let (log, inverse) = (Factors::of_normal(a).extended(Precise), reciprocal(a));
    let series = polynomial(inverse * inverse, &SERIES[..by_format::<F, _>(3, 6)]);
    let lesser = log.map(|word| word * -0.5).plus_smaller(LN_ROOT_TWO_PI.pair()).plus_low_product(inverse, series);
    (log.plus_smaller(-1.0).normalised() * a).plus_smaller(lesser).normalised()
}

/// The logarithm of a positive normalised number.
fn ln<F: Float>(x: Pair<F>) -> Pair<F> {
    Factors::of_normal(x.hi).extended(Precise).plus_low_product(x.lo, reciprocal(x.hi))
}

/// ln |Γ(x)| where two words are too few, by Taylor's series at the float nearest to the zero. There is one in each half of a
/// unit below −2.
fn near_zero<F: Float>(x: Val<F>) -> Val<F> {
    let index = Rounded::product(x.mad(-2.0, -0.5), 1.0, 0).bits;
    let [place, value, value_low, slope, slope_low, bend] =
        [ZERO_PLACE, ZERO_VALUE, ZERO_VALUE_LOW, ZERO_SLOPE, ZERO_SLOPE_LOW, ZERO_BEND]
            .map(|table| table.at::<F>(index));
    let step = x - place;
    (Pair::new(slope, slope_low).plus_low_product(bend, step) * step + Pair::new(value, value_low)).value()
}

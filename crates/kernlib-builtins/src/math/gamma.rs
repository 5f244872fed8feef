//! The gamma function and its logarithm, in double-word arithmetic at every level.
//!
//! Near the origin, Γ(x + 1) = x·Γ(x) leads to a polynomial for 1/Γ. Further out there is Stirling's series, and for a
//! negative x, Euler's reflection.

use super::exp::Exponential;
use super::fitted::{constants::LN_2, gamma::*};
use super::kit::*;
use super::log::Factors;
use crate::Accuracy::{self, Fast, Precise};
use crate::{Builtin, Limit, floats};
use kernlib_ir::trace::*;

pub fn builtins() -> Vec<Builtin> {
    let unlimited = Limit::Ulp([f64::INFINITY; 3]);
    vec![
        Builtin::new("tgamma", "Γ(x).", Limit::Ulp([4.0, 16.0, 16.0]), floats!(tgamma)),
        Builtin::new("lgamma", "ln |Γ(x)|.", unlimited, floats!(lgamma)),
        Builtin::new(
            "lgamma_r",
            "ln |Γ(x)|, and the sign of Γ(x), which is 0 at a pole.",
            unlimited,
            floats!(lgamma_r),
        ),
    ]
}

fn tgamma<F: Float>(x: Val<F>) -> Val<F> {
    let near_origin = || {
        let (tiny, x) = magnified(x);
        gamma_near_origin(x, |z| reciprocal_gamma(z, Fast)).value() * tiny.select(power_of_two(gain::<F>()), 1.0)
    };
    let far_out = || {
        // From here on, Γ(a) overflows and Γ(−a) underflows, however near the pole.
        let a = x.abs().min(by_format::<F, _>(45.0, 200.0));
        let power = Exponential::of(stirling(a).map(|word| times_sign(word, x)), Precise);
        power.k.scale((power.unrounded.normalised() / reflection(x, a).normalised()).value())
    };
    let gamma = if_else(is_near_origin(x), near_origin, far_out);
    let undefined = x.equals(0.0).select(Val::new(f64::INFINITY).copysign(x), f64::NAN);
    (is_pole(x) | x.is_nan()).select(undefined, gamma)
}

fn lgamma<F: Float>(x: Val<F>) -> Val<F> {
    lgamma_r(x).0
}

fn lgamma_r<F: Float>(x: Val<F>) -> (Val<F>, Val<i32>) {
    let near_origin = || {
        // Below −2, |Γ| passes through 1 twice between any two poles, and its logarithm cancels.
        let may_cancel = x.below(-2.0);
        let reciprocal = |z| if_else(may_cancel, || reciprocal_gamma(z, Precise), || reciprocal_gamma(z, Fast));
        let (tiny, x) = magnified(x);
        (gamma_near_origin(x, reciprocal), LN_2.pair() * tiny.select(gain::<F>() as f64, 0.0))
    };
    let (factor, term) = if_else(is_near_origin(x), near_origin, || (reflection(x, x.abs()), stirling(x.abs())));
    let sum = (ln(factor.map(|word| times_sign(word, factor.hi)).normalised()) + term).value();
    let log = (x.below(0.0) & !is_near_origin(x)).select(-sum, sum);
    let log = unless_rare(!magnitude_below(log, power_of_two(-F::FRACTION_BITS / 2 - 4)), log, || lgamma_near_zero(x));

    let is_finite = log.is_finite() & x.is_finite() & !is_pole(x);
    let sign = is_pole(x).select(0, factor.hi.below(0.0).select::<i32>(-1, 1));
    (is_finite.select(log, x.abs() + f64::INFINITY), sign)
}

/// Whether x is zero, a negative integer or −∞.
fn is_pole<F: Float>(x: Val<F>) -> Val<bool> {
    x.at_most(0.0) & x.round_even().equals(x)
}

/// Whether x is too small for the reflection, whose logarithms cancel as long as a float can come near a zero of ln |Γ|.
fn is_near_origin<F: Float>(x: Val<F>) -> Val<bool> {
    magnitude_below(x, by_format::<F, _>(10.0, 18.0))
}

/// The power of two by which a tiny argument is magnified.
fn gain<F: Float>() -> i64 {
    2 * F::FRACTION_BITS
}

/// Whether x is so small that Γ(x) = 1/x even after the gain; and x, with the gain if so.
fn magnified<F: Float>(x: Val<F>) -> (Val<bool>, Val<F>) {
    let tiny = magnitude_below(x, power_of_two(-gain::<F>() - F::FRACTION_BITS - 8));
    (tiny, tiny.select(x * power_of_two(gain::<F>()), x))
}

/// Γ(x), given 1/Γ(1 + z) for |z| ≤ ½. Each step toward z is exact.
fn gamma_near_origin<F: Float>(x: Val<F>, reciprocal: impl FnOnce(Val<F>) -> Pair<F>) -> Pair<F> {
    let descends = x.at_least(0.5);
    // The loop must end also in a lane that does not need it.
    let start = is_near_origin(x).select(descends.select(x - 1.0, x), 0.0);
    let (z, steps) = repeat_while(
        (start, Pair::from(1.0)),
        |(z, _)| z.abs().above(0.5),
        |(z, steps)| (z - Val::new(1.0).copysign(z), steps * z),
    );
    let reciprocal = reciprocal(z).normalised();
    let (numerator, denominator) = select(descends, (steps, reciprocal), (1.0.into(), reciprocal * steps * z));
    numerator / denominator.normalised()
}

/// 1/Γ(1 + z) for |z| ≤ ½: at `Fast` to a few bits more than a word, and at `Precise` to nearly two words.
fn reciprocal_gamma<F: Float>(z: Val<F>, level: Accuracy) -> Pair<F> {
    one_plus_series(z.into(), [RECIPROCAL_GAMMA, RECIPROCAL_GAMMA_LOW].map(|fit| fit.coefficients::<F>(level)))
}

/// 1/(Γ(x)·Γ(a)) = a·sin(πx)/π for a negative x = −a, and 1 for a positive x.
fn reflection<F: Float>(x: Val<F>, a: Val<F>) -> Pair<F> {
    let negative = || {
        let n = x.round_even();
        let z = x - n;
        let sinc = one_plus_series(Pair::product(z, z), [SINC, SINC_LOW].map(|fit| fit.coefficients::<F>(Precise)));
        sinc * Pair::product(a, negate_if_bit(z, (power_of_two(F::FRACTION_BITS) - n).bits(), 0))
    };
    if_else(x.below(0.0), negative, || 1.0.into())
}

/// 1 + x·P(x), which stays below 2. The first coefficients of P have low words.
fn one_plus_series<F: Float>(x: Pair<F>, [high, low]: [&[f64]; 2]) -> Pair<F> {
    let rest = polynomial(x.hi, &high[low.len()..]).into();
    let sum = high.iter().zip(low).rfold(rest, |sum: Pair<F>, (&hi, &lo)| sum * x + Pair::new(hi, lo));
    Pair::from(1.0).plus_smaller(sum * x)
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

/// ln |Γ(x)| where two words are too few, by Taylor's series at the float nearest to the zero. The zeros are 1, 2, and
/// one in each half of a unit below −2.
fn lgamma_near_zero<F: Float>(x: Val<F>) -> Val<F> {
    let index = Rounded::product(x.above(0.0).select(x, x.mad(-2.0, -0.5)), 1.0, 0).bits;
    let [place, value, value_low, slope, slope_low, bend] =
        [ZERO_PLACE, ZERO_VALUE, ZERO_VALUE_LOW, ZERO_SLOPE, ZERO_SLOPE_LOW, ZERO_BEND]
            .map(|table| table.at::<F>(index));
    let step = x - place;
    (Pair::new(slope, slope_low).plus_low_product(bend, step) * step + Pair::new(value, value_low)).value()
}

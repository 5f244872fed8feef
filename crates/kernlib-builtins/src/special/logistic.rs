//! The logistic function, its inverse, and its integral.

#[path = "fitted/logistic.rs"]
mod fitted;

use crate::math::exp::Exponential;
use crate::math::kit::*;
use crate::math::log::{log, log1p_of_pair};
use crate::{Accuracy, Builtin, Special, floats};
use fitted::ATANH_TO_A_THIRD;
use kernlib_ir::trace::*;
use std::f64::consts::LN_2;

pub fn builtins() -> Vec<Builtin> {
    let (moderate, bounds) = ((-10.0, 10.0), [4.0, 4.0]);
    let expit_is = Special::of("1 / (1 + exp(-x))", [moderate]);
    let logit_is = Special::of("if(x < 0.25, log(x / (1 - x)), log1p((2 * x - 1) / (1 - x)))", [(0.0, 1.0)])
        .with_poles("x * (1 - x) == 0");
    let softplus_is = Special::of("max(x, 0) + log1p(exp(-abs(x)))", [moderate]);
    // The two terms cancel where e^x + e^y is near 1.
    let logaddexp_is = Special::of("if(x == y, x + log(2), max(x, y) + log1p(exp(-abs(x - y))))", [moderate; 2])
        .with_error_floor("log1p(exp(-abs(x - y)))");
    vec![
        expit_is.entry("expit", "1/(1 + e^−x), the logistic function.", bounds, floats!(expit)),
        logit_is.entry("logit", "ln(x/(1 − x)), the inverse of expit.", bounds, floats!(logit)),
        softplus_is.entry("softplus", "ln(1 + e^x), without overflow on the way.", bounds, floats!(softplus)),
        logaddexp_is.entry("logaddexp", "ln(e^x + e^y), without overflow on the way.", bounds, floats!(logaddexp)),
    ]
}

/// From here on e^−a rounds to zero.
fn reach<F: Float>() -> f64 {
    (F::MAX_EXPONENT + F::FRACTION_BITS + 1) as f64 * LN_2
}

/// With e = e^−|x|, it is e/(1 + e) below zero and 1/(1 + e) above.
fn expit<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let (z, is_negative) = (Pair::from(-magnitude_limited_to(x, reach::<F>())), x.sign_bit());
    if is_rough(level) {
        let Exponential { k, significand, .. } = rough_exp(z);
        let scale = k.scale_down(Val::new(1.0));
        let (numerator, factor) = select(is_negative, (significand, scale), (Val::new(1.0), Val::new(1.0)));
        return quotient(numerator, significand.fma(scale, 1.0)) * factor;
    }
    let (k, significand, e) = fine_exp(z);
    let share = (select(is_negative, significand, 1.0.into()) / Pair::from(1.0).plus_smaller(e)).value();
    is_negative.select(k.scale_down(share), share)
}

/// ±ln(1 + (1 − 2m)/m), where m is the lesser of p and 1 − p.
fn logit<F: Float>(p: Val<F>, level: Accuracy) -> Val<F> {
    let lesser = p.min(1.0 - p);
    let ordinary = lesser.at_least(power_of_two(-2 * F::FRACTION_BITS));
    let m = harmless(ordinary, lesser, 0.5);
    let gap = Pair::ordered_sum(1.0, m * -2.0);
    let excess = if is_rough(level) { quotient(gap.hi, m).into() } else { gap / m };
    unless_rare(ordinary, log1p_of_pair(excess, None, level), || log(lesser, level)).copysign(p - 0.5)
}

fn softplus<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let ramp = x.max(0.0);
    let shows = !x.abs().at_least(reach::<F>());
    let z = -harmless(magnitude_below(x, reach::<F>()), x, 0.0).abs();
    let sum = plus_log1p_exp(harmless(shows, ramp, 0.0), z.into(), level);
    x.is_nan().select(x, shows.select(sum, ramp))
}

fn logaddexp<F: Float>(x: Val<F>, y: Val<F>, level: Accuracy) -> Val<F> {
    let [greater, lesser] = select(x.below(y), [y, x], [x, y]);
    // False too for an infinity, and for a number so large that the second term cannot show.
    let shows = lesser.above(greater - reach::<F>());
    let [high, low] = [greater, lesser].map(|each| harmless(shows, each, 0.0));
    // A second term that is flushed in one word could show beside a tiny first.
    let level = if keeps_subnormals::<F>() { level } else { Accuracy::Precise };
    let sum = plus_log1p_exp(high, Pair::sum(low, -high), level);
    shows.select(sum, lesser.at_most(greater).select(greater + 0.0, f64::NAN))
}

/// base + ln(1 + e), where e = e^z. The logarithm is 2·atanh s, where s = e/(2 + e).
fn plus_log1p_exp<F: Float>(base: Val<F>, z: Pair<F>, level: Accuracy) -> Val<F> {
    if is_rough(level) {
        let Exponential { k, significand, .. } = rough_exp(z);
        let e = k.scale_down(significand);
        // 2s = e − s·e, so the error of s touches only the second-order term.
        let s = rough_quotient(e, e + 2.0);
        return base + s.mad((s * s).mad(ATANH_TO_A_THIRD.at(s * s, level), -e), e);
    }
    // Both the quotient and the logarithm lack the factor 2^k.
    let (k, significand, e) = fine_exp(z);
    let quotient = significand / Pair::from(2.0).plus_smaller(e);
    let linear = quotient.map(|word| word + word);
    let s = quotient.hi * k.scale_down(Val::new(1.0));
    let series = long_polynomial(s * s, ATANH_TO_A_THIRD.coefficients::<F>(Accuracy::Precise));
    let cubic = quotient.hi.mad(series, linear.lo);
    let logarithm = linear.plus_low_product(s * s, cubic);

    // Beside a tiny base, the low word would underflow.
    let lift = power_of_two(2 * F::FRACTION_BITS);
    let is_tiny = magnitude_below(base, F::MIN_NORMAL * lift);
    let (gain, loss) = (is_tiny.select(lift, 1.0), is_tiny.select::<F>(lift.recip(), 1.0));
    let scale = k.scale_down(gain);
    (logarithm.map(|word| word * scale) + base * gain).value() * loss
}

/// e^z for a z from −[`reach`] to 0.
fn rough_exp<F: Float>(z: Pair<F>) -> Exponential<F> {
    // A table's shortest polynomial would leave no room for the caller's errors.
    Exponential::of(z, if has_tables() { Accuracy::Precise } else { Accuracy::Fast })
}

/// The k and the significand for which e^z = 2^k·significand, and that product, whose words may underflow.
fn fine_exp<F: Float>(z: Pair<F>) -> (Rounded<F>, Pair<F>, Pair<F>) {
    let Exponential { k, unrounded, .. } = Exponential::of(z, Accuracy::Precise);
    let (significand, scale) = (unrounded.normalised(), k.scale_down(Val::new(1.0)));
    (k, significand, significand.map(|word| word * scale))
}

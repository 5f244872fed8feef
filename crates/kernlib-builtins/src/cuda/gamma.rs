//! The gamma function and its logarithm.

use super::fitted::*;
use super::log::{HalfLog, log_in_two_parts};
use super::{Form, estimate, form_of};
use crate::Accuracy::{Fast, Precise};
use crate::math::fitted::{constants::*, exp::EXP, gamma::*, log::ATANH};
use crate::math::gamma::{gamma_by, shrinkage};
use crate::math::kit::*;
use crate::math::log_gamma;
use kernlib_ir::{Estimate, trace::*};
use std::f64::consts::FRAC_1_SQRT_2;

pub fn forms() -> Vec<Form> {
    vec![
        form_of("lgamma", lgamma),
        form_of("lgamma", double_lgamma),
        form_of("tgamma", |x| gamma_by(x, Fast, stirling::<f32>)),
        form_of("tgamma", |x| gamma_by(x, Fast, stirling::<f64>)),
    ]
}

/// A quotient below 8, and Stirling's series from there on. Only far from its zeros does the result hold a logarithm, for
/// which the estimate then does.
fn lgamma(x: Val<f32>) -> Val<f32> {
    let (k, mantissa) = split_normal(x, FRAC_1_SQRT_2);
    let fraction = estimate(mantissa, Estimate::Log2);

    // ln Γ(x) = ln Γ(1 + x) − ln x.
    let is_small = x.below(0.5);
    let a = is_small.select(x, x - 1.0);
    let [p, q] = [LOG_GAMMA_NUMERATOR, LOG_GAMMA_DENOMINATOR].map(|fit| fit.at(a, Fast));
    let shifted = a.mad(a, -a) * quotient(p, q);
    let near = is_small.select((k + fraction).mad(-LN_2.nearest(), shifted), shifted);

    let (inverse, log_less_one) = (reciprocal(x), fraction.mad(LN_2.nearest(), k.mad(LN_2.nearest(), -1.0)));
    let series = inverse.mad(BINET_FAR.at(inverse * inverse, Fast), LN_ROOT_TWO_PI.nearest() - 0.5);
    let common = x.below(8.0).select(near, (x - 0.5).mad(log_less_one, series));
    // Near overflow the rounding decides on infinity.
    unless_rare(is_within(x, f32::MIN_NORMAL, power_of_two(120)), common, || log_gamma::lgamma(x, Fast))
}

fn double_lgamma(x: Val<f64>) -> Val<f64> {
    log_gamma::unless_irregular(x, is_positive_normal(x), log_gamma::of_positive(x, log_in_two_parts(x), Fast)).0
}

/// Γ(a), shrunk, from 3/2 on: e^z, where z = (2a − 1)·(½·ln a − ½) + ln √(2π) − ½ + Binet's series.
fn stirling<F: Float>(a: Val<F>) -> Pair<F> {
    let (HalfLog { line, s, square }, inverse, weight) = (HalfLog::of(a, -0.5), reciprocal(a), a.mad(2.0, -1.0));
    let log = line.plus_low_product(square * s, ATANH.scaled_at(0.5, square, Fast));
    let lesser = weight.mad(log.lo, inverse.mad(BINET.at(inverse, Fast), LN_ROOT_TWO_PI.nearest() - 0.5));
    let (k, [ln_2, ln_2_rest]) =
        (Rounded::product(weight.mad(log.hi, lesser), LOG2_E.nearest(), 0), LN_2.short_pair::<F>());
    let r = k.value.mad(-ln_2_rest, weight.mad(log.hi, k.value * -ln_2) + lesser);
    (EXP.at(r, Precise).mad(r, 1.0) * k.scale_normal(Val::new(shrinkage::<F>()))).into()
}

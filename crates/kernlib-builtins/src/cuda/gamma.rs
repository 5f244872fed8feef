//! The logarithm of the gamma function.

use super::fitted::*;
use super::{Form, estimate, form_of};
use crate::Accuracy::Fast;
use crate::math::fitted::{constants::LN_2, gamma::*};
use crate::math::kit::*;
use crate::math::log_gamma;
use kernlib_ir::{Estimate, trace::*};
use std::f64::consts::FRAC_1_SQRT_2;

pub fn forms() -> Vec<Form> {
    vec![form_of("lgamma", lgamma)]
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
    let shifted = a.mad(a, -a) * rough_quotient(p, q);
    let near = is_small.select((k + fraction).mad(-LN_2.nearest(), shifted), shifted);

    let (inverse, log_less_one) = (reciprocal(x), fraction.mad(LN_2.nearest(), k.mad(LN_2.nearest(), -1.0)));
    let series = inverse.mad(BINET_FAR.at(inverse * inverse, Fast), LN_ROOT_TWO_PI.nearest() - 0.5);
    let common = x.below(8.0).select(near, (x - 0.5).mad(log_less_one, series));
    // Near overflow the rounding decides on infinity.
    unless_rare(is_within(x, f32::MIN_NORMAL, power_of_two(120)), common, || log_gamma::lgamma(x, Fast))
}

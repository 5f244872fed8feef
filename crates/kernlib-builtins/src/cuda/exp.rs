//! Exponentials, and what is made of them.

use super::fitted::*;
use super::{Form, estimate, form_of, upper_magnitude};
use crate::Accuracy::{Fast, Precise};
use crate::math::exp::{self, Reduced, immoderate_exp, is_moderate};
use crate::math::fitted::{constants::*, erf::*, exp::*};
use crate::math::kit::*;
use kernlib_ir::{Estimate, trace::*};

pub fn forms() -> Vec<Form> {
    vec![
        form_of("exp", |x: Val<f64>| exp::exp(x, Precise)),
        form_of(
            "exp2",
            |x: Val<f32>| if profile().subnormals { exp::exp2(x, Fast) } else { estimate(x, Estimate::Exp2) },
        ),
        form_of("exp2", |x: Val<f64>| exp::exp2(x, Precise)),
        form_of("exp10", |x: Val<f64>| exp::exp10_by(x, |r| EXP10_LONG.at(r, Fast))),
        form_of("expm1", expm1::<f32>),
        form_of("expm1", expm1::<f64>),
        form_of("cosh", cosh),
        form_of("tanh", tanh),
        form_of("erf", erf),
    ]
}

/// (2^k·r + 2^k − 1) + 2^k·(e^r − 1 − r). The first part is exact where it cancels.
fn expm1<F: Float>(x: Val<F>) -> Val<F> {
    let Reduced { k, r: Pair { hi: r, .. } } = Reduced::of(x);
    let scale = k.scale_normal(Val::new(1.0));
    let (scaled, series) = (scale * r, EXPM1.at(r, by_format::<F, _>(Fast, Precise)));
    let plus_curve = |line: Val<F>| (r * series).mad(scaled, line);
    let is_offset_exact = magnitude_below(x, by_format::<F, _>(85.0, 36.0));
    unless_rare(is_offset_exact, plus_curve(scaled - (1.0 - scale)).copysign(x), || {
        let at_ends = || x.below(0.0).select(-1.0, immoderate_exp(x.into(), 1.0, Precise));
        unless_rare(is_moderate(x), plus_curve(scaled - 1.0) + scale, at_ends)
    })
}

/// h + 1/(4h), where h = e^|x|/2.
fn cosh(x: Val<f64>) -> Val<f64> {
    let Reduced { k, r: Pair { hi: r, .. } } = Reduced::of(x.abs());
    let half = k.scale_normal(EXP.scaled_at(0.5, r, Precise).mad(r, 0.5));
    unless_rare(is_moderate(x), reciprocal(half).mad(0.25, half), || immoderate_exp(x.abs().into(), 0.5, Precise))
}

/// With a = k·ln 2 / 2 + u, tanh a = (m + p·tanh u)/(p + m·tanh u), where m and p are 2^k ∓ 1. The quotient is corrected by
/// a residual in which neither side, nor tanh u, has been rounded.
fn tanh(x: Val<f64>) -> Val<f64> {
    let (a, [step, step_rest]) = (magnitude_limited_to(x, 19.125), LN_2.shifted(-1).split::<f64, 2>());
    // k stops where m and p would be rounded. By then tanh u hardly counts.
    let upper = upper_magnitude(x).min(f64::bits_of(18.0) >> 32);
    let k = Rounded::product((upper.cast::<u64>() << 32).reinterpret(), step.recip(), 0);
    let (u, power) = (k.value.mad(-step, a), k.scale_normal(Val::new(1.0)));
    let square = u * u;
    let rest = (square * u).mad(TANH_STEP.at(square, Fast), k.value * -step_rest);
    let (t, m, p) = (u + rest, power - 1.0, power + 1.0);
    let divisor = m.mad(t, p);
    let guess = estimate(divisor, Estimate::Reciprocal);
    let inverse = guess.mad((-divisor).mad(guess, 1.0), guess);
    let quotient = p.mad(t, m) * inverse;
    let slope = (-quotient).mad(m, p);
    rest.mad(slope, u.mad(slope, (-quotient).mad(p, m))).mad(inverse, quotient).copysign(x)
}

/// 1 − e^−z, where z = −ln erfc a = a + a·rate. Near zero that rate is small, and so is its rounding error.
fn erf(x: Val<f64>) -> Val<f64> {
    let a = magnitude_limited_to(x, ERF_SATURATES[1]);
    let [p, q] = [DECAY_RATE_NUMERATOR, DECAY_RATE_DENOMINATOR].map(|fit| fit.at(a, Fast));
    let rate = a.mad(rough_quotient(p, q), DECAY_RATE_AT_ZERO[0]);
    let k = Rounded::product(a, rate.mad(-LOG2_E.nearest(), -LOG2_E.nearest()), 0);
    let (r, power) = ((-a).mad(rate, k.value.mad(-LN_2.nearest(), -a)), k.scale_normal(Val::new(1.0)));
    (-power).mad(plus_quadratic(r, EXPM1.at(r, Precise)), 1.0 - power).copysign(x)
}

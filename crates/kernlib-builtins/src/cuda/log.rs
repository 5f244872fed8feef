//! Logarithms, and the inverse hyperbolic functions.
//!
//! A float's binade comes from the estimate of its logarithm. That is infinite or NaN just where the result is, and carries
//! this into the last sum, so no case needs a branch.

use super::fitted::*;
use super::{Form, estimate, form_of};
use crate::Accuracy::{Fast, Precise};
use crate::math::fitted::{constants::*, log::*};
use crate::math::kit::*;
use kernlib_ir::{Estimate, trace::*};
use std::f64::consts::{FRAC_1_SQRT_2, SQRT_2};

/// From here on the square of a double may overflow.
const HUGE: f64 = power_of_two(500);

pub fn forms() -> Vec<Form> {
    vec![
        form_of("log", |x| Split::of(x).natural(&LOG1P)),
        form_of("log2", |x| Split::of(x).binary()),
        form_of("log10", |x| Split::of(x).decimal()),
        form_of("log1p", |x| Split::of_one_plus(x).natural(&LOG1P_WIDE)),
        form_of("asinh", asinh),
        form_of("acosh", acosh),
        form_of("atanh", atanh),
        form_of("log", |x| double_logarithm(x, None, Some(LN_2))),
        form_of("log2", |x| double_logarithm(x, Some(LOG2_E), None)),
        form_of("log10", |x| double_logarithm(x, Some(LOG10_E), Some(LOG10_2))),
        form_of("log1p", double_log1p),
        form_of("asinh", double_asinh),
        form_of("acosh", double_acosh),
        form_of("atanh", double_atanh),
    ]
}

/// A float as 2^k·(1 + f).
#[derive(Clone, Copy)]
pub struct Split {
    /// The negative, so that a product with a negative factor leaves the sign of a zero alone.
    pub minus_k: Val<f32>,
    pub f: Val<f32>,
}

impl Split {
    /// With 1 + f from √½ to √2.
    pub fn of(x: Val<f32>) -> Self {
        const LIFT: i64 = 24;
        let is_tiny = x.below(f32::MIN_NORMAL);
        let if_tiny = |lifted, usual| if profile().subnormals { is_tiny.select(lifted, usual) } else { usual };
        let x = if_tiny(x * power_of_two(LIFT), x);
        let minus_k = Rounded::product(-estimate(x, Estimate::Log2), 1.0, 0);
        let mantissa: Val<f32> = (x.bits() + minus_k.as_exponent()).reinterpret();
        Self { minus_k: if_tiny(minus_k.value + LIFT as f64, minus_k.value), f: mantissa - 1.0 }
    }

    /// Of 1 + x, with 1 + f from 3/4 to 3/2, where f is exact.
    fn of_one_plus(x: Val<f32>) -> Self {
        let shift = SQRT_2 / 1.5;
        let minus_k = Rounded::product(-estimate(x.mad(shift, shift), Estimate::Log2), 1.0, 0);
        // 2^-k itself may be subnormal.
        let [scaled, four] = [x, Val::new(4.0)].map(|each| (each.bits() + minus_k.as_exponent()).reinterpret::<f32>());
        Self { minus_k: minus_k.value, f: scaled - four.mad(-0.25, 1.0) }
    }

    /// The last coefficient of each series is positive, so an infinite f gives +∞.
    fn natural(self, series: &Fit) -> Val<f32> {
        self.minus_k.mad(-LN_2.nearest(), plus_quadratic(self.f, series.at(self.f, Fast)))
    }

    fn binary(self) -> Val<f32> {
        let (f, log_e) = (self.f, LOG2_E.pair());
        f.mad(log_e.hi, f * f.mad(LOG2_REST.at(f, Fast), log_e.lo)) - self.minus_k
    }

    fn decimal(self) -> Val<f32> {
        self.minus_k.mad(-LOG10_2.nearest(), self.f * LOG10.at(self.f, Fast))
    }
}

/// ln(1 + excess), or ln 2x where the square of x `overflows`.
fn area(x: Val<f32>, overflows: Val<bool>, excess: Val<f32>) -> Val<f32> {
    let Split { minus_k, f } = Split::of_one_plus(overflows.select(x, excess));
    Split { minus_k: overflows.select(minus_k - 1.0, minus_k), f }.natural(&LOG1P_WIDE)
}

fn asinh(x: Val<f32>) -> Val<f32> {
    let (a, square) = (x.abs(), x.mad(x, 1.0));
    let excess = a.mad(rough_quotient(a, estimate(square, Estimate::Sqrt) + 1.0), a);
    area(a, square.equals(f64::INFINITY), excess).copysign(x)
}

fn acosh(x: Val<f32>) -> Val<f32> {
    // This is negative for every x below 1.
    let square = (x - 1.0) * (x.abs() + 1.0);
    area(x, square.equals(f64::INFINITY), (x - 1.0) + estimate(square, Estimate::Sqrt))
}

fn atanh(x: Val<f32>) -> Val<f32> {
    // The reciprocal of a huge number would be flushed.
    let excess = rough_quotient(x.abs(), x.abs().mad(-0.5, 0.5).max(-1.0));
    Split::of_one_plus(excess).natural(&LOG1P_WIDE) * Val::new(0.5).copysign(x)
}

/// 2·(ln(1 + f) − f). With s = f/(2 + f), 2s = f − f²/2 + s·f²/2, so the error of s touches only the third-order term.
fn doubled_curvature(f: Val<f64>, atanh: &Fit) -> Val<f64> {
    let (s, parabola) = (rough_quotient(f, f + 2.0), f * f);
    let square = s * s;
    s.mad(square.mad(atanh.scaled_at(2.0, square, Fast), parabola), -parabola)
}

/// ln x for a positive normal x, as k·ln 2 and the logarithm of a mantissa.
pub fn log_in_two_parts(x: Val<f64>) -> Pair<f64> {
    let (k, mantissa) = split_normal(x, FRAC_1_SQRT_2);
    let f = mantissa - 1.0;
    Pair::new(k * LN_2.nearest(), doubled_curvature(f, &ATANH).mad(0.5, f))
}

/// ½·ln x = k·ln 2 / 2 + atanh s for a positive normal x, where s = f/(2 + f).
pub struct HalfLog<F> {
    /// k·ln 2 / 2 + s + the rest of atanh s that the low word of s makes.
    pub line: Pair<F>,
    /// The high word of s, and its rounded square.
    pub s: Val<F>,
    pub square: Val<F>,
}

impl<F: Float> HalfLog<F> {
    /// `offset` is added. It is 0, or short and such that the sum with k·ln 2 / 2 is at least ⅛ in magnitude.
    pub fn of(x: Val<F>, offset: f64) -> Self {
        let (k, mantissa) = split_normal(x, FRAC_1_SQRT_2);
        let (f, inverse, [step, step_rest]) =
            (mantissa - 1.0, reciprocal(mantissa + 1.0), LN_2.shifted(-1).short_pair::<F>());
        let s = f * inverse;
        let (s_rest, square) = ((-s).mad(f, s.mad(-2.0, f)) * inverse, s * s);
        let line = Pair::ordered_sum(k.mad(step, offset), s).plus_low(s_rest.mad(square, s_rest));
        Self { line: line.plus_low_product(k, step_rest), s, square }
    }
}

/// The logarithm to the base b, given log_b e and log_b 2 unless they are 1.
fn double_logarithm(x: Val<f64>, log_e: Option<Constant>, log_2: Option<Constant>) -> Val<f64> {
    const LIFT: i64 = 54;
    let (k, mantissa) = unless_rare(is_positive_normal(x), split_normal(x, FRAC_1_SQRT_2), || {
        let (k, mantissa) = split_normal(x * power_of_two(LIFT), FRAC_1_SQRT_2);
        let extreme = x.equals(0.0).select(f64::NEG_INFINITY, x.below(0.0).select(f64::NAN, x));
        ((x.above(0.0) & x.is_finite()).select(k - LIFT as f64, extreme), mantissa)
    });
    let f = mantissa - 1.0;
    let rest = doubled_curvature(f, &ATANH);
    let scaled = |log_e: Constant| f.mad(log_e.nearest(), rest.mad(log_e.nearest() / 2.0, f * log_e.pair().lo));
    let near_one = log_e.map_or_else(|| rest.mad(0.5, f), scaled);
    log_2.map_or_else(|| k + near_one, |log_2| k.mad(log_2.nearest(), near_one))
}

fn double_log1p(x: Val<f64>) -> Val<f64> {
    let sum = x + 1.0;
    unless_rare(is_within(sum, f64::MIN_NORMAL, power_of_two(1022)), moderate_log1p(x, sum).copysign(x), || {
        let extreme = sum.equals(0.0).select(f64::NEG_INFINITY, sum.below(0.0).select(f64::NAN, sum));
        unless_rare(!is_positive_normal(sum), extreme, || crate::math::log::log(sum, Precise))
    })
}

/// ln(1 + x), where that `sum` is positive and not huge.
fn moderate_log1p(x: Val<f64>, sum: Val<f64>) -> Val<f64> {
    let (k, mantissa) = split_normal(sum, 0.75);
    let scale: Val<f64> = (mantissa.bits() - sum.bits() + f64::bits_of(1.0)).reinterpret();
    let f = x.mad(scale, scale - 1.0);
    k.mad(LN_2.nearest(), doubled_curvature(f, &ATANH_WIDE).mad(0.5, f))
}

fn double_asinh(x: Val<f64>) -> Val<f64> {
    let a = x.abs();
    let excess = a.mad(rough_quotient(a, Root::of(a.mad(a, 1.0)).value + 1.0), a);
    double_area(a, magnitude_below(x, HUGE), excess).copysign(x)
}

fn double_acosh(x: Val<f64>) -> Val<f64> {
    let t = x - 1.0;
    double_area(x, is_within(x, 1.0, HUGE), Root::of(t.mad(x, t)).value + t)
}

/// ln(1 + excess) for an `ordinary` x, and ln 2x for a huge one. Any other is outside the domain, or a NaN.
fn double_area(x: Val<f64>, ordinary: Val<bool>, excess: Val<f64>) -> Val<f64> {
    unless_rare(ordinary, moderate_log1p(excess, excess + 1.0), || {
        let extreme = x.below(1.0).select(f64::NAN, x);
        unless_rare(!is_within(x, 1.0, f64::INFINITY), extreme, || {
            log_in_two_parts(x).plus_low(Val::new(LN_2.nearest())).value()
        })
    })
}

fn double_atanh(x: Val<f64>) -> Val<f64> {
    let excess = quotient(x.abs(), x.abs().mad(-0.5, 0.5));
    let common = moderate_log1p(excess, excess + 1.0) * 0.5;
    unless_rare(magnitude_below(x, 1.0), common, || x.abs().equals(1.0).select(f64::INFINITY, f64::NAN)).copysign(x)
}

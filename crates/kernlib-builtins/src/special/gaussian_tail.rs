//! The scaled complement of the error function, and the normal distribution.
//!
//! Both rest on the ratio e^(u²)·erfc u, which by Laplace's continued fraction is 1/(√π·u + …). A fitted quotient stands
//! in for all but its first terms, which damp the quotient's rounding errors.

#[path = "fitted/gaussian_tail.rs"]
mod fitted;

use crate::math::erf::prefers_rows;
use crate::math::erf_from_rows::{integral_minus_one, row};
use crate::math::exp::Exponential;
use crate::math::fitted::{constants::LN_2, erf_table::*, exp::EXP};
use crate::math::kit::*;
use crate::{Accuracy, Builtin, Special, floats};
use fitted::*;
use kernlib_ir::trace::*;
use std::f64::consts::{FRAC_PI_2, LOG2_E};

pub fn builtins() -> Vec<Builtin> {
    vec![
        Special::of("erfcx(x)", [(-4.0, 20.0)]).entry(
            "erfcx",
            "e^(x²)·erfc x, without overflow or underflow on the way.",
            [4.0, 4.0],
            floats!(erfcx),
        ),
        Special::of("erfc(-x / sqrt(2)) / 2", [(-6.0, 6.0)]).in_svml_as("cdfnorm").entry(
            "normcdf",
            "The share of the standard normal distribution that lies below x.",
            [4.0, 4.0],
            floats!(normcdf),
        ),
    ]
}

fn erfcx<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let near_overflow = by_format::<F, _>(-9.25, -26.5);
    let ordinary = x.above(near_overflow) & magnitude_below(x, power_of_two(F::FRACTION_BITS / 2 - 1));
    let near = harmless(ordinary, x, 0.0);
    // Below zero it is 2·e^(x²) − erfcx |x|.
    let (is_negative, a) = (near.sign_bit(), near.abs());
    let steep = || harmless(is_negative, a, 0.0);
    let common = if is_rough(level) {
        let ratio = ERFCX.rough(a, 1.0);
        let reflected = || {
            let (k, excess) = rough_exp_of_square(steep(), 1.0);
            let scale = k.scale_normal(Val::new(2.0));
            scale.fma(excess, scale - ratio)
        };
        if_else(is_negative, reflected, || ratio)
    } else {
        let ratio = ERFCX.fine(a);
        let reflected = || {
            let Exponential { k, unrounded, .. } = exp_of_product(steep(), a);
            let scale = k.scale_normal(Val::new(2.0));
            unrounded.map(|word| word * scale).plus_smaller(-ratio).value()
        };
        if_else(is_negative, reflected, || ratio.value())
    };
    unless_rare(ordinary, common, || {
        let finite = x.below(0.0).select(erfcx_near_overflow(x), erfcx_far_out(x));
        x.is_finite().select(finite, x.above(0.0).select(0.0, -x))
    })
}

/// 2·e^(x²), for a finite x below zero.
fn erfcx_near_overflow<F: Float>(x: Val<F>) -> Val<F> {
    let overflows = by_format::<F, _>(10.0, 27.0);
    let a = harmless(is_positive_normal(-x), -x, 0.0).min(overflows);
    let Exponential { k, significand, .. } = exp_of_product(a, a);
    k.scale(significand + significand)
}

/// (1 − ½/x²)/(√π·x), for a large finite x.
fn erfcx_far_out<F: Float>(x: Val<F>) -> Val<F> {
    let shrink = power_of_two(-F::MAX_EXPONENT / 2);
    let lifted = INVERSE_ROOT_PI.pair() / (harmless(is_within(x, 1.0, f64::INFINITY), x, 1.0) * shrink);
    let first = lifted.hi * shrink;
    lifted.plus_low_product(lifted.hi * first, first * -FRAC_PI_2).value() * shrink
}

fn normcdf<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    /// From here on the tail does not show beside 1, and would underflow, which is slow.
    const SATURATES: f64 = 9.0;

    let a = magnitude_limited_to(x, by_format::<F, _>(NORMCDF_VANISHES[0], NORMCDF_VANISHES[1]));
    let a = harmless(!x.above(SATURATES), a, SATURATES);
    let tail = if profile().fma && prefers_rows::<F>(level) {
        tail_from_rows(a, level)
    } else if is_rough(level) {
        let (ratio, (k, excess)) = (NORMCDF.rough(a, 0.5), rough_exp_of_square(a, -0.5));
        k.scale_down(ratio.mad(excess, ratio))
    } else {
        let (ratio, Exponential { k, significand, unrounded }) = (NORMCDF.fine(a), exp_of_product(a * -0.5, a));
        let lesser = ratio.hi.mad(unrounded.lo, ratio.lo * significand);
        k.scale_down(product_plus_small(ratio.hi, unrounded.hi, lesser) * 0.5)
    };
    x.sign_bit().select(tail, 1.0 - tail)
}

/// ½·erfc(c + d), where c + d = a/√2 and c has a row in erfc's table. That sum would not fit one word.
fn tail_from_rows<F: Float>(a: Val<F>, level: Accuracy) -> Val<F> {
    let [stretch, stretch_rest] = ROOT_HALF.split::<F, 2>();
    let c = Rounded::product(a, stretch, ERF_STEP_BITS);
    let [value, packed] = row([&ERFC_VALUES, &ERFC_EXCESSES], c);
    let (twice_c, leading) = (c.value + c.value, a.fma(stretch, -c.value));
    let d = a.fma(stretch_rest, leading);
    let t = twice_c * d;
    let (linear, series) = (packed.fma(d, t), |terms| integral_minus_one(t, -1.0, d * d, terms));
    let fall = if level == Accuracy::Fast {
        linear.fma(series(&[11, 8, 4]), linear)
    } else {
        let excess = Rounded::product(packed, 1.0, ERFC_EXCESS_BITS).value;
        let lesser = (twice_c * stretch_rest).fma(a, excess.fma(d, (excess - packed) * ERFC_ERROR_GAIN.recip()));
        twice_c.fma(leading, linear.fma(series(&[12, 9, 5]), lesser))
    };
    (-value).fma(fall, value) * power_of_two(-ERFC_LIFT_BITS - 1)
}

fn exp_of_product<F: Float>(a: Val<F>, b: Val<F>) -> Exponential<F> {
    Exponential::of(Pair::product(a, b), Accuracy::Precise)
}

/// The k and the excess for which e^(factor·a²) = 2^k·(1 + excess). The factor is a power of two, and goes into the constants.
fn rough_exp_of_square<F: Float>(a: Val<F>, factor: f64) -> (Rounded<F>, Val<F>) {
    let k = Rounded::product(a * a, LOG2_E * factor, 0);
    let [step, step_rest] = LN_2.short_pair::<F>().map(|piece| -piece / factor);
    let r = k.value.fma(step_rest, a.fma(a, k.value * step));
    let terms = EXP.coefficients::<F>(Accuracy::Precise).iter().zip(1..);
    (k, r * polynomial(r, &Vec::from_iter(terms.map(|(term, power)| term * factor.powi(power)))))
}

/// e^(u²)·erfc u as a function of a ≥ 0, of which u is a fixed multiple.
struct Ratio {
    /// The c for which it falls off as 1/(c·a).
    decay: Constant,
    /// What the quotient is added to at `precise`.
    slope: f64,
    numerator: Fit,
    denominator: Fit,
}

const ERFCX: Ratio =
    Ratio { decay: ERFCX_DECAY, slope: ERFCX_SLOPE[0], numerator: ERFCX_NUMERATOR, denominator: ERFCX_DENOMINATOR };
const NORMCDF: Ratio = Ratio {
    decay: NORMCDF_DECAY,
    slope: NORMCDF_SLOPE[0],
    numerator: NORMCDF_NUMERATOR,
    denominator: NORMCDF_DENOMINATOR,
};

impl Ratio {
    /// height/(c·a + p/q), for a height that is a power of two.
    fn rough<F: Float>(&self, a: Val<F>, height: f64) -> Val<F> {
        let p: Vec<f64> = self.numerator.coefficients::<F>(Accuracy::Fast).iter().map(|term| term / height).collect();
        let q = self.denominator.at(a, Accuracy::Fast);
        quotient(q, a.mad(q.mad(self.decay.nearest() / height, polynomial(a, &p[1..])), p[0]))
    }

    /// 1/(c·a + 1/v), where v = 1 + a·(slope + p/q). The denominator's 1 must not fall below its last place.
    fn fine<F: Float>(&self, a: Val<F>) -> Pair<F> {
        let [p, q] = [&self.numerator, &self.denominator].map(|fit| fit.at(a, Accuracy::Precise));
        let (v, linear) = (Pair::mad(a, rough_quotient(p, q) + self.slope, 1.0), self.decay.pair() * a);
        v / Pair::mad(linear.hi, v.hi, 1.0).plus_low_product(linear.hi, v.lo).plus_low_product(linear.lo, v.hi)
    }
}

//! Sine, cosine and tangent.

use super::fitted::*;
use super::{Form, estimate, form_of};
use crate::Accuracy::{Fast, Precise};
use crate::math::angle::{Grid, Reduced};
use crate::math::fitted::trig::*;
use crate::math::kit::*;
use crate::math::trig::{modulo_two, odd_series};
use kernlib_ir::{Estimate, trace::*};

pub fn forms() -> Vec<Form> {
    vec![
        form_of("sin", |x| sine(x, Grid::SineZeros)),
        form_of("cos", |x| sine(x, Grid::CosineZeros)),
        form_of("tan", tan),
        form_of("sinpi", sinpi::<f32>),
        form_of("sinpi", sinpi::<f64>),
        form_of("cospi", cospi::<f32>),
        form_of("cospi", cospi::<f64>),
    ]
}

/// One word for the angle, as at `fast`, and the series of `precise`.
fn sine(x: Val<f64>, grid: Grid) -> Val<f64> {
    let Reduced { k, r: Pair { hi: r, .. } } = Reduced::of(x, grid, Fast);
    negate_if_bit(odd_series(r, SIN.at(r * r, Precise)), k, 0)
}

/// A quotient of two series, corrected by a residual in which their sums have not been rounded.
fn tan(x: Val<f64>) -> Val<f64> {
    let Reduced { k, r } = Reduced::of(x.abs(), Grid::Axes, Precise);
    let square = r.hi * r.hi;
    let sine = r.plus_low_product(square * r.hi, TAN_NUMERATOR.at(square, Precise));
    let cosine = Pair::new(1.0, square * TAN_DENOMINATOR.at(square, Precise));
    let (n, d) = select(k.has_any(1), (cosine, sine), (sine, cosine));
    let (divisor, guess) = (d.value(), estimate(d.value(), Estimate::Reciprocal));
    let inverse = guess.mad((-divisor).mad(guess, 1.0), guess);
    let quotient = n.value() * inverse;
    let residual = (-quotient).mad(d.lo, (-quotient).mad(d.hi, n.hi) + n.lo);
    times_sign(negate_if_bit(residual.mad(inverse, quotient), k, 0), x)
}

fn sinpi<F: Float>(x: Val<F>) -> Val<F> {
    let a = x.abs();
    // The parity is garbage from where every number is an integer, and r is zero.
    let r = negate_if_bit(a - a.round_even(), (a + power_of_two(F::FRACTION_BITS)).bits(), 0);
    // Adding zero makes either zero positive.
    times_sign(quarter_wave(r.mad(2.0, 0.0)), x)
}

fn cospi<F: Float>(x: Val<F>) -> Val<F> {
    quarter_wave(modulo_two(x).abs().mad(-2.0, 1.0))
}

/// sin(u·π/2) for |u| ≤ 1. The rounded part vanishes at the peak, where a last place is finest.
fn quarter_wave<F: Float>(u: Val<F>) -> Val<F> {
    u.mad(QUARTER_WAVE.at(u * u, Fast), u)
}

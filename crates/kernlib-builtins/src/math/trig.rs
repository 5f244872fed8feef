//! Sine, cosine and tangent, of radians and of half turns.

use super::angle::*;
use super::fitted::{constants::*, trig::*};
use super::kit::*;
use crate::{Accuracy, Builtin, Limit, floats};
use kernlib_ir::{Estimates, trace::*};
use std::f64::consts::FRAC_2_PI;

pub fn builtins() -> Vec<Builtin> {
    let four = Limit::Ulp([2.0, 4.0, 4.0]);
    vec![
        Builtin::new("sin", "The sine of x radians.", four, floats!(sin)),
        Builtin::new("cos", "The cosine of x radians.", four, floats!(cos)),
        Builtin::new("sincos", "The sine and the cosine of x radians.", four, floats!(sincos)),
        Builtin::new("tan", "The tangent of x radians.", Limit::Ulp([2.0, 5.0, 5.0]), floats!(tan)),
        Builtin::new("sinpi", "The sine of π·x.", four, floats!(sinpi)),
        Builtin::new("cospi", "The cosine of π·x.", four, floats!(cospi)),
        Builtin::new("tanpi", "The tangent of π·x.", Limit::Ulp([2.0, 6.0, 6.0]), floats!(tanpi)),
    ]
}

pub fn sin<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if is_rough(level) { sine(x, Grid::SineZeros, level) } else { times_sign(sine(x.abs(), Grid::SineZeros, level), x) }
}

pub fn cos<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    sine(x, Grid::CosineZeros, level)
}

pub fn sincos<F: Float>(x: Val<F>, level: Accuracy) -> (Val<F>, Val<F>) {
    let Reduced { k, r } = Reduced::of(if is_rough(level) { x } else { x.abs() }, Grid::Axes, level);
    let (sin, cos) = if level == Accuracy::Fast { rough_octant(r.hi) } else { octant(r.normalised()) };
    let (sin, cos) = select(k.has_any(1), (cos, sin), (sin, cos));
    let (sin, cos) = (negate_if_bit(sin, k, 1), negate_if_bit(cos, k + 1, 1));
    (if is_rough(level) { sin } else { times_sign(sin, x) }, cos)
}

/// The sine and the cosine, up to π/4.
pub fn rough_octant<F: Float>(r: Val<F>) -> (Val<F>, Val<F>) {
    let (square, level) = (r * r, Accuracy::Fast);
    (odd_series(r, SIN_OCTANT.at(square, level)), square.mad(square.mad(COS_OCTANT.at(square, level), -0.5), 1.0))
}

/// The same of a normalised pair.
pub fn octant<F: Float>(r: Pair<F>) -> (Val<F>, Val<F>) {
    let (square, level) = (r.hi * r.hi, Accuracy::Precise);
    let parabola = Pair::mad(r.hi, r.hi * -0.5, 1.0);
    let sin = r.hi + (square * r.hi).mad(SIN_OCTANT.at(square, level), r.lo * parabola.hi);
    let cos = parabola.plus_low_product(-r.hi, r.lo).plus_low_product(square * square, COS_OCTANT.at(square, level));
    (sin, cos.value())
}

/// r + r³·series, for a negative series.
pub fn odd_series<F: Float>(r: Val<F>, series: Val<F>) -> Val<F> {
    // Adding zero makes the cube +0 for r = −0, so the sum keeps the sign.
    (r * r).mad(r, 0.0).mad(series, r)
}

/// The sine wave whose zeros are `grid`: ±sin r, where r is the way to the nearest.
fn sine<F: Float>(x: Val<F>, grid: Grid, level: Accuracy) -> Val<F> {
    let Reduced { k, r } = Reduced::of(x, grid, level);
    if level != Accuracy::Fast {
        return negate_if_bit(half_wave(r, ONE, &SIN), k, 0);
    }
    // Without fusing, the shorter series falls short of 1 at a right angle.
    let length = if profile().fma { level } else { Accuracy::Precise };
    negate_if_bit(odd_series(r.hi, SIN.at(r.hi * r.hi, length)), k, 0)
}

pub fn sinpi<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let a = x.abs();
    // The parity is garbage from where every number is an integer, and r is zero.
    let parity = (a + power_of_two(F::FRACTION_BITS)).bits();
    let r = negate_if_bit(a - a.round_even(), parity, 0);
    let wave = |r: Val<F>| sine_of_half_turns(r.into(), level);
    times_sign(if profile().fma || level == Accuracy::Fast { wave(r) } else { without_underflow(r, wave) }, x)
}

pub fn cospi<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    sine_of_half_turns(Pair::ordered_sum(0.5, -modulo_two(x).abs()), level)
}

/// sin πr for |r| ≤ 1/2, and +0 for either zero.
pub fn sine_of_half_turns<F: Float>(r: Pair<F>, level: Accuracy) -> Val<F> {
    if level != Accuracy::Fast {
        return half_wave(r, PI, &SINPI_CUBIC) + 0.0;
    }
    let wave = r.hi.mad(SINPI.at(r.hi * r.hi, level), 0.0);
    // Without fusing, the peak may round past 1.
    if profile().fma { wave } else { times_sign(magnitude_limited_to(wave, 1.0), wave) }
}

/// sin(frequency·r) = r·(frequency + r²·P(r²)) up to a right angle, with the first two terms in two words.
pub fn half_wave<F: Float>(r: Pair<F>, frequency: Constant, fit: &Fit) -> Val<F> {
    let (square, leading) = (Pair::product(r.hi, r.hi), frequency.pair());
    let factor = leading_quadratic(leading, square, fit);
    // A parabola with the same zeros is near enough to the cosine for a low word.
    let slope = square.hi.mad(-frequency.nearest().powi(3) * FRAC_2_PI.powi(2), leading.hi);
    let small = Pair::new(0.0, r.hi * factor.lo).plus_low_product(r.lo, slope).lo;
    if profile().fma { r.hi.fma(factor.hi, small) } else { Pair::product(r.hi, factor.hi).plus_low(small).value() }
}

/// constant + square·P(square), with the first two terms in two words.
fn leading_quadratic<F: Float>(constant: Pair<F>, square: Pair<F>, fit: &Fit) -> Pair<F> {
    let (&first, rest) = fit.coefficients::<F>(Accuracy::Precise).split_first().expect("a fit has terms");
    let leading = Pair::mad(square.hi, first, constant.hi).plus_low(constant.lo).plus_low_product(square.lo, first);
    leading.plus_low_product(square.hi * square.hi, polynomial(square.hi, rest))
}

pub fn tan<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if is_rough(level) && F::WIDTH == 32 && profile().estimates == Estimates::Fine {
        let Reduced { k, r: Pair { hi: r, .. } } = Reduced::of(x, Grid::Axes, level);
        let square = r * r;
        let t = (square * TAN.at(square, level)).mad(r, r);
        return k.has_any(1).select(reciprocal(-t), t);
    }
    let angle = Reduced::of(x.abs(), Grid::Axes, level);
    unless_flushed(x, times_sign(if level == Accuracy::Fast { rough_tangent(angle) } else { tangent(angle) }, x))
}

pub fn tanpi<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let magnitude = |a| {
        let within_turn = modulo_two(a);
        let k = Rounded::product(within_turn, 1.0, 1);
        let (r, is_odd) = (within_turn - k.value, k.bits.has_any(1));
        raise(Exception::DivideByZero, r.equals(0.0) & is_odd);
        let off_axis = harmless(r.differs(0.0), r, 0.25);
        let tangent = if level == Accuracy::Fast {
            let square = off_axis * off_axis;
            let denominator = square.mad(TANPI_DENOMINATOR.at(square, level), 1.0);
            turned_quotient(tanpi_numerator(off_axis, square), denominator, is_odd)
        } else {
            tangent(Reduced { k: k.bits, r: PI.pair() * off_axis })
        };
        // The quadrants start with +0, +∞, −0 and −∞.
        r.equals(0.0).select(negate_if_bit(is_odd.select(f64::INFINITY, 0.0), k.bits, 1), tangent)
    };
    let keeps_tiny = level == Accuracy::Fast && keeps_subnormals::<F>();
    times_sign(if keeps_tiny { magnitude(x.abs()) } else { without_underflow(x.abs(), magnitude) }, x)
}

fn tanpi_numerator<F: Float>(r: Val<F>, square: Val<F>) -> Val<F> {
    if profile().fma {
        return r * TANPI_NUMERATOR.at(square, Accuracy::Fast);
    }
    // 4r is exact, and what is left of the factor has finer last places.
    let (&first, rest) = TANPI_NUMERATOR.coefficients::<F>(Accuracy::Fast).split_first().expect("a fit has terms");
    r.mad(square.mad(polynomial(square, rest), first - 4.0), r * 4.0)
}

/// What is left of x, from −1 to 1, after subtracting the nearest even number. NaN for an infinity.
pub fn modulo_two<F: Float>(x: Val<F>) -> Val<F> {
    (x * 0.5).round_even().mad(-2.0, x)
}

fn rough_tangent<F: Float>(Reduced { k, r: Pair { hi: r, .. } }: Reduced<F>) -> Val<F> {
    let (square, level) = (r * r, Accuracy::Fast);
    let numerator = (square * r).mad(TAN_NUMERATOR.at(square, level), r);
    let denominator = square.mad(TAN_DENOMINATOR.at(square, level), 1.0);
    turned_quotient(numerator, denominator, k.has_any(1))
}

/// The slope y/x, or where `is_turned`, that of the line at a right angle to it.
pub fn turned_quotient<F: Float>(y: Val<F>, x: Val<F>, is_turned: Val<bool>) -> Val<F> {
    let (n, d) = select(is_turned, (-x, y), (y, x));
    quotient(n, d)
}

fn tangent<F: Float>(Reduced { k, r }: Reduced<F>) -> Val<F> {
    let (square, level) = (Pair::product(r.hi, r.hi), Accuracy::Precise);
    let numerator = Pair::mad(square.hi.mad(r.hi, square.lo * r.hi), TAN_NUMERATOR.at(square.hi, level), r.hi);
    let denominator = leading_quadratic(1.0.into(), square, &TAN_DENOMINATOR);
    // The low word of r turns the vector (denominator, numerator) a little further.
    let turned = (numerator.plus_low_product(r.lo, denominator.hi), denominator.plus_low_product(-r.lo, numerator.hi));
    let (numerator, denominator) = (turned.0.normalised(), turned.1.normalised());
    let (n, d) = select(k.has_any(1), (-denominator, numerator), (numerator, denominator));
    (n / d).value()
}

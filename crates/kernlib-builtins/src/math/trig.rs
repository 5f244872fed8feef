//! Sine, cosine and tangent, of radians and of half turns.

use super::angle::*;
use super::fitted::{constants::PI, trig::*};
use super::kit::*;
use crate::{Accuracy, Builtin, Limit, floats};
use kernlib_ir::trace::*;
use std::f64::consts::FRAC_1_PI;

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

/// Whether single words will do. Without fusing they lose too much for any level.
fn is_rough(level: Accuracy) -> bool {
    level == Accuracy::Fast && profile().fma
}

pub fn sin<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if !is_rough(level) {
        return times_sign(sine(Quadrant::of(x.abs())), x);
    }
    let k = Rounded::product(x, FRAC_1_PI, 0);
    let common = wide_sine(negate_if_bit(subtract_multiple(x, k.value, PI), k.bits, 0));
    unless_rare(is_reducible(x), common, || sine(Quadrant::of_huge(x)))
}

pub fn cos<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if !is_rough(level) {
        return cosine(Quadrant::of(x));
    }
    // cos x = ±sin(x − (k − 1/2)·π).
    let k = Rounded::product(x.mad(FRAC_1_PI, 0.5), 1.0, 0);
    let common = wide_sine(negate_if_bit(subtract_multiple(x, k.value - 0.5, PI), k.bits, 0));
    unless_rare(is_reducible(x), common, || cosine(Quadrant::of_huge(x)))
}

fn sincos<F: Float>(x: Val<F>, level: Accuracy) -> (Val<F>, Val<F>) {
    let angle = if is_rough(level) { Quadrant::rough(x.abs()) } else { Quadrant::of(x.abs()) };
    (times_sign(sine(angle), x), cosine(angle))
}

pub fn tan<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if !is_rough(level) {
        return unless_flushed(x, times_sign(tangent(Quadrant::of(x.abs())), x));
    }
    if F::WIDTH == 32 && profile().exact_division {
        let Quadrant { number, r: Pair { hi: r, .. } } = Quadrant::rough(x);
        let square = r * r;
        let t = (square * TAN.at(square, level)).mad(r, r);
        return number.has_any(1).select(reciprocal(-t), t);
    }
    let Quadrant { number, r: Pair { hi: r, .. } } = Quadrant::rough(x.abs());
    let square = r * r;
    let numerator = (square * r).mad(TAN_NUMERATOR.at(square, level), r);
    let denominator = square.mad(TAN_DENOMINATOR.at(square, level), 1.0);
    let (n, d) = select(number.has_any(1), (-denominator, numerator), (numerator, denominator));
    unless_flushed(x, times_sign(quotient(n, d), x))
}

pub fn sinpi<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let a = x.abs();
    let magnitude = if is_rough(level) {
        // The parity is garbage from where every number is an integer, and r is zero.
        let parity = (a + power_of_two(F::FRACTION_BITS)).bits();
        wide_sinpi(negate_if_bit(a - a.round_even(), parity, 0))
    } else {
        without_underflow(a, |a| sine(Quadrant::of_half_turns(a))) + 0.0
    };
    times_sign(magnitude, x)
}

fn cospi<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if is_rough(level) { wide_sinpi(0.5 - modulo_two(x).abs()) } else { cosine(Quadrant::of_half_turns(x)) + 0.0 }
}

fn tanpi<F: Float>(x: Val<F>) -> Val<F> {
    let magnitude = without_underflow(x.abs(), |a| {
        let angle = Quadrant::of_half_turns(a);
        // The quadrants start with +0, +∞, −0 and −∞.
        let on_axis = negate_if_bit(angle.number.has_any(1).select(f64::INFINITY, 0.0), angle.number, 1);
        angle.r.hi.equals(0.0).select(on_axis, tangent(angle))
    });
    times_sign(magnitude, x)
}

/// sin r for |r| ≤ π/2.
fn wide_sine<F: Float>(r: Val<F>) -> Val<F> {
    let square = r * r;
    // Adding zero makes the cube +0 for r = −0. The polynomial is negative there, so the sum keeps the sign.
    square.mad(r, 0.0).mad(SIN_WIDE.at(square, Accuracy::Fast), r)
}

/// sin πr for |r| ≤ 1/2, and +0 for either zero.
fn wide_sinpi<F: Float>(r: Val<F>) -> Val<F> {
    r.mad(SINPI.at(r * r, Accuracy::Fast), 0.0)
}

fn sine<F: Float>(Quadrant { number, r }: Quadrant<F>) -> Val<F> {
    let (square, level) = (r.hi * r.hi, Accuracy::Precise);
    let cosine = Pair::mad(r.hi, r.hi * -0.5, 1.0).plus_low_product(-r.hi, r.lo);
    let cosine = cosine.plus_low_product(square * square, COS.at(square, level));
    let sine = Pair::new(r.hi, r.lo * cosine.hi).plus_low_product(square * r.hi, SIN.at(square, level));
    negate_if_bit(select(number.has_any(1), cosine.value(), sine.value()), number, 1)
}

fn cosine<F: Float>(angle: Quadrant<F>) -> Val<F> {
    sine(Quadrant { number: angle.number + 1, ..angle })
}

fn tangent<F: Float>(Quadrant { number, r }: Quadrant<F>) -> Val<F> {
    let (square, level) = (Pair::product(r.hi, r.hi), Accuracy::Precise);
    let numerator = Pair::mad(square.hi.mad(r.hi, square.lo * r.hi), TAN_NUMERATOR.at(square.hi, level), r.hi);
    let [linear, higher @ ..] = TAN_DENOMINATOR.coefficients::<F>(level) else { unreachable!("it has terms") };
    let denominator = Pair::mad(square.hi, *linear, 1.0).plus_low_product(square.lo, *linear);
    let denominator = denominator.plus_low_product(square.hi * square.hi, polynomial(square.hi, higher));
    // The low word of r turns the vector (denominator, numerator) a little further.
    let turned = (numerator.plus_low_product(r.lo, denominator.hi), denominator.plus_low_product(-r.lo, numerator.hi));
    let (numerator, denominator) = (turned.0.normalised(), turned.1.normalised());
    let (n, d) = select(number.has_any(1), (-denominator, numerator), (numerator, denominator));
    (n / d).value()
}

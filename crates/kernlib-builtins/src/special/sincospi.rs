//! The sine and the cosine of half turns, together.

#[path = "fitted/sincospi.rs"]
mod fitted;

use crate::math::kit::*;
use crate::{Accuracy, Builtin, Special, floats};
use fitted::*;
use kernlib_ir::trace::*;
use std::f64::consts::PI;

pub fn builtins() -> Vec<Builtin> {
    let special = Special::of("sinpi(x), cospi(x)", [(-100.0, 100.0)]).in_svml_as("sincospi");
    vec![special.entry("sincospi", "The sine and the cosine of π·x.", [1.4, 1.4], floats!(sincospi))]
}

fn sincospi<F: Float>(x: Val<F>, level: Accuracy) -> (Val<F>, Val<F>) {
    let ordinary = magnitude_below(x, power_of_two(F::FRACTION_BITS - 2));
    let a = unless_rare(ordinary, x, || (x * 0.5).trunc().mad(-2.0, x)).abs();
    let quadrant = Rounded::product(a, 1.0, 1);
    let r = negate_if_bit(a - quadrant.value, quadrant.bits + 1, 1);
    let (sine, cosine) = (sine(r, level), negate_if_bit(cosine(r, level), quadrant.bits, 1));
    let (sine, cosine) = select(quadrant.bits.has_any(1), (cosine, sine), (sine, cosine));
    (times_sign(sine, x), cosine)
}

/// sin πr for |r| ≤ 1/4, and +0 for either zero.
fn sine<F: Float>(r: Val<F>, level: Accuracy) -> Val<F> {
    let wave = |r: Val<F>| product_plus_small(r, Val::new(PI), r.mad(SINE.at(r * r, level), 0.0));
    // A low word that underflows costs half a ULP, or much more in a product by halves.
    if profile().fma && level == Accuracy::Fast { wave(r) } else { without_underflow(r, wave) }
}

/// cos πr for |r| ≤ 1/4.
fn cosine<F: Float>(r: Val<F>, level: Accuracy) -> Val<F> {
    if level == Accuracy::Fast {
        return (r * r).mad(COSINE.high.at(r * r, level), 1.0);
    }
    let square = Pair::product(r, r);
    let slope = COSINE.falling_at(square, level);
    let leading = Pair::mad(square.hi, slope.hi, 1.0);
    leading.plus_low_product(square.hi, slope.lo).plus_low_product(square.lo, slope.hi).value()
}

//! The modified Bessel functions of the first kind, I₀ and I₁.

#[path = "fitted/modified_bessel.rs"]
mod fitted;

use super::bessel::inverse_root;
use crate::math::exp::Exponential;
use crate::math::kit::*;
use crate::{Accuracy, Builtin, Special, floats};
use fitted::*;
use kernlib_ir::trace::*;
use std::f64::consts::LN_2;

pub fn builtins() -> Vec<Builtin> {
    let entry = |name, formula, summary, definitions| {
        Special::of(formula, [(-30.0, 30.0)]).entry(name, summary, [4.0, 4.0], definitions)
    };
    vec![
        entry("i0", "i0(x)", "I₀(x), the modified Bessel function of the first kind and order 0.", floats!(i0)),
        entry("i1", "i1(x)", "I₁(x), the modified Bessel function of the first kind and order 1.", floats!(i1)),
    ]
}

fn i0<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let level = level_that_holds(level);
    near_or_far(x, &FAR_0, level, |a| series(a, 1.0, &NEAR_0, 0.042, level).value())
}

fn i1<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let level = level_that_holds(level);
    let near = |a: Val<F>| {
        let factor = series(a, 0.5, &NEAR_1, 0.034, level);
        if level == Accuracy::Fast { a * factor.hi } else { without_underflow(a, |a| (factor * a).value()) }
    };
    near_or_far(x, &FAR_1, level, near).copysign(x)
}

fn near_or_far<F: Float>(x: Val<F>, fit: &LongFit, level: Accuracy, near: impl FnOnce(Val<F>) -> Val<F>) -> Val<F> {
    let (a, is_near) = (x.abs(), magnitude_below(x, FAR[0]));
    if_else(is_near, || near(harmless(is_near, a, 1.0)), || far(harmless(!is_near, a, FAR[0]), fit, level))
}

/// y = first + v·P(v), where v = a². Its slope is about P(v)·(1 + growth·v), which is enough to make up for rounding v.
fn series<F: Float>(a: Val<F>, first: f64, fit: &LongFit, growth: f64, level: Accuracy) -> Pair<F> {
    let square = Pair::product(a, a);
    if level != Accuracy::Fast {
        return fit.at(square, level) * square + first;
    }
    let rest = fit.high.at(square.hi, level);
    square.hi.mad(rest, (square.lo * square.hi.mad(growth, 1.0)).mad(rest, first)).into()
}

fn far<F: Float>(a: Val<F>, fit: &LongFit, level: Accuracy) -> Val<F> {
    let limit = |binades: i64| (F::MAX_EXPONENT + binades) as f64 * LN_2;
    let is_in_reach = magnitude_below(a, limit(12));
    let (k, significand) = asymptotic(harmless(is_in_reach, a, FAR[0]), fit, level);
    let ordinary = magnitude_below(a, limit(0));
    unless_rare(ordinary, k.scale_normal(harmless(ordinary, significand, 0.0)), || {
        raise(Exception::Overflow, !is_in_reach & a.is_finite());
        is_in_reach.select(k.scale(significand), a + f64::INFINITY)
    })
}

/// exp(a − shift + P)/√a, as a power of two and a factor.
fn asymptotic<F: Float>(a: Val<F>, fit: &LongFit, level: Accuracy) -> (Rounded<F>, Val<F>) {
    let root = inverse_root(a);
    // The exponent takes up the error of the root: ln(1 − e)^-½ ≈ e/2.
    let product = Pair::product(-a, root);
    let residual = cancel(product.hi, root, 1.0);
    let residual = if level == Accuracy::Fast { residual } else { product.lo.mad(root, residual) };
    let excess = residual.mad(0.5, fit.high.at(root.mad(root, -1.0 / 16.0), level));
    let power = Exponential::of(Pair::ordered_sum(a - FAR[1], excess), level);
    let factor = if level == Accuracy::Fast { power.significand * root } else { (power.unrounded * root).value() };
    (power.k, factor)
}

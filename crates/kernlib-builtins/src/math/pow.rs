//! Powers: |x|^y = e^(y·ln |x|), with the exponent in two words because its error is that of the result.

use super::exp::{Exponential, is_moderate};
use super::kit::*;
use super::log::Factors;
use crate::{Accuracy, Builtin, Limit, floats};
use kernlib_ir::trace::*;

pub fn builtins() -> Vec<Builtin> {
    let limit = Limit::Ulp([4.0, 16.0, 16.0]);
    vec![
        Builtin::new("pow", "x to the power y.", limit, floats!(pow)),
        Builtin::new("powr", "x to the power y, for x ≥ 0.", limit, floats!(powr)),
        Builtin::new("pown", "x to the power of an integer n.", limit, floats!(pown)),
        Builtin::new("rootn", "x to the power 1/n, for an integer n.", limit, floats!(rootn)),
    ]
}

fn pow<F: Float>(x: Val<F>, y: Val<F>, level: Accuracy) -> Val<F> {
    power(x, y.into(), level, |magnitude| {
        let integer = y.round_even().equals(y);
        let odd = integer & (y * 0.5).round_even().differs(y * 0.5);
        let undefined = x.below(0.0) & x.is_finite() & !integer;
        let one = x.equals(1.0) | y.equals(0.0) | (x.equals(-1.0) & y.is_infinite());
        one.select(1.0, undefined.select(f64::NAN, odd.select(magnitude.copysign(x), magnitude)))
    })
}

pub fn powr<F: Float>(x: Val<F>, y: Val<F>, level: Accuracy) -> Val<F> {
    power(x, y.into(), level, |magnitude| x.below(0.0).select(f64::NAN, magnitude))
}

fn pown<F: Float>(x: Val<F>, n: Val<i32>, level: Accuracy) -> Val<F> {
    let magnitude = power(x.abs(), exactly(n), level, |magnitude| n.equals(0).select(1.0, magnitude));
    n.has_any(1).select(magnitude.copysign(x), magnitude)
}

fn rootn<F: Float>(x: Val<F>, n: Val<i32>, level: Accuracy) -> Val<F> {
    let magnitude = power(x.abs(), Pair::from(1.0) / exactly(n), level, |magnitude| magnitude);
    let even_root = (x.below(0.0) | n.equals(0)).select(f64::NAN, magnitude);
    n.has_any(1).select(magnitude.copysign(x), even_root)
}

/// An integer as a normalised pair, as a float cannot hold all its bits.
fn exactly<F: Float>(n: Val<i32>) -> Pair<F> {
    if F::WIDTH == 64 { n.cast().into() } else { Pair::ordered_sum((n & !0xff).cast(), (n & 0xff).cast()) }
}

/// x^y for a positive normal x and a moderate result. Any other case is `settle` of e^(y·ln |x|), where 0·∞ is NaN.
fn power<F: Float>(x: Val<F>, y: Pair<F>, level: Accuracy, settle: impl FnOnce(Val<F>) -> Val<F>) -> Val<F> {
    let z = Factors::of_normal(x).extended(level) * y;
    unless_rare(is_positive_normal(x) & is_moderate(z.hi), Exponential::of(z, level).normal(), || {
        let factors = Factors::of_any(x.abs());
        let z = select(factors.k.is_finite(), factors.extended(level), factors.k.into()) * y;
        settle(Exponential::of(z, level).saturating(z.hi))
    })
}

//! Powers: |x|^y = e^(y·ln |x|), with the exponent in two words because its error is that of the result.

use super::exp::{Exponential, immoderate_exp, is_moderate};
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

pub fn pow<F: Float>(x: Val<F>, y: Val<F>, level: Accuracy) -> Val<F> {
    power(x, y.into(), level, |magnitude| settle_pow(x, y, magnitude))
}

/// C's `pow`, with its sign and special cases.
pub fn settle_pow<F: Float>(x: Val<F>, y: Val<F>, magnitude: Magnitude<F>) -> Val<F> {
    let integer = y.round_even().equals(y);
    let odd = integer & (y * 0.5).round_even().differs(y * 0.5);
    let magnitude = magnitude(x.below(0.0) & x.is_finite() & !integer);
    let one = x.equals(1.0) | y.equals(0.0) | (x.equals(-1.0) & y.is_infinite());
    one.select(1.0, odd.select(magnitude.copysign(x), magnitude))
}

pub fn powr<F: Float>(x: Val<F>, y: Val<F>, level: Accuracy) -> Val<F> {
    power(x, y.into(), level, |magnitude| {
        let indeterminate = (x.equals(0.0) | x.is_infinite()) & y.equals(0.0) | x.equals(1.0) & y.is_infinite();
        magnitude(x.below(0.0) | indeterminate)
    })
}

fn pown<F: Float>(x: Val<F>, n: Val<i32>, level: Accuracy) -> Val<F> {
    let magnitude = power(x.abs(), exactly(n), level, |magnitude| n.equals(0).select(1.0, magnitude(Val::new(false))));
    n.has_any(1).select(magnitude.copysign(x), magnitude)
}

fn rootn<F: Float>(x: Val<F>, n: Val<i32>, level: Accuracy) -> Val<F> {
    let odd = n.has_any(1);
    let undefined = x.below(0.0) & !odd | n.equals(0);
    raise(Exception::Invalid, undefined & !x.is_nan());
    let exponent = Pair::from(1.0) / exactly(n).map(|word| harmless(!undefined, word, 1.0));
    let magnitude = power(harmless(!undefined, x.abs(), 1.0), exponent, level, |magnitude| magnitude(Val::new(false)));
    odd.select(magnitude.copysign(x), undefined.select(f64::NAN, magnitude))
}

/// An integer as a normalised pair, as a float cannot hold all its bits.
fn exactly<F: Float>(n: Val<i32>) -> Pair<F> {
    if F::WIDTH == 64 { n.cast().into() } else { Pair::ordered_sum((n & !0xff).cast(), (n & 0xff).cast()) }
}

/// |x|^y, or NaN where the argument says that the power is undefined.
type Magnitude<'a, F> = &'a dyn Fn(Val<bool>) -> Val<F>;

/// x^y for a positive normal x and a moderate result. Any other case is up to `settle`.
fn power<F: Float>(x: Val<F>, y: Pair<F>, level: Accuracy, settle: impl Fn(Magnitude<F>) -> Val<F>) -> Val<F> {
    power_by(x, y, level, |normal, y| Factors::of_normal(normal).extended(level) * y, settle)
}

/// As [`power`], where `times_log` gives y·ln a for a positive normal a.
pub fn power_by<F: Float>(
    x: Val<F>,
    y: Pair<F>,
    level: Accuracy,
    times_log: impl FnOnce(Val<F>, Pair<F>) -> Pair<F>,
    settle: impl Fn(Magnitude<F>) -> Val<F>,
) -> Val<F> {
    let a = x.abs();
    // With such an exponent, nothing overflows on the way to a result that does.
    let is_modest = magnitude_below(y.hi, by_format::<F, _>(power_of_two(13), power_of_two(40)));
    let normal = if has_tables() { harmless(is_positive_normal(a), a, 1.0) } else { a };
    let z = times_log(normal, Pair::new(harmless(is_modest, y.hi, f64::NAN), y.lo));
    let is_moderate = is_moderate(z.hi);
    let mut exponential = Exponential::of(z, level);
    exponential.k.value = harmless(is_moderate, exponential.k.value, 0.0);
    let common = exponential.normal();

    let is_known = is_positive_normal(a) & is_moderate;
    let known = |undefined: Val<bool>| {
        raise(Exception::Invalid, undefined);
        undefined.select(f64::NAN, common)
    };
    let magnitude = |undefined: Val<bool>| {
        raise(Exception::Invalid, undefined & !y.hi.is_nan());
        raise(Exception::DivideByZero, a.equals(0.0) & y.hi.below(0.0) & y.hi.is_finite());
        // A driver may compare a subnormal by its bits, and yet flush it in the product that lifts it.
        let lifted = if profile().subnormals { a } else { a * power_of_two(F::FRACTION_BITS + 1) };
        let is_regular = lifted.above(0.0) & a.is_finite() & y.hi.is_finite() & !undefined;
        let regular = unless_rare(is_known | !is_regular, common, || {
            let z = unless_rare(is_positive_normal(a) & is_modest, z, || wide_exponent(a, y, is_regular, level));
            immoderate_exp(z.map(|word| harmless(is_regular, word, 0.0)), 1.0, level)
        });
        // The limit goes by the signs of ln a and of y. It is NaN where that is 0·∞.
        let [up, down] = [(a.above(1.0), a.below(1.0)), (a.below(1.0), a.above(1.0))]
            .map(|(if_positive, if_negative)| if_positive & y.hi.above(0.0) | if_negative & y.hi.below(0.0));
        let limit = (undefined | !(up | down)).select(f64::NAN, up.select(f64::INFINITY, 0.0));
        is_regular.select(regular, limit)
    };
    unless_rare(is_positive_normal(x) & is_moderate, common, || {
        // A negative base is the least rare, and needs little.
        let signed = unless_rare(!is_known, common, || settle(&known));
        unless_rare(is_known, signed, || settle(&magnitude))
    })
}

/// y·ln a where both are `finite`, but a may be subnormal and y so large that only its sign counts.
fn wide_exponent<F: Float>(a: Val<F>, y: Pair<F>, finite: Val<bool>, level: Accuracy) -> Pair<F> {
    let limit = power_of_two(F::FRACTION_BITS + 12);
    Factors::of_positive(harmless(finite, a, 1.0)).extended(level) * Pair::new(y.hi.clamp(-limit, limit), y.lo)
}

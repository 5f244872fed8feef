//! The gamma function: a polynomial for 1/Γ near the origin, Stirling's formula from 3/2 on, and for a negative x, Euler's
//! reflection.

use super::exp::Exponential;
use super::fitted::gamma::*;
use super::kit::*;
use super::log::Factors;
use crate::Accuracy::{self, Fast, Precise};
use crate::{Builtin, Limit, floats};
use kernlib_ir::trace::*;

pub fn builtins() -> Vec<Builtin> {
    vec![Builtin::new("tgamma", "Γ(x).", Limit::Ulp([4.0, 16.0, 16.0]), floats!(tgamma))]
}

fn tgamma<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let level = if is_rough(level) { Fast } else { Precise };
    gamma_by(x, level, |a| far_out(a, level))
}

/// Γ(x), where `far_out` gives it times the [`shrinkage`] from 3/2 on.
pub fn gamma_by<F: Float>(x: Val<F>, level: Accuracy, far_out: impl FnOnce(Val<F>) -> Pair<F>) -> Val<F> {
    // From here on, Γ(a) overflows and Γ(−a) underflows, however near the pole.
    let a = x.abs().min(by_format::<F, _>(45.0, 200.0));
    let is_near = magnitude_below(a, 1.5);
    let shrunk = if_else(
        is_near,
        || near_origin(harmless(is_within(a, tiny::<F>(), 1.5), a, 1.0), level),
        || far_out(harmless(!is_near, a, 2.0)),
    );
    let ordinary = is_within(x, tiny::<F>(), f64::INFINITY);
    let value = if level == Fast { shrunk.hi } else { shrunk.value() };
    unless_rare(ordinary, harmless(ordinary, value, 0.0) * shrinkage::<F>().recip(), || {
        let is_reflected = x.at_most(-tiny::<F>()) & !is_pole(x);
        let reflected = || {
            let [x, a] = [(x, -0.5), (a, 0.5)].map(|(each, stand_in)| harmless(is_reflected, each, stand_in));
            reflected(
                x,
                a,
                Pair::new(harmless(is_reflected, shrunk.hi, 1.0), harmless(is_reflected, shrunk.lo, 0.0)),
                level,
            ) * shrinkage::<F>()
        };
        if_else(is_reflected, reflected, || {
            raise(Exception::Invalid, x.below(0.0) & is_pole(x));
            let is_tiny = magnitude_below(x, tiny::<F>());
            is_tiny.select(1.0 / harmless(is_tiny, x, 1.0), x.above(0.0).select(x, f64::NAN))
        })
    })
}

/// Below this, Γ(x) is 1/x.
fn tiny<F: Float>() -> f64 {
    power_of_two(-F::FRACTION_BITS - 8)
}

/// The factor that keeps Γ(a) finite for as long as Γ(−a) is not zero.
pub fn shrinkage<F: Float>() -> f64 {
    power_of_two(by_format::<F, _>(-64, -256))
}

/// Whether x is zero, a negative integer or −∞.
pub fn is_pole<F: Float>(x: Val<F>) -> Val<bool> {
    x.at_most(0.0) & x.round_even().equals(x)
}

/// Γ(a), shrunk, below 3/2. Γ(a) = Γ(1 + a)/a.
fn near_origin<F: Float>(a: Val<F>, level: Accuracy) -> Pair<F> {
    let (z, factor) = select(a.below(0.5), (a, a), (a - 1.0, Val::new(1.0)));
    if level == Fast {
        return quotient(Val::new(shrinkage::<F>()), (factor * z).mad(RECIPROCAL_GAMMA.at(z, Fast), factor)).into();
    }
    Pair::from(shrinkage::<F>()) / (reciprocal_gamma(z, Fast) * factor).normalised()
}

/// Γ(a), shrunk, from 3/2 on.
fn far_out<F: Float>(a: Val<F>, level: Accuracy) -> Pair<F> {
    let (log, inverse) = (Factors::of_normal(a).extended(level), reciprocal(a));
    let start = Pair::from(-a).plus_smaller(LN_ROOT_TWO_PI.pair());
    let lesser = if level == Fast {
        start.plus_low_product(inverse, BINET.at(inverse, Fast))
    } else {
        let (&first, rest) = BINET.coefficients::<F>(Fast).split_first().expect("a fit has terms");
        start.plus_smaller(Pair::from(first) / a).plus_low_product(inverse * inverse, long_polynomial(inverse, rest))
    };
    let power = Exponential::of((log * (a - 0.5) + lesser).normalised(), level);
    let scale = power.k.scale_normal(Val::new(shrinkage::<F>()));
    if level == Fast { power.significand.into() } else { power.unrounded }.map(|word| word * scale)
}

/// Γ(x) = 1/(Γ(a)·a·sin(πx)/π) for a negative x, given Γ(a) of its magnitude.
fn reflected<F: Float>(x: Val<F>, a: Val<F>, gamma: Pair<F>, level: Accuracy) -> Val<F> {
    if level == Precise {
        return (Pair::from(1.0) / (gamma.normalised() * reflection(x, a).normalised()).normalised()).value();
    }
    let (z, signed) = from_integer(x);
    let line = Pair::product(a, signed) * gamma.hi;
    let square = z * z;
    quotient(Val::new(1.0), line.plus_low_product(line.hi * square, SINC.at(square, Precise)).value())
}

/// a·sin(πx)/π for a negative x.
pub fn reflection<F: Float>(x: Val<F>, a: Val<F>) -> Pair<F> {
    let (z, signed) = from_integer(x);
    let sinc = one_plus_series(Pair::product(z, z), [SINC, SINC_LOW].map(|fit| fit.coefficients::<F>(Precise)));
    sinc * Pair::product(a, signed)
}

/// The way to a negative x from the nearest integer, and the same with the sign of sin πx.
fn from_integer<F: Float>(x: Val<F>) -> (Val<F>, Val<F>) {
    let n = x.round_even();
    let z = x - n;
    (z, negate_if_bit(z, (power_of_two(F::FRACTION_BITS) - n).bits(), 0))
}

/// 1/Γ(1 + z) for |z| ≤ ½: at `Fast` to a few bits more than a word, and at `Precise` to nearly two words.
pub fn reciprocal_gamma<F: Float>(z: Val<F>, level: Accuracy) -> Pair<F> {
    one_plus_series(z.into(), [RECIPROCAL_GAMMA, RECIPROCAL_GAMMA_LOW].map(|fit| fit.coefficients::<F>(level)))
}

/// 1 + x·P(x), which stays below 2. The first coefficients of P have low words.
fn one_plus_series<F: Float>(x: Pair<F>, [high, low]: [&[f64]; 2]) -> Pair<F> {
    let rest = polynomial(x.hi, &high[low.len()..]).into();
    let sum = high.iter().zip(low).rfold(rest, |sum: Pair<F>, (&hi, &lo)| sum * x + Pair::new(hi, lo));
    Pair::from(1.0).plus_smaller(sum * x)
}

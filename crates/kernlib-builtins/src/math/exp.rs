//! Exponentials: b^x = 2^k · b^r, where k is x·log₂ b rounded and r is what that leaves of x.

use super::fitted::{constants::*, exp::*};
use super::kit::*;
use crate::{Accuracy, Builtin, Limit, floats};
use kernlib_ir::{Estimate, trace::*};
use std::f64::consts;

pub fn builtins() -> Vec<Builtin> {
    let limit = Limit::Ulp([2.0, 3.0, 3.0]);
    vec![
        Builtin::new("exp", "e to the power x.", limit, floats!(exp)),
        Builtin::new("exp2", "2 to the power x.", limit, floats!(exp2)),
        Builtin::new("exp10", "10 to the power x.", limit, floats!(exp10)),
        Builtin::new("expm1", "e to the power x, minus 1.", limit, floats!(expm1)),
    ]
}

pub fn exp<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    power(&BASE_E, x, level)
}

pub fn exp2<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    if level == Accuracy::Fast {
        // The estimate flushes subnormal results, so those are lifted into its range and brought down after.
        let lift = F::FRACTION_BITS + 1;
        let subnormal = x.below(F::MIN_EXPONENT as f64);
        if let Some(y) = subnormal.select(x + lift as f64, x).estimate(Estimate::Exp2) {
            return subnormal.select(y * power_of_two(-lift), y);
        }
    }
    power(&BASE_2, x, level)
}

/// 2^x, where that is known to be normal.
pub fn exp2_normal<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let estimate = x.estimate(Estimate::Exp2).filter(|_| level == Accuracy::Fast);
    estimate.unwrap_or_else(|| Exponential::direct(&BASE_2, x, level).normal())
}

pub fn exp10<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    match (level == Accuracy::Fast || has_tables(), profile().fma) {
        (true, _) => power(&BASE_10, x, level),
        (false, true) => anywhere(x, &BASE_10, steep_power_of_ten),
        (false, false) => anywhere(x, &BASE_10, |x| Exponential::of(LN_10.pair() * x, level)),
    }
}

/// 10^x without tables, given the `slope` (10^r − 1)/r.
pub fn exp10_by<F: Float>(x: Val<F>, slope: impl Fn(Val<F>) -> Val<F>) -> Val<F> {
    anywhere(x, &BASE_10, |x| {
        let k = Exponential::exponent(&BASE_10, x);
        let r = remainder(&BASE_10, x, k.value).value();
        let significand = slope(r).mad(r, 1.0);
        Exponential { k, significand, unrounded: significand.into() }
    })
}

/// 10^r is so steep that the linear term must see neither r nor ln 10 rounded.
fn steep_power_of_ten<F: Float>(x: Val<F>) -> Exponential<F> {
    let (k, ln_10) = (Exponential::exponent(&BASE_10, x), LN_10.pair());
    let remainder = remainder(&BASE_10, x, k.value);
    let (exact, r) = (remainder.pair(), remainder.value());
    let small = (r * r).mad(EXP10_QUADRATIC.at(r, Accuracy::Precise), r.mad(ln_10.lo, exact.lo * ln_10.hi));
    let significand = exact.hi.fma(ln_10.hi, small) + 1.0;
    Exponential { k, significand, unrounded: significand.into() }
}

struct Base {
    /// log₂ b.
    log2: Constant,
    /// log_b 2, unless it is 1.
    step: Option<Constant>,
    /// (b^r − 1)/r, without and with a table.
    fits: [Fit; 2],
}

const BASE_E: Base = Base { log2: LOG2_E, step: Some(LN_2), fits: [EXP, EXP_STEP] };
const BASE_2: Base = Base { log2: ONE, step: None, fits: [EXP2, EXP2_STEP] };
const BASE_10: Base = Base { log2: LOG2_10, step: Some(LOG10_2), fits: [EXP10, EXP10_STEP] };

fn power<F: Float>(base: &Base, x: Val<F>, level: Accuracy) -> Val<F> {
    let estimated = if level == Accuracy::Fast { estimated_power(base, x, 0) } else { None };
    estimated.unwrap_or_else(|| anywhere(x, base, |x| Exponential::direct(base, x, level)))
}

/// b^x for any x, from a `power` that takes those within [`reach`].
fn anywhere<F: Float>(x: Val<F>, base: &Base, power: impl Fn(Val<F>) -> Exponential<F>) -> Val<F> {
    if has_tables() {
        // What lies beyond goes to the exponent, where the instruction saturates.
        let near = x.clamp(-reach::<F>(base), reach::<F>(base));
        let Exponential { k, significand, .. } = power(near);
        return significand.scale(k.value + (x - near));
    }
    let ordinary = magnitude_below(x, (F::MAX_EXPONENT - 2) as f64 / base.log2.nearest());
    let power = |wanted| power(harmless(wanted, x, 0.0));
    unless_rare(ordinary, power(ordinary).normal(), || at_range_ends(x, base, power))
}

/// From this magnitude of x on, b^x rounds to zero or is well past overflow.
fn reach<F: Float>(base: &Base) -> f64 {
    (F::MAX_EXPONENT + F::FRACTION_BITS + 2) as f64 / base.log2.nearest()
}

/// b^x for a large x, or a NaN. `power` is told where x is within [`reach`], and gives it there.
fn at_range_ends<F: Float>(x: Val<F>, base: &Base, power: impl FnOnce(Val<bool>) -> Exponential<F>) -> Val<F> {
    raise(Exception::Overflow, is_within(x, reach::<F>(base), f64::INFINITY));
    let is_near = magnitude_below(x, reach::<F>(base));
    unless_rare(!is_near, x.below(0.0).select(0.0, x.abs() + f64::INFINITY), || {
        let Exponential { k, significand, .. } = power(is_near);
        k.scale(significand)
    })
}

/// e^z·factor for a z that is not [moderate](is_moderate). The factor is 1 or ½.
pub fn immoderate_exp<F: Float>(z: Pair<F>, factor: f64, level: Accuracy) -> Val<F> {
    at_range_ends(z.hi, &BASE_E, |is_near| {
        let power = Exponential::of(z.map(|word| harmless(is_near, word, 0.0)), level);
        if factor == 1.0 { power } else { Exponential { significand: power.significand * factor, ..power } }
    })
}

/// e^x·2^shift to under 3 ULP, if the hardware estimates powers.
pub fn estimated_exp<F: Float>(x: Val<F>, shift: i64) -> Option<Val<F>> {
    estimated_power(&BASE_E, x, shift)
}

fn estimated_power<F: Float>(base: &Base, x: Val<F>, shift: i64) -> Option<Val<F>> {
    let plus = |minus_k| base.log2.split::<F, 2>().iter().fold(minus_k, |sum, &piece| x.mad(piece, sum));
    estimated_power_of_two(x, base.log2.nearest(), shift, plus)
}

/// 2^(z + shift) = 2^(k + shift) · 2^(z − k) by the hardware's estimate, with no branch: k stops at the exponents of the normal
/// numbers, and the second factor takes the rest. z is about x·factor, and `plus` adds it in full.
pub fn estimated_power_of_two<F: Float>(
    x: Val<F>,
    factor: f64,
    shift: i64,
    plus: impl FnOnce(Val<F>) -> Val<F>,
) -> Option<Val<F>> {
    let (least, span) = ((F::MIN_EXPONENT - shift) as f64, (F::MAX_EXPONENT - F::MIN_EXPONENT) as f64);
    // Clamping from 0 to 1 is free on such hardware.
    let position = x.mad(factor / span, -least / span).clamp(0.0, 1.0);
    let integers = power_of_two(F::FRACTION_BITS);
    let biased = position.mad(span, integers + 1.0);
    let k = biased - (integers + 1.0 - least);
    Some(plus(-k).estimate(Estimate::Exp2)? * (biased.bits() << F::FRACTION_BITS).reinterpret::<F>())
}

/// x − k·log_b 2, as an exact difference and a small correction.
struct Remainder<F> {
    exact: Val<F>,
    /// The correction is the product of these.
    correction: Option<(Val<F>, f64)>,
}

fn remainder<F: Float>(base: &Base, x: Val<F>, k: Val<F>) -> Remainder<F> {
    let Some(step) = base.step else { return Remainder { exact: x - k, correction: None } };
    let precision = F::FRACTION_BITS + 1;
    // Without fusing, the product is exact only if it leaves room for the bits of k.
    let [hi, lo] = step.pieces([if profile().fma { precision } else { 2 * precision - F::WIDTH - 1 }, precision]);
    Remainder { exact: k.mad(-hi, x), correction: Some((k, -lo)) }
}

impl<F: Float> Remainder<F> {
    fn value(&self) -> Val<F> {
        self.correction.map_or(self.exact, |(k, lo)| k.mad(lo, self.exact))
    }

    fn pair(&self) -> Pair<F> {
        self.correction.iter().fold(self.exact.into(), |r: Pair<F>, &(k, lo)| r.plus_low_product(k, lo))
    }
}

/// x = k·ln 2 + r, for an integer k and |r| ≤ ln 2 / 2.
pub struct Reduced<F: Float> {
    pub k: Rounded<F>,
    /// Normalised.
    pub r: Pair<F>,
}

impl<F: Float> Reduced<F> {
    pub fn of(x: Val<F>) -> Self {
        let k = Rounded::product(x, consts::LOG2_E, 0);
        let remainder = remainder(&BASE_E, x, k.value);
        let hi = remainder.value();
        Self { k, r: Pair::new(hi, Remainder { exact: remainder.exact - hi, ..remainder }.value()) }
    }

    /// e^x − 1, where 2^k is normal.
    pub fn expm1(&self, level: Accuracy) -> Pair<F> {
        let (scale, r) = (self.k.scale_normal(Val::new(1.0)), self.r.hi);
        if level == Accuracy::Fast {
            return scale.mad(plus_quadratic(r, EXPM1.at(r, level)), scale - 1.0).into();
        }
        let cubic = (r * r * r).mad(EXPM1_CUBIC.at(r, level), self.r.lo.mad(r, self.r.lo));
        let offset = Pair::ordered_sum(scale, -1.0);
        Pair::ordered_sum(offset.hi, scale * r).plus_low(offset.lo).plus_low_product(scale, r.mad(r * 0.5, cubic))
    }
}

pub fn expm1<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let ordinary = is_moderate(x);
    let common = Reduced::of(harmless(ordinary, x, 0.0)).expm1(level).value().copysign(x);
    unless_rare(ordinary, common, || x.below(0.0).select(-1.0, immoderate_exp(x.into(), 1.0, level)))
}

/// Whether e^x and e^−x are normal, with a factor of two to spare.
pub fn is_moderate<F: Float>(x: Val<F>) -> Val<bool> {
    magnitude_below(x, (F::MAX_EXPONENT - 3) as f64 * consts::LN_2)
}

/// The table's entry for the fraction of k, and the excess for which 2^fraction·b^r = entry·(1 + excess).
fn table_step<F: Float>(base: &Base, k: Rounded<F>, r: Val<F>, level: Accuracy) -> (Val<F>, Val<F>) {
    let slope = base.fits[1].at(r, level);
    let excess = if level == Accuracy::Fast { slope * r } else { slope.mad(r, POWERS_OF_TWO_ERROR.at(k.bits)) };
    (POWERS_OF_TWO.at(k.bits), excess)
}

/// e^x/2 for a moderate x, normalised. Only for a profile with tables.
pub fn half_exp<F: Float>(x: Val<F>, level: Accuracy) -> Pair<F> {
    let k = Exponential::exponent(&BASE_E, x);
    let (entry, excess) = table_step(&BASE_E, k, remainder(&BASE_E, x, k.value).value(), level);
    let scaled = entry.scale(k.value - 1.0);
    Pair::mad(scaled, excess, scaled)
}

/// A power as significand · 2^⌊k⌋, which holds results beyond the range of `F`.
#[derive(Clone, Copy)]
pub struct Exponential<F: Float> {
    pub k: Rounded<F>,
    /// Between √½ and 2.
    pub significand: Val<F>,
    /// The significand before its last rounding: within 0.2 ULP at `precise`, and not normalised.
    pub unrounded: Pair<F>,
}

impl<F: Float> Exponential<F> {
    /// e^z.
    pub fn of(z: Pair<F>, level: Accuracy) -> Self {
        let k = Self::exponent(&BASE_E, z.hi);
        let remainder = remainder(&BASE_E, z.hi, k.value);
        if level == Accuracy::Fast || has_tables() {
            // The caller has errors of its own, so the shortest polynomial is only for a table's small steps.
            let level = if has_tables() { level } else { Accuracy::Precise };
            return Self::from_remainder(&BASE_E, k, Pair::new(remainder.value(), z.lo).value(), level);
        }
        let exact = remainder.pair().plus_low(z.lo);
        let r = exact.value();
        let unrounded = Pair::ordered_sum(1.0, exact.hi).plus_low((r * r).mad(EXPM1.at(r, level), exact.lo));
        Self { k, significand: unrounded.value(), unrounded }
    }

    fn direct(base: &Base, x: Val<F>, level: Accuracy) -> Self {
        if level != Accuracy::Fast && !profile().fma && !has_tables() {
            return Self::of(base.step.map_or(LN_2.pair() * x, |_| x.into()), level);
        }
        let k = Self::exponent(base, x);
        Self::from_remainder(base, k, remainder(base, x, k.value).value(), level)
    }

    fn exponent(base: &Base, x: Val<F>) -> Rounded<F> {
        Rounded::product(x, base.log2.nearest(), if has_tables() { POWERS_OF_TWO.index_bits::<F>() } else { 0 })
    }

    fn from_remainder(base: &Base, k: Rounded<F>, r: Val<F>, level: Accuracy) -> Self {
        if !has_tables() {
            let significand = base.fits[0].at(r, level).mad(r, 1.0);
            return Self { k, significand, unrounded: significand.into() };
        }
        let (entry, excess) = table_step(base, k, r, level);
        Self { k, significand: entry.mad(excess, entry), unrounded: Pair::new(entry, entry * excess) }
    }

    /// The value, where it is known to be normal.
    pub fn normal(self) -> Val<F> {
        self.k.scale_normal(self.significand)
    }
}

//! Logarithms: ln x = k·ln 2 + ln c + ln(1 + f), where x = 2^k·c·(1 + f), and c is from a table or else 1.

use super::fitted::{constants::*, log::*};
use super::kit::*;
use crate::{Accuracy, Builtin, Limit, floats};
use kernlib_ir::trace::*;
use std::f64::consts::FRAC_1_SQRT_2;

pub fn builtins() -> Vec<Builtin> {
    let limit = Limit::Ulp([2.0, 3.0, 3.0]);
    vec![
        Builtin::new("log", "The natural logarithm of x.", limit, floats!(log)),
        Builtin::new("log2", "The logarithm of x to base 2.", limit, floats!(log2)),
        Builtin::new("log10", "The logarithm of x to base 10.", limit, floats!(log10)),
        Builtin::new("log1p", "The natural logarithm of 1 + x.", Limit::Ulp([2.0; 3]), floats!(log1p)),
    ]
}

pub fn log<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    Factors::of_any(x).logarithm(&BASE_E, level)
}

pub fn log2<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    Factors::of_any(x).logarithm(&BASE_2, level)
}

pub fn log10<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    Factors::of_any(x).logarithm(&BASE_10, level)
}

fn log1p<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let ordinary = x.above(-1.0) & x.below(power_of_two(F::MAX_EXPONENT - 2));
    let common = if Factors::<F>::by_instructions() {
        let sum = Factors::of_normal(x + 1.0);
        // Scaling x and 1 apart keeps the bits of x that the sum has lost.
        let scale = sum.index.map_or_else(|| Val::new(1.0), |index| RECIPROCALS.at(index)).scale(-sum.k);
        let factors = Factors { f: x.mad(scale, scale - 1.0), ..sum };
        let (coarse, f) = (factors.coarse(), factors.f);
        if level == Accuracy::Fast {
            coarse.hi + ((f * f).mad(LOG1P_STEP.at(f, level), coarse.lo) + f)
        } else {
            factors.natural().value()
        }
    } else {
        log1p_of_pair(x.into(), level)
    };
    unless_rare(ordinary, common.copysign(x), || log(x + 1.0, level))
}

/// ln(1 + x), for an x above −1 and not huge.
pub fn log1p_of_pair<F: Float>(x: Pair<F>, level: Accuracy) -> Val<F> {
    let sum = x.hi + 1.0;
    let (k, m) = split_normal(sum, FRAC_1_SQRT_2);
    // 2^-k. Scaling x and 1 apart keeps the bits of x that the sum has lost.
    let scale: Val<F> = (m.bits() - sum.bits() + F::bits_of(1.0)).reinterpret();
    let x = x.map(|word| word * scale);
    let f = Pair::ordered_sum(scale - 1.0, x.hi).plus_low(x.lo);
    if level == Accuracy::Fast && profile().fma {
        let f = Pair::new(f.hi, x.lo).value();
        return k.mad(LN_2.nearest(), log1p_near_zero(f, level));
    }
    let f = if x.lo.erase().constant_bits().is_some() { f } else { f.normalised() };
    Factors { k, f: f.hi, index: None }.natural().plus_low((-f.hi).mad(f.lo, f.lo)).value()
}

/// ln x to a third of a ULP. For zero, an infinity or a negative x, only the high word is right.
pub fn log_of_any<F: Float>(x: Val<F>) -> Pair<F> {
    Factors::of_any(x).natural()
}

struct Base {
    /// log_b e, unless it is 1.
    log_e: Option<Constant>,
    /// log_b 2, unless it is 1.
    log_2: Option<Constant>,
    /// log_b(1 + f)/f at `fast`: for float without a table, and with one.
    fits: [Fit; 2],
    /// log_b c.
    table: Entries,
}

const BASE_E: Base = Base { log_e: None, log_2: Some(LN_2), fits: [LOG, LOG_STEP], table: LOGS };
const BASE_2: Base = Base { log_e: Some(LOG2_E), log_2: None, fits: [LOG2, LOG2_STEP], table: LOGS2 };
const BASE_10: Base = Base { log_e: Some(LOG10_E), log_2: Some(LOG10_2), fits: [LOG10, LOG10_STEP], table: LOGS10 };

/// x = 2^k·c·(1 + f), exactly.
#[derive(Clone, Copy)]
pub struct Factors<F: Float> {
    /// An integer; or the logarithm itself, if that is infinite or NaN.
    pub k: Val<F>,
    f: Val<F>,
    /// The place of c in the tables, unless it is 1.
    index: Option<Val<F::Unsigned>>,
}

impl<F: Float> Factors<F> {
    /// The factors of a positive normal number.
    pub fn of_normal(x: Val<F>) -> Self {
        Self::new(Self::split(x))
    }

    /// The factors of any number.
    pub fn of_any(x: Val<F>) -> Self {
        if Self::by_instructions() {
            return Self::of_normal(x);
        }
        Self::new(unless_rare(is_positive_normal(x), Self::split(x), || {
            let lift = F::FRACTION_BITS + 1;
            let (k, m) = Self::split(x * power_of_two(lift));
            let special = x.equals(0.0).select(f64::NEG_INFINITY, x.below(0.0).select(f64::NAN, x));
            select(x.above(0.0) & x.is_finite(), (k - lift as f64, m), (special, Val::new(1.0)))
        }))
    }

    /// Whether the split takes any number as it is.
    fn by_instructions() -> bool {
        has_tables() && profile().exponent_instructions
    }

    fn split(x: Val<F>) -> (Val<F>, Val<F>) {
        if Self::by_instructions() {
            let m = x.near_one();
            return (x.exponent() - m.exponent(), m);
        }
        split_normal(x, if has_tables() { 0.75 } else { FRAC_1_SQRT_2 })
    }

    fn new((k, m): (Val<F>, Val<F>)) -> Self {
        if !has_tables() {
            return Self { k, f: m - 1.0, index: None };
        }
        let index = m.bits() >> (F::FRACTION_BITS - RECIPROCALS.index_bits::<F>());
        Self { k, f: cancel(m, RECIPROCALS.at(index), -1.0), index: Some(index) }
    }

    fn logarithm(self, base: &Base, level: Accuracy) -> Val<F> {
        if level == Accuracy::Fast {
            return self.rough_logarithm(base);
        }
        if base.log_e.is_none() && self.index.is_none() && has_short_series::<F>() {
            return self.k.mad(LN_2.nearest(), log1p_near_zero(self.f, level));
        }
        let natural = self.natural();
        // The low word is NaN beside an infinite high word, and the maximum drops it.
        let Some(log_e) = base.log_e.map(Constant::pair::<F>) else { return natural.hi + natural.lo.max(-1.0) };
        let small = natural.lo.mad(log_e.hi, natural.hi * log_e.lo).max(-1.0);
        if profile().fma {
            return natural.hi.fma(log_e.hi, small);
        }
        let leading = Pair::product(natural.hi, log_e.hi);
        leading.hi + (leading.lo + small).max(-1.0)
    }

    fn rough_logarithm(self, base: &Base) -> Val<F> {
        let (Self { k, f, index }, level) = (self, Accuracy::Fast);
        let plus_exponent = |sum: Val<F>| base.log_2.map_or_else(|| k + sum, |log_2| k.mad(log_2.nearest(), sum));
        let (value, factor) = match (index, base.log_e) {
            (Some(index), _) => return f.mad(base.fits[1].at(f, level), plus_exponent(base.table.at(index))),
            (None, _) if has_short_series::<F>() => (f, base.fits[0].at(f, level)),
            (None, Some(log_e)) => (log1p_near_zero(f, level), Val::new(log_e.nearest())),
            (None, None) => return plus_exponent(log1p_near_zero(f, level)),
        };
        if base.log_2.is_some() { plus_exponent(value * factor) } else { value.mad(factor, k) }
    }

    /// k·ln 2 + ln c. Its high word is short, so it is exact.
    fn coarse(self) -> Pair<F> {
        let [hi, lo] = LN_2.pieces([by_format::<F, _>(16, 42), F::FRACTION_BITS + 1]);
        match self.index {
            Some(index) => Pair::new(self.k.mad(hi, LOGS_LEADING.at(index)), self.k.mad(lo, LOGS_REST.at(index))),
            None => Pair::new(self.k * hi, self.k * lo),
        }
    }

    /// ln x to a third of a ULP, not normalised.
    fn natural(self) -> Pair<F> {
        let (f, level) = (self.f, Accuracy::Precise);
        let linear = self.coarse().plus_smaller(f);
        if self.index.is_some() {
            return linear.plus_low_product(f * f, LOG1P_STEP.at(f, level));
        }
        let half = f * -0.5;
        let quadratic = Pair::mad(f, half, linear.hi).plus_low(linear.lo);
        if F::WIDTH == 32 {
            return quadratic.plus_low_product(f * f * f, LOG_CUBIC.at(f, level));
        }
        // 2s = f − f²/2 + s·f²/2, so the error of s touches only the third-order term.
        let s = rough_quotient(f, f + 2.0);
        quadratic.plus_low_product(s, (s * s).mad(ATANH.at(s * s, level), -(f * half)))
    }

    /// ln x, normalised, and so accurate that it can be multiplied by the largest exponent.
    pub fn extended(self, level: Accuracy) -> Pair<F> {
        let (f, tabled) = (self.f, self.index.is_some());
        if tabled && F::WIDTH == 32 {
            let linear = self.coarse().plus_smaller(f);
            let quadratic = Pair::mad(f, f * -0.5, linear.hi).plus_low(linear.lo);
            return quadratic.plus_low_product(f * f * f, LOG_CUBIC_STEP.at(f, level)).normalised();
        }
        let s = Pair::from(f) / Pair::ordered_sum(2.0, f);
        let series = if level == Accuracy::Fast && (tabled || F::WIDTH == 32) {
            let square = s.hi * s.hi;
            let rest = if tabled { ATANH_STEP } else { ATANH }.at(square, level);
            // 2·atanh s has the slope 2 + 2s².
            s.map(|word| word + word).plus_low_product(square, s.hi.mad(rest, s.lo + s.lo))
        } else {
            let (square, two_thirds) = (s * s, TWO_THIRDS.pair());
            let rest = if tabled { ATANH_QUINTIC_STEP } else { ATANH_QUINTIC }.at(square.hi, level);
            let factor = Pair::mad(square.hi, rest, two_thirds.hi).plus_low(square.lo.mad(rest, two_thirds.lo));
            s.map(|word| word + word).plus_smaller(square * s * factor)
        };
        self.coarse().plus_smaller(series).normalised()
    }
}

/// Whether a polynomial in f is short and accurate enough to spare the division.
fn has_short_series<F: Float>() -> bool {
    F::WIDTH == 32 && profile().fma
}

/// ln(1 + f) for 1 + f between √½ and √2: to under 2 ULP, or with a short series at `precise`, to under 1.
fn log1p_near_zero<F: Float>(f: Val<F>, level: Accuracy) -> Val<F> {
    if has_short_series::<F>() {
        return (f * f).mad(LOG1P.at(f, level), f);
    }
    // 2s = f − s·f, so the error of s touches only the second-order term.
    let s = rough_quotient(f, f + 2.0);
    s.mad((s * s).mad(ATANH.at(s * s, Accuracy::Fast), -f), f)
}

//! Logarithms: ln x = k·ln 2 + ln c + ln(1 + f), where x = 2^k·c·(1 + f), and c is from a table or else 1.

use super::fitted::{constants::*, log::*};
use super::kit::*;
use super::log_by_table::{TABLES_2, TABLES_10, TABLES_E, Tables};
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
    BASE_E.logarithm(x, level)
}

pub fn log2<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    BASE_2.logarithm(x, level)
}

pub fn log10<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    BASE_10.logarithm(x, level)
}

pub fn log1p<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let ordinary = x.above(-1.0) & x.below(power_of_two(F::MAX_EXPONENT - 2));
    let near = harmless(ordinary, x, 0.0);
    let common = if has_tables() { log1p_by_table(near, level) } else { log1p_of_pair(near.into(), None, level) };
    unless_rare(ordinary, common.copysign(x), || {
        let sum = x + 1.0;
        unless_rare(!is_positive_normal(sum), extreme_logarithm(sum, sum.equals(0.0)), || log(sum, level))
    })
}

/// The logarithm of x where that is infinite or NaN, and otherwise zero.
fn extreme_logarithm<F: Float>(x: Val<F>, is_zero: Val<bool>) -> Val<F> {
    raise(Exception::DivideByZero, is_zero);
    raise(Exception::Invalid, x.below(0.0));
    is_zero.select(f64::NEG_INFINITY, x.sign_bit().select(f64::NAN, x.is_finite().select(0.0, x)))
}

fn log1p_by_table<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let (k, m) = Factors::split(x + 1.0);
    // Scaling x and 1 apart keeps the bits of x that the sum has lost.
    let scale = RECIPROCALS.at(table_index(m)).scale(-k);
    let factors = Factors { k, f: x.mad(scale, scale - 1.0), mantissa: Some(m) };
    if level == Accuracy::Precise {
        return factors.natural().value();
    }
    let (coarse, f) = (factors.coarse(), factors.f);
    coarse.hi + ((f * f).mad(LOG1P_STEP.at(f, level), coarse.lo) + f)
}

/// ln(1 + x) + binades·ln 2, for an x above −1 and not huge. If [`is_rough`], `binades` may be infinite or NaN.
pub fn log1p_of_pair<F: Float>(x: Pair<F>, binades: Option<Val<F>>, level: Accuracy) -> Val<F> {
    let sum = x.hi + 1.0;
    let (k, m) = split_normal(sum, FRAC_1_SQRT_2);
    let k = binades.map_or(k, |binades| k + binades);
    // 2^-k. Scaling x and 1 apart keeps the bits of x that the sum has lost.
    let scale: Val<F> = (m.bits() - sum.bits() + F::bits_of(1.0)).reinterpret();
    let x = x.map(|word| word * scale);
    let f = Pair::ordered_sum(scale - 1.0, x.hi).plus_low(x.lo);
    if is_rough(level) {
        let f = Pair::new(f.hi, x.lo).value();
        return k.mad(LN_2.nearest(), log1p_near_zero(f, level));
    }
    let f = if x.lo.erase().constant_bits().is_some() { f } else { f.normalised() };
    Factors { k, f: f.hi, mantissa: None }.natural().plus_low((-f.hi).mad(f.lo, f.lo)).value()
}

struct Base {
    /// log_b e, unless it is 1.
    log_e: Option<Constant>,
    /// log_b 2, unless it is 1.
    log_2: Option<Constant>,
    /// log_b(1 + f)/f, for float at `fast`.
    fit: Fit,
    tables: Tables,
}

const BASE_E: Base = Base { log_e: None, log_2: Some(LN_2), fit: LOG, tables: TABLES_E };
const BASE_2: Base = Base { log_e: Some(LOG2_E), log_2: None, fit: LOG2, tables: TABLES_2 };
const BASE_10: Base = Base { log_e: Some(LOG10_E), log_2: Some(LOG10_2), fit: LOG10, tables: TABLES_10 };

impl Base {
    fn logarithm<F: Float>(&self, x: Val<F>, level: Accuracy) -> Val<F> {
        if has_tables() {
            raise(Exception::DivideByZero, x.equals(0.0));
            return self.tables.logarithm(x, self.log_e, self.log_2, level);
        }
        // An infinite k passes through single words, but would leave a NaN in a low one.
        let is_one_word = level == Accuracy::Fast || self.log_e.is_none() && has_short_series::<F>();
        let (factors, extreme) = unless_rare(is_positive_normal(x), (Factors::split(x), Val::new(0.0)), || {
            // A machine may flush a subnormal in the product and yet not in a comparison, so the product decides.
            let (lifted, (k, m)) = Factors::split_subnormal(x);
            let extreme = extreme_logarithm(x, lifted.equals(0.0));
            ((if is_one_word { k + extreme } else { k }, m), extreme)
        });
        let logarithm = Factors::new(factors).logarithm(self, level);
        if is_one_word { logarithm } else { logarithm + extreme }
    }
}

/// x = 2^k·c·(1 + f), exactly.
#[derive(Clone, Copy)]
pub struct Factors<F: Float> {
    /// An integer.
    k: Val<F>,
    f: Val<F>,
    /// c·(1 + f), whose leading bits are the place of c in the tables; `None` if c is 1.
    mantissa: Option<Val<F>>,
}

fn table_index<F: Float>(mantissa: Val<F>) -> Val<F::Unsigned> {
    mantissa.bits() >> (F::FRACTION_BITS - RECIPROCALS.index_bits::<F>())
}

impl<F: Float> Factors<F> {
    /// The factors of a positive normal number.
    pub fn of_normal(x: Val<F>) -> Self {
        Self::new(Self::split(x))
    }

    /// The factors of a positive finite number.
    pub fn of_positive(x: Val<F>) -> Self {
        if has_tables() {
            return Self::of_normal(x);
        }
        Self::new(select(is_positive_normal(x), Self::split(x), Self::split_subnormal(x).1))
    }

    /// A subnormal x lifted among the normal numbers, and its parts. They are finite for any other x too.
    fn split_subnormal(x: Val<F>) -> (Val<F>, (Val<F>, Val<F>)) {
        let lift = F::FRACTION_BITS + 1;
        let lifted = harmless(magnitude_below(x, 1.0), x, 1.0) * power_of_two(lift);
        let (k, m) = Self::split(lifted);
        (lifted, (k - lift as f64, m))
    }

    fn split(x: Val<F>) -> (Val<F>, Val<F>) {
        if has_tables() {
            let m = x.near_one();
            return (x.exponent() - m.exponent(), m);
        }
        split_normal(x, FRAC_1_SQRT_2)
    }

    fn new((k, m): (Val<F>, Val<F>)) -> Self {
        if !has_tables() {
            return Self { k, f: m - 1.0, mantissa: None };
        }
        Self { k, f: cancel(m, RECIPROCALS.at(table_index(m)), -1.0), mantissa: Some(m) }
    }

    /// Without tables.
    fn logarithm(self, base: &Base, level: Accuracy) -> Val<F> {
        if level == Accuracy::Fast {
            return self.rough_logarithm(base);
        }
        if base.log_e.is_none() && has_short_series::<F>() {
            return self.k.mad(LN_2.nearest(), log1p_near_zero(self.f, level));
        }
        let natural = self.natural();
        let Some(log_e) = base.log_e.map(Constant::pair::<F>) else { return natural.value() };
        product_plus_small(natural.hi, log_e.hi, natural.lo.mad(log_e.hi, natural.hi * log_e.lo))
    }

    fn rough_logarithm(self, base: &Base) -> Val<F> {
        let (Self { k, f, .. }, level) = (self, Accuracy::Fast);
        let plus_exponent = |sum: Val<F>| base.log_2.map_or_else(|| k + sum, |log_2| k.mad(log_2.nearest(), sum));
        let (value, factor) = match base.log_e {
            _ if has_short_series::<F>() => (f, base.fit.at(f, level)),
            Some(log_e) => (log1p_near_zero(f, level), Val::new(log_e.nearest())),
            None => return plus_exponent(log1p_near_zero(f, level)),
        };
        if base.log_2.is_some() { plus_exponent(value * factor) } else { value.mad(factor, k) }
    }

    /// k·ln 2 + ln c.
    fn coarse(self) -> Pair<F> {
        let entry = |index| Pair::new(LOGS_LEADING.at(index), LOGS_REST.at(index));
        plus_binades(self.k, self.mantissa.map(table_index).map(entry))
    }

    /// ln x to a third of a ULP, not normalised.
    pub fn natural(self) -> Pair<F> {
        let (f, level) = (self.f, Accuracy::Precise);
        if self.mantissa.is_some() {
            return self.coarse().plus_smaller(f).plus_low_product(f * f, LOG1P_STEP.at(f, level));
        }
        let [ln_2, ln_2_rest] = LN_2.short_pair::<F>();
        let sum = self.k.mad(ln_2, f);
        let linear = Pair::new(sum, self.k.mad(ln_2, -sum) + f).plus_low_product(self.k, ln_2_rest);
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
        let f = self.f;
        let sum = match self.mantissa {
            Some(mantissa) if F::WIDTH == 64 => about_centre(self.k, mantissa),
            Some(_) => {
                let linear = self.coarse().plus_smaller(f);
                let quadratic = Pair::mad(f, f * -0.5, linear.hi).plus_low(linear.lo);
                quadratic.plus_low_product(f * f * f, LOG_CUBIC_STEP.at(f, level))
            }
            None => self.coarse().plus_smaller(twice_atanh(Pair::from(f) / Pair::ordered_sum(2.0, f), level)),
        };
        sum.normalised()
    }
}

/// k·ln 2 + entry. The high words of ln 2 and of the tables are so short that their part is exact.
fn plus_binades<F: Float>(k: Val<F>, entry: Option<Pair<F>>) -> Pair<F> {
    let [hi, lo] = LN_2.short_pair::<F>();
    entry.map_or_else(|| Pair::new(k * hi, k * lo), |entry| Pair::new(k.mad(hi, entry.hi), k.mad(lo, entry.lo)))
}

/// ln(2^k·m) by way of ln(m/c) = 2·atanh((m − c)/(m + c)), where c is m rounded to the bits of an index.
fn about_centre<F: Float>(k: Val<F>, m: Val<F>) -> Pair<F> {
    let step = 1 << (F::FRACTION_BITS - CENTRE_LOGS_LEADING.index_bits::<F>());
    let centre: Val<F> = ((m.bits() + step / 2) & -step).reinterpret();
    // 3/2 has the same index as 3/4.
    let (k, index) = (centre.equals(1.5).select(k + 1.0, k), table_index(centre));
    let entry = Pair::new(CENTRE_LOGS_LEADING.at(index), CENTRE_LOGS_REST.at(index));
    let difference = m - centre;
    let inverse = 2.0 / (m + centre);
    let t = difference * inverse;
    // The centre is short, so this is difference − t·(m + c)/2 without a rounding that matters.
    let rest = t.fma(difference * -0.5, (-t).fma(centre, difference)) * inverse;
    let square = t * t;
    let series = Pair::new(t, rest).plus_low_product(square * t, ATANH_STEP.at(square, Accuracy::Precise));
    plus_binades(k, Some(entry)).plus_smaller(series)
}

/// 2·atanh s for |s| < 0.172, to as many more bits than `F` has as its largest exponent.
fn twice_atanh<F: Float>(s: Pair<F>, level: Accuracy) -> Pair<F> {
    let linear = s.map(|word| word + word);
    if level == Accuracy::Fast && F::WIDTH == 32 {
        let square = s.hi * s.hi;
        // The slope is 2 + 2s².
        return linear.plus_low_product(square, s.hi.mad(ATANH.at(square, level), linear.lo));
    }
    let (square, two_thirds) = (s * s, TWO_THIRDS.pair());
    let rest = ATANH_QUINTIC.at(square.hi, level);
    let factor = Pair::mad(square.hi, rest, two_thirds.hi).plus_low(square.lo.mad(rest, two_thirds.lo));
    linear.plus_smaller(square * s * factor)
}

/// Whether a polynomial in f is short and accurate enough to spare the division.
fn has_short_series<F: Float>() -> bool {
    F::WIDTH == 32 && profile().fma
}

/// ln(1 + f) for 1 + f between √½ and √2: to under 2 ULP, or with a short series at `precise`, to under 1.
fn log1p_near_zero<F: Float>(f: Val<F>, level: Accuracy) -> Val<F> {
    if has_short_series::<F>() {
        let series = LOG1P.at(f, level);
        return if level == Accuracy::Fast { plus_quadratic(f, series) } else { (f * f).mad(series, f) };
    }
    // 2s = f − s·f, so the error of s touches only the second-order term.
    let s = rough_quotient(f, f + 2.0);
    s.mad((s * s).mad(ATANH.at(s * s, Accuracy::Fast), -f), f)
}

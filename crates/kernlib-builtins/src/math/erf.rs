//! The error function and its complement.

use super::erf_from_rows::*;
use super::exp::{Exponential, exp2_normal};
use super::fitted::{constants::LN_2, erf::*, exp::EXP};
use super::kit::*;
use crate::{Accuracy, Builtin, Limit, floats};
use kernlib_ir::{Estimate, trace::*};
use std::f64::consts::LOG2_E;

pub fn builtins() -> Vec<Builtin> {
    let limit = Limit::Ulp([4.0, 16.0, 16.0]);
    vec![
        Builtin::new("erf", "The error function of x.", limit, floats!(erf)),
        Builtin::new("erfc", "1 − erf x, without the cancellation.", limit, floats!(erfc)),
    ]
}

pub fn erf<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let a = magnitude_limited_to(x, by_format::<F, _>(ERF_SATURATES[0], ERF_SATURATES[1]));
    let choices: &[Pieces] = by_format::<F, _>(&[ERF_IN_32_FLOATS, ERF_IN_8_FLOATS], &[ERF_IN_16_DOUBLES]);
    if let Some(pieces) = choices.iter().find(|pieces| pieces.table_bytes::<F>() <= profile().cheap_table_bytes) {
        // At `precise` they hold only the small difference from a ramp, so their rounding errors hardly count.
        let sum = |a: Val<F>| {
            if level == Accuracy::Fast { pieces.at(a, level) } else { pieces.at(a, level) + limited_to(a, 1.0) }
        };
        return if keeps_subnormals::<F>() { sum(a) } else { without_underflow(a, sum) }.copysign(x);
    }
    if prefers_rows::<F>(level) {
        return erf_from_rows(a, level).copysign(x);
    }
    let has_exp2 = profile().estimates.correct_bits(Estimate::Exp2, F::FORMAT).is_some();
    if level == Accuracy::Fast && !has_exp2 { erf_by_decay(a).copysign(x) } else { erf_in_two_parts(x, a, level) }
}

/// Whether a row from memory costs less than a long polynomial, as it does where registers are narrow. Where they are
/// wide, it still beats the two divisions of `precise`.
pub fn prefers_rows<F: Float>(level: Accuracy) -> bool {
    F::WIDTH == 64 && profile().cheap_table_bytes > 0 && (!has_tables() || level != Accuracy::Fast)
}

/// An odd polynomial near zero, and beyond it 1 − erfc a.
fn erf_in_two_parts<F: Float>(x: Val<F>, a: Val<F>, level: Accuracy) -> Val<F> {
    let small = harmless(!x.abs().above(1.5), x, 0.0);
    let near_zero = if profile().fma {
        small.fma(erf_excess(small, level), small)
    } else {
        without_underflow(small, |x| Pair::mad(x, erf_excess(x, level), x).value()).copysign(x)
    };
    let [start, erfc_at_start] =
        [ERF_TAIL_START, ERFC_AT_TAIL_START].map(|at| at[usize::from(level != Accuracy::Fast)]);
    let beyond = a - start;
    let tail = exp2_normal(beyond * ERF_TAIL.at(beyond, level), level).mad(-erfc_at_start, 1.0);
    a.at_least(start).select(tail.copysign(x), near_zero)
}

/// (erf x)/x − 1, near zero.
fn erf_excess<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let square = x * x;
    if level == Accuracy::Fast {
        return ERF.at(square, level);
    }
    // Most of the linear term is taken apart, which leaves smaller numbers to round.
    const SLOPE: f64 = -0.25;
    let mut rest = ERF.coefficients::<F>(level).to_vec();
    let line = square.mad(SLOPE, rest.remove(0));
    rest[0] -= SLOPE;
    square.mad(polynomial(square, &rest), line)
}

/// 1 − 2^z, where z = log₂ erfc a is nearly a parabola. With z = k + r, that is (1 − 2^k) − 2^k·(2^r − 1).
fn erf_by_decay<F: Float>(a: Val<F>) -> Val<F> {
    let [p, q] = [DECAY_NUMERATOR, DECAY_DENOMINATOR].map(|fit| fit.at(a, Accuracy::Fast));
    let rate = a.mad(rough_quotient(p, q), DECAY_AT_ZERO[0]);
    let k = Rounded::product(a, rate, 0);
    let (r, power) = (a.mad(rate, -k.value), k.scale_normal(Val::new(1.0)));
    (-power * r).mad(EXP2M1.at(r, Accuracy::Fast), 1.0 - power)
}

pub fn erfc<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    let a = magnitude_limited_to(x, by_format::<F, _>(ERFC_VANISHES[0], ERFC_VANISHES[1]));
    // Far below zero the tail does not show, and would underflow, which is slow.
    let saturates = by_format::<F, _>(ERF_SATURATES[0], ERF_SATURATES[1]);
    let a = harmless(!x.below(-saturates), a, saturates);
    let upper_tail = if prefers_rows::<F>(level) { erfc_from_rows(a, level) } else { upper_tail(a, level) };
    x.sign_bit().select(2.0 - upper_tail, upper_tail)
}

/// By Laplace's continued fraction, erfc a = (e^−a² / √π) / (a + ½/(a + 1/(a + …))). A fitted quotient stands in for all
/// but its first terms, which damp the quotient's rounding errors.
pub fn upper_tail<F: Float>(a: Val<F>, level: Accuracy) -> Val<F> {
    // Without fusing, single words lose too much for any level.
    if level == Accuracy::Fast && profile().fma { fast_tail(a) } else { precise_tail(a) }
}

/// e^−a² / (√π·a + p/q), where −a² = k·ln 2 + r.
pub fn fast_tail<F: Float>(a: Val<F>) -> Val<F> {
    let (p, q) = (ERFC_NUMERATOR.coefficients::<F>(Accuracy::Fast), ERFC_DENOMINATOR.at(a, Accuracy::Fast));
    let fraction = quotient(q, a.mad(q.mad(ROOT_PI.nearest(), polynomial(a, &p[1..])), p[0]));
    let (k, [ln_2, ln_2_rest]) = (Rounded::product(a * a, -LOG2_E, 0), LN_2.short_pair::<F>());
    let r = k.value.mad(-ln_2_rest, a.fma(-a, k.value * -ln_2));
    k.scale_down(fraction.mad(r * EXP.at(r, Accuracy::Precise), fraction))
}

/// e^z / (a + ½/v), where z = −a² − ln √π and v = √π/2 + a + a·p/q.
pub fn precise_tail<F: Float>(a: Val<F>) -> Val<F> {
    let [log_root_pi, log_root_pi_rest] = LN_ROOT_PI.short_pair::<F>();
    let z = Pair::mad(-a, a, -log_root_pi).plus_low(Val::new(-log_root_pi_rest));
    let [p, q] = [ERFC_NUMERATOR, ERFC_DENOMINATOR].map(|fit| fit.at(a, Accuracy::Precise));
    let (slope, [at_zero, at_zero_rest]) = (rough_quotient(p, q), ROOT_PI.shifted(-1).short_pair::<F>());
    let v = a.mad(slope, a + ROOT_PI.shifted(-1).nearest());
    let v = Pair::new(v, cancel(a, slope, at_zero - v + a) + at_zero_rest);
    let fraction = v / Pair::mad(a, v.hi, 0.5).plus_low_product(a, v.lo);
    let Exponential { k, significand, unrounded } = Exponential::of(z, Accuracy::Precise);
    let lesser = fraction.hi.mad(unrounded.lo, fraction.lo * significand);
    k.scale_down(product_plus_small(fraction.hi, unrounded.hi, lesser))
}

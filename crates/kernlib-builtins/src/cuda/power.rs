//! Powers.

use super::fitted::*;
use super::log::{HalfLog, Split};
use super::{Form, estimate};
use crate::Accuracy::{Fast, Precise};
use crate::Definition;
use crate::math::exp::estimated_power_of_two;
use crate::math::fitted::{constants::*, log::ATANH_QUINTIC};
use crate::math::kit::*;
use crate::math::pow::{self, power_by, settle_pow};
use kernlib_ir::{Estimate, trace::*};

pub fn forms() -> Vec<Form> {
    vec![("pow", Definition::new(pow)), ("pow", Definition::new(double_pow))]
}

/// 2^(y·log₂ |x|) by the estimate, which also serves results beyond the range.
fn pow(x: Val<f32>, y: Val<f32>) -> Val<f32> {
    let split = Split::of(x.abs());
    let log = extended_log2(split);
    let rough = y * log.hi;
    let magnitude = estimated_power_of_two(rough, 1.0, 0, |minus_n| y.mad(log.lo, y.mad(log.hi, minus_n)));
    let magnitude = magnitude.expect("these forms are for a GPU");
    let is_modest = !y.abs().above(64.0);
    unless_rare(x.above(0.0) & rough.is_finite() & is_modest, magnitude, || {
        // The estimate knows the limits at zeros and infinities.
        let limit = estimate(split.minus_k.is_finite().select(rough, -y * split.minus_k), Estimate::Exp2);
        let settled =
            settle_pow(x, y, &|undefined| undefined.select(f64::NAN, rough.is_finite().select(magnitude, limit)));
        // A greater exponent would show the error of the logarithm.
        unless_rare(is_modest, settled, || pow::pow(x, y, Precise))
    })
}

/// k + 2·atanh(s)/ln 2 to 29 bits, normalised, where s = f/(2 + f).
fn extended_log2(Split { minus_k, f }: Split) -> Pair<f32> {
    let (inverse, slope) = (reciprocal(f + 2.0), LOG2_E.shifted(1).pair::<f32>());
    let s = f * inverse;
    let (s_rest, square) = ((-s).mad(f, s.mad(-2.0, f)) * inverse, s * s);
    let line = Pair::mad(s, slope.hi, -minus_k).plus_low_product(s_rest, square.mad(slope.hi, slope.hi));
    line.plus_low_product(s, square.mad(ATANH_BINARY.at(square, Fast), slope.lo)).normalised()
}

fn double_pow(x: Val<f64>, y: Val<f64>) -> Val<f64> {
    power_by(x, y.into(), Fast, |a, y| half_log(a) * (y.hi * 2.0), |magnitude| settle_pow(x, y, magnitude))
}

/// ½·ln x to 63 bits. atanh s = s + s³·factor, and both the cube and the factor have two words.
fn half_log(x: Val<f64>) -> Pair<f64> {
    let HalfLog { line, s, square } = HalfLog::of(x, 0.0);
    let square_rest = s.mad(s, -square);
    let cube = Pair::product(square, s).plus_low_product(square_rest, s);
    let third = TWO_THIRDS.shifted(-1).pair();
    let factor = Pair::mad(square, ATANH_QUINTIC.scaled_at(0.5, square, Fast), third.hi).plus_low(third.lo);
    let sum = Pair::mad(cube.hi, factor.hi, line.hi).plus_low(line.lo);
    sum.plus_low_product(cube.lo, factor.hi).plus_low_product(cube.hi, factor.lo)
}

/// x^n by repeated squaring, which may be |n| ULP off, and is 0 for a negative n where x^-n overflows.
pub fn power_by_squaring<F: Float>(x: Val<F>, n: Val<i32>) -> Val<F> {
    /// The bits of an exponent that take no loop.
    const UNROLLED: usize = 3;

    let step = |(product, power, count): (Val<F>, Val<F>, Val<u32>)| {
        let square = power * power;
        (count.has_any(1).select(product * square, product), square, count >> 1)
    };
    let count = n.max(-n).bits();
    let short = (0..UNROLLED).fold((count.has_any(1).select(x, 1.0), x, count >> 1), |state, _| step(state));
    let product = unless_rare(short.2.equals(0), short.0, || repeat_while(short, |state| state.2.differs(0), step).0);
    // This keeps the number and its reciprocal normal.
    let gain = power_of_two(F::MAX_EXPONENT / 4);
    let scale = magnitude_below(product, 1.0).select(gain, gain.recip());
    let (guess, inverse) = (estimate(product * scale, Estimate::Reciprocal), reciprocal(product * scale));
    let inverse = if F::WIDTH == 64 { inverse.is_nan().select(guess, inverse) } else { inverse };
    n.below(0).select(inverse * scale, product)
}

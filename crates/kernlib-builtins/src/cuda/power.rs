//! Powers.

use super::fitted::*;
use super::log::Split;
use super::{Form, estimate};
use crate::Accuracy::Fast;
use crate::Definition;
use crate::math::exp::estimated_power_of_two;
use crate::math::fitted::constants::LOG2_E;
use crate::math::kit::*;
use crate::math::pow::settle_pow;
use kernlib_ir::{Estimate, trace::*};

pub fn forms() -> Vec<Form> {
    vec![("pow", Definition::new(pow))]
}

/// 2^(y·log₂ |x|) by the estimate, which also serves results beyond the range.
fn pow(x: Val<f32>, y: Val<f32>) -> Val<f32> {
    let split = Split::of(x.abs());
    let log = extended_log2(split);
    let rough = y * log.hi;
    let magnitude = estimated_power_of_two(rough, 1.0, 0, |minus_n| y.mad(log.lo, y.mad(log.hi, minus_n)));
    let magnitude = magnitude.expect("these forms are for a GPU");
    unless_rare(x.above(0.0) & rough.is_finite(), magnitude, || {
        // The estimate knows the limits at zeros and infinities.
        let limit = estimate(split.minus_k.is_finite().select(rough, -y * split.minus_k), Estimate::Exp2);
        settle_pow(x, y, &|undefined| undefined.select(f64::NAN, rough.is_finite().select(magnitude, limit)))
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

/// x^n by repeated squaring, which may be |n| ULP off, and is 0 for a negative n where x^-n overflows.
pub fn power_by_squaring<F: Float>(x: Val<F>, n: Val<i32>) -> Val<F> {
    let count = n.max(-n).bits();
    let (product, ..) = repeat_while(
        (count.has_any(1).select(x, 1.0), x, count >> 1),
        |(.., count)| count.differs(0),
        |(product, power, count)| {
            let square = power * power;
            (count.has_any(1).select(product * square, product), square, count >> 1)
        },
    );
    if_else(n.below(0), || 1.0 / product, || product)
}

//! The `native_` and `half_` functions: the hardware's estimates where the limit allows them, and otherwise `fast`.

use super::{exp, log, pow, trig};
use crate::{Accuracy, Builtin, Definition, Limit};
use kernlib_ir::{Estimate, trace::*};
use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

type Unary = fn(Val<f32>) -> Option<Val<f32>>;
type Fallback = fn(Val<f32>, Accuracy) -> Val<f32>;

/// Whether an estimate's error is relative everywhere, as the limit of the `half_` functions is.
#[derive(PartialEq)]
enum Error {
    Relative,
    Absolute,
}

const UNARY: [(&str, Unary, Error, Fallback); 12] = [
    ("exp", |x| (x * LOG2_E).estimate(Estimate::Exp2), Error::Relative, exp::exp),
    ("exp2", |x| x.estimate(Estimate::Exp2), Error::Relative, exp::exp2),
    ("exp10", |x| (x * LOG2_10).estimate(Estimate::Exp2), Error::Relative, exp::exp10),
    ("log", |x| Some(x.estimate(Estimate::Log2)? * LN_2), Error::Absolute, log::log),
    ("log2", |x| x.estimate(Estimate::Log2), Error::Absolute, log::log2),
    ("log10", |x| Some(x.estimate(Estimate::Log2)? * LOG10_2), Error::Absolute, log::log10),
    ("sin", |x| x.estimate(Estimate::Sin), Error::Absolute, trig::sin),
    ("cos", |x| x.estimate(Estimate::Cos), Error::Absolute, trig::cos),
    ("tan", |x| divide(x.estimate(Estimate::Sin)?, x.estimate(Estimate::Cos)?), Error::Absolute, trig::tan),
    ("recip", |x| x.estimate(Estimate::Reciprocal), Error::Relative, |x, _| 1.0 / x),
    ("rsqrt", |x| x.estimate(Estimate::ReciprocalSqrt), Error::Relative, |x, _| 1.0 / x.sqrt()),
    ("sqrt", |x| x.estimate(Estimate::Sqrt), Error::Relative, |x, _| x.sqrt()),
];

pub fn builtins() -> Vec<Builtin> {
    let unary = UNARY.into_iter().map(|(name, estimate, error, fallback)| {
        let fast = Definition::new(move |x: Val<f32>| fallback(x, Accuracy::Fast));
        let native = Definition::new(move |x: Val<f32>| estimate(x).unwrap_or_else(|| fallback(x, Accuracy::Fast)));
        (name, native.clone(), if error == Error::Relative { native } else { fast })
    });
    let fast_powr = |x: Val<f32>, y: Val<f32>| pow::powr(x, y, Accuracy::Fast);
    let native_powr = move |x: Val<f32>, y: Val<f32>| powr(x, y).unwrap_or_else(|| fast_powr(x, y));
    let native_divide = |x: Val<f32>, y: Val<f32>| divide(x, y).unwrap_or_else(|| x / y);
    let binary = [
        ("powr", Definition::new(native_powr), Definition::new(fast_powr)),
        ("divide", Definition::new(native_divide), Definition::new(|x: Val<f32>, y: Val<f32>| x / y)),
    ];
    let both_forms = |(name, native, half): (&str, Definition, Definition)| {
        [
            Builtin::new(format!("native_{name}"), "The machine's quickest form.", Limit::Native, [native]),
            Builtin::new(format!("half_{name}"), "A quick form, right to 10 bits.", Limit::Reduced, [half]),
        ]
    };
    unary.chain(binary).flat_map(both_forms).collect()
}

fn divide(x: Val<f32>, y: Val<f32>) -> Option<Val<f32>> {
    Some(x * y.estimate(Estimate::Reciprocal)?)
}

fn powr(x: Val<f32>, y: Val<f32>) -> Option<Val<f32>> {
    (y * x.estimate(Estimate::Log2)?).estimate(Estimate::Exp2)
}

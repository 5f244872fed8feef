//! The functions that are raced, and their ordinary arguments.

use std::ops::Range;

/// A function, with the range of each argument.
pub struct Function {
    pub name: &'static str,
    pub ranges: &'static [Range<f64>],
}

const ANGLES: Range<f64> = -100.0..100.0;
const POSITIVE: Range<f64> = 0.01..1000.0;
const UNIT: Range<f64> = -1.0..1.0;
const MODERATE: Range<f64> = -10.0..10.0;

const fn function(name: &'static str, ranges: &'static [Range<f64>]) -> Function {
    Function { name, ranges }
}

#[allow(clippy::single_range_in_vec_init, reason = "a function of one argument has one range")]
pub static FUNCTIONS: [Function; 24] = [
    function("exp", &[-50.0..50.0]),
    function("exp2", &[-50.0..50.0]),
    function("exp10", &[-20.0..20.0]),
    function("expm1", &[MODERATE]),
    function("log", &[POSITIVE]),
    function("log2", &[POSITIVE]),
    function("log10", &[POSITIVE]),
    function("log1p", &[-0.9..10.0]),
    function("sin", &[ANGLES]),
    function("cos", &[ANGLES]),
    function("tan", &[ANGLES]),
    function("sinpi", &[ANGLES]),
    function("asin", &[UNIT]),
    function("acos", &[UNIT]),
    function("atan", &[MODERATE]),
    function("atan2", &[MODERATE, MODERATE]),
    function("sinh", &[MODERATE]),
    function("cosh", &[MODERATE]),
    function("tanh", &[-5.0..5.0]),
    function("pow", &[0.01..100.0, MODERATE]),
    function("cbrt", &[-1000.0..1000.0]),
    function("erf", &[-4.0..4.0]),
    function("erfc", &[-4.0..9.0]),
    function("fmod", &[-1000.0..1000.0, 1.0..10.0]),
];

/// `count` numbers spread evenly and at random over `range`, the same for the same `seed`.
pub fn uniform(range: Range<f64>, count: usize, seed: u64) -> impl Iterator<Item = f64> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..count).map(move |_| range.start + (range.end - range.start) * random.f64())
}

//! Logarithms in two words that keep their relative accuracy where they vanish.

#[path = "fitted/log_ratio.rs"]
mod fitted;

use crate::Accuracy;
use crate::math::fitted::constants::LN_2;
use crate::math::kit::*;
use kernlib_ir::trace::*;

/// ln(2^binades·(base + excess)/base), normalised, where that quotient is between √½ and √2.
pub fn log_ratio<F: Float>(binades: Val<F>, base: Pair<F>, excess: Pair<F>) -> Pair<F> {
    let s = excess / (base.map(|word| word + word).plus_smaller(excess)).normalised();
    let square = s.hi * s.hi;
    // The slope of 2·atanh s is about 2 + 2s².
    let cubic = s.hi.mad(fitted::ATANH.at(square, Accuracy::Precise), s.lo + s.lo);
    let series = s.map(|word| word + word).plus_low_product(square, cubic);
    let [ln_2, ln_2_rest] = LN_2.short_pair::<F>();
    Pair::new(binades * ln_2, binades * ln_2_rest).plus_smaller(series).normalised()
}

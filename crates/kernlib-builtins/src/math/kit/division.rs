//! Division and square root of numbers far from the ends of the range, where a GPU's full forms waste most of their time.

use super::{Pair, cancel, polynomial};
use kernlib_ir::trace::*;
use kernlib_ir::{Estimate, Estimates};

/// The estimate of 1/x on a machine with no divider.
fn reciprocal_estimate<F: Float>(x: Val<F>) -> Option<Val<F>> {
    (profile().estimates == Estimates::Fine).then(|| x.estimate(Estimate::Reciprocal))?
}

/// Whether the machine's division and square root of `F` round correctly.
fn is_exact<F: Float>() -> bool {
    F::WIDTH == 64 || profile().exact_division
}

/// Whether they do not, and correcting them takes a product in halves. At `fast`, a function with room in its bound goes without.
pub fn is_correction_dear<F: Float>() -> bool {
    !is_exact::<F>() && !profile().fma
}

/// 1/x to about 1 ULP, or to the 2.5 of an inexact divider, where both are normal.
pub fn reciprocal<F: Float>(x: Val<F>) -> Val<F> {
    match reciprocal_estimate(x) {
        Some(estimate) if F::WIDTH == 64 => {
            let error = (-x).mad(estimate, 1.0);
            estimate.mad(error.mad(error, error), estimate)
        }
        Some(estimate) => estimate,
        None => 1.0 / x,
    }
}

/// n/d to about 2 ULP, where 1/d is normal.
pub fn rough_quotient<F: Float>(n: Val<F>, d: Val<F>) -> Val<F> {
    if profile().estimates == Estimates::Fine { n * reciprocal(d) } else { quotient(n, d) }
}

/// n/d to little over half a ULP, where 1/d is normal and the quotient finite. A zero may lose its sign.
pub fn quotient<F: Float>(n: Val<F>, d: Val<F>) -> Val<F> {
    let inverse = match reciprocal_estimate(d) {
        Some(estimate) if F::WIDTH == 64 => estimate.mad((-d).mad(estimate, 1.0), estimate),
        Some(estimate) => estimate,
        None if is_exact::<F>() => return n / d,
        None => 1.0 / d,
    };
    let first = n * inverse;
    cancel(-first, d, n).mad(inverse, first)
}

/// The square root to little over half a ULP, of a number that [`Root`] takes.
pub fn rounded_root<F: Float>(x: Val<F>) -> Val<F> {
    let has_root_unit = is_exact::<F>() && profile().estimates != Estimates::Fine;
    if has_root_unit { x.sqrt() } else { Pair::from(x).sqrt().value() }
}

/// The square root of zero or of a number well above the subnormals; NaN below zero.
pub struct Root<F> {
    /// The root, to about 1 ULP.
    pub value: Val<F>,
    /// Half its reciprocal to at least 14 bits, and finite. A residual times this corrects the root.
    pub half_reciprocal: Val<F>,
}

impl<F: Float> Root<F> {
    pub fn of(x: Val<F>) -> Self {
        /// (1/√(1 − e) − 1)/e, by the binomial theorem.
        const SERIES: [f64; 3] = [1.0 / 2.0, 3.0 / 8.0, 5.0 / 16.0];

        let bits = profile().estimates.correct_bits(Estimate::ReciprocalSqrt, F::FORMAT).filter(|&bits| bits >= 14);
        let Some((bits, inverse)) = bits.zip((x + F::MIN_NORMAL).estimate(Estimate::ReciprocalSqrt)) else {
            let root = x.sqrt();
            let half_reciprocal = 0.5 / (root + F::MIN_NORMAL);
            let value = if is_exact::<F>() { root } else { cancel(-root, root, x).mad(half_reciprocal, root) };
            return Self { value, half_reciprocal };
        };
        let first = x * inverse;
        let value = match &SERIES[..(F::FRACTION_BITS as usize - 1) / bits as usize] {
            [] => x.estimate(Estimate::Sqrt).unwrap_or(first),
            terms => {
                let error = (-first).mad(inverse, 1.0);
                (first * error).mad(polynomial(error, terms), first)
            }
        };
        Self { value, half_reciprocal: inverse * 0.5 }
    }
}

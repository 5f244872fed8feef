//! The reciprocal of the cube root.

#[path = "fitted/rcbrt.rs"]
mod fitted;

use crate::math::kit::*;
use crate::math::root::root_of_any;
use crate::{Accuracy, Builtin, Special, floats};
use kernlib_ir::{Estimate, Estimates, trace::*};

pub fn builtins() -> Vec<Builtin> {
    let special = Special::of("1 / cbrt(x)", [(-1000.0, 1000.0)]).with_poles("x == 0").in_svml_as("invcbrt");
    vec![special.entry("rcbrt", "1/∛x.", [1.25, 1.25], floats!(rcbrt))]
}

/// y·(1 − e)^-⅓, where y is a guess and e = 1 − x·y³.
fn rcbrt<F: Float>(x: Val<F>, level: Accuracy) -> Val<F> {
    /// ((1 − e)^-⅓ − 1)/e, by the binomial theorem.
    const SERIES: [f64; 2] = [1.0 / 3.0, 2.0 / 9.0];

    let refined = |x: Val<F>| {
        let y = guess(x.abs()).copysign(x);
        // Each product that is rounded costs the result at most a third of an ULP.
        let (square, rest) = (Pair::product(-y, y), x * y);
        let error = cancel(square.hi, rest, 1.0);
        let error = if level == Accuracy::Fast { error } else { square.lo.mad(rest, error) };
        (y * error).mad(polynomial(error, &SERIES[..by_format::<F, _>(1, 2)]), y)
    };
    root_of_any(x, x.abs(), -3, refined, |x| {
        raise(Exception::DivideByZero, x.equals(0.0));
        if profile().estimates == Estimates::Fine && F::WIDTH == 32 {
            return guess(x.abs()).copysign(x);
        }
        x.equals(0.0).select(f64::INFINITY, x.is_nan().select(x, 0.0)).copysign(x)
    })
}

/// x^-⅓ for a positive normal x, to 15 bits in float and 20 in double.
fn guess<F: Float>(x: Val<F>) -> Val<F> {
    if let Some(power) = x.estimate(Estimate::Log2).and_then(|log| (log * (-1.0 / 3.0)).estimate(Estimate::Exp2)) {
        return power;
    }
    // A float's bits are nearly its logarithm, so a third of them gives r ≈ x^-⅓, and x^-⅓ = r·(x·r³)^-⅓.
    let half_width = F::WIDTH / 2;
    let third = (x.bits() >> half_width) * ((1 << half_width) / 3);
    let r: Val<F> = (F::bits_of(1.0) / 3 * 4 - third).reinterpret();
    r * fitted::SEED.at(x * r * (r * r), Accuracy::Fast)
}

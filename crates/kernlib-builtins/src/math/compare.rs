//! Functions that depend on which of two numbers is the greater.

use super::kit::keeps_subnormals;
use crate::{Builtin, Limit, at, floats};
use kernlib_ir::trace::*;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("fdim", "x − y if that is positive, and otherwise zero.", Limit::Exact, floats!(fdim)),
        Builtin::new("fmax", "The greater number; a NaN is passed over.", Limit::Exact, floats!(fmax))
            .with_scalars(&[1]),
        Builtin::new("fmin", "The lesser number; a NaN is passed over.", Limit::Exact, floats!(fmin))
            .with_scalars(&[1]),
        Builtin::new("maxmag", "The number of greater magnitude, or else fmax.", Limit::Exact, floats!(maxmag)),
        Builtin::new("minmag", "The number of lesser magnitude, or else fmin.", Limit::Exact, floats!(minmag)),
        Builtin::new("nextafter", "The neighbour of x on the side of y.", Limit::Exact, at!(nextafter: f16 f32 f64)),
    ]
}

fn fdim<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    let is_zero = x.at_most(y);
    is_zero.select(0.0, harmless(!is_zero, x, f64::NAN) - y)
}

fn fmax<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    x.max(y)
}

fn fmin<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    x.min(y)
}

fn maxmag<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    x.abs().above(y.abs()).select(x, y.abs().above(x.abs()).select(y, x.max(y)))
}

fn minmag<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    x.abs().below(y.abs()).select(x, y.abs().below(x.abs()).select(y, x.min(y)))
}

pub fn nextafter<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    if !keeps_subnormals::<F>() {
        return next_by_place(x, y);
    }
    let (up, down) = (x.below(y), x.above(y));
    let beside = (x.signed_bits() + (up ^ x.sign_bit()).select(1, -1)).reinterpret();
    let neighbour = x.equals(0.0).select(Val::<F>::with_bits(1).copysign(y), beside);
    // Beside a NaN may lie a signalling one, so the neighbour is not compared.
    raise(Exception::Overflow, x.abs().equals(F::MAX_FINITE) & y.equals(Val::<F>::new(f64::INFINITY).copysign(x)));
    (up | down).select(neighbour, x.is_nan().select(x, y))
}

/// Counts along the number line in integers, which no machine flushes.
fn next_by_place<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    let place = |x: Val<F>| x.sign_bit().select(-x.abs().signed_bits(), x.abs().signed_bits());
    let (from, toward) = (place(x), place(y));
    let next = from + from.below(toward).select(1, -1);
    let neighbour = next.max(-next).reinterpret::<F>().copysign(from.equals(0).select(y, x));
    x.is_nan().select(x, (from.equals(toward) | y.is_nan()).select(y, neighbour))
}

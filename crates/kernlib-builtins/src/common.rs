//! OpenCL C's common functions, with the integer forms of those that have one.

use crate::{Builtin, Limit, floats, numbers};
use kernlib_ir::trace::*;

pub(crate) fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("min", "The lesser.", Limit::Exact, numbers!(min)).with_scalars(&[1]),
        Builtin::new("max", "The greater.", Limit::Exact, numbers!(max)).with_scalars(&[1]),
        Builtin::new("clamp", "min(max(x, low), high).", Limit::Exact, numbers!(clamp)).with_scalars(&[1, 2]),
        Builtin::new("degrees", "Radians in degrees.", Limit::Ulp([2.0; 3]), floats!(degrees)),
        Builtin::new("radians", "Degrees in radians.", Limit::Ulp([2.0; 3]), floats!(radians)),
        Builtin::new("mix", "x + (y − x)·a.", Limit::Native, floats!(mix)).with_scalars(&[2]),
        Builtin::new("sign", "±1 with the sign of x; a zero for itself, and 0 for a NaN.", Limit::Exact, floats!(sign)),
        Builtin::new("step", "0 if x is below the edge, and otherwise 1.", Limit::Exact, floats!(step))
            .with_scalars(&[0]),
        Builtin::new("smoothstep", "A cubic from 0 at one edge to 1 at the other.", Limit::Native, floats!(smoothstep))
            .with_scalars(&[0, 1]),
    ]
}

fn min<T: Number>(x: Val<T>, y: Val<T>) -> Val<T> {
    x.min(y)
}

fn max<T: Number>(x: Val<T>, y: Val<T>) -> Val<T> {
    x.max(y)
}

fn clamp<T: Number>(x: Val<T>, low: Val<T>, high: Val<T>) -> Val<T> {
    x.clamp(low, high)
}

fn degrees<F: Float>(x: Val<F>) -> Val<F> {
    x * 1f64.to_degrees()
}

fn radians<F: Float>(x: Val<F>) -> Val<F> {
    x * 1f64.to_radians()
}

fn mix<F: Float>(x: Val<F>, y: Val<F>, a: Val<F>) -> Val<F> {
    (y - x).mad(a, x)
}

fn sign<F: Float>(x: Val<F>) -> Val<F> {
    x.is_nan().select(0.0, unit_or_zero(x))
}

/// 1 with the sign of x, or x itself if it is a zero.
pub(crate) fn unit_or_zero<F: Float>(x: Val<F>) -> Val<F> {
    x.equals(0.0).select::<F>(0.0, 1.0).copysign(x)
}

fn step<F: Float>(edge: Val<F>, x: Val<F>) -> Val<F> {
    x.below(edge).select(0.0, 1.0)
}

fn smoothstep<F: Float>(low: Val<F>, high: Val<F>, x: Val<F>) -> Val<F> {
    let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
    t * t * t.mad(-2.0, 3.0)
}

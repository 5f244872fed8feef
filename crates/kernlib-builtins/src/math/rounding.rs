//! Rounding to an integer, and what it leaves over.

use crate::{Builtin, Limit, at, floats};
use kernlib_ir::trace::*;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("ceil", "The least integer not below x.", Limit::Exact, floats!(ceil)),
        Builtin::new("floor", "The greatest integer not above x.", Limit::Exact, floats!(floor)),
        Builtin::new("trunc", "x rounded toward zero to an integer.", Limit::Exact, floats!(trunc)),
        Builtin::new("rint", "The integer nearest to x, ties to even.", Limit::Exact, floats!(rint)),
        Builtin::new("round", "The integer nearest to x, ties away from zero.", Limit::Exact, floats!(round)),
        Builtin::new("fract", "x − floor(x), kept below 1, and floor(x).", Limit::Exact, at!(fract: f16 f32 f64)),
        Builtin::new(
            "modf",
            "The fraction and the integer part of x, both with its sign.",
            Limit::Exact,
            floats!(modf),
        ),
    ]
}

fn ceil<F: Float>(x: Val<F>) -> Val<F> {
    x.ceil()
}

fn floor<F: Float>(x: Val<F>) -> Val<F> {
    x.floor()
}

fn trunc<F: Float>(x: Val<F>) -> Val<F> {
    x.trunc()
}

fn rint<F: Float>(x: Val<F>) -> Val<F> {
    x.round_even()
}

/// Adding a full half would round the number just below it up to 1.
fn round<F: Float>(x: Val<F>) -> Val<F> {
    (x + just_below::<F>(0.5).copysign(x)).trunc()
}

fn fract<F: Float>(x: Val<F>) -> (Val<F>, Val<F>) {
    let whole = x.floor();
    let fraction = harmless(!x.is_infinite(), x, 0.0) - whole;
    let fraction = fraction.at_least(1.0).select(just_below::<F>(1.0), fraction);
    ((x.equals(0.0) | x.is_infinite()).select(Val::new(0.0).copysign(x), fraction), whole)
}

fn modf<F: Float>(x: Val<F>) -> (Val<F>, Val<F>) {
    let whole = x.trunc();
    (x.is_infinite().select(0.0, harmless(!x.is_infinite(), x, 0.0) - whole).copysign(x), whole)
}

fn just_below<F: Float>(value: f64) -> Val<F> {
    Val::with_bits(F::bits_of(value) - 1)
}

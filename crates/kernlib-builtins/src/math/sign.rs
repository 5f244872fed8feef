//! Functions of the sign bit.

use crate::{Builtin, Limit, floats};
use kernlib_ir::trace::*;

pub fn builtins() -> Vec<Builtin> {
    vec![
        Builtin::new("copysign", "x with the sign of y.", Limit::Exact, floats!(copysign)),
        Builtin::new("fabs", "The magnitude of x.", Limit::Exact, floats!(fabs)),
    ]
}

fn copysign<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    x.copysign(y)
}

fn fabs<F: Float>(x: Val<F>) -> Val<F> {
    x.abs()
}

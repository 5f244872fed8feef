//! Functions that make no error.

use super::Form;
use kernlib_ir::trace::*;

pub fn forms() -> Vec<Form> {
    vec![]
}

/// A number that is cut to the integer nearest to x, with ties away from zero.
pub fn half_further<F: Float>(x: Val<F>) -> Val<F> {
    x + Val::<F>::with_bits(F::bits_of(0.5) - 1).copysign(x)
}

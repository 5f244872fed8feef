//! OpenCL C's math functions, a family to a file.

mod compare;
mod exponent;
mod rounding;
mod sign;

use crate::Builtin;

pub(crate) fn builtins() -> Vec<Builtin> {
    [compare::builtins, exponent::builtins, rounding::builtins, sign::builtins]
        .into_iter()
        .flat_map(|family| family())
        .collect()
}

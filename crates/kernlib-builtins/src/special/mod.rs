//! The special functions, a family to a file. They are no part of OpenCL C.
//!
//! A file that needs coefficients declares the module that its script in `fitted/` makes.
#![allow(clippy::approx_constant, reason = "a fit's first coefficient is often near a known constant")]

mod gaussian_tail;
mod inverse_erf;
mod logistic;
mod norm;
mod rcbrt;

pub use norm::{norm_of_array, rnorm_of_array};

use crate::Builtin;
use crate::math::correctly_rounded::with_exact_forms;

pub(crate) fn builtins() -> Vec<Builtin> {
    #[rustfmt::skip]
    let families = [
        gaussian_tail::builtins(),
        inverse_erf::builtins(),
        logistic::builtins(),
        norm::builtins(),
        rcbrt::builtins(),
    ];
    families.into_iter().flatten().map(with_exact_forms).collect()
}

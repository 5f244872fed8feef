//! The special functions, a family to a file. They are no part of OpenCL C.
//!
//! A file that needs coefficients declares the module that its script in `fitted/` makes.
#![allow(clippy::approx_constant, reason = "a fit's first coefficient is often near a known constant")]

pub(crate) mod bessel;
pub(crate) mod bessel_recurrence;
mod digamma;
mod gaussian_tail;
mod inverse_erf;
mod log_ratio;
mod logistic;
mod modified_bessel;
mod norm;
mod rcbrt;
mod sincospi;

pub use norm::{norm_of_array, rnorm_of_array};

use crate::Builtin;
use crate::math::correctly_rounded::with_exact_forms;

pub(crate) fn builtins() -> Vec<Builtin> {
    #[rustfmt::skip]
    let families = [
        bessel::builtins(),
        bessel_recurrence::builtins(),
        digamma::builtins(),
        gaussian_tail::builtins(),
        inverse_erf::builtins(),
        logistic::builtins(),
        modified_bessel::builtins(),
        norm::builtins(),
        rcbrt::builtins(),
        sincospi::builtins(),
    ];
    families.into_iter().flatten().map(with_exact_forms).collect()
}

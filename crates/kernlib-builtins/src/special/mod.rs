//! The special functions, a family to a file. They are no part of OpenCL C.
//!
//! A file that needs coefficients declares the module that its script in `fitted/` makes.
#![allow(clippy::approx_constant, reason = "a fit's first coefficient is often near a known constant")]

mod rcbrt;

use crate::Builtin;
use crate::math::correctly_rounded::with_exact_forms;

pub(crate) fn builtins() -> Vec<Builtin> {
    #[rustfmt::skip]
    let families = [
        rcbrt::builtins(),
    ];
    families.into_iter().flatten().map(with_exact_forms).collect()
}

//! OpenCL C's math functions, a family to a file.

pub mod angle;
pub mod compare;
pub mod correctly_rounded;
pub mod erf;
pub mod erf_from_rows;
pub mod exp;
pub mod exponent;
pub mod fitted;
mod fma;
pub mod gamma;
pub mod hyperbolic;
pub mod inverse_trig;
pub mod kit;
pub mod log;
mod log_by_table;
pub mod log_gamma;
mod native;
pub mod pow;
pub mod remainder;
pub mod root;
mod rounding;
mod sign;
pub mod trig;

use crate::Builtin;

pub(crate) fn builtins() -> Vec<Builtin> {
    let families = [
        compare::builtins,
        erf::builtins,
        exp::builtins,
        exponent::builtins,
        fma::builtins,
        gamma::builtins,
        hyperbolic::builtins,
        inverse_trig::builtins,
        log::builtins,
        log_gamma::builtins,
        native::builtins,
        pow::builtins,
        remainder::builtins,
        root::builtins,
        rounding::builtins,
        sign::builtins,
        trig::builtins,
    ];
    families.into_iter().flat_map(|family| family()).map(correctly_rounded::with_exact_forms).collect()
}

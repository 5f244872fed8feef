//! OpenCL C's math functions, a family to a file.

mod angle;
mod compare;
mod correctly_rounded;
mod erf;
mod erf_from_rows;
mod exp;
mod exponent;
mod fitted;
mod fma;
mod gamma;
mod hyperbolic;
mod inverse_trig;
mod kit;
mod log;
mod log_by_table;
mod log_gamma;
mod native;
mod pow;
mod remainder;
mod root;
mod rounding;
mod sign;
mod trig;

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

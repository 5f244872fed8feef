//! The library for Mesa, which implements many builtins itself and looks up the others in a SPIR-V file.

mod builder;
mod hooks;

pub(crate) use hooks::hook_names;

use crate::Target;
use builder::Builder;
use kernlib_builtins::Accuracy;
use kernlib_ir::Module;

/// The builtins that Mesa looks up, and the few more that libclc defines for it.
const BUILTINS: &str = "acos acosh acospi asin asinh asinpi async_work_group_strided_copy atan atan2 atan2pi atanh \
    atanpi cbrt cos cosh cospi cross degrees distance dot erf erfc exp exp10 exp2 expm1 fast_distance fast_length \
    fast_normalize fma fmod fract frexp half_rsqrt half_sqrt hypot ilogb ldexp length lgamma lgamma_r log log10 log1p \
    log2 logb mad_sat mix modf normalize pow pown powr radians remainder remquo rootn rotate sign sin sincos sinh \
    sinpi smoothstep step tan tanh tanpi tgamma wait_group_events";

/// Whether Mesa's file defines the builtin `name`, other than a `vload` or a `vstore`.
pub fn defines(name: &str) -> bool {
    BUILTINS.split_whitespace().any(|listed| listed == name)
}

/// The contents of the file for `target`, which is one of Mesa's.
pub fn module(target: &Target, level: Accuracy) -> Module {
    let mut builder = Builder::new(target.platform(), level);
    for export in target.exports() {
        builder.export(export.symbol, &export.overload);
    }
    builder.finish()
}

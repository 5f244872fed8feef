//! Made from root.sollya by `cargo xtask fit`.

use crate::math::kit::*;

/// v^-⅔ for v from 1 to 1.282.
pub const CBRT_SEED: Fit = Fit {
    float: [
        // Weighted error: 2^-16.
        &[2.5004093647003174, -2.644758462905884, 1.4533264636993408, -0.3089918792247772],
        &[],
    ],
    double: [
        // Weighted error: 2^-20.
        &[2.9171218872070313, -4.1161346435546875, 3.396635055541992, -1.4468345642089844, 0.24921131134033203],
        &[],
    ],
};

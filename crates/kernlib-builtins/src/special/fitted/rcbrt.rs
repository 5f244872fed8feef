//! Made from rcbrt.sollya by `cargo xtask fit`.

use crate::math::kit::*;

/// v^-⅓ for v from 1 to 1.282.
pub const SEED: Fit = Fit {
    float: [
        // Weighted error: 2^-17.75.
        &[1.6585065126419067, -1.097154974937439, 0.551597535610199, -0.11295370012521744],
        &[],
    ],
    double: [
        // Weighted error: 2^-21.75.
        &[1.7966833114624023, -1.5853271484375, 1.1967201232910156, -0.4909026622772217, 0.08282613754272461],
        &[],
    ],
};

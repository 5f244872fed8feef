//! The `fast_` functions, as NVIDIA's manual defines them from the hardware's estimates.

use super::instructions::instruction;
use super::tracing::Tracing;
use super::{Export, Group};
use kernlib_ir::Primitive::Float;
use kernlib_ir::trace::{Val, if_else};
use std::f64::consts::{LN_2, LOG2_10, LOG2_E, LOG10_2};

type Unary = fn(&Tracing, Val<f32>) -> Val<f32>;

/// The first compute capability, times 100, that has an estimate of tanh.
const TANH_SINCE: i64 = 750;

const UNARY: [(&str, Unary); 9] = [
    ("sin", |t, x| estimate(t, "sin", x)),
    ("cos", |t, x| estimate(t, "cos", x)),
    ("tan", |t, x| quotient(t, estimate(t, "sin", x), estimate(t, "cos", x))),
    ("exp", |t, x| estimate(t, "ex2", x * LOG2_E)),
    ("exp10", |t, x| estimate(t, "ex2", x * LOG2_10)),
    ("log", |t, x| estimate(t, "lg2", x) * LN_2),
    ("log2", |t, x| estimate(t, "lg2", x)),
    ("log10", |t, x| estimate(t, "lg2", x) * LOG10_2),
    ("tanh", tanh),
];

pub(super) fn exports() -> Vec<Export> {
    let unary = UNARY.map(|(name, body)| {
        Export::new(format!("fast_{name}f"), Group::Quick, &[Float], Float, move |t, x| body(t, x[0].typed()))
    });
    let sincos = Export::new("fast_sincosf", Group::Quick, &[Float], Float, |t, x| {
        ["sin", "cos"].map(|name| estimate(t, name, x[0].typed()))
    });
    let others = [
        sincos.through_pointers(&[Float]),
        Export { group: Group::Quick, ..instruction("fast_fdividef", "div.approx.ftz.f32", &[Float; 2], Float) },
        Export::new("fast_powf", Group::Quick, &[Float; 2], Float, |t, x| {
            let log = estimate(t, "lg2", x[0].typed());
            estimate(t, "ex2", t.ptx("mul.ftz.f32", &[x[1], log.erase()], Float).typed())
        }),
    ];
    unary.into_iter().chain(others).collect()
}

pub(super) fn estimate(tracing: &Tracing, name: &str, x: Val<f32>) -> Val<f32> {
    tracing.ptx(&format!("{name}.approx.ftz.f32"), &[x.erase()], Float).typed()
}

fn quotient(tracing: &Tracing, n: Val<f32>, d: Val<f32>) -> Val<f32> {
    tracing.ptx("div.approx.ftz.f32", &[n.erase(), d.erase()], Float).typed()
}

fn tanh(tracing: &Tracing, x: Val<f32>) -> Val<f32> {
    if_else(
        tracing.reflect("__CUDA_ARCH").at_least(TANH_SINCE),
        || tracing.ptx("tanh.approx.f32", &[x.erase()], Float).typed(),
        || super::math::call(tracing, "tanh", &[x.erase()])[0].typed(),
    )
}

//! The geometric functions, within OpenCL's limits of what `f64` and its `hypot` give.

use crate::float::within;
use crate::lanewise::{Expected, flush};
use crate::samples::{decode, edges, encode};
use crate::subject::Subject;
use fastrand::Rng;
use kernlib_ir::Primitive;

pub fn check(subject: &Subject) {
    let ((ty, lanes), mut rng) = (subject.param(0), subject.rng());
    let format = ty.format().unwrap();
    // Products are not guarded against overflow, and neither are the fast forms.
    let is_guarded = ["length", "distance", "normalize"].contains(&subject.name());
    let reach =
        if is_guarded { format.max_exponent() + format.fraction_bits() as i32 } else { format.max_exponent() / 3 };
    let (edges, calls) = (edges(ty), if subject.thorough { 2048 } else { 512 });
    let mut columns = vec![Vec::new(); subject.overload.params.len()];
    for _ in 0..calls {
        let draw_scale = |rng: &mut Rng| f64::from(rng.i32(-reach..=reach.min(format.max_exponent()))).exp2();
        let (scale, edge_share) = (draw_scale(&mut rng), rng.usize(..8));
        for column in &mut columns {
            column.extend((0..lanes).map(|_| match edge_share {
                0 | 1 if is_guarded && rng.usize(..2) <= edge_share => edges[rng.usize(..edges.len())],
                // Lanes of very different sizes.
                2 | 3 if is_guarded => encode((rng.f64() * 4.0 - 2.0) * draw_scale(&mut rng), ty),
                _ => encode((rng.f64() * 4.0 - 2.0) * scale, ty),
            }));
        }
    }
    for (call, got) in subject.map(columns.clone()).chunks(subject.result().1).enumerate() {
        let args = |read: fn(u64, Primitive) -> u64| -> Vec<Vec<f64>> {
            columns
                .iter()
                .map(|column| column[call * lanes..][..lanes].iter().map(|&bits| decode(read(bits, ty), ty)).collect())
                .collect()
        };
        let (exact, flushes) = (args(|bits, _| bits), !subject.platform.profile.subnormals && ty == Primitive::Float);
        let expected = reference(subject.name(), &exact, ty, false);
        let allows = |expected: &[Expected], rule: fn(Expected, u64, Primitive) -> bool| {
            expected.iter().zip(got).all(|(&lane, &got)| rule(lane, got, ty))
        };
        let allowed_if_flushed = || {
            flushes
                && (allows(&expected, Expected::allows_flushed)
                    || allows(&reference(subject.name(), &args(flush), ty, true), Expected::allows_flushed))
        };
        assert!(
            allows(&expected, Expected::allows) || allowed_if_flushed(),
            "{subject} of {exact:?} is {got:x?}, not {expected:?}"
        );
    }
}

fn reference(name: &str, args: &[Vec<f64>], ty: Primitive, flushes: bool) -> Vec<Expected> {
    let (p, q, n) = (&args[0], &args[args.len() - 1], args[0].len() as f64);
    let limit = |half: f64, float: f64, double: f64| match ty {
        _ if name.starts_with("fast_") => 8192.0,
        Primitive::Half => half,
        Primitive::Float => float,
        _ => double,
    };
    let largest = args.iter().flatten().fold(0.0, |largest, lane| lane.abs().max(largest));
    let of_products = |roundings: f64, value| within(2.0 * roundings, value, largest * largest, ty);
    let relative = |ulps, value| within(ulps, value, value, ty);
    match name.trim_start_matches("fast_") {
        "dot" => vec![of_products(2.0 * n - 1.0, p.iter().zip(q).map(|(p, q)| p * q).sum())],
        "cross" => {
            let lanes = [p[1] * q[2] - p[2] * q[1], p[2] * q[0] - p[0] * q[2], p[0] * q[1] - p[1] * q[0]];
            lanes.map(|lane| of_products(3.0, lane)).into_iter().chain([Expected::Bits(0)]).collect()
        }
        "length" => vec![relative(limit(0.25 + 0.5 * n, 2.75 + 0.5 * n, 5.5 + n), length(p))],
        "distance" => {
            let kept = |lane: f64| if flushes && lane.abs() < f32::MIN_POSITIVE.into() { 0.0 } else { lane };
            let difference: Vec<f64> = p.iter().zip(q).map(|(p, q)| kept(p - q)).collect();
            vec![relative(limit(2.0 * n, 2.5 + 2.0 * n, 5.5 + 2.0 * n), length(&difference))]
        }
        "normalize" if p.iter().any(|lane| lane.is_nan()) => vec![Expected::Bits(encode(f64::NAN, ty)); p.len()],
        "normalize" if largest == 0.0 => p.iter().map(|&lane| Expected::Bits(encode(lane, ty))).collect(),
        "normalize" => {
            let shrunk: Vec<f64> =
                p.iter().map(|lane| if lane.is_infinite() { lane.signum() } else { lane / largest }).collect();
            shrunk.iter().map(|lane| relative(limit(1.0 + n, 2.0 + n, 4.5 + n), lane / length(&shrunk))).collect()
        }
        _ => panic!("{name} has no reference"),
    }
}

fn length(p: &[f64]) -> f64 {
    if p.iter().any(|lane| lane.is_nan()) { f64::NAN } else { p.iter().fold(0.0, |length, &lane| lane.hypot(length)) }
}

//! The common and relational functions of floats, in Rust's `f64`.

use crate::lanewise::{Expected, Reference};
use crate::samples::{decode, encode, ulp, wrap};
use crate::subject::Subject;
use kernlib_ir::Primitive;

pub fn reference(subject: &Subject) -> Reference {
    let (ty, (result, lanes)) = (subject.param(0).0, subject.result());
    let values = move |args: &[u64]| std::array::from_fn(|index| args.get(index).map_or(0.0, |&bits| decode(bits, ty)));
    if result == ty {
        let formula = common(subject.name());
        return Box::new(move |args| formula(values(args), ty));
    }
    let (holds, truth) = (relation(subject.name()), wrap(if lanes == 1 { 1 } else { -1 }, result));
    let least_normal = decode(1 << ty.format().unwrap().fraction_bits(), ty);
    let is_signbit = subject.name() == "signbit";
    Box::new(move |args| {
        let [x, y, _] = values(args);
        // Decoding need not keep the sign of a NaN.
        let holds = if is_signbit && x.is_nan() { args[0] >> (ty.bits() - 1) == 1 } else { holds(x, y, least_normal) };
        Expected::Bits(if holds { truth } else { 0 })
    })
}

/// Of the arguments, and the least normal number.
fn relation(name: &str) -> fn(f64, f64, f64) -> bool {
    match name {
        "isequal" => |x, y, _| x == y,
        "isnotequal" => |x, y, _| x != y,
        "isgreater" => |x, y, _| x > y,
        "isgreaterequal" => |x, y, _| x >= y,
        "isless" => |x, y, _| x < y,
        "islessequal" => |x, y, _| x <= y,
        "islessgreater" => |x, y, _| x.partial_cmp(&y).is_some_and(|order| order.is_ne()),
        "isordered" => |x, y, _| x.partial_cmp(&y).is_some(),
        "isunordered" => |x, y, _| x.partial_cmp(&y).is_none(),
        "isfinite" => |x, _, _| x.is_finite(),
        "isinf" => |x, _, _| x.is_infinite(),
        "isnan" => |x, _, _| x.is_nan(),
        "isnormal" => |x, _, least_normal| x.is_finite() && x.abs() >= least_normal,
        "signbit" => |x, _, _| x.is_sign_negative(),
        _ => panic!("{name} has no reference"),
    }
}

fn common(name: &str) -> fn([f64; 3], Primitive) -> Expected {
    match name {
        "min" => |[x, y, _], _| either_zero(x.min(y), x + y),
        "max" => |[x, y, _], _| either_zero(x.max(y), x + y),
        "clamp" => |[x, low, high], _| either_zero(x.max(low).min(high), x + low + high),
        "degrees" => |[x, ..], ty| within(1.0, x.to_degrees(), x.to_degrees(), ty),
        "radians" => |[x, ..], ty| within(1.0, x.to_radians(), x.to_radians(), ty),
        "sign" => |[x, ..], ty| {
            Expected::Bits(encode(
                if x.is_nan() {
                    0.0
                } else if x == 0.0 {
                    x
                } else {
                    x.signum()
                },
                ty,
            ))
        },
        "step" => |[edge, x, _], ty| Expected::Bits(encode(if x < edge { 0.0 } else { 1.0 }, ty)),
        "mix" => |[x, y, a], ty| match (0.0..=1.0).contains(&a) && is_moderate(x, ty) && is_moderate(y, ty) {
            true => within(4.0, x * (1.0 - a) + y * a, x.abs().max(y.abs()), ty),
            false => Expected::Anything,
        },
        "smoothstep" => {
            |[low, high, x], ty| match low < high && [low, high, x].iter().all(|&each| is_moderate(each, ty)) {
                true => {
                    let t = ((x - low) / (high - low)).clamp(0.0, 1.0);
                    within(4.0, 3.0 * t * t - 2.0 * t * t * t, 1.0, ty)
                }
                false => Expected::Anything,
            }
        }
        _ => panic!("{name} has no reference"),
    }
}

/// Whether differences of such numbers neither overflow nor underflow.
fn is_moderate(x: f64, ty: Primitive) -> bool {
    if ty == Primitive::Half { x.is_finite() } else { x == 0.0 || (1e-25..1e25).contains(&x.abs()) }
}

/// `value`, where a zero may have either sign. Nothing is defined if the `sum` of the arguments is a NaN.
fn either_zero(value: f64, sum: f64) -> Expected {
    if sum.is_nan() { Expected::Anything } else { Expected::Near { value, tolerance: 0.0 } }
}

/// `value`, to so many units in the last place of `scale`.
pub fn within(ulps: f64, value: f64, scale: f64, ty: Primitive) -> Expected {
    Expected::Near { value, tolerance: if scale.is_finite() { ulps * ulp(scale, ty.format().unwrap()) } else { 0.0 } }
}

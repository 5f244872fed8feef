//! The functions that core-math lacks, as OpenCL C 6.15.2 and 7.5.1 define them.

use super::Args;
use crate::float;
use kernlib_ir::Format;

pub fn fma(args: Args) -> f64 {
    let [x, y, z, _] = args.values;
    if args.format == Format::Double {
        return x.mul_add(y, z);
    }
    // The product is exact. An inexact sum takes the neighbour with an odd last bit, which no second rounding mistakes
    // for a tie.
    let (product, sum) = (x * y, x * y + z);
    let (larger, smaller) = if product.abs() > z.abs() { (product, z) } else { (z, product) };
    match smaller - (sum - larger) {
        _ if sum.to_bits() % 2 == 1 => sum,
        lost if lost > 0.0 => sum.next_up(),
        lost if lost < 0.0 => sum.next_down(),
        _ => sum,
    }
}

pub fn fract(args: Args) -> f64 {
    match args.x() {
        x if x == 0.0 || x.is_infinite() => 0f64.copysign(x),
        x => (x - x.floor()).clamp(0.0, float::step(args.format, 1.0, -1)),
    }
}

pub fn modf(args: Args) -> f64 {
    let x = args.x();
    if x.is_infinite() { 0.0 } else { x.fract() }.copysign(x)
}

pub fn frexp(x: f64) -> (f64, i32) {
    let exponent = if x == 0.0 || !x.is_finite() { 0 } else { float::exponent(x) + 1 };
    (float::scale(x, -exponent), exponent)
}

pub fn logb(args: Args) -> f64 {
    match args.x() {
        0.0 => f64::NEG_INFINITY,
        x if x.is_finite() => float::exponent(x).into(),
        x => x.abs(),
    }
}

/// With clang's `FP_ILOGB0` and `FP_ILOGBNAN`, the least and the greatest int.
pub fn ilogb(args: Args) -> f64 {
    if args.x().is_nan() { i32::MAX } else { logb(args) as i32 }.into()
}

/// The argument whose magnitude `choose` picks, or else its pick of the two.
pub fn by_magnitude(args: Args, choose: fn(f64, f64) -> f64) -> f64 {
    let [x, y, ..] = args.values;
    match [x, y].map(|each| each.abs() == choose(x.abs(), y.abs())) {
        [true, false] => x,
        [false, true] => y,
        _ => choose(x, y),
    }
}

pub fn nextafter(args: Args) -> f64 {
    let [x, y, ..] = args.values;
    match x.partial_cmp(&y) {
        None => f64::NAN,
        Some(order) if order.is_eq() => y,
        Some(_) if x == 0.0 => float::step(args.format, 0f64.copysign(y), 1),
        Some(order) => float::step(args.format, x, if order.is_lt() == (x > 0.0) { 1 } else { -1 }),
    }
}

/// From `fmod`, as glibc 2.36's `remainder` breaks some ties wrongly.
pub fn remainder(args: Args) -> f64 {
    let [x, y, ..] = args.values.map(f64::abs);
    let in_two_steps = x % (2.0 * y);
    let (rest, is_odd) = (in_two_steps % y, in_two_steps >= y);
    let rounds_up = rest > y - rest || (rest == y - rest && is_odd);
    args.x().signum() * if rounds_up { rest - y } else { rest }
}

/// The low seven bits of the quotient that goes with [`remainder`], with the quotient's sign.
pub fn quotient(args: Args) -> f64 {
    let [x, y, ..] = args.values;
    let rest = remainder(args) * x.signum();
    if rest.is_nan() {
        return 0.0;
    }
    let low_part = x.abs() % (128.0 * y.abs());
    (low_part / y.abs() - rest / y.abs()).round() % 128.0 * x.signum() * y.signum()
}

pub fn gamma_sign(args: Args) -> f64 {
    match args.x() {
        x if x > 0.0 => 1.0,
        x if !x.is_finite() => f64::NAN,
        x if x == x.floor() => 0.0,
        x if x.floor() % 2.0 == 0.0 => 1.0,
        _ => -1.0,
    }
}

/// The power as exp(y·log x), which leaves more undefined than `pow` does.
pub fn powr(args: Args) -> f64 {
    let [x, y, ..] = args.values;
    if (y * core_math::log(x)).is_nan() { f64::NAN } else { core_math::pow(x.abs(), y) }
}

/// Within 2^-45 for half and float, as 1/n is rounded.
pub fn rootn(args: Args) -> f64 {
    let [x, n, ..] = args.values;
    let root = if n == -1.0 { x.abs().recip() } else { core_math::pow(x.abs(), n.recip()) };
    match n % 2.0 {
        0.0 if n == 0.0 || x < 0.0 => f64::NAN,
        0.0 => root,
        _ => root.copysign(x),
    }
}

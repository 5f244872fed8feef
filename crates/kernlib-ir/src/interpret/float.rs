//! Operations on floats.
//!
//! They are done in double. That has over twice the precision of half and float, so rounding the result once more
//! gives what a single rounding would. The exceptions, float's `Fma` and its conversion from integers, are done apart.

use super::Fault;
use super::arithmetic::{Arithmetic, junk, mask, signed};
use crate::trace::power_of_two;
use crate::{Binary, Cast, Comparison, Estimate, Estimates, Format, Op, Profile, Relations, Scalar, Unary};
use std::f64::consts::PI;

/// How a machine reads and writes one format.
trait Real: 'static {
    const FORMAT: Format;

    fn read(bits: u64) -> f64;

    fn write(value: f64) -> u64;

    #[inline(always)]
    fn fma(x: f64, y: f64, z: f64) -> f64 {
        if Self::FORMAT == Format::Single { (x as f32).mul_add(y as f32, z as f32).into() } else { x.mul_add(y, z) }
    }
}

struct Half;
struct Single<const SUBNORMALS: bool>;
struct Double;

impl Real for Half {
    const FORMAT: Format = Format::Half;

    fn read(bits: u64) -> f64 {
        Self::FORMAT.decode(bits)
    }

    fn write(value: f64) -> u64 {
        Self::FORMAT.encode(value)
    }
}

impl<const SUBNORMALS: bool> Real for Single<SUBNORMALS> {
    const FORMAT: Format = Format::Single;

    #[inline(always)]
    fn read(bits: u64) -> f64 {
        f32::from_bits(if SUBNORMALS { bits } else { flush(bits, Self::FORMAT) } as u32).into()
    }

    #[inline(always)]
    fn write(value: f64) -> u64 {
        let bits = (value as f32).to_bits().into();
        if SUBNORMALS { bits } else { flush(bits, Self::FORMAT) }
    }
}

impl Real for Double {
    const FORMAT: Format = Format::Double;

    #[inline(always)]
    fn read(bits: u64) -> f64 {
        f64::from_bits(bits)
    }

    #[inline(always)]
    fn write(value: f64) -> u64 {
        value.to_bits()
    }
}

/// Turns a subnormal into the zero of its sign.
#[inline(always)]
fn flush(bits: u64, format: Format) -> u64 {
    let sign = 1 << (format.bits() - 1);
    if (bits & !sign) >> format.fraction_bits() == 0 { bits & sign } else { bits }
}

/// What `op` does to one lane, where `from` or `to` is a float.
pub(super) fn arithmetic(
    op: &Op,
    in_range: bool,
    from: Scalar,
    to: Scalar,
    profile: Profile,
) -> Result<Option<Arithmetic>, Fault> {
    // Between two formats, only the reading and writing of float depends on the machine.
    let format = match (from, to) {
        (_, Scalar::Float(Format::Single)) => Format::Single,
        (Scalar::Float(Format::Half), Scalar::Float(format))
        | (Scalar::Float(format), _)
        | (_, Scalar::Float(format)) => format,
        _ => return Ok(None),
    };
    let allowed = match *op {
        _ if !profile.fp64 && [from, to].contains(&Scalar::Float(Format::Double)) => false,
        Op::Fma => profile.fma,
        Op::Estimate(estimate) => profile.estimates.correct_bits(estimate, format).is_some(),
        Op::Unary(Unary::Exponent | Unary::Mantissa | Unary::NearOne) | Op::Binary(Binary::Scale) => {
            profile.exponent_instructions
        }
        _ => true,
    };
    if !allowed {
        return Err(Fault::NotInProfile(format!("{op} from {from} to {to}")));
    }
    let at_format = match format {
        Format::Half => arithmetic_of::<Half>,
        Format::Single if profile.subnormals => arithmetic_of::<Single<true>>,
        Format::Single => arithmetic_of::<Single<false>>,
        Format::Double => arithmetic_of::<Double>,
    };
    Ok(at_format(op, in_range, from, to, profile))
}

fn arithmetic_of<R: Real>(op: &Op, in_range: bool, from: Scalar, to: Scalar, profile: Profile) -> Option<Arithmetic> {
    let inexact = R::FORMAT == Format::Single && !profile.exact_division;
    let sign = 1 << (R::FORMAT.bits() - 1);
    Some(match *op {
        Op::Unary(Unary::FNeg) => Arithmetic::unary(move |x| x ^ sign),
        Op::Unary(Unary::FAbs) => Arithmetic::unary(move |x| x & !sign),
        Op::Unary(Unary::Sqrt) if inexact => {
            Arithmetic::unary(move |x| spoil::<R>(R::read(x).sqrt(), |exact| 3.0 * ulp::<R>(exact), x))
        }
        Op::Unary(Unary::Sqrt) => unary::<R>(f64::sqrt),
        Op::Unary(Unary::Floor) => unary::<R>(f64::floor),
        Op::Unary(Unary::Ceil) => unary::<R>(f64::ceil),
        Op::Unary(Unary::Trunc) => unary::<R>(f64::trunc),
        Op::Unary(Unary::RoundEven) => unary::<R>(f64::round_ties_even),
        Op::Unary(Unary::Exponent) => unary::<R>(|x| split(x).0),
        Op::Unary(Unary::Mantissa) => unary::<R>(|x| split(x).1),
        Op::Unary(Unary::NearOne) => unary::<R>(near_one),
        Op::Binary(Binary::CopySign) => Arithmetic::binary(move |x, y| x & !sign | y & sign),
        Op::Binary(Binary::FAdd) => binary::<R>(|x, y| x + y),
        Op::Binary(Binary::FSub) => binary::<R>(|x, y| x - y),
        Op::Binary(Binary::FMul) => binary::<R>(|x, y| x * y),
        Op::Binary(Binary::FDiv) if inexact => Arithmetic::binary(move |x, y| {
            spoil::<R>(R::read(x) / R::read(y), |exact| 2.5 * ulp::<R>(exact), x ^ y << 32)
        }),
        Op::Binary(Binary::FDiv) => binary::<R>(|x, y| x / y),
        Op::Binary(Binary::FRem) => binary::<R>(|x, y| x % y),
        Op::Binary(Binary::FMin) => binary::<R>(|x, y| if y < x || x.is_nan() { y } else { x }),
        Op::Binary(Binary::FMax) => binary::<R>(|x, y| if y > x || x.is_nan() { y } else { x }),
        Op::Binary(Binary::Scale) => Arithmetic::binary(|bits, y| {
            let (x, y, quiet) = (R::read(bits), R::read(y), bits >> (R::FORMAT.fraction_bits() - 1) & 1 == 1);
            R::write(scale(if x.is_nan() && quiet && y.is_infinite() { 1.0 } else { x }, y))
        }),
        Op::Fma => Arithmetic::ternary(|x, y, z| R::write(R::fma(R::read(x), R::read(y), R::read(z)))),
        Op::Estimate(function) => estimate::<R>(function, profile.estimates)?,
        Op::Compare(Comparison::Float(relations)) => compare::<R>(relations),
        Op::Cast(cast) => convert::<R>(cast, in_range, from, to)?,
        _ => return None,
    })
}

fn unary<R: Real>(function: impl Fn(f64) -> f64 + Copy + Send + Sync + 'static) -> Arithmetic {
    Arithmetic::unary(move |x| R::write(function(R::read(x))))
}

fn binary<R: Real>(function: impl Fn(f64, f64) -> f64 + Copy + Send + Sync + 'static) -> Arithmetic {
    Arithmetic::binary(move |x, y| R::write(function(R::read(x), R::read(y))))
}

fn compare<R: Real>(relations: Relations) -> Arithmetic {
    let [less, equal, greater, unordered] =
        [Relations::LESS, Relations::EQUAL, Relations::GREATER, Relations::UNORDERED]
            .map(|one| relations.contains(one));
    Arithmetic::binary(move |x, y| {
        let (x, y) = (R::read(x), R::read(y));
        (less & (x < y) | equal & (x == y) | greater & (x > y) | unordered & (x.is_nan() | y.is_nan())).into()
    })
}

fn convert<R: Real>(cast: Cast, in_range: bool, from: Scalar, to: Scalar) -> Option<Arithmetic> {
    let (from_bits, to_bits) = (from.bits()?, to.bits()?);
    let is_signed = matches!(cast, Cast::SignedToFloat | Cast::FloatToSigned);
    Some(match (from, to) {
        (Scalar::Float(from), Scalar::Float(to)) if from == R::FORMAT => {
            Arithmetic::unary(move |x| to.encode(R::read(x)))
        }
        (Scalar::Float(from), Scalar::Float(_)) => Arithmetic::unary(move |x| R::write(from.decode(x))),
        (Scalar::Float(_), _) => {
            let greatest = mask(to_bits) >> u32::from(is_signed);
            let least = if is_signed { !greatest as i64 } else { 0 };
            let (low, high) = (least as f64, greatest as f64 + 1.0);
            Arithmetic::unary(move |bits| {
                let x = R::read(bits);
                let integer = match () {
                    () if in_range && !(low..high).contains(&x.trunc()) => junk(bits),
                    () if is_signed => (x as i64).max(least).min(greatest as i64) as u64,
                    () => (x as u64).min(greatest),
                };
                integer & mask(to_bits)
            })
        }
        _ if is_signed && from_bits <= 32 => Arithmetic::unary(move |x| R::write((signed(x, from_bits) as i32).into())),
        _ => Arithmetic::unary(move |x| {
            R::write(match (R::FORMAT, is_signed) {
                (Format::Single, true) => (signed(x, from_bits) as f32).into(),
                (Format::Single, false) => (x as f32).into(),
                (_, true) => signed(x, from_bits) as f64,
                (_, false) => x as f64,
            })
        }),
    })
}

/// The unit in the last place of a normal number.
#[inline(always)]
fn ulp<R: Real>(magnitude: f64) -> f64 {
    f64::from_bits(magnitude.to_bits() & !mask(52)) * power_of_two(-i64::from(R::FORMAT.fraction_bits()))
}

/// A number that misses `exact` by up to the `tolerance` for its magnitude. Only normal numbers are spoiled.
#[inline(always)]
fn spoil<R: Real>(exact: f64, tolerance: impl Fn(f64) -> f64, seed: u64) -> u64 {
    let tolerance = tolerance(exact.abs());
    let noise = f64::from((junk(seed) >> 32) as i32) * power_of_two(-31);
    let spoiled = R::read(R::write(exact + noise * tolerance));
    let least_normal = power_of_two(1 - i64::from(R::FORMAT.max_exponent()));
    let allowed = ((spoiled - exact).abs() <= tolerance) & (spoiled.abs().min(exact.abs()) >= least_normal);
    R::write(if allowed { spoiled } else { exact })
}

fn estimate<R: Real>(function: Estimate, estimates: Estimates) -> Option<Arithmetic> {
    let correct_bits = estimates.correct_bits(function, R::FORMAT)?;
    // The bound allows for what a double's lower word would add to a number, but not for a NaN that lies only there.
    let unread = if estimates == Estimates::Fine && R::FORMAT == Format::Double { mask(32) } else { 0 };
    let bound = power_of_two(-i64::from(correct_bits));
    // The finest reciprocal and 2^x are documented in ULP, which is the tighter measure.
    let ulps = power_of_two(i64::from(R::FORMAT.fraction_bits()) - i64::from(correct_bits));
    let in_ulps = matches!(function, Estimate::Reciprocal | Estimate::Exp2) && ulps <= 2.0;
    Some(Arithmetic::unary(move |bits| {
        let x = R::read(flush(if R::read(bits).is_nan() { bits & !unread } else { bits }, R::FORMAT));
        let (exact, floor) = match function {
            Estimate::Reciprocal => (1.0 / x, 0.0),
            Estimate::ReciprocalSqrt => (1.0 / x.sqrt(), 0.0),
            Estimate::Sqrt => (x.sqrt(), 0.0),
            Estimate::Exp2 => (x.exp2(), 0.0),
            Estimate::Log2 => (x.log2(), 1.0),
            Estimate::Sin => (x.sin(), (x.abs() / PI).max(1.0)),
            Estimate::Cos => (x.cos(), (x.abs() / PI).max(1.0)),
        };
        let tolerance = |magnitude: f64| match () {
            () if x == 0.0 || function == Estimate::Exp2 && x.trunc() == x => 0.0,
            () if in_ulps => ulps * ulp::<R>(magnitude),
            () => bound * magnitude.max(floor),
        };
        flush(spoil::<R>(exact, tolerance, bits), R::FORMAT)
    }))
}

/// [`Unary::NearOne`].
fn near_one(x: f64) -> f64 {
    let mantissa = if x < 0.0 { f64::NAN } else { split(x).1 };
    if mantissa < 1.5 { mantissa } else { mantissa / 2.0 }
}

/// The results of [`Unary::Exponent`] and [`Unary::Mantissa`].
fn split(x: f64) -> (f64, f64) {
    let x = x.abs();
    if x == 0.0 || !x.is_finite() {
        return (x.log2(), if x.is_nan() { x } else { 1.0 });
    }
    let (normal, excess) = if x.is_normal() { (x, 0) } else { (x * power_of_two(64), 64) };
    let exponent = (normal.to_bits() >> 52) as i32 - 1023 - excess;
    (exponent.into(), f64::from_bits(normal.to_bits() & mask(52) | 1f64.to_bits()))
}

/// [`Binary::Scale`].
fn scale(mut x: f64, y: f64) -> f64 {
    if !y.is_finite() {
        return x * y.exp2();
    }
    let mut exponent = y.floor().clamp(-2200.0, 2200.0) as i64;
    while !(-1022..=1023).contains(&exponent) {
        // A step down stops 53 bits short, so if it rounds at all, the result is zero anyway.
        let step = if exponent > 0 { 1023 } else { 53 - 1022 };
        x *= power_of_two(step);
        exponent -= step;
    }
    x * power_of_two(exponent)
}

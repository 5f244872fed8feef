//! Conversions, by Rust's own rounding to integers and by LLVM's software floats.

use crate::integer::saturate;
use crate::lanewise::{Expected, Reference};
use crate::samples::{decode, integer, wrap};
use crate::subject::Subject;
use kernlib_ir::Primitive;
use rustc_apfloat::ieee::{Double, Half, Single};
use rustc_apfloat::{Float, FloatConvert, Round};

pub fn reference(subject: &Subject) -> Reference {
    let (from, to, name) = (subject.param(0).0, subject.result().0, subject.name());
    let (saturates, rounding) = (name.contains("_sat"), rounding(name, to));
    let to_whole = match rounding {
        Round::TowardPositive => f64::ceil,
        Round::TowardNegative => f64::floor,
        Round::TowardZero => f64::trunc,
        _ => f64::round_ties_even,
    };
    match (from.format(), to.format()) {
        (_, Some(_)) => Box::new(move |args| Expected::Bits(to_float(args[0], from, to, rounding))),
        // kernlib promises to saturate a float even where OpenCL leaves that open.
        (Some(_), None) => {
            Box::new(move |args| Expected::Bits(wrap(saturate(to_whole(decode(args[0], from)) as i128, to), to)))
        }
        (None, None) if saturates => {
            Box::new(move |args| Expected::Bits(wrap(saturate(integer(args[0], from), to), to)))
        }
        (None, None) => Box::new(move |args| Expected::Bits(wrap(integer(args[0], from), to))),
    }
}

/// How the builtin `name` rounds to `to`.
pub fn rounding(name: &str, to: Primitive) -> Round {
    match name.rsplit('_').next() {
        Some("rtp") => Round::TowardPositive,
        Some("rtn") => Round::TowardNegative,
        Some("rtz") => Round::TowardZero,
        Some("rte") => Round::NearestTiesToEven,
        _ if to.format().is_some() => Round::NearestTiesToEven,
        _ => Round::TowardZero,
    }
}

pub fn to_float(bits: u64, from: Primitive, to: Primitive, rounding: Round) -> u64 {
    fn round<F: Float>(bits: u64, from: Primitive, rounding: Round) -> u64
    where
        Double: FloatConvert<F>,
    {
        let rounded = match from.format() {
            Some(format) => Double::from_bits(format.decode(bits).to_bits().into()).convert_r(rounding, &mut false),
            None => F::from_i128_r(integer(bits, from), rounding),
        };
        rounded.value.to_bits() as u64
    }
    match to {
        Primitive::Half => round::<Half>(bits, from, rounding),
        Primitive::Float => round::<Single>(bits, from, rounding),
        _ => round::<Double>(bits, from, rounding),
    }
}

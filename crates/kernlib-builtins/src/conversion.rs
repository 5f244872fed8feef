//! The `convert_` functions.
//!
//! A float that is out of an integer's range saturates with or without `_sat`, and a NaN becomes 0. OpenCL leaves the
//! plain form open, and so it gives the same on every machine.

use crate::integer::abs;
use crate::{Builtin, Definition};
use kernlib_ir::trace::*;

#[derive(Clone, Copy, PartialEq)]
enum Rounding {
    NearestEven,
    TowardZero,
    Up,
    Down,
}

/// The endings of names, and what each asks for.
const ROUNDINGS: [(&str, Option<Rounding>); 5] = [
    ("", None),
    ("_rte", Some(Rounding::NearestEven)),
    ("_rtz", Some(Rounding::TowardZero)),
    ("_rtp", Some(Rounding::Up)),
    ("_rtn", Some(Rounding::Down)),
];

/// The endings that name a way of rounding, or none.
pub(crate) fn rounding_endings() -> [&'static str; 5] {
    ROUNDINGS.map(|(ending, _)| ending)
}

/// The definitions of a conversion to `$to` from every type.
macro_rules! from_numbers {
    ($to:ident, $integer:ident($option:expr), $float:ident($rounding:expr)) => {
        from_numbers!($to, $integer($option): i8 u8 i16 u16 i32 u32 i64 u64).into_iter().chain(from_numbers!($to, $float($rounding): f16 f32 f64))
    };
    ($to:ident, $convert:ident($option:expr): $($from:ty)+) => {
        [$(Definition::new(move |x: Val<$from>| $convert::<$from, $to>(x, $option))),+]
    };
}

pub(crate) fn builtins() -> Vec<Builtin> {
    let families = [
        to_integer::<i8>,
        to_integer::<u8>,
        to_integer::<i16>,
        to_integer::<u16>,
        to_integer::<i32>,
        to_integer::<u32>,
        to_integer::<i64>,
        to_integer::<u64>,
        to_float::<f16>,
        to_float::<f32>,
        to_float::<f64>,
    ];
    families.into_iter().flat_map(|family| family()).collect()
}

fn conversion<T: Number>(
    ending: &str,
    summary: &'static str,
    definitions: impl Iterator<Item = Definition>,
) -> Builtin {
    let stem = format!("convert_{}", T::PRIMITIVE);
    Builtin::exact(format!("{stem}{ending}"), summary, definitions).with_width_at(stem.len())
}

fn to_integer<I: Int>() -> Vec<Builtin> {
    let mut all = Vec::new();
    for (ending, rounding) in ROUNDINGS {
        let rounding = rounding.unwrap_or(Rounding::TowardZero);
        for (saturates, sat, summary) in [
            (false, "", "x as this type: an integer wraps, and a float rounds toward zero unless the name says how."),
            (true, "_sat", "x as this type, saturated: a float rounds toward zero unless the name says how."),
        ] {
            let definitions = from_numbers!(I, integer_to_integer(saturates), float_to_integer(rounding));
            all.push(conversion::<I>(&format!("{sat}{ending}"), summary, definitions));
        }
    }
    all
}

fn to_float<F: Float>() -> Vec<Builtin> {
    let builtin = |(ending, rounding): (_, Option<Rounding>)| {
        let rounding = rounding.unwrap_or(Rounding::NearestEven);
        let definitions = from_numbers!(F, integer_to_float(rounding), float_to_float(rounding));
        conversion::<F>(ending, "x as this type, rounded to nearest unless the name says how.", definitions)
    };
    ROUNDINGS.map(builtin).into()
}

fn integer_to_integer<From: Int, To: Int>(mut x: Val<From>, saturates: bool) -> Val<To> {
    if saturates && To::LEAST > From::LEAST {
        x = x.max(To::LEAST);
    }
    if saturates && (To::GREATEST as u64) < From::GREATEST as u64 {
        x = x.min(To::GREATEST);
    }
    x.cast()
}

fn float_to_integer<From: Float, To: Int>(x: Val<From>, rounding: Rounding) -> Val<To> {
    match rounding {
        Rounding::NearestEven => x.round_even().cast(),
        Rounding::TowardZero => x.cast(),
        Rounding::Up => x.ceil().cast(),
        Rounding::Down => x.floor().cast(),
    }
}

impl Rounding {
    /// Whether this directed rounding makes a number's magnitude greater.
    fn is_outward(self, negative: Val<bool>) -> Val<bool> {
        match self {
            Self::Up => !negative,
            Self::Down => negative,
            Self::NearestEven | Self::TowardZero => Val::new(false),
        }
    }
}

/// Converts the bits that fit, which is exact, and steps outward if others were dropped.
fn integer_to_float<From: Int, To: Float>(x: Val<From>, rounding: Rounding) -> Val<To> {
    let precision = To::FRACTION_BITS + 1;
    if rounding == Rounding::NearestEven || From::WIDTH <= precision {
        return x.cast();
    }
    let (negative, magnitude) = (x.below(0), abs(x));
    let finite = if From::WIDTH > To::MAX_EXPONENT { magnitude.min(To::MAX_FINITE as i64) } else { magnitude };
    let dropped = Val::new((1 << (From::WIDTH - precision)) - 1) >> finite.leading_zeros();
    let kept = finite & !dropped;
    let step = kept.differs(magnitude) & rounding.is_outward(negative);
    let rounded: Val<To> = (kept.cast::<To>().bits() + step.cast::<To::Unsigned>()).reinterpret();
    negative.select(-rounded, rounded)
}

/// Rounds to nearest, and steps to the neighbour if that was the wrong way. Magnitudes are compared as integers, which
/// no machine flushes.
fn float_to_float<From: Float, To: Float>(x: Val<From>, rounding: Rounding) -> Val<To> {
    let nearest = x.cast::<To>();
    if rounding == Rounding::NearestEven || From::WIDTH <= To::WIDTH {
        return nearest;
    }
    let outward = rounding.is_outward(x.sign_bit());
    let (wanted, got) = (x.abs().bits(), nearest.cast::<From>().abs().bits());
    let step = outward.select(got.below(wanted).cast::<To::Unsigned>(), -got.above(wanted).cast::<To::Unsigned>());
    let rounded = x.is_nan().select(nearest, (nearest.bits() + step).reinterpret::<To>());
    if profile().subnormals || To::WIDTH != 32 {
        return rounded;
    }
    // `nearest` may have been flushed, but a subnormal's bits are just its count of the smallest steps.
    let steps = x.abs() * power_of_two(To::FRACTION_BITS - To::MIN_EXPONENT);
    let magnitude: Val<To::Unsigned> = outward.select(steps.ceil(), steps).cast_in_range();
    let subnormal = magnitude | nearest.bits() & To::SIGN_MASK;
    x.abs().below(To::MIN_NORMAL).select(subnormal.reinterpret::<To>(), rounded)
}

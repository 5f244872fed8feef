//! The reference for each math function of OpenCL C.

use super::{Args, Family, Floats, Formula, Reference, exact};
use crate::float;
use Family::*;
use kernlib_ir::Format;

/// A result that `double` gives. The table is made once, and lives as long as the process.
pub(super) fn by(double: impl Fn(Args) -> f64 + Copy + Sync + 'static) -> Formula {
    let floats = each(move |x| double(Args::unary(Format::Single, x.into())) as f32);
    Formula {
        double: Box::leak(Box::new(double)),
        floats,
        has_own_floats: false,
        needs_mpfr: false,
        monotonic_below: f32::INFINITY,
        term: None,
    }
}

fn each(single: impl Fn(f32) -> f32 + Sync + 'static) -> &'static Floats {
    Box::leak(Box::new(move |xs: &[f32], ys: &mut [f32]| xs.iter().zip(ys).for_each(|(&x, y)| *y = single(x))))
}

/// A result that core-math has for double, and quicker for float.
macro_rules! core_math {
    ($double:ident, $single:ident) => {
        Formula { floats: each(core_math::$single), has_own_floats: true, ..by(|a| core_math::$double(a.x())) }
    };
}

impl Formula {
    /// For a function that turns back, as the periodic ones do.
    const fn wavy(self) -> Self {
        Self { monotonic_below: 0.25, ..self }
    }
}

pub(super) fn references() -> Vec<Reference> {
    let (sin, cos) = (core_math!(sin, sinf).wavy(), core_math!(cos, cosf).wavy());
    let lgamma = core_math!(lgamma, lgammaf).wavy();
    let (pow, remainder) = (by(|a| core_math::pow(a.x(), a.y())), by(exact::remainder));
    let table: &[(&str, Family, &[Formula])] = &[
        ("acos", Plain, &[core_math!(acos, acosf)]),
        ("acosh", Plain, &[core_math!(acosh, acoshf)]),
        ("acospi", Plain, &[core_math!(acospi, acospif)]),
        ("asin", Plain, &[core_math!(asin, asinf)]),
        ("asinh", Plain, &[core_math!(asinh, asinhf)]),
        ("asinpi", Plain, &[core_math!(asinpi, asinpif)]),
        ("atan", Plain, &[core_math!(atan, atanf)]),
        ("atan2", Plain, &[by(|a| core_math::atan2(a.x(), a.y()))]),
        ("atan2pi", Plain, &[by(|a| core_math::atan2pi(a.x(), a.y()))]),
        ("atanh", Plain, &[core_math!(atanh, atanhf)]),
        ("atanpi", Plain, &[core_math!(atanpi, atanpif)]),
        ("cbrt", Plain, &[core_math!(cbrt, cbrtf)]),
        ("ceil", Plain, &[by(|a| a.x().ceil())]),
        ("copysign", Plain, &[by(|a| a.x().copysign(a.y()))]),
        ("cos", Angle, &[cos]),
        ("cosh", Plain, &[core_math!(cosh, coshf)]),
        ("cospi", Plain, &[core_math!(cospi, cospif).wavy()]),
        ("divide", Plain, &[by(|a| a.x() / a.y())]),
        ("erf", Plain, &[core_math!(erf, erff)]),
        ("erfc", Plain, &[core_math!(erfc, erfcf)]),
        ("exp", Plain, &[core_math!(exp, expf)]),
        ("exp10", Plain, &[core_math!(exp10, exp10f)]),
        ("exp2", Plain, &[core_math!(exp2, exp2f)]),
        ("expm1", Plain, &[core_math!(expm1, expm1f)]),
        ("fabs", Plain, &[by(|a| a.x().abs())]),
        ("fdim", Plain, &[by(|a| if a.x() <= a.y() { 0.0 } else { a.x() - a.y() })]),
        ("floor", Plain, &[by(|a| a.x().floor())]),
        ("fma", Plain, &[by(exact::fma)]),
        ("fmax", Choice, &[by(|a| a.x().max(a.y()))]),
        ("fmin", Choice, &[by(|a| a.x().min(a.y()))]),
        ("fmod", Remainder, &[by(|a| a.x() % a.y())]),
        ("fract", Plain, &[by(exact::fract).wavy(), by(|a| a.x().floor())]),
        ("frexp", Plain, &[by(|a| exact::frexp(a.x()).0), by(|a| exact::frexp(a.x()).1.into())]),
        ("hypot", Norm, &[by(|a| core_math::hypot(a.x(), a.y()))]),
        ("ilogb", Plain, &[by(exact::ilogb)]),
        ("ldexp", Scale, &[by(|a| float::scale(a.x(), a.y() as i32))]),
        ("lgamma", Plain, &[lgamma]),
        ("lgamma_r", Plain, &[lgamma, by(exact::gamma_sign)]),
        ("log", Plain, &[core_math!(log, logf)]),
        ("log10", Plain, &[core_math!(log10, log10f)]),
        ("log1p", Plain, &[core_math!(log1p, log1pf)]),
        ("log2", Plain, &[core_math!(log2, log2f)]),
        ("logb", Plain, &[by(exact::logb)]),
        ("mad", Plain, &[by(exact::fma)]),
        ("maxmag", Choice, &[by(|a| exact::by_magnitude(a, f64::max))]),
        ("minmag", Choice, &[by(|a| exact::by_magnitude(a, f64::min))]),
        ("modf", Plain, &[by(exact::modf).wavy(), by(|a| a.x().trunc())]),
        ("nan", Plain, &[by(|_| f64::NAN)]),
        ("nextafter", Neighbour, &[by(exact::nextafter)]),
        ("pow", Power, &[pow]),
        ("pown", Power, &[pow]),
        ("powr", Power, &[by(exact::powr)]),
        ("recip", Plain, &[by(|a| a.x().recip())]),
        ("remainder", Remainder, &[remainder]),
        ("remquo", Remainder, &[remainder, by(exact::quotient)]),
        ("rint", Plain, &[by(|a| a.x().round_ties_even())]),
        ("rootn", Plain, &[Formula { needs_mpfr: true, ..by(exact::rootn) }]),
        ("round", Plain, &[by(|a| a.x().round())]),
        ("rsqrt", Plain, &[core_math!(rsqrt, rsqrtf)]),
        ("sin", Angle, &[sin]),
        ("sincos", Angle, &[sin, cos]),
        ("sinh", Plain, &[core_math!(sinh, sinhf)]),
        ("sinpi", Plain, &[core_math!(sinpi, sinpif).wavy()]),
        ("sqrt", Plain, &[by(|a| a.x().sqrt())]),
        ("tan", Angle, &[core_math!(tan, tanf).wavy()]),
        ("tanh", Plain, &[core_math!(tanh, tanhf)]),
        ("tanpi", Plain, &[core_math!(tanpi, tanpif).wavy()]),
        ("tgamma", Plain, &[core_math!(tgamma, tgammaf).wavy()]),
        ("trunc", Plain, &[by(|a| a.x().trunc())]),
    ];
    table
        .iter()
        .map(|&(name, family, results)| Reference {
            name,
            family,
            results: results.to_vec(),
            error_floors: [None; 2],
            poles: None,
        })
        .collect()
}

//! True values for double.

use super::{Args, Truth, unit};
use kernlib_ir::Format;
use rug::{Float, ops::Pow};

/// As many bits as two words hold, where MPFR is quickest.
const PRECISION: u32 = 120;

/// One result of the function `name`, unless core-math's double leaves nothing to add.
pub fn truth(name: &str, result: usize, args: Args) -> Option<Truth> {
    value(name, result, args).map(in_units)
}

pub fn in_units(value: Float) -> Truth {
    let unit = unit(Format::Double, value.get_exp().map_or(0, |exponent| exponent - 1));
    let nearest = value.to_f64();
    let units = value >> unit;
    let high = units.to_f64();
    let low = if high.is_finite() { (units - high).to_f64() } else { 0.0 };
    Truth { nearest, unit, units: [high, low], resolved: true }
}

pub(super) fn value(name: &str, result: usize, args: Args) -> Option<Float> {
    let [x, y] = [args.x(), args.y()].map(|value| Float::with_val(PRECISION, value));
    Some(match (name, result) {
        ("acos", _) => x.acos(),
        ("acosh", _) => x.acosh(),
        ("acospi", _) => x.acos_pi(),
        ("asin", _) => x.asin(),
        ("asinh", _) => x.asinh(),
        ("asinpi", _) => x.asin_pi(),
        ("atan", _) => x.atan(),
        ("atan2", _) => x.atan2(&y),
        ("atan2pi", _) => x.atan2_pi(&y),
        ("atanh", _) => x.atanh(),
        ("atanpi", _) => x.atan_pi(),
        ("cbrt", _) => x.cbrt(),
        ("cos", _) | ("sincos", 1) => x.cos(),
        ("cosh", _) => x.cosh(),
        ("cospi", _) => x.cos_pi(),
        ("erf", _) => x.erf(),
        ("erfc", _) => x.erfc(),
        ("exp", _) => x.exp(),
        ("exp10", _) => x.exp10(),
        ("exp2", _) => x.exp2(),
        ("expm1", _) => x.exp_m1(),
        ("hypot", _) => x.hypot(&y),
        ("lgamma" | "lgamma_r", 0) => x.ln_abs_gamma().0,
        ("log", _) => x.ln(),
        ("log10", _) => x.log10(),
        ("log1p", _) => x.ln_1p(),
        ("log2", _) => x.log2(),
        ("pow" | "pown", _) => x.pow(y),
        ("powr", _) if !super::exact::powr(args).is_nan() => x.abs().pow(y),
        ("rootn", _) => x.root_i(args.y() as i32),
        // MPFR departs from IEEE 754 in giving +∞ for -0.
        ("rsqrt", _) if !x.is_zero() => x.recip_sqrt(),
        ("sin" | "sincos", _) => x.sin(),
        ("sinh", _) => x.sinh(),
        ("sinpi", _) => x.sin_pi(),
        ("sqrt", _) => x.sqrt(),
        ("tan", _) => x.tan(),
        ("tanh", _) => x.tanh(),
        ("tanpi", _) => x.tan_pi(),
        ("tgamma", _) => x.gamma(),
        _ => return None,
    })
}

//! Rounds doubles where lavapipe's instructions do not: they leave one above 2^24 as it is, and may miss the nearest half.

use crate::lower::emitter::Emitter;
use kernlib_ir::trace::{Float, Kind, Val, f16, power_of_two, trace};
use kernlib_ir::{Op, Profile, Unary, Value};

/// What stands for `op` of the double `x`.
pub(super) fn round(e: &mut Emitter, op: Unary, x: Value) -> Value {
    let helper = || trace(Profile::IEEE, &[f64::TYPE], |args| rounded(op, args[0].typed()));
    let helper = e.symbols.helper(&format!("kernlib.{op:?}"), helper);
    e.apply(Op::Call(helper), &[x], f64::TYPE)
}

/// The half nearest to the double `x`.
pub(super) fn narrow_to_half(e: &mut Emitter, x: Value) -> Value {
    let helper = || trace(Profile::IEEE, &[f64::TYPE], |args| odd_float(args[0].typed()).cast::<f16>());
    let helper = e.symbols.helper("kernlib.half", helper);
    e.apply(Op::Call(helper), &[x], f16::TYPE)
}

/// x cut to a float, whose last bit is set if any were lost. A second rounding then goes the way of a single one.
fn odd_float(x: Val<f64>) -> Val<f32> {
    let lost = (1 << (f64::FRACTION_BITS - f32::FRACTION_BITS)) - 1;
    ((x.bits() | ((x.bits() & lost) + lost)) & !lost).reinterpret::<f64>().cast()
}

fn rounded(op: Unary, x: Val<f64>) -> Val<f64> {
    let (a, integers) = (x.abs(), power_of_two(52));
    let nearest = a.below(integers).select((a + integers) - integers, a);
    let inward = || nearest.above(a).select(nearest - 1.0, nearest);
    let outward = || nearest.below(a).select(nearest + 1.0, nearest);
    let magnitude: Val<f64> = match op {
        Unary::Trunc => inward(),
        Unary::Floor => x.sign_bit().select(outward(), inward()),
        Unary::Ceil => x.sign_bit().select(inward(), outward()),
        _ => nearest,
    };
    magnitude.copysign(x)
}

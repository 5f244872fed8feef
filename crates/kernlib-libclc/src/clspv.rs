//! `vstore_half` for clspv, where a device may have neither arithmetic nor memory of 16 bits.
//!
//! Each form rounds its numbers to floats that a half can hold. It leaves packing and storing those to a function that
//! clspv supplies for the purpose.

use crate::Mangling;
use kernlib_builtins::{ClType, Object, Overload, OverloadBody, Platform};
use kernlib_ir::trace::*;
use kernlib_ir::{Flags, Function, Module, Op, Primitive};
use std::sync::Arc;

/// Gives `overload` a body without halves if it is a `vstore_half`, and declares in `module` what that calls.
pub(crate) fn store_without_halves(overload: &mut Overload, module: &mut Module, platform: &Platform) {
    let (Some((stem, _)), ClType::Value(Object::Lanes(from, lanes))) =
        (overload.name.split_once("_half"), overload.params[0])
    else {
        return;
    };
    if !stem.starts_with("vstore") {
        return;
    }
    let mut store = Overload { name: format!("{stem}_half_{lanes}"), ..overload.clone() };
    store.params[0] = ClType::of(Primitive::Float, lanes);
    let (name, signature) = (Mangling::spir(platform.size).symbol(&store), store.signature(platform));
    let known = module.functions.iter().find(|(_, function)| function.name == name).map(|(id, _)| id);
    let store = known.unwrap_or_else(|| module.functions.push(Function { name, signature, ..Function::default() }));

    let ending = overload.name.split_once("_rt").map(|(_, ending)| ending.to_owned());
    overload.body = OverloadBody::Whole(Arc::new(move |args, _| {
        let round = |lane: Dyn| match from {
            Primitive::Double => rounded::<f64>(lane.typed(), ending.as_deref()),
            _ => rounded::<f32>(lane.typed(), ending.as_deref()),
        };
        let floats = Dyn::from_lanes(&Vec::from_iter(args[0].lanes().into_iter().map(round)));
        emit(Op::Call(store), Flags::empty(), &[floats, args[1], args[2]], &[])
    }));
}

/// The float that equals x rounded to a half, in the way of a name that has this `ending` after `_rt`.
fn rounded<F: Float>(x: Val<F>, ending: Option<&str>) -> Dyn {
    let binade = (x.bits() & F::EXPONENT_MASK)
        .clamp(F::bits_of(f16::MIN_NORMAL), F::bits_of(f16::MAX_FINITE) & F::EXPONENT_MASK);
    let last_place = binade - (f16::FRACTION_BITS << F::FRACTION_BITS);
    // The exponent fields of a power of two and its reciprocal add up to those of 1 and 1.
    let places = x * (F::bits_of(1.0) + (F::bits_of(1.0) - last_place)).reinterpret::<F>();
    let (whole, may_overflow) = match ending {
        Some("z") => (places.trunc(), Val::new(false)),
        Some("p") => (places.ceil(), !x.sign_bit()),
        Some("n") => (places.floor(), x.sign_bit()),
        _ => (places.round_even(), Val::new(true)),
    };
    let magnitude = (whole * last_place.reinterpret::<F>()).abs();
    let beyond = (may_overflow | x.is_infinite()).select(f64::INFINITY, f16::MAX_FINITE);
    magnitude.above(f16::MAX_FINITE).select(beyond, magnitude).copysign(x).cast::<f32>().erase()
}

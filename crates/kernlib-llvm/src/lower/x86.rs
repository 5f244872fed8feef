//! The estimates and exponent instructions of x86. Which exist is the profile's word: `Coarse` estimates are SSE's,
//! and `Medium` ones and the exponent instructions are AVX-512's.

use super::emitter::{Emitter, I32, format_of, lane_bits};
use kernlib_ir::{Binary, Build, Constant, Estimate, Estimates, Format, Inst, Op, Scalar, Type, Unary, Value};

/// The operand of `vgetmant` that asks for a magnitude in [1, 2).
const POSITIVE_MANTISSA: u64 = 0b0100;
/// The one that asks for a number in [0.75, 1.5), and for NaN below zero.
const NEAR_ONE: u64 = 0b1111;
/// The rounding operand that asks for the current mode.
const CURRENT_ROUNDING: u64 = 4;

/// What stands for `inst`, whose result has type `ty`, if x86 has an instruction that LLVM would not choose.
pub(super) fn expand(e: &mut Emitter, inst: &Inst, ty: Type) -> Option<Value> {
    let format = format_of(ty).filter(|&format| format != Format::Half)?;
    let args = &inst.args[..];
    let mut avx512 = |name, before_mask, after_mask| Some(unmasked(e, name, args, ty, [before_mask, after_mask]));
    let estimate = match inst.op {
        Op::Unary(Unary::Exponent) => return avx512("mask.getexp", None, Some(CURRENT_ROUNDING)),
        Op::Unary(Unary::Mantissa) => return avx512("mask.getmant", Some(POSITIVE_MANTISSA), Some(CURRENT_ROUNDING)),
        Op::Unary(Unary::NearOne) => return avx512("mask.getmant", Some(NEAR_ONE), Some(CURRENT_ROUNDING)),
        Op::Binary(Binary::Scale) => return avx512("mask.scalef", None, Some(CURRENT_ROUNDING)),
        Op::Estimate(Estimate::Reciprocal) => "rcp",
        Op::Estimate(Estimate::ReciprocalSqrt) => "rsqrt",
        _ => return None,
    };
    match (e.destination.profile.estimates, format) {
        (Estimates::Medium, _) => Some(unmasked(e, &format!("{estimate}14"), args, ty, [None; 2])),
        (Estimates::Coarse, Format::Single) => {
            // A machine with fused multiply-add has AVX.
            let (bits, name) = match e.destination.profile.fma && ty.lanes() > 4 {
                true => (256, format!("x86.avx.{estimate}.ps.256")),
                false => (128, format!("x86.sse.{estimate}.ps")),
            };
            Some(by_registers(e, bits, args, ty, |e, args, register| e.intrinsic(&name, &args, register)))
        }
        _ => None,
    }
}

/// An AVX-512 instruction on all lanes. Its intrinsic may take an immediate before and one after the mask.
fn unmasked(e: &mut Emitter, name: &str, args: &[Value], ty: Type, immediates: [Option<u64>; 2]) -> Value {
    let name = format!("x86.avx512.{name}.{}.512", if lane_bits(ty) == 32 { "ps" } else { "pd" });
    let [before, after] = immediates.map(|immediate| immediate.map(|bits| e.constant(I32, bits)));
    by_registers(e, 512, args, ty, |e, mut args, register| {
        let (masked_off, mask) = (e.constant(register, 0), e.constant(Type::int(register.lanes()), u64::MAX));
        args.extend(before.into_iter().chain([masked_off, mask]).chain(after));
        e.intrinsic(&name, &args, register)
    })
}

/// The value of type `ty` that `instruction` computes from `args`, in as many registers of `bits` bits as it takes.
fn by_registers(
    e: &mut Emitter,
    bits: u32,
    args: &[Value],
    ty: Type,
    mut instruction: impl FnMut(&mut Emitter, Vec<Value>, Type) -> Value,
) -> Value {
    let (element, lanes, width) = (ty.scalar().expect("floats"), u32::from(ty.lanes()), bits / lane_bits(ty));
    if let Type::Scalar(_) = ty {
        let (single, first) = (Type::Vector(element, 1), e.constant(I32, 0));
        let empty = e.values.constant(single, Constant::Undefined);
        let args: Vec<Value> = args.iter().map(|&arg| e.apply(Op::InsertLane, &[empty, arg, first], single)).collect();
        let result = by_registers(e, bits, &args, single, instruction);
        return e.apply(Op::ExtractLane, &[result, first], ty);
    }
    (0..lanes).step_by(width as usize).fold(e.values.constant(ty, Constant::Undefined), |so_far, start| {
        let part = start..lanes.min(start + width);
        let to_register = || (start..start + width).map(|lane| part.contains(&lane).then_some(lane));
        let args = args.iter().map(|&arg| shuffle(e, element, [arg; 2], to_register())).collect();
        let result = instruction(e, args, Type::Vector(element, width as u16));
        let in_place = (0..lanes).map(|lane| part.contains(&lane).then(|| lane - start));
        let result = shuffle(e, element, [result; 2], in_place);
        let merged = (0..lanes).map(|lane| Some(if part.contains(&lane) { lanes + lane } else { lane }));
        shuffle(e, element, [so_far, result], merged)
    })
}

fn shuffle(e: &mut Emitter, element: Scalar, from: [Value; 2], lanes: impl Iterator<Item = Option<u32>>) -> Value {
    let lanes: Box<[Option<u32>]> = lanes.collect();
    let ty = Type::Vector(element, lanes.len() as u16);
    e.apply(Op::Shuffle(lanes), &from, ty)
}

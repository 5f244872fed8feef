//! Expansions that serve every architecture.

use super::emitter::{Emitter, I32, lane_bits, suffix, with_lanes_of};
use crate::Architecture;
use crate::mangle::{Param, mangle};
use kernlib_ir::{
    AddressSpace, Attribute, Attributes, Binary, Build, Cast, Constant, Convention, Estimate, Flags, Function, Inst,
    Op, Primitive, Relations, Scalar, Table, Type, Unary, Value,
};
use std::sync::Arc;

/// What stands for `inst`, whose result has type `ty`, unless LLVM has it as it is.
pub(super) fn expand(e: &mut Emitter, inst: &Inst, ty: Type) -> Option<Value> {
    let args = &inst.args[..];
    let in_range = inst.flags.contains(Flags::IN_RANGE);
    Some(match inst.op {
        Op::Unary(op @ (Unary::LeadingZeros | Unary::TrailingZeros)) => {
            let zero_is_poison = e.constant(Type::BOOL, 0);
            e.overloaded(if op == Unary::LeadingZeros { "ctlz" } else { "cttz" }, &[args[0], zero_is_poison], ty)
        }
        Op::Binary(Binary::Shl | Binary::SShr | Binary::UShr) if !in_range => {
            let count = modulo(e, args[1], lane_bits(ty).into());
            e.plain(inst.op.clone(), inst.flags, &[args[0], count], ty)
        }
        Op::Binary(op @ (Binary::SMulHigh | Binary::UMulHigh)) => mul_high(e, op == Binary::SMulHigh, args, ty),
        Op::Cast(cast @ (Cast::FloatToSigned | Cast::FloatToUnsigned)) if in_range => unguarded(e, cast, args[0], ty),
        Op::Cast(cast @ (Cast::FloatToSigned | Cast::FloatToUnsigned)) => saturated(e, cast, args[0], ty),
        Op::Estimate(Estimate::Reciprocal) => reciprocal(e, args[0]),
        Op::Estimate(Estimate::ReciprocalSqrt) => {
            let root = e.apply(Op::Unary(Unary::Sqrt), args, ty);
            reciprocal(e, root)
        }
        Op::Lookup(ref table) => e.per_lane(args, ty, |e, index, _| lookup(e, table, index[0])),
        Op::Scratch(bytes) => e.values.constant(ty, Constant::Global(e.symbols.scratch(bytes))),
        ref op => e.overloaded(intrinsic_for(op)?, args, ty),
    })
}

fn intrinsic_for(op: &Op) -> Option<&'static str> {
    Some(match op {
        Op::Unary(Unary::FAbs) => "fabs",
        Op::Unary(Unary::Sqrt) | Op::Estimate(Estimate::Sqrt) => "sqrt",
        Op::Unary(Unary::Floor) => "floor",
        Op::Unary(Unary::Ceil) => "ceil",
        Op::Unary(Unary::Trunc) => "trunc",
        // The same as `roundeven` in the default rounding mode, and older back ends have only this.
        Op::Unary(Unary::RoundEven) => "rint",
        Op::Unary(Unary::CountOnes) => "ctpop",
        Op::Unary(Unary::ReverseBits) => "bitreverse",
        Op::Binary(Binary::SMin) => "smin",
        Op::Binary(Binary::UMin) => "umin",
        Op::Binary(Binary::SMax) => "smax",
        Op::Binary(Binary::UMax) => "umax",
        Op::Binary(Binary::FMin) => "minnum",
        Op::Binary(Binary::FMax) => "maxnum",
        Op::Binary(Binary::CopySign) => "copysign",
        Op::Fma => "fma",
        Op::Estimate(Estimate::Exp2) => "exp2",
        Op::Estimate(Estimate::Log2) => "log2",
        Op::Estimate(Estimate::Sin) => "sin",
        Op::Estimate(Estimate::Cos) => "cos",
        _ => return None,
    })
}

fn modulo(e: &mut Emitter, x: Value, divisor: u64) -> Value {
    match e.values.bits(x) {
        Some(bits) => e.constant(e.ty(x), bits % divisor),
        None if divisor.is_power_of_two() => e.binary_with(Binary::And, x, divisor - 1),
        None => e.binary_with(Binary::URem, x, divisor),
    }
}

fn reciprocal(e: &mut Emitter, x: Value) -> Value {
    let one = e.float(e.ty(x), 1.0);
    e.binary(Binary::FDiv, one, x)
}

fn mul_high(e: &mut Emitter, signed: bool, args: &[Value], ty: Type) -> Value {
    let bits = lane_bits(ty);
    let element = Primitive::INTEGERS.into_iter().find(|each| each.bits() == bits && each.is_signed() == signed);
    if let (Architecture::Spir, Some(element)) = (e.destination.machine.architecture, element) {
        // Vulkan may lack an integer of twice the width, but has this operation.
        let param = Param::Lanes(element, ty.lanes());
        let attributes = Attributes { function: vec![Attribute::ReadNone, Attribute::NoUnwind], ..Default::default() };
        let like = || Function { convention: Convention::Spir, attributes, ..Function::default() };
        return e.call(&mangle("mul_hi", &[param.clone(), param]), like, args, ty);
    }
    let wide = with_lanes_of(ty, Scalar::Int(2 * bits as u16));
    let [x, y] =
        [args[0], args[1]].map(|arg| e.cast(if signed { Cast::SignExtend } else { Cast::ZeroExtend }, arg, wide));
    let product = e.binary(Binary::Mul, x, y);
    let upper = e.binary_with(Binary::UShr, product, bits.into());
    e.cast(Cast::Truncate, upper, ty)
}

/// Out of range LLVM's conversion gives poison, which would spread to results that do not depend on the value.
fn unguarded(e: &mut Emitter, cast: Cast, x: Value, ty: Type) -> Value {
    let converted = e.plain(Op::Cast(cast), Flags::IN_RANGE, &[x], ty);
    e.plain(Op::Cast(Cast::Bits), Flags::FREEZE, &[converted], ty)
}

fn saturated(e: &mut Emitter, cast: Cast, x: Value, ty: Type) -> Value {
    let signed = cast == Cast::FloatToSigned;
    if e.destination.machine.architecture != Architecture::Spir {
        let name = format!("{}.sat.{}.{}", if signed { "fptosi" } else { "fptoui" }, suffix(ty), suffix(e.ty(x)));
        return e.intrinsic(&name, &[x], ty);
    }
    // SPIR's consumers do not know that intrinsic.
    let value_bits = lane_bits(ty) - u32::from(signed);
    let largest = u64::MAX >> (64 - value_bits);
    let limit = f64::from(value_bits).exp2();
    let cases = [
        (Relations::GREATER | Relations::EQUAL, limit, largest),
        (Relations::LESS | Relations::EQUAL, if signed { -limit } else { 0.0 }, !largest),
        (Relations::UNORDERED, 0.0, 0),
    ];
    let converted = e.plain(Op::Cast(cast), Flags::IN_RANGE, &[x], ty);
    cases.into_iter().fold(converted, |otherwise, (relations, edge, result)| {
        let (applies, result) = (e.relates(x, relations, edge), e.constant(ty, result));
        e.select(applies, result, otherwise)
    })
}

fn lookup(e: &mut Emitter, table: &Arc<Table>, index: Value) -> Value {
    // NVIDIA's constant cache serves one address at a time, and the lanes of a warp seldom agree on an index.
    let on_nvidia = e.destination.machine.architecture == Architecture::Nvptx;
    let space = if on_nvidia { AddressSpace::Global } else { AddressSpace::Constant };
    // clspv mistakes a table for any `local` array of its type in another kernel, so its length should be unlikely.
    let padding = if e.destination.machine.architecture == Architecture::Spir { 7 } else { 0 };
    let array = e.symbols.table(table, space, padding);
    let array_type = e.symbols.module.globals[array].ty;
    let (base, first) = (e.values.constant(Type::pointer(space), Constant::Global(array)), e.constant(I32, 0));
    let index = e.resize(index, I32);
    let index = modulo(e, index, table.entries.len() as u64);
    let address = e.plain(Op::Offset(array_type), Flags::IN_RANGE, &[base, first, index], Type::pointer(space));
    e.apply(Op::Load { align: lane_bits(table.element.into()).div_ceil(8) }, &[address], table.element.into())
}

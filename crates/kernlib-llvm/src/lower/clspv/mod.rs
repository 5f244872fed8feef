//! Keeps a library's floats right through clspv's optimiser and the Vulkan driver's.
//!
//! LLVM turns comparisons and tests of bits into `llvm.is.fpclass`, on which clspv before March 2026 crashes or errs.
//! It turns masks into `llvm.fabs` and `llvm.copysign`, which clspv gets wrong for double. So it is shown neither a
//! comparison of floats nor their bits: both are calls of `spirv.op`, by which clspv's own passes emit an instruction.

mod regrouping;
mod rounding;

use super::constant_bank::Bank;
use super::emitter::{Emitter, I32, format_of, lane_bits};
use super::symbols::Symbols;
use crate::mangle::{Param, mangle};
use crate::{Destination, bitcode};
use kernlib_ir::{
    Attribute, Attributes, Binary, Build, Cast, Comparison, Convention, Flags, Function, FunctionId, Inst, Module, Op,
    Primitive, Relations, Type, Unary, Value,
};
use regrouping::Exposure;
use std::mem;

/// SPIR-V's opcodes.
const BITCAST: u64 = 124;
const IS_NAN: u64 = 156;
/// Each is followed by the one that also holds beside a NaN.
const ORDERED_COMPARISONS: [(Relations, u64); 6] = [
    (Relations::EQUAL, 180),
    (Relations::LESS.union(Relations::GREATER), 182),
    (Relations::LESS, 184),
    (Relations::GREATER, 186),
    (Relations::LESS.union(Relations::EQUAL), 188),
    (Relations::GREATER.union(Relations::EQUAL), 190),
];

impl Destination {
    /// As [`write`](Self::write), for a library that clspv links. Its arithmetic must be on scalars.
    pub fn write_for_clspv(self, mut module: Module) -> Result<Vec<u8>, bitcode::Error> {
        let mut symbols = Symbols::new(&mut module);
        // Rewriting one function may add others, which need it too.
        for function in (0..).map(FunctionId::from_u32) {
            let Some(definition) = symbols.module.functions.get_mut(function) else { break };
            definition.convention = Convention::Spir;
            let Some(mut body) = definition.body.take() else { continue };
            let exposure = Exposure::of(&body);
            for block in body.blocks.values_mut() {
                let (symbols, values) = (&mut symbols, &mut body.values);
                let mut e = Emitter { destination: self, bank: Bank::Unknown, symbols, values, insts: Vec::new() };
                let mut shields = Vec::new();
                for mut inst in mem::take(&mut block.insts) {
                    exposure.shield_operands(&mut e, &mut inst, &mut shields);
                    let replacement = replace(&mut e, &inst);
                    e.insts.push(
                        replacement.map_or(inst.clone(), |new| Inst::new(Op::Cast(Cast::Bits), &[new], &inst.results)),
                    );
                }
                block.insts = e.insts;
            }
            symbols.module.functions[function].body = Some(body);
        }
        self.write(module)
    }
}

/// What stands for `inst`, unless it can stay.
fn replace(e: &mut Emitter, inst: &Inst) -> Option<Value> {
    let (args, ty) = (&inst.args[..], e.ty(*inst.results.first()?));
    Some(match inst.op {
        Op::Cast(Cast::Bits) if format_of(ty).is_none() && format_of(e.ty(args[0])).is_some() => bits(e, args[0]),
        Op::Compare(Comparison::Float(relations)) => compare(e, relations, args)?,
        Op::Unary(Unary::FAbs) => {
            let magnitude = masked(e, args[0], !sign_mask(ty));
            float(e, magnitude, ty)
        }
        Op::Binary(Binary::CopySign) => {
            let (magnitude, sign) = (masked(e, args[0], !sign_mask(ty)), masked(e, args[1], sign_mask(ty)));
            let both = e.binary(Binary::Or, magnitude, sign);
            float(e, both, ty)
        }
        Op::Unary(op @ (Unary::RoundEven | Unary::Trunc | Unary::Floor | Unary::Ceil)) if lane_bits(ty) == 64 => {
            rounding::round(e, op, args[0])
        }
        Op::Cast(Cast::FloatNarrow) if (lane_bits(e.ty(args[0])), lane_bits(ty)) == (64, 16) => {
            rounding::narrow_to_half(e, args[0])
        }
        // Of LLVM's intrinsics clspv makes instructions that leave the result beside a NaN open.
        Op::Binary(op @ (Binary::FMin | Binary::FMax)) => {
            let name = mangle(if op == Binary::FMin { "fmin" } else { "fmax" }, &[param(ty), param(ty)]);
            e.call(&name, pure_function, args, ty)
        }
        // Drivers drop this addition, which makes +0 of -0.
        Op::Binary(Binary::FAdd) if e.values.bits(args[1]) == Some(0) => {
            let (x, minus_zero) = (bits(e, args[0]), e.constant(integer(ty), sign_mask(ty)));
            let is_minus_zero = e.compare(Comparison::Eq, x, minus_zero);
            let plus_zero = e.constant(integer(ty), 0);
            let sum = e.select(is_minus_zero, plus_zero, x);
            float(e, sum, ty)
        }
        _ => return None,
    })
}

fn compare(e: &mut Emitter, relations: Relations, args: &[Value]) -> Option<Value> {
    if args[0] == args[1] && relations == !Relations::EQUAL {
        return Some(instruction(e, IS_NAN, &args[..1], Type::BOOL));
    }
    let (_, ordered) = ORDERED_COMPARISONS.into_iter().find(|&(known, _)| known == relations - Relations::UNORDERED)?;
    Some(instruction(e, ordered + u64::from(relations.contains(Relations::UNORDERED)), args, Type::BOOL))
}

fn param(float: Type) -> Param {
    let element = Primitive::FLOATS.into_iter().find(|each| each.format() == format_of(float));
    Param::Lanes(element.expect("the type is a float"), 1)
}

fn integer(float: Type) -> Type {
    Type::int(lane_bits(float) as _)
}

fn sign_mask(float: Type) -> u64 {
    1 << (lane_bits(float) - 1)
}

fn bits(e: &mut Emitter, x: Value) -> Value {
    let ty = integer(e.ty(x));
    match e.values.bits(x) {
        Some(known) => e.constant(ty, known),
        None => instruction(e, BITCAST, &[x], ty),
    }
}

fn masked(e: &mut Emitter, x: Value, mask: u64) -> Value {
    let x = bits(e, x);
    e.binary_with(Binary::And, x, mask)
}

fn float(e: &mut Emitter, bits: Value, ty: Type) -> Value {
    e.plain(Op::Cast(Cast::Bits), Flags::empty(), &[bits], ty)
}

/// The SPIR-V instruction with `opcode`, of which LLVM knows nothing.
fn instruction(e: &mut Emitter, opcode: u64, operands: &[Value], ty: Type) -> Value {
    // clspv demangles what follows the opcode. Its own names leave out the first type, and so differ from these.
    let types = mangle("", &[Param::Lanes(Primitive::UInt, 1), param(e.ty(operands[0]))]);
    let name = format!("_Z8spirv.op.{opcode}.{}", types.trim_start_matches("_Z0"));
    let args = [&[e.constant(I32, opcode)], operands].concat();
    e.call(&name, pure_function, &args, ty)
}

fn pure_function() -> Function {
    let function = vec![Attribute::ReadNone, Attribute::NoUnwind, Attribute::WillReturn, Attribute::Speculatable];
    let attributes = Attributes { function, ..Attributes::default() };
    Function { attributes, ..Function::default() }
}

//! NVIDIA's libNVVM, which reads LLVM 7. What is written for it must also suit every later LLVM, whatever its options.
//!
//! Intrinsics have come, gone and changed their meaning since then, but a line of PTX has not.

use super::emitter::{Emitter, format_of, lane_bits};
use kernlib_ir::{
    Attribute, Binary, Build, Cast, Comparison, Flags, Format, Function, Inst, Op, Relations, Scalar, Signature, Type,
    Unary, Value,
};

/// The declaration that stands for one `instruction` of PTX, such as `add.rz.f32`, with the operands of `signature`.
pub fn ptx_instruction(instruction: &str, signature: Signature) -> Function {
    let types = || signature.results.iter().chain(&signature.params);
    let operands: Vec<String> = (0..types().count()).map(|index| format!("${index}")).collect();
    let registers: Vec<&str> = types().map(|&ty| register(ty)).collect();
    let (text, constraints) = (format!("{instruction} {};", operands.join(", ")), format!("={}", registers.join(",")));
    let mut function = Function { name: instruction.to_owned(), signature, ..Function::default() };
    function.assembly = Some(kernlib_ir::Assembly { text, constraints });
    function.attributes.function = vec![Attribute::ReadNone, Attribute::NoUnwind];
    function
}

fn register(ty: Type) -> &'static str {
    match (format_of(ty), lane_bits(ty)) {
        (Some(Format::Single), _) => "f",
        (Some(Format::Double), _) => "d",
        (_, 1) => "b",
        (_, 64) => "l",
        (_, 32) => "r",
        _ => "h",
    }
}

/// What stands for `inst`, whose result has type `ty`, if LLVM 7 lacks it or a client's options could spoil it.
pub(super) fn expand(e: &mut Emitter, inst: &Inst, ty: Type) -> Option<Value> {
    let (args, bits) = (&inst.args[..], lane_bits(ty));
    let on_floats = |e: &mut Emitter, name: &str| ptx(e, &format!("{name}.f{bits}"), args, ty);
    let by_comparison = |e: &mut Emitter, comparison| {
        let holds = e.compare(comparison, args[0], args[1]);
        e.select(holds, args[0], args[1])
    };
    Some(match inst.op {
        Op::Binary(Binary::FMul) if inst.flags.contains(Flags::ALLOW_CONTRACT) => return None,
        // Triton and libNVVM fuse every product and sum that does not name its rounding, also with those of the caller.
        Op::Binary(Binary::FAdd) => on_floats(e, "add.rn"),
        Op::Binary(Binary::FSub) => on_floats(e, "sub.rn"),
        Op::Binary(Binary::FMul) => on_floats(e, "mul.rn"),
        Op::Binary(Binary::FDiv) => on_floats(e, "div.rn"),
        Op::Fma => on_floats(e, "fma.rn"),
        Op::Binary(Binary::FMin) => on_floats(e, "min"),
        Op::Binary(Binary::FMax) => on_floats(e, "max"),
        Op::Unary(Unary::Sqrt) => on_floats(e, "sqrt.rn"),
        Op::Unary(Unary::FAbs) => on_floats(e, "abs"),
        Op::Unary(Unary::FNeg) => on_floats(e, "neg"),
        Op::Unary(Unary::Floor) => on_floats(e, &format!("cvt.rmi.f{bits}")),
        Op::Unary(Unary::Ceil) => on_floats(e, &format!("cvt.rpi.f{bits}")),
        Op::Unary(Unary::Trunc) => on_floats(e, &format!("cvt.rzi.f{bits}")),
        Op::Unary(Unary::RoundEven) => on_floats(e, &format!("cvt.rni.f{bits}")),
        Op::Estimate(which) => on_floats(e, &format!("{}.approx.ftz", super::nvptx::mnemonic(which))),
        // A client may flush subnormals in LLVM's own comparison, which the arithmetic above keeps.
        Op::Compare(Comparison::Float(relations)) => {
            ptx(e, &format!("setp.{}.f{}", condition(relations)?, lane_bits(e.ty(args[0]))), args, ty)
        }
        Op::Binary(Binary::SMin) => by_comparison(e, Comparison::SLt),
        Op::Binary(Binary::UMin) => by_comparison(e, Comparison::ULt),
        Op::Binary(Binary::SMax) => by_comparison(e, Comparison::SGt),
        Op::Binary(Binary::UMax) => by_comparison(e, Comparison::UGt),
        Op::Binary(Binary::SMulHigh) => ptx(e, &format!("mul.hi.s{bits}"), args, ty),
        Op::Binary(Binary::UMulHigh) => ptx(e, &format!("mul.hi.u{bits}"), args, ty),
        Op::Cast(Cast::FloatWiden) => ptx(e, &format!("cvt.f{bits}.f{}", lane_bits(e.ty(args[0]))), args, ty),
        Op::Cast(Cast::FloatNarrow) => ptx(e, &format!("cvt.rn.f{bits}.f{}", lane_bits(e.ty(args[0]))), args, ty),
        Op::Cast(Cast::FloatToSigned) => to_integer(e, 's', inst, ty),
        Op::Cast(Cast::FloatToUnsigned) => to_integer(e, 'u', inst, ty),
        _ => return None,
    })
}

/// PTX's name for `relations`, unless they always or never hold.
fn condition(relations: Relations) -> Option<String> {
    let ordered =
        ["", "eq", "gt", "ge", "lt", "le", "ne", "num"][usize::from((relations - Relations::UNORDERED).bits())];
    match (ordered, relations.contains(Relations::UNORDERED)) {
        ("", false) | ("num", true) => None,
        ("", true) => Some("nan".into()),
        (name, unordered) => Some(format!("{name}{}", if unordered { "u" } else { "" })),
    }
}

/// The instruction saturates, but gives 0 for a NaN only where both sides have 32 bits.
fn to_integer(e: &mut Emitter, signedness: char, inst: &Inst, ty: Type) -> Value {
    let (x, from) = (inst.args[0], e.ty(inst.args[0]));
    let converted = ptx(e, &format!("cvt.rzi.{signedness}{}.f{}", lane_bits(ty), lane_bits(from)), &[x], ty);
    if inst.flags.contains(Flags::IN_RANGE) || (lane_bits(from), ty.scalar()) == (32, Some(Scalar::Int(32))) {
        return converted;
    }
    let (is_nan, zero) = (e.relates(x, Relations::UNORDERED, 0.0), e.constant(ty, 0));
    e.select(is_nan, zero, converted)
}

fn ptx(e: &mut Emitter, instruction: &str, args: &[Value], ty: Type) -> Value {
    let signature = Signature { params: args.iter().map(|&arg| e.ty(arg)).collect(), results: vec![ty] };
    e.call(instruction, || ptx_instruction(instruction, signature), args, ty)
}

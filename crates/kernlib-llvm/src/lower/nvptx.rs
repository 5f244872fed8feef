//! NVIDIA's intrinsics.

use super::emitter::{Emitter, I32, I64, format_of, lane_bits, with_lanes_of};
use super::{constant_bank, nvvm};
use crate::Release;
use kernlib_ir::trace::Kind;
use kernlib_ir::{
    Attribute, Binary, Build, Cast, Comparison, Estimate, Format, Inst, Op, Query, Scalar, Type, Unary, Value,
};

const WARP_SIZE: u64 = 32;

/// What stands for `inst`, whose result has type `ty`, if the common expansion would not do or would be slower.
/// Its operands may change either way.
pub(super) fn expand(e: &mut Emitter, inst: &mut Inst, ty: Type) -> Option<Value> {
    if matches!(inst.op, Op::Fma | Op::Binary(Binary::FAdd | Binary::FSub | Binary::FMul) | Op::Compare(_)) {
        constant_bank::load_what_does_not_fit(e, &mut inst.args);
    }
    if e.destination.release == Release::NVVM
        && let Some(portable) = nvvm::expand(e, inst, ty)
    {
        return Some(portable);
    }
    let args = &inst.args[..];
    Some(match inst.op {
        Op::Estimate(which) => e.per_lane(args, ty, |e, x, ty| estimate(e, which, x, ty)),
        Op::Binary(op @ (Binary::Add | Binary::Sub)) if ty == I64 && lower_word_is_zero(e, args[1]) => {
            on_upper_word(e, op, [args[0], args[1]])
        }
        Op::Binary(Binary::Add) if ty == I64 && lower_word_is_zero(e, args[0]) => {
            on_upper_word(e, Binary::Add, [args[1], args[0]])
        }
        // LLVM would mask the integer, whereas the magnitude of a float operand is free.
        Op::Unary(Unary::FAbs) if ty == f32::TYPE && e.since(21) => {
            e.recent_definition(args[0]).filter(|cast| cast.op == Op::Cast(Cast::Bits))?;
            e.overloaded("nvvm.fabs", args, ty)
        }
        Op::Binary(Binary::CopySign) if !e.since(20) => copy_sign_bit(e, args, ty),
        // The instruction saturates and gives 0 for NaN. LLVM would take the form without `ftz` for its own cast.
        Op::Cast(cast @ (Cast::FloatToSigned | Cast::FloatToUnsigned))
            if ty == I32 && format_of(e.ty(args[0])) == Some(Format::Single) =>
        {
            e.intrinsic(if cast == Cast::FloatToSigned { "nvvm.f2i.rz.ftz" } else { "nvvm.f2ui.rz.ftz" }, args, ty)
        }
        Op::Query(fact) => {
            let answer = query(e, fact);
            e.resize(answer, ty)
        }
        Op::SubGroupShuffle => {
            let (active, last_lane) = (active_lanes(e), e.constant(I32, WARP_SIZE - 1));
            e.intrinsic("nvvm.shfl.sync.idx.i32", &[active, args[0], args[1], last_lane], I32)
        }
        Op::SubGroupBallot => {
            let active = active_lanes(e);
            let votes = e.intrinsic("nvvm.vote.ballot.sync", &[active, args[0]], I32);
            e.resize(votes, ty)
        }
        _ => return None,
    })
}

fn lower_word_is_zero(e: &Emitter, value: Value) -> bool {
    let clears_it = |mask| e.values.bits(mask).is_some_and(|bits| bits as u32 == 0);
    clears_it(value)
        || e.recent_definition(value).is_some_and(|inst| match inst.op {
            Op::Binary(Binary::Shl) => e.values.bits(inst.args[1]).is_some_and(|count| count >= 32),
            Op::Binary(Binary::And) => clears_it(inst.args[1]) || lower_word_is_zero(e, inst.args[0]),
            _ => false,
        })
}

/// A sum or difference that cannot carry out of the lower word, for which ptxas would still spend an instruction.
fn on_upper_word(e: &mut Emitter, op: Binary, operands: [Value; 2]) -> Value {
    let [x, y] = operands.map(|operand| {
        let upper = e.binary_with(Binary::UShr, operand, 32);
        e.resize(upper, I32)
    });
    let words = [e.resize(operands[0], I32), e.binary(op, x, y)];
    // LLVM would see through any other way to join them, and restore the wide addition.
    let joined = e.intrinsic("nvvm.lohi.i2d", &words, f64::TYPE);
    e.cast(Cast::Bits, joined, I64)
}

pub(super) fn mnemonic(estimate: Estimate) -> &'static str {
    match estimate {
        Estimate::Reciprocal => "rcp",
        Estimate::ReciprocalSqrt => "rsqrt",
        Estimate::Sqrt => "sqrt",
        Estimate::Exp2 => "ex2",
        Estimate::Log2 => "lg2",
        Estimate::Sin => "sin",
        Estimate::Cos => "cos",
    }
}

fn estimate(e: &mut Emitter, which: Estimate, x: &[Value], ty: Type) -> Value {
    let double = format_of(ty) == Some(Format::Double);
    if double && which == Estimate::ReciprocalSqrt && !e.since(19) {
        return e.assembly(["rsqrt.approx.ftz.f64 $0, $1;", "=d,d"], Attribute::ReadNone, x, ty);
    }
    e.intrinsic(&format!("nvvm.{}.approx.ftz.{}", mnemonic(which), if double { 'd' } else { 'f' }), x, ty)
}

/// One instruction after ptxas, where older releases would make five of the intrinsic.
fn copy_sign_bit(e: &mut Emitter, args: &[Value], ty: Type) -> Value {
    let sign = 1 << (lane_bits(ty) - 1);
    let [magnitude, sign] = [(args[0], !sign), (args[1], sign)].map(|(float, mask)| {
        let bits = e.cast(Cast::Bits, float, with_lanes_of(ty, Scalar::Int(lane_bits(ty) as u16)));
        e.binary_with(Binary::And, bits, mask)
    });
    let bits = e.binary(Binary::Or, magnitude, sign);
    e.cast(Cast::Bits, bits, ty)
}

fn active_lanes(e: &mut Emitter) -> Value {
    if e.since(19) {
        e.intrinsic("nvvm.activemask", &[], I32)
    } else {
        e.assembly(["activemask.b32 $0;", "=r"], Attribute::Convergent, &[], I32)
    }
}

fn query(e: &mut Emitter, fact: Query) -> Value {
    match fact {
        Query::LocalId(dimension) => register(e, "tid", dimension),
        Query::GroupId(dimension) => register(e, "ctaid", dimension),
        Query::LocalSize(dimension) | Query::EnqueuedLocalSize(dimension) => register(e, "ntid", dimension),
        Query::NumGroups(dimension) => register(e, "nctaid", dimension),
        Query::GlobalSize(dimension) => {
            let [groups, size] =
                [Query::NumGroups, Query::LocalSize].map(|of| e.apply(Op::Query(of(dimension)), &[], I64));
            e.binary(Binary::Mul, groups, size)
        }
        // A CUDA grid has no offset, and does not say how many dimensions it was given: count those that it fills.
        Query::GlobalOffset(_) => e.constant(I32, 0),
        Query::WorkDim => (1..3).fold(e.constant(I32, 1), |fewer, dimension| {
            let (size, one) = (query(e, Query::GlobalSize(dimension)), e.constant(I64, 1));
            let (filled, count) = (e.compare(Comparison::UGt, size, one), e.constant(I32, u64::from(dimension) + 1));
            e.select(filled, count, fewer)
        }),
        Query::MaxSubGroupSize => e.constant(I32, WARP_SIZE),
        Query::SubGroupLocalId => e.intrinsic("nvvm.read.ptx.sreg.laneid", &[], I32),
    }
}

fn register(e: &mut Emitter, name: &str, dimension: u8) -> Value {
    e.grid_register(&format!("nvvm.read.ptx.sreg.{name}"), dimension)
}

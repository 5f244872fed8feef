//! R600's intrinsics, and its way of describing a grid, which GCN inherited.

use super::emitter::{Emitter, I32, I64};
use kernlib_ir::trace::Kind;
use kernlib_ir::{
    AddressSpace, Binary, Build, Cast, Comparison, Flags, Inst, Op, Query, Relations, Scalar, Type, Unary, Value,
};

/// Where R600 keeps a kernel's arguments.
const ARGUMENT_SPACE: AddressSpace = AddressSpace::Numbered(7);

/// What stands for `inst`, whose result has type `ty`, if the common expansion would not do.
pub(super) fn expand(e: &mut Emitter, inst: &Inst, ty: Type) -> Option<Value> {
    // From release 17, LLVM merges tests of a float into `llvm.is.fpclass`. That reads the bits, and so takes a subnormal
    // for no zero, although arithmetic will. Until release 21 the back end cannot even select it.
    let (invents_class_tests, selects_them) = (e.since(17), e.since(21));
    let answer = match inst.op {
        Op::Compare(Comparison::Float(_)) if invents_class_tests && e.ty(inst.args[1]) == f32::TYPE => {
            let limit = e.values.bits(inst.args[1]).map(|bits| e.constant(I32, bits))?;
            let limit = disguised(e, limit);
            let limit = e.cast(Cast::Bits, limit, f32::TYPE);
            e.plain(inst.op.clone(), inst.flags, &[inst.args[0], limit], ty)
        }
        Op::Cast(Cast::Bits)
            if invents_class_tests && !selects_them && e.ty(inst.args[0]) == f32::TYPE && ty == I32 =>
        {
            let bits = e.plain(inst.op.clone(), inst.flags, &inst.args, ty);
            disguised(e, bits)
        }
        Op::ExtractLane if e.values.bits(inst.args[1]).is_none() => return Some(select_lane(e, &inst.args, ty)),
        // The back end cannot store a `long3` whose last lane comes straight from a load or a bit operation.
        Op::InsertLane if ty == Type::Vector(Scalar::Int(64), 3) && e.values.bits(inst.args[2]) == Some(2) => {
            let zero = sign_of(e, Query::NumGroups(0));
            let zero = e.resize(zero, I64);
            let lane = e.binary(Binary::Add, inst.args[1], zero);
            e.plain(Op::InsertLane, inst.flags, &[inst.args[0], lane, inst.args[2]], ty)
        }
        Op::Binary(Binary::FDiv) => return Some(divide(e, inst.args[0], inst.args[1], ty)),
        Op::Query(Query::LocalId(dimension)) => e.grid_register("r600.read.tidig", dimension),
        Op::Query(Query::GroupId(dimension)) => e.grid_register("r600.read.tgid", dimension),
        Op::Query(fact) => {
            after_arguments(e, fact, "r600.implicitarg.ptr", ARGUMENT_SPACE).or_else(|| before_arguments(e, fact))?
        }
        _ => return None,
    };
    Some(e.resize(answer, ty))
}

/// The sizes of the grid, which precede the kernel's arguments.
pub(super) fn before_arguments(e: &mut Emitter, fact: Query) -> Option<Value> {
    Some(match fact {
        Query::NumGroups(dimension) => e.grid_register("r600.read.ngroups", dimension),
        Query::GlobalSize(dimension) => e.grid_register("r600.read.global.size", dimension),
        Query::LocalSize(dimension) | Query::EnqueuedLocalSize(dimension) => {
            e.grid_register("r600.read.local.size", dimension)
        }
        _ => return None,
    })
}

/// What Mesa's Clover appends to the kernel's arguments, at the address in `space` that `intrinsic` gives.
pub(super) fn after_arguments(e: &mut Emitter, fact: Query, intrinsic: &str, space: AddressSpace) -> Option<Value> {
    let word = match fact {
        Query::WorkDim => 0,
        Query::GlobalOffset(dimension) => 1 + u64::from(dimension),
        _ => return None,
    };
    let appended = e.intrinsic(intrinsic, &[], Type::pointer(space));
    Some(e.field(appended, 4 * word, I32))
}

/// The back end multiplies by the reciprocal, which is flushed to zero for a huge divisor. So that is scaled first.
fn divide(e: &mut Emitter, x: Value, y: Value, ty: Type) -> Value {
    let magnitude = e.apply(Op::Unary(Unary::FAbs), &[y], ty);
    let huge = e.relates(magnitude, Relations::GREATER, 126_f64.exp2());
    let (quarter, one) = (e.float(ty, 0.25), e.float(ty, 1.0));
    let scale = e.select(huge, quarter, one);
    let scaled = [x, y].map(|operand| e.binary(Binary::FMul, operand, scale));
    e.plain(Op::Binary(Binary::FDiv), Flags::empty(), &scaled, ty)
}

/// The back end crashes on many a lane that is chosen at run time.
fn select_lane(e: &mut Emitter, args: &[Value], ty: Type) -> Value {
    let (vector, index) = (args[0], args[1]);
    (0..e.ty(vector).lanes()).fold(e.constant(ty, 0), |other, number| {
        let number = e.constant(e.ty(index), number.into());
        let (chosen, lane) =
            (e.compare(Comparison::Eq, index, number), e.apply(Op::ExtractLane, &[vector, number], ty));
        e.select(chosen, lane, other)
    })
}

/// `bits`, mixed with a zero that only the back end knows for one, and then drops.
fn disguised(e: &mut Emitter, bits: Value) -> Value {
    let zero = sign_of(e, Query::LocalSize(0));
    e.binary(Binary::Xor, bits, zero)
}

/// Zero, in a way that the optimiser cannot tell.
fn sign_of(e: &mut Emitter, count: Query) -> Value {
    let count = e.apply(Op::Query(count), &[], I32);
    e.binary_with(Binary::SShr, count, 31)
}

//! The types that each operation takes and gives.

use crate::{AddressSpace, Atomic, Binary, Cast, Comparison, Module, Op, Query, Scalar, Type, Unary};

/// Whether `op` may take `args` to `results`. `constants` has the bits of each argument that is a plain constant.
pub(super) fn accepts(module: &Module, op: &Op, args: &[Type], constants: &[Option<u64>], results: &[Type]) -> bool {
    let field = |whole, path: &[u32]| path.iter().try_fold(whole, |ty, &index| module.member(ty, index.into()));
    match (op, args, results) {
        (&Op::Unary(op), &[x], &[result]) => x == result && if takes_floats(op) { is_float(x) } else { is_int(x) },
        (&Op::Binary(op), &[x, y], &[result]) => x == y && x == result && suits(op, x),
        (Op::Fma, &[x, y, z], &[result]) => is_float(x) && [y, z, result] == [x; 3],
        (Op::Estimate(_), &[x], &[result]) => is_float(x) && x == result,
        (Op::Compare(comparison), &[x, y], &[result]) => {
            let suits = if let Comparison::Float(_) = comparison { is_float(x) } else { is_int(x) || is_pointer(x) };
            suits && x == y && result == with_lanes_of(x, Scalar::BOOL)
        }
        (&Op::Cast(cast), &[from], &[to]) => casts(cast, from, to),
        (Op::Select, &[condition, x, y], &[result]) => {
            x == y && x == result && (condition == Type::BOOL || condition == with_lanes_of(x, Scalar::BOOL))
        }
        (Op::Lookup(table), &[index], &[result]) => {
            is_int(index) && table.entries.len().is_power_of_two() && result == with_lanes_of(index, table.element)
        }

        (Op::ExtractLane, &[Type::Vector(lane, _), index], &[result]) => is_index(index) && result == lane.into(),
        (Op::InsertLane, &[vector @ Type::Vector(lane, _), new, index], &[result]) => {
            is_index(index) && new == lane.into() && result == vector
        }
        (Op::Shuffle(picks), &[x @ Type::Vector(lane, lanes), y], &[result]) => {
            let in_range = picks.iter().flatten().all(|&pick| pick < 2 * u32::from(lanes));
            x == y && in_range && result.scalar() == Some(lane) && usize::from(result.lanes()) == picks.len()
        }
        (Op::ExtractField(path), &[whole], &[result]) => field(whole, path) == Some(result),
        (Op::InsertField(path), &[whole, new], &[result]) => field(whole, path) == Some(new) && result == whole,

        (Op::Allocate { align, .. }, &[count], &[Type::Scalar(Scalar::Pointer(_))]) => {
            is_index(count) && align.is_power_of_two()
        }
        (Op::Scratch(_), [], &[result]) => result == Type::pointer(AddressSpace::Local),
        (&Op::Offset(element), [pointer, indices @ ..], [result]) => {
            let step = |ty, index: &Option<u64>| match index {
                Some(index) if module.fields(ty).is_some() => module.member(ty, *index),
                _ => module.element(ty),
            };
            let steps_exist = constants.iter().skip(2).try_fold(element, step).is_some();
            is_pointer(*pointer)
                && pointer.scalar() == result.scalar()
                && indices.iter().all(|&ty| is_int(ty))
                && steps_exist
        }
        (Op::Load { align }, [Type::Scalar(Scalar::Pointer(_))], [_])
        | (Op::Store { align }, [Type::Scalar(Scalar::Pointer(_)), _], []) => align.is_power_of_two(),
        (&Op::Atomic(atomic, ..), [Type::Scalar(Scalar::Pointer(_)), operands @ ..], _) => {
            match (atomic, operands, results) {
                (Atomic::Load, [], [Type::Scalar(_)]) | (Atomic::Store, [Type::Scalar(_)], []) => true,
                (Atomic::Exchange, [new @ Type::Scalar(_)], [old]) => new == old,
                (Atomic::CompareExchange, [expected @ Type::Scalar(_), new], [old]) => expected == old && new == old,
                (Atomic::Update(op), &[operand @ Type::Scalar(_)], &[old]) => operand == old && suits(op, old),
                _ => false,
            }
        }
        (Op::Fence(..) | Op::Barrier(_), [], []) | (Op::Describe(_), [_], []) => true,

        (&Op::Query(query), [], &[result]) => is_index(result) && dimension(query) < 3,
        (Op::SubGroupShuffle, &[value, lane], &[result]) => value == Type::int(32) && is_index(lane) && result == value,
        (Op::SubGroupBallot, [Type::BOOL], &[result]) => result == Type::int(64),
        (&Op::Call(callee), ..) => module.functions.get(callee).is_some_and(|callee| {
            let params = callee.signature.params.as_slice();
            (args == params || callee.variadic && args.starts_with(params)) && results == callee.signature.results
        }),
        _ => false,
    }
}

fn dimension(query: Query) -> u8 {
    use Query::*;
    match query {
        LocalId(d) | GroupId(d) | LocalSize(d) | EnqueuedLocalSize(d) | NumGroups(d) | GlobalSize(d)
        | GlobalOffset(d) => d,
        WorkDim | MaxSubGroupSize | SubGroupLocalId => 0,
    }
}

fn takes_floats(op: Unary) -> bool {
    !matches!(op, Unary::LeadingZeros | Unary::TrailingZeros | Unary::CountOnes | Unary::ReverseBits)
}

fn suits(op: Binary, ty: Type) -> bool {
    use Binary::*;
    if matches!(op, FAdd | FSub | FMul | FDiv | FRem | FMin | FMax | CopySign | Scale) {
        is_float(ty)
    } else {
        is_int(ty)
    }
}

fn casts(cast: Cast, from: Type, to: Type) -> bool {
    use Scalar::*;
    let (Some(from_lane), Some(to_lane)) = (from.scalar(), to.scalar()) else { return false };
    let lane_by_lane = match (cast, from_lane, to_lane) {
        (Cast::Bits, Pointer(from), Pointer(to)) => from == to,
        (Cast::Bits, ..) => {
            let size = |ty: Type, lane: Scalar| lane.bits().map(|bits| bits * u32::from(ty.lanes()));
            return size(from, from_lane) == size(to, to_lane);
        }
        (Cast::Truncate, Int(from), Int(to)) => from > to,
        (Cast::ZeroExtend | Cast::SignExtend, Int(from), Int(to)) => from < to,
        (Cast::FloatNarrow, Float(from), Float(to)) => from > to,
        (Cast::FloatWiden, Float(from), Float(to)) => from < to,
        (Cast::FloatToSigned | Cast::FloatToUnsigned, Float(_), Int(_))
        | (Cast::SignedToFloat | Cast::UnsignedToFloat, Int(_), Float(_))
        | (Cast::PointerToInt, Pointer(_), Int(_))
        | (Cast::IntToPointer, Int(_), Pointer(_))
        | (Cast::AddressSpace, Pointer(_), Pointer(_)) => true,
        _ => false,
    };
    lane_by_lane && from.lanes() == to.lanes()
}

fn with_lanes_of(ty: Type, lane: Scalar) -> Type {
    if let Type::Vector(_, lanes) = ty { Type::Vector(lane, lanes) } else { lane.into() }
}

fn is_int(ty: Type) -> bool {
    matches!(ty.scalar(), Some(Scalar::Int(_)))
}

fn is_float(ty: Type) -> bool {
    matches!(ty.scalar(), Some(Scalar::Float(_)))
}

fn is_pointer(ty: Type) -> bool {
    matches!(ty.scalar(), Some(Scalar::Pointer(_)))
}

fn is_index(ty: Type) -> bool {
    matches!(ty, Type::Scalar(Scalar::Int(_)))
}

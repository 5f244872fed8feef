//! NVIDIA's intrinsics, after LLVM's guide to NVPTX and the manual of PTX.

use crate::parts::*;
use kernlib_ir::trace::{Dyn, Val};
use kernlib_ir::{AddressSpace, Binary, Estimate, Op, Query, Scope};

/// The results of the intrinsic or the line of assembly whose name has these `words`, if there is a model of it.
pub fn model(words: &[&str], args: &[Dyn]) -> Option<Vec<Dyn>> {
    let word = |index: usize| args[index].typed::<u32>();
    let result = match words.strip_prefix(&["nvvm"]).unwrap_or(words) {
        ["read", "ptx", "sreg", "tid", axis] => along(Query::LocalId, axis)?,
        ["read", "ptx", "sreg", "ntid", axis] => along(Query::EnqueuedLocalSize, axis)?,
        ["read", "ptx", "sreg", "ctaid", axis] => along(Query::GroupId, axis)?,
        ["read", "ptx", "sreg", "nctaid", axis] => along(Query::NumGroups, axis)?,
        ["read", "ptx", "sreg", "laneid"] => query(Query::SubGroupLocalId).erase(),

        ["barrier0"] | ["barrier", "cta", "sync", "aligned", "all"] => return Some(barrier(Scope::WorkGroup)),
        ["bar", "warp", "sync"] => return Some(barrier(Scope::SubGroup)),
        ["membar", _] => return Some(Vec::new()),
        ["activemask", ..] => active().cast::<u32>().erase(),
        ["vote", "ballot", "sync"] => (ballot(args[1].typed()).cast::<u32>() & word(0)).erase(),
        ["shfl", "sync", "idx", "i32"] => {
            // The last operand holds a mask of segments, and the highest lane that may be read.
            let (segment, limit, lane) = (word(3) >> 8 & 31, word(3) & 31, query(Query::SubGroupLocalId));
            let source = lane & segment | word(2) & 31 & !segment;
            let source = source.at_most(lane & segment | limit & !segment).select(source, lane);
            shuffle(args[1], (word(0) >> source).has_any(1).select(source, -1)).erase()
        }
        ["isspacep", "global"] => points_into(AddressSpace::Global, args[0]),
        ["isspacep", "shared"] => points_into(AddressSpace::Local, args[0]),
        ["isspacep", "local"] => points_into(AddressSpace::Private, args[0]),

        [name, "approx", "ftz", _] => {
            let which = match *name {
                "rcp" => Estimate::Reciprocal,
                "rsqrt" => Estimate::ReciprocalSqrt,
                "sqrt" => Estimate::Sqrt,
                "ex2" => Estimate::Exp2,
                "lg2" => Estimate::Log2,
                "sin" => Estimate::Sin,
                "cos" => Estimate::Cos,
                _ => return None,
            };
            estimate(which, args[0])
        }
        ["mul", "rn", _] => Dyn::apply(Op::Binary(Binary::FMul), args, args[0].ty()),
        ["f2i", "rz", "ftz"] => args[0].typed::<f32>().cast::<i32>().erase(),
        ["f2ui", "rz", "ftz"] => args[0].typed::<f32>().cast::<u32>().erase(),
        ["fabs", "f32"] => args[0].typed::<f32>().abs().erase(),
        ["lohi", "i2d"] => {
            let bits: Val<u64> = word(1).cast::<u64>() << 32 | word(0).cast::<u64>();
            bits.reinterpret::<f64>().erase()
        }
        _ => return None,
    };
    Some(vec![result])
}

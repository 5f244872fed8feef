//! AMD's intrinsics, after LLVM's guide to AMDGPU and AMD's manuals of its instruction sets.

use crate::Gpu;
use crate::dispatch::{HiddenArguments, packet};
use crate::parts::*;
use kernlib_ir::trace::{Dyn, Kind, Val};
use kernlib_ir::{AddressSpace, Binary, Cast, Estimate, Op, Query, Scope, Type};

/// The results of the intrinsic or the line of assembly whose name has these `words`, if there is a model of it.
pub fn model(words: &[&str], args: &[Dyn], ty: Option<Type>, gpu: Gpu, hidden: &HiddenArguments) -> Option<Vec<Dyn>> {
    let word = |index: usize| args[index].typed::<u32>();
    let (lane, last_lane) = (|| query(Query::SubGroupLocalId), i64::from(gpu.lanes) - 1);
    let result = match words {
        ["amdgcn", "workitem", "id", axis] | ["r600", "read", "tidig", axis] => along(Query::LocalId, axis)?,
        ["amdgcn", "workgroup", "id", axis] | ["r600", "read", "tgid", axis] => along(Query::GroupId, axis)?,
        ["r600", "read", "ngroups", axis] => along(Query::NumGroups, axis)?,
        ["r600", "read", "global", "size", axis] => along(Query::GlobalSize, axis)?,
        ["r600", "read", "local", "size", axis] => along(Query::EnqueuedLocalSize, axis)?,
        ["amdgcn", "dispatch", "ptr"] if gpu.target.contains("hsa") || gpu.target.contains("mesa") => packet(ty?),
        ["amdgcn" | "r600", "implicitarg", "ptr"] => hidden.fill(ty?),

        ["amdgcn", "s", "barrier"] | ["r600", "group", "barrier"] => return Some(barrier(Scope::WorkGroup)),
        ["amdgcn", "wave", "barrier"] => return Some(barrier(Scope::SubGroup)),
        ["amdgcn", "wavefrontsize"] => Dyn::constant(u32::TYPE, gpu.lanes.into()),
        ["s_mov_b32 $0, ", "amdgcn", "gfx_generation_number"] => Dyn::constant(u32::TYPE, gpu.generation().into()),
        ["amdgcn", "mbcnt", half] => {
            let earlier = ((Val::<u64>::new(1) << lane().cast::<u64>()) - 1) >> if *half == "hi" { 32 } else { 0 };
            ((earlier.cast::<u32>() & word(0)).count_ones() + word(1)).erase()
        }
        ["amdgcn", "ballot", "i64"] => ballot(args[0].typed()).erase(),
        ["amdgcn", "ballot", "i32"] => ballot(args[0].typed()).cast::<u32>().erase(),
        ["amdgcn", "readlane", ..] => shuffle(args[0], word(1) & last_lane).erase().reinterpret(ty?),
        ["amdgcn", "ds", "bpermute"] => {
            // RDNA 1 to 3 permute each half of a wave of 64 by itself. An inactive lane gives zero.
            let reach = if matches!(gpu.generation(), 10 | 11) { 31 } else { last_lane };
            let source = word(0) >> 2 & reach | lane() & !reach;
            (active() >> source.cast::<u64>()).has_any(1).select(shuffle(args[1], source), 0).erase()
        }
        ["amdgcn", "is", "shared"] => points_into(AddressSpace::Local, args[0]),
        ["amdgcn", "is", "private"] => points_into(AddressSpace::Private, args[0]),

        ["amdgcn", "rcp", _] => estimate(Estimate::Reciprocal, args[0]),
        ["amdgcn", "rsq", _] => estimate(Estimate::ReciprocalSqrt, args[0]),
        ["amdgcn", "sqrt", _] => estimate(Estimate::Sqrt, args[0]),
        ["amdgcn", "exp2", _] | ["exp2", "f32"] => estimate(Estimate::Exp2, args[0]),
        ["amdgcn", "log", _] | ["log2", "f32"] => estimate(Estimate::Log2, args[0]),
        ["sin", "f32"] => estimate(Estimate::Sin, args[0]),
        ["cos", "f32"] => estimate(Estimate::Cos, args[0]),

        // LLVM puts these in place of the library's own.
        ["ldexp", ..] => in_double(args[0], |x| {
            Val::apply(Op::Binary(Binary::Scale), &[x.erase(), args[1].typed::<i32>().cast::<f64>().erase()])
        }),
        ["round", _] => {
            in_double(args[0], |x| x.trunc() + (x - x.trunc()).abs().at_least(0.5).cast::<f64>().copysign(x))
        }
        _ => return None,
    };
    Some(vec![result])
}

fn in_double(x: Dyn, function: impl Fn(Val<f64>) -> Val<f64>) -> Dyn {
    if x.ty() == f64::TYPE {
        return function(x.typed()).erase();
    }
    let result = function(Val::apply(Op::Cast(Cast::FloatWiden), &[x]));
    Dyn::apply(Op::Cast(Cast::FloatNarrow), &[result.erase()], x.ty())
}

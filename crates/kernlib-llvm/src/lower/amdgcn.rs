//! The intrinsics of AMD's GCN and its successors.

use super::common::shielded_sum;
use super::emitter::{Emitter, I32, I64, format_of, suffix};
use super::r600::{after_arguments, before_arguments};
use crate::AmdRuntime;
use kernlib_ir::trace::{Dyn, Float, Val, repeat_while, trace};
use kernlib_ir::{
    AddressSpace, Binary, Estimate, Estimates, Format, Function, FunctionId, Inst, Op, Profile, Query, Signature, Tree,
    Type, Unary, Value,
};

/// Offsets in HSA's `hsa_kernel_dispatch_packet_t`.
mod packet {
    pub const SETUP: u64 = 2;
    pub const WORKGROUP_SIZE: u64 = 4;
    pub const GRID_SIZE: u64 = 12;
}

/// What stands for `inst`, whose result has type `ty`, if the common expansion would not do or would be slower.
pub(super) fn expand(e: &mut Emitter, inst: &Inst, ty: Type, runtime: AmdRuntime) -> Option<Value> {
    let args = &inst.args[..];
    Some(match inst.op {
        Op::Estimate(which) => {
            let name = match which {
                Estimate::Reciprocal => "amdgcn.rcp",
                Estimate::ReciprocalSqrt => "amdgcn.rsq",
                Estimate::Sqrt => "amdgcn.sqrt",
                // Until then the common intrinsics were the bare instructions.
                Estimate::Exp2 if e.since(17) => "amdgcn.exp2",
                Estimate::Log2 if e.since(17) => "amdgcn.log",
                _ => return None,
            };
            e.per_lane(args, ty, |e, x, ty| e.overloaded(name, x, ty))
        }
        // Until then the back end gave the hardware's estimate.
        Op::Unary(Unary::Sqrt) if !e.since(18) => {
            let trace = match format_of(ty)? {
                Format::Half => return None,
                Format::Single => rounded_sqrt::<f32>,
                Format::Double => rounded_sqrt::<f64>,
            };
            e.per_lane(args, ty, |e, x, ty| {
                let sqrt = e.symbols.helper(&format!("kernlib.sqrt.{}", suffix(ty)), trace);
                e.apply(Op::Call(sqrt), x, ty)
            })
        }
        Op::Binary(Binary::FAdd | Binary::FSub) => shielded_sum(e, inst, ty, ["=v,0"; 2])?,
        Op::Query(fact) => {
            let answer = query(e, fact, runtime)?;
            e.resize(answer, ty)
        }
        Op::SubGroupBallot => e.overloaded("amdgcn.ballot", args, I64),
        // Every GPU that ROCm runs on has this instruction. The other files serve older ones too.
        Op::SubGroupShuffle if runtime == AmdRuntime::Hsa => {
            let byte = e.binary_with(Binary::Shl, args[1], 2);
            e.intrinsic("amdgcn.ds.bpermute", &[byte, args[0]], I32)
        }
        Op::SubGroupShuffle => {
            let signature = Signature { params: vec![I32; 2], results: vec![I32] };
            let read_lane =
                e.symbols.function("llvm.amdgcn.readlane", || Function { signature, ..Function::default() });
            let shuffle = e.symbols.helper("kernlib.shuffle", || shuffle_by_turns(read_lane));
            e.apply(Op::Call(shuffle), args, I32)
        }
        _ => return None,
    })
}

fn query(e: &mut Emitter, fact: Query, runtime: AmdRuntime) -> Option<Value> {
    const HIDDEN_ARGUMENTS: &str = "amdgcn.implicitarg.ptr";
    Some(match (fact, runtime) {
        (Query::LocalId(dimension), _) => e.grid_register("amdgcn.workitem.id", dimension),
        (Query::GroupId(dimension), _) => e.grid_register("amdgcn.workgroup.id", dimension),
        (Query::MaxSubGroupSize, _) => e.intrinsic("amdgcn.wavefrontsize", &[], I32),
        (Query::SubGroupLocalId, _) => {
            let (all, none) = (e.constant(I32, u64::MAX), e.constant(I32, 0));
            ["lo", "hi"]
                .iter()
                .fold(none, |below, half| e.intrinsic(&format!("amdgcn.mbcnt.{half}"), &[all, below], I32))
        }
        (Query::WorkDim, AmdRuntime::Hsa) => {
            let setup = in_packet(e, packet::SETUP, Type::int(16));
            e.binary_with(Binary::And, setup, 3)
        }
        (Query::GlobalOffset(dimension), AmdRuntime::Hsa) => {
            // Version 5 of the code object, which is clang's default from release 18, moved the offsets.
            let first = if e.since(18) { 40 } else { 0 };
            let hidden = e.intrinsic(HIDDEN_ARGUMENTS, &[], Type::pointer(AddressSpace::Constant));
            e.field(hidden, first + 8 * u64::from(dimension), I64)
        }
        (Query::WorkDim | Query::GlobalOffset(_), _) => {
            after_arguments(e, fact, HIDDEN_ARGUMENTS, AddressSpace::Constant)?
        }
        (_, AmdRuntime::Bare) => before_arguments(e, fact)?,
        (Query::GlobalSize(dimension), _) => in_packet(e, packet::GRID_SIZE + 4 * u64::from(dimension), I32),
        (Query::EnqueuedLocalSize(dimension), _) => {
            in_packet(e, packet::WORKGROUP_SIZE + 2 * u64::from(dimension), Type::int(16))
        }
        // The last group of a dimension may be smaller than the others.
        (Query::LocalSize(dimension), _) => {
            let [all, full, group] = [Query::GlobalSize, Query::EnqueuedLocalSize, Query::GroupId]
                .map(|of| e.apply(Op::Query(of(dimension)), &[], I32));
            let before = e.binary(Binary::Mul, group, full);
            let left = e.binary(Binary::Sub, all, before);
            e.binary(Binary::UMin, left, full)
        }
        (Query::NumGroups(dimension), _) => {
            let [all, full] =
                [Query::GlobalSize, Query::EnqueuedLocalSize].map(|of| e.apply(Op::Query(of(dimension)), &[], I32));
            let last_item = e.binary_with(Binary::Sub, all, 1);
            let last_group = e.binary(Binary::UDiv, last_item, full);
            e.binary_with(Binary::Add, last_group, 1)
        }
    })
}

fn in_packet(e: &mut Emitter, offset: u64, ty: Type) -> Value {
    let packet = e.intrinsic("amdgcn.dispatch.ptr", &[], Type::pointer(AddressSpace::Constant));
    e.field(packet, offset, ty)
}

/// A shuffle from an instruction that reads one lane for all: each turn serves the lanes that ask for the same source.
/// All lanes take every turn, so the source is always active.
fn shuffle_by_turns(read_lane: FunctionId) -> Tree {
    let read = |value: Val<u32>, lane: Val<u32>| Val::<u32>::apply(Op::Call(read_lane), &[value.erase(), lane.erase()]);
    let ballot = |vote: Val<bool>| Val::<u64>::apply(Op::SubGroupBallot, &[vote.erase()]);
    trace(Profile::IEEE, &[I32; 2], |args| {
        let [value, source] = [args[0], args[1]].map(Dyn::typed::<u32>);
        let turn = |(waiting, result): (Val<u64>, Val<u32>)| {
            let asked_for = read(source, waiting.trailing_zeros().cast());
            let served = source.equals(asked_for);
            (waiting & !ballot(served), served.select(read(value, asked_for), result))
        };
        repeat_while((ballot(Val::new(true)), value), |(waiting, _)| waiting.differs(0), turn).1
    })
}

/// The correctly rounded square root.
fn rounded_sqrt<F: Float>() -> Tree {
    // Scaling a tiny argument keeps the residuals below normal, so it does not matter whether subnormals are flushed.
    let tiny_limit = f64::from(-F::FORMAT.max_exponent() / 2).exp2();
    let root_scale = f64::from(2 * (F::FORMAT.fraction_bits() + 1)).exp2();
    trace(Profile { estimates: Estimates::Fine, ..Profile::IEEE }, &[F::TYPE], |args| {
        let argument = args[0].typed::<F>();
        let tiny = argument.below(tiny_limit);
        let x = tiny.select(argument * (root_scale * root_scale), argument);
        let half_inverse = Val::<F>::apply(Op::Estimate(Estimate::ReciprocalSqrt), &[x.erase()]) * 0.5;
        let newton = |root: Val<F>, _| (-root).fma(root, x).fma(half_inverse, root);
        let root = (0..F::WIDTH / 32).fold(x * (half_inverse * 2.0), newton);
        // Tuckerman's test: the rounded root r is the one with r·r⁻ < x ≤ r·r⁺, where r⁻ and r⁺ are its neighbours.
        let [below, above] = [-1, 1].map(|step| (root.bits() + step).reinterpret::<F>());
        let exceeds = |neighbour: Val<F>| (-neighbour).fma(root, x).above(0.0);
        let root = exceeds(above).select(above, exceeds(below).select(root, below));
        (x.equals(0.0) | x.equals(f64::INFINITY)).select(x, tiny.select(root / root_scale, root))
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlib_ir::interpret::{Argument, NdRange, Program, evaluate};
    use kernlib_ir::trace::Kind;
    use kernlib_ir::{Linkage, Module};

    /// Numbers across all of `F`'s positive ones, those whose roots are nearest to halfway, and the special ones.
    fn assert_rounds_as<F: Float>(reference: fn(f64) -> f64) {
        let format = F::FORMAT;
        let infinity = format.encode(f64::INFINITY);
        let spread = (0..infinity).step_by((infinity / 200_003) as usize);
        let near_squares =
            [1.0, 4.0].into_iter().flat_map(|square| format.encode(square) - 999..format.encode(square) + 999);
        let args: Vec<u64> =
            spread.chain(near_squares).chain([1, infinity - 1, infinity, format.encode(-0.0)]).collect();
        let function = rounded_sqrt::<F>().lower("sqrt", Linkage::Internal);
        let roots = evaluate(&function, Profile { estimates: Estimates::Fine, ..Profile::IEEE }, &[&args]).unwrap();
        for (&x, &root) in args.iter().zip(&roots[0]) {
            assert_eq!(root, format.encode(reference(format.decode(x))), "of {x:#x}");
        }
    }

    #[test]
    fn the_square_root_is_correctly_rounded() {
        assert_rounds_as::<f32>(|x| (x as f32).sqrt().into());
        assert_rounds_as::<f64>(f64::sqrt);
    }

    #[test]
    fn a_shuffle_by_turns_gives_each_lane_the_value_of_its_source() {
        let mut module = Module::default();
        let read_lane = trace(Profile::IEEE, &[I32; 2], |args| Dyn::apply(Op::SubGroupShuffle, args, I32));
        let read_lane = module.functions.push(read_lane.lower("read_lane", Linkage::Internal));
        let shuffle = module.functions.push(shuffle_by_turns(read_lane).lower("shuffle", Linkage::Internal));
        let kernel = trace(Profile::IEEE, &[Type::pointer(AddressSpace::Global)], |args| {
            let lane = Val::<u32>::apply(Op::Query(Query::SubGroupLocalId), &[]);
            let got = Val::<u32>::apply(Op::Call(shuffle), &[(lane + 100).erase(), (lane * lane % 23).erase()]);
            args[0].offset(u8::TYPE, lane.erase()).store(got.cast::<u8>().erase(), 1);
        });
        let mut got = [0; 23];
        let program = Program::new(&module, &kernel.lower("kernel", Linkage::External), Profile::IEEE).unwrap();
        program
            .launch(&NdRange::linear(23, 23), vec![Argument::Buffer { name: "got".into(), bytes: &mut got }])
            .unwrap();
        assert_eq!(got, std::array::from_fn(|lane| (lane * lane % 23 + 100) as u8));
    }
}

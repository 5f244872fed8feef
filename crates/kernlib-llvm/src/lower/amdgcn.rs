//! The intrinsics of AMD's GCN and its successors.

use super::emitter::{Emitter, I32, I64, format_of, suffix};
use super::r600::{after_arguments, before_arguments};
use super::waves;
use crate::AmdRuntime;
use kernlib_ir::trace::{Dyn, Float, Kind, Val, f16, if_else, trace};
use kernlib_ir::{
    AddressSpace, Binary, Build, Cast, Comparison, Estimate, Estimates, Format, Inst, Op, Profile, Query, Relations,
    Tree, Type, Unary, Value,
};

/// Offsets in HSA's `hsa_kernel_dispatch_packet_t`.
mod packet {
    pub const SETUP: u64 = 2;
    pub const WORKGROUP_SIZE: u64 = 4;
    pub const GRID_SIZE: u64 = 12;
}

/// Offsets among the hidden arguments of a kernel, by the version of its code object.
mod hidden {
    pub const GLOBAL_OFFSET_UNTIL_4: u64 = 0;
    pub const GROUP_SIZE_FROM_5: u64 = 12;
    pub const GLOBAL_OFFSET_FROM_5: u64 = 40;
}

const CONSTANT: Type = Type::pointer(AddressSpace::Constant);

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
        Op::Compare(Comparison::Float(relations)) if !e.since(16) && is_infinite_half(e, args[1]) => {
            beside_infinity(e, args[0], relations)
        }
        Op::Query(fact) => {
            let answer = query(e, fact, runtime)?;
            e.resize(answer, ty)
        }
        Op::SubGroupBallot => waves::ballot(e, args[0]),
        Op::SubGroupShuffle => waves::shuffle(e, args[0], args[1], runtime),
        _ => return None,
    })
}

fn is_infinite_half(e: &Emitter, x: Value) -> bool {
    e.ty(x) == f16::TYPE && e.values.bits(x) == Some(f16::EXPONENT_MASK as u64)
}

/// Compares the bits of a half with those of infinity. Release 15 would test its class, which the oldest GPUs cannot.
fn beside_infinity(e: &mut Emitter, x: Value, relations: Relations) -> Value {
    let (bits, infinity) = (e.cast(Cast::Bits, x, u16::TYPE), f16::EXPONENT_MASK as u64);
    let magnitude = e.binary_with(Binary::And, bits, !f16::SIGN_MASK as u64);
    let is_nan = e.compare_with(Comparison::UGt, magnitude, infinity);
    let is_equal = e.compare_with(Comparison::Eq, bits, infinity);
    let [unordered, equal, less] = [Relations::UNORDERED, Relations::EQUAL, Relations::LESS]
        .map(|relation| e.constant(Type::BOOL, relations.contains(relation).into()));
    let ordered = e.select(is_equal, equal, less);
    e.select(is_nan, unordered, ordered)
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
            let hidden = e.intrinsic(HIDDEN_ARGUMENTS, &[], CONSTANT);
            let sizes = in_packet(e, packet::WORKGROUP_SIZE, I32);
            let read = e.symbols.helper(&format!("kernlib.global_offset.{dimension}"), || global_offset(dimension));
            e.apply(Op::Call(read), &[hidden, sizes], I64)
        }
        (Query::WorkDim | Query::GlobalOffset(_), _) => {
            after_arguments(e, fact, HIDDEN_ARGUMENTS, AddressSpace::Constant)?
        }
        // Release 22 cannot select the intrinsic for it. All groups are full here.
        (Query::GlobalSize(dimension), AmdRuntime::Bare) => {
            let [groups, size] =
                [Query::NumGroups, Query::LocalSize].map(|of| e.apply(Op::Query(of(dimension)), &[], I32));
            e.binary(Binary::Mul, groups, size)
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
    let packet = e.intrinsic("amdgcn.dispatch.ptr", &[], CONSTANT);
    e.field(packet, offset, ty)
}

/// The global offset, from the hidden arguments and the packet's first two sizes of a group.
///
/// Nothing tells a library the version of the code object. From version 5 the hidden arguments repeat those sizes.
/// Until then that word is the upper half of the second offset, which would have to exceed 2^48 to look like them.
fn global_offset(dimension: u8) -> Tree {
    trace(Profile::IEEE, &[CONSTANT, I32], |args| {
        let field = |offset, ty, align| args[0].offset(Type::int(8), Dyn::constant(I32, offset)).load(ty, align);
        let word = |offset| field(offset, I32, 4).typed::<u32>();
        let [older, newer] =
            [hidden::GLOBAL_OFFSET_UNTIL_4, hidden::GLOBAL_OFFSET_FROM_5].map(|first| first + 8 * u64::from(dimension));
        // Release 15 would merge two loads that look alike, lose track of which hidden arguments are read, and ask
        // the runtime for all its services.
        if_else(
            word(hidden::GROUP_SIZE_FROM_5).equals(args[1].typed()),
            || field(newer, I64, 8).typed(),
            || word(older + 4).cast::<u64>() << 32 | word(older).cast::<u64>(),
        )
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
    use kernlib_ir::Linkage;
    use kernlib_ir::interpret::evaluate;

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
}

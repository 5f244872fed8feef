//! Ballots and shuffles on AMD's GPUs. The same code must serve waves of 32 and of 64 lanes.

use super::emitter::{Emitter, I32, I64};
use crate::AmdRuntime;
use kernlib_ir::trace::{Dyn, Val, if_else, repeat_while, trace};
use kernlib_ir::{Attribute, Binary, Build, Function, FunctionId, Op, Profile, Query, Signature, Tree, Value};

/// LLVM's number for the comparison `!=`.
const NOT_EQUAL: u64 = 33;

/// From this generation on, a permutation may stay within each half of a wave of 64.
const FIRST_WITH_HALVES: i64 = 10;

pub(super) fn ballot(e: &mut Emitter, condition: Value) -> Value {
    if e.since(19) {
        return e.overloaded("amdgcn.ballot", &[condition], I64);
    }
    // Until then the back end crashed on a ballot that is wider than the wave.
    let args = [e.resize(condition, I32), e.constant(I32, 0), e.constant(I32, NOT_EQUAL)];
    e.intrinsic("amdgcn.icmp.i64.i32", &args, I64)
}

pub(super) fn shuffle(e: &mut Emitter, value: Value, source: Value, runtime: AmdRuntime) -> Value {
    let source = e.resize(source, I32);
    let signature = Signature { params: vec![I32; 2], results: vec![I32] };
    let read_lane = e.symbols.function("llvm.amdgcn.readlane", || Function { signature, ..Function::default() });
    // Every GPU that ROCm runs on can permute. The other files serve older ones too.
    if runtime != AmdRuntime::Hsa {
        let shuffle = e.symbols.helper("kernlib.shuffle", || without_permuting(read_lane));
        return e.apply(Op::Call(shuffle), &[value, source], I32);
    }
    let byte = e.binary_with(Binary::Shl, source, 2);
    let permuted = e.intrinsic("amdgcn.ds.bpermute", &[byte, value], I32);
    // Only the assembler tells a library what it is compiled for.
    let generation = e.assembly(["s_mov_b32 $0, .amdgcn.gfx_generation_number", "=s"], Attribute::ReadNone, &[], I32);
    let complete = e.symbols.helper("kernlib.shuffle.across_halves", || across_halves(read_lane));
    e.apply(Op::Call(complete), &[value, source, permuted, generation], I32)
}

fn without_permuting(read_lane: FunctionId) -> Tree {
    trace(Profile::IEEE, &[I32; 2], |args| {
        let [value, source] = [args[0], args[1]].map(Dyn::typed);
        by_turns(read_lane, value, source, Val::new(true), value)
    })
}

/// Gives their values to the lanes that a permutation may have missed.
fn across_halves(read_lane: FunctionId) -> Tree {
    trace(Profile::IEEE, &[I32; 4], |args| {
        let [value, source, permuted, generation] = [0, 1, 2, 3].map(|index| args[index].typed::<u32>());
        let query = |fact| Val::<u32>::apply(Op::Query(fact), &[]);
        let has_halves = query(Query::MaxSubGroupSize).equals(64) & generation.at_least(FIRST_WITH_HALVES);
        let crosses = || (source ^ query(Query::SubGroupLocalId)).has_any(32);
        if_else(has_halves, || by_turns(read_lane, value, source, crosses(), permuted), || permuted)
    })
}

/// A shuffle for the lanes that are in `need` of one, from an instruction that reads one lane for all.
/// Each turn serves those that ask for the same source. All lanes take every turn, so the source stays active.
fn by_turns(
    read_lane: FunctionId,
    value: Val<u32>,
    source: Val<u32>,
    need: Val<bool>,
    otherwise: Val<u32>,
) -> Val<u32> {
    let read = |value: Val<u32>, lane: Val<u32>| Val::<u32>::apply(Op::Call(read_lane), &[value.erase(), lane.erase()]);
    let ballot = |vote: Val<bool>| Val::<u64>::apply(Op::SubGroupBallot, &[vote.erase()]);
    let turn = |(waiting, result): (Val<u64>, Val<u32>)| {
        let asked_for = read(source, waiting.trailing_zeros().cast());
        let served = source.equals(asked_for);
        (waiting & !ballot(served), served.select(read(value, asked_for), result))
    };
    repeat_while((ballot(need), otherwise), |(waiting, _)| waiting.differs(0), turn).1
}

#[cfg(test)]
mod tests {
    use super::*;
    use kernlib_ir::interpret::{Argument, NdRange, Program};
    use kernlib_ir::trace::Kind;
    use kernlib_ir::{AddressSpace, Linkage, Module, Type};

    #[test]
    fn a_shuffle_by_turns_gives_each_lane_the_value_of_its_source() {
        let mut module = Module::default();
        let read_lane = trace(Profile::IEEE, &[I32; 2], |args| Dyn::apply(Op::SubGroupShuffle, args, I32));
        let read_lane = module.functions.push(read_lane.lower("read_lane", Linkage::Internal));
        let shuffle = module.functions.push(without_permuting(read_lane).lower("shuffle", Linkage::Internal));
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

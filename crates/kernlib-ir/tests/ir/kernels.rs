//! Memory, barriers and calls.

use crate::traced;
use kernlib_ir::interpret::{Argument, Fault, NdRange, Program};
use kernlib_ir::trace::*;
use kernlib_ir::*;

const GLOBAL: Type = Type::pointer(AddressSpace::Global);

fn local_id() -> Val<u32> {
    Val::apply(Op::Query(Query::LocalId(0)), &[])
}

fn barrier() {
    emit(Op::Barrier(Scope::WorkGroup), Flags::empty(), &[], &[]);
}

fn byte(array: Dyn, index: Val<u32>) -> Dyn {
    array.offset(u8::TYPE, index.erase())
}

/// What one group of `N` work-items leaves in as many bytes, given those and local memory of that size.
fn launch<const N: usize>(module: &Module, kernel: impl FnOnce(Dyn, Dyn)) -> Result<[u8; N], String> {
    let function =
        traced(Profile::IEEE, &[GLOBAL, Type::pointer(AddressSpace::Local)], |args| kernel(args[0], args[1]));
    let mut bytes = [0; N];
    let args = vec![Argument::Buffer { name: "`out`".into(), bytes: &mut bytes }, Argument::Local(N)];
    let run = |program: Program| program.launch(&NdRange::linear(N as u64, N as u64), args);
    Program::new(module, &function, Profile::IEEE).and_then(run).map_err(|fault| fault.to_string())?;
    Ok(bytes)
}

fn failure(kernel: impl FnOnce(Dyn, Dyn)) -> String {
    launch::<4>(&Module::default(), kernel).unwrap_err()
}

#[test]
fn a_bad_access_names_the_work_item_and_the_buffer() {
    let one = || Dyn::constant(u8::TYPE, 1);
    assert_eq!(
        failure(|out, _| byte(out, local_id() + 2).store(one(), 1)),
        "work-item [2, 0, 0] writes a byte at offset 4 of `out`, which has 4 bytes"
    );
    assert_eq!(
        failure(|out, tile| out.store(byte(tile, local_id() - 1).load(u16::TYPE, 1), 1)),
        "work-item [0, 0, 0] reads 2 bytes at offset -1 of local argument 2, which has 4 bytes"
    );
    assert_eq!(
        failure(|out, _| byte(out, local_id()).store(Dyn::constant(u16::TYPE, 1), 2)),
        "work-item [1, 0, 0] writes 2 bytes at offset 1 of `out`, which is no multiple of 2"
    );
    assert_eq!(
        failure(|_, _| Dyn::constant(GLOBAL, 0).store(one(), 1)),
        "work-item [0, 0, 0] writes a byte at address 0x0, where there is no memory"
    );
}

#[test]
fn a_barrier_that_some_skip_is_a_fault() {
    assert_eq!(
        failure(|_, _| when(local_id().differs(2), barrier)),
        "work-item [0, 0, 0] waits at a barrier that work-item [2, 0, 0] does not reach"
    );
    assert!(failure(|_, _| if_else(local_id().below(1), barrier, barrier)).contains("does not reach"));
}

#[test]
fn work_items_meet_at_a_barrier_in_a_call_after_loops_of_different_lengths() {
    let mut module = Module::default();
    let wait = module.functions.push(traced(Profile::IEEE, &[], |_| barrier()));
    let kernel = |out, tile| {
        let step = |(count, sum): (Val<u32>, Val<u32>)| (count + 1, sum + count);
        let (_, sum) = repeat_while((Val::new(0), Val::new(0)), |(count, _)| count.at_most(local_id()), step);
        byte(tile, local_id()).store(sum.cast::<u8>().erase(), 1);
        emit(Op::Call(wait), Flags::empty(), &[], &[]);
        byte(out, local_id()).store(byte(tile, 4 - local_id()).load(u8::TYPE, 1), 1);
    };
    assert_eq!(launch(&module, kernel), Ok([10, 6, 3, 1, 0]));
}

#[test]
fn a_ballot_counts_only_the_lanes_that_take_part() {
    let kernel = |out, _| {
        when(local_id().differs(1), || {
            let votes = Val::<u64>::apply(Op::SubGroupBallot, &[local_id().differs(2).erase()]);
            byte(out, local_id()).store(votes.cast::<u8>().erase(), 1);
        });
    };
    assert_eq!(launch(&Module::default(), kernel), Ok([0b1001, 0, 0b1001, 0b1001]));
}

#[test]
fn a_struct_lies_in_memory_as_in_opencl_c() {
    let mut module = Module::default();
    let pair = module.intern(Aggregate::Array(u8::TYPE, 2));
    let fields = vec![u8::TYPE, Type::Vector(Scalar::Int(16), 3), pair];
    let record = module.intern(Aggregate::Struct { name: None, fields, packed: false });
    let members = module.compounds.push(Compound::Members([1, 2, 0].map(Constant::Bits).into()));
    let initial = Some(Constant::Compound(members));
    let table =
        module.globals.push(Global { initial, read_only: true, ..Global::new("table", record, AddressSpace::Global) });
    assert_eq!(Layout::new(&module, 8).extent(record), Extent { size: 24, align: 8, scalars: 6 });

    let kernel = |out: Dyn, _| {
        let value = Dyn::of(GLOBAL, Constant::Global(table)).load(record, 8);
        let first = Dyn::apply(Op::ExtractField([0].into()), &[value], u8::TYPE);
        out.store(Dyn::apply(Op::InsertField([2, 1].into()), &[value, first], record), 8);
        let path = [0, 2, 0].map(|index| Dyn::constant(u32::TYPE, index));
        Dyn::apply(Op::Offset(record), &[out, path[0], path[1], path[2]], GLOBAL).store(Dyn::constant(u8::TYPE, 7), 1);
    };
    assert_eq!(launch(&module, kernel), Ok([1, 0, 0, 0, 0, 0, 0, 0, 2, 0, 2, 0, 2, 0, 0, 0, 7, 1]));
    let overwrite = |_, _| Dyn::of(GLOBAL, Constant::Global(table)).store(Dyn::constant(u8::TYPE, 0), 1);
    assert!(launch::<1>(&module, overwrite).unwrap_err().ends_with("of `table`, which is read-only"));
}

#[test]
fn recursion_and_missing_bodies_are_refused() {
    let call = |callee| drop(emit(Op::Call(FunctionId::from_u32(callee)), Flags::empty(), &[], &[]));
    let mut module = Module::default();
    module.functions.push(traced(Profile::IEEE, &[], |_| call(0)));
    module.functions.push(Function { name: "absent".into(), ..Function::default() });
    assert!(launch::<1>(&module, |_, _| call(0)).unwrap_err().contains("calls recur"));
    assert_eq!(launch::<1>(&module, |_, _| call(1)), Err(Fault::Undefined("absent".into()).to_string()));
}

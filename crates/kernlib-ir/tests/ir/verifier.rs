//! Functions that are broken on purpose.

use crate::{programs::random_function, traced};
use fastrand::Rng;
use kernlib_ir::interpret::Program;
use kernlib_ir::trace::*;
use kernlib_ir::*;

fn block(body: &mut Body, index: u32) -> &mut Block {
    &mut body.blocks[BlockId::from_u32(index)]
}

/// What the verifier says after `damage` to `x < 1 ? x + 1 : x·2`, whose blocks are the entry, the arms and the join.
fn verdict(damage: impl FnOnce(&mut Body)) -> InvalidIr {
    let mut function = traced(Profile::IEEE, &[u32::TYPE], |args| {
        let x = args[0].typed::<u32>();
        if_else(x.below(1), || x + 1, || x * 2)
    });
    assert_eq!(verify_function(&Module::default(), &function), Ok(()));
    damage(function.body.as_mut().unwrap());
    verify_function(&Module::default(), &function).unwrap_err()
}

macro_rules! assert_breaks {
    ($violation:pat, $damage:expr) => {{
        let found = verdict($damage);
        assert!(matches!(found.violation, $violation), "{found}");
    }};
}

#[test]
fn each_rule_is_enforced() {
    use Violation::*;
    let jump = |target| Terminator::Jump(Edge::new(BlockId::from_u32(target), &[]));
    assert_breaks!(NoEntry, |body| body.blocks.clear());
    assert_breaks!(BadTarget(_), |body| block(body, 1).terminator = jump(0));
    assert_breaks!(BadTarget(_), |body| block(body, 1).terminator = jump(9));
    assert_breaks!(Undefined(_), |body| block(body, 1).insts.clear());
    assert_breaks!(Undefined(_), |body| block(body, 1).insts[0].args[0] = Value::from_u32(999));
    assert_breaks!(Redefined(_), |body| block(body, 2).insts = block(body, 1).insts.clone());
    assert_breaks!(NotDominated(_), |body| block(body, 2).insts[0].args[0] = block(body, 1).insts[0].results[0]);
    assert_breaks!(NotDominated(_), |body| block(body, 1).insts[0].args[0] = block(body, 1).insts[0].results[0]);
    assert_breaks!(BadConstant(_), |body| block(body, 1).insts[0].args[1] =
        body.values.constant(u32::TYPE, Constant::Bits(1 << 32)));
    assert_breaks!(Mismatch { .. }, |body| block(body, 1).terminator = jump(3));
    assert_breaks!(Mismatch { .. }, |body| block(body, 3).terminator = Terminator::Return(ValueList::new()));
    assert_breaks!(BadSwitch, |body| {
        let entry = block(body, 0);
        entry.terminator = Terminator::Switch { selector: entry.params[0], cases: vec![], edges: vec![] };
    });
}

#[test]
fn a_type_error_names_its_place_and_its_types() {
    let found = verdict(|body| block(body, 2).insts[0].op = Op::Binary(Binary::FMul));
    assert_eq!(found.to_string(), "invalid IR in block2 of `test`: FMul cannot take (i32, i32) to (i32)");
    assert_eq!(found.instruction, Some(0));
}

#[test]
fn no_damage_makes_the_verifier_or_the_interpreter_panic() {
    let types = [
        Type::BOOL,
        u8::TYPE,
        u32::TYPE,
        f32::TYPE,
        Type::Vector(Scalar::Int(8), 4),
        Type::pointer(AddressSpace::Global),
    ];
    let ops = [
        Op::Select,
        Op::Fma,
        Op::ExtractLane,
        Op::Cast(Cast::Bits),
        Op::Binary(Binary::SDiv),
        Op::Offset(u8::TYPE),
        Op::SubGroupShuffle,
        Op::Query(Query::LocalId(3)),
        Op::Call(FunctionId::from_u32(0)),
    ];
    let mut accepted = 0;
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let mut function = random_function(&mut rng);
        let body = function.body.as_mut().unwrap();
        let (value, blocks) = (Value::from_u32(rng.u32(..body.values.0.len() as u32)), body.blocks.len() as u32);
        let victim = block(body, rng.u32(..blocks));
        match (rng.u32(..5), victim.insts.first_mut()) {
            (0, Some(inst)) => inst.args[0] = value,
            (1, Some(inst)) => inst.op = ops[rng.usize(..ops.len())].clone(),
            (2, Some(inst)) => inst.args.truncate(rng.usize(..2)),
            (3, _) => victim.terminator = Terminator::Jump(Edge::new(BlockId::from_u32(rng.u32(..=blocks)), &[])),
            _ => body.values.0[value].ty = types[rng.usize(..types.len())],
        }
        accepted += usize::from(Program::new(&Module::default(), &function, Profile::IEEE).is_ok());
    }
    assert!((100..2900).contains(&accepted), "{accepted} were accepted, so one side is hardly tried");
}

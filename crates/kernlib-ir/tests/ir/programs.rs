//! Random programs of `if`s and loops, run directly and by way of the IR.

use crate::traced;
use fastrand::Rng;
use kernlib_ir::interpret::evaluate;
use kernlib_ir::trace::*;
use kernlib_ir::{Function, Profile};

/// A change to three variables.
enum Statement {
    /// x = y·3 + (x ^ z), for variables x, y and z.
    Mix([usize; 3]),
    Swap(usize, usize),
    /// On a bit of a variable.
    If(usize, i64, [Vec<Statement>; 2]),
    Rarely(usize, Vec<Statement>),
    /// As many times as a variable's two low bits said at the start.
    Repeat(usize, Vec<Statement>),
}

fn statements(rng: &mut Rng, depth: u32) -> Vec<Statement> {
    let statement = |_| {
        let [x, y, z] = [(); 3].map(|()| rng.usize(..3));
        match rng.u32(..if depth == 0 { 2 } else { 5 }) {
            0 => Statement::Mix([x, y, z]),
            1 => Statement::Swap(x, y),
            2 => Statement::If(x, rng.i64(0..32), [(); 2].map(|()| statements(rng, depth - 1))),
            3 => Statement::Rarely(x, statements(rng, depth - 1)),
            _ => Statement::Repeat(x, statements(rng, depth - 1)),
        }
    };
    (0..3).map(statement).collect()
}

fn run(program: &[Statement], mut state: [u32; 3]) -> [u32; 3] {
    for statement in program {
        match *statement {
            Statement::Mix([x, y, z]) => state[x] = state[y].wrapping_mul(3).wrapping_add(state[x] ^ state[z]),
            Statement::Swap(x, y) => state.swap(x, y),
            Statement::If(x, bit, ref arms) => state = run(&arms[(state[x] >> bit & 1) as usize], state),
            Statement::Rarely(x, ref body) if state[x].is_multiple_of(16) => state = run(body, state),
            Statement::Rarely(..) => {}
            Statement::Repeat(x, ref body) => state = (0..state[x] % 4).fold(state, |state, _| run(body, state)),
        }
    }
    state
}

fn record(program: &[Statement], mut state: [Val<u32>; 3]) -> [Val<u32>; 3] {
    for statement in program {
        match *statement {
            Statement::Mix([x, y, z]) => state[x] = state[y] * 3 + (state[x] ^ state[z]),
            Statement::Swap(x, y) => state.swap(x, y),
            Statement::If(x, bit, [ref clear, ref set]) => {
                state = if_else(state[x].has_any(1 << bit), || record(set, state), || record(clear, state));
            }
            Statement::Rarely(x, ref body) => state = unless_rare(state[x].has_any(15), state, || record(body, state)),
            Statement::Repeat(x, ref body) => {
                let step = |(left, state): (Val<u32>, _)| (left - 1, record(body, state));
                state = repeat_while((state[x] % 4, state), |(left, _)| left.above(0), step).1;
            }
        }
    }
    state
}

/// Only two variables are results, so that some code is dead.
fn lowered(program: &[Statement]) -> Function {
    traced(Profile::IEEE, &[u32::TYPE; 3], |args| {
        record(program, [0, 1, 2].map(|index| args[index].typed()))[..2].to_vec()
    })
}

pub fn random_function(rng: &mut Rng) -> Function {
    lowered(&statements(rng, 2))
}

#[test]
fn a_traced_program_computes_what_it_computes_in_rust() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let program = statements(&mut rng, 3);
        let rows: Vec<[u32; 3]> = (0..rng.usize(..600)).map(|_| [(); 3].map(|()| rng.u32(..))).collect();
        let [x, y, z] = [0, 1, 2].map(|index| rows.iter().map(|row| row[index].into()).collect::<Vec<u64>>());
        let expected =
            [0, 1].map(|index| rows.iter().map(|&row| run(&program, row)[index].into()).collect::<Vec<u64>>());
        let function = lowered(&program);
        assert!(evaluate(&function, Profile::IEEE, &[&x, &y, &z]).unwrap() == expected, "seed {seed}:\n{function}");
    }
}

#[test]
fn a_function_prints_without_its_dead_code() {
    let function = traced(Profile::IEEE, &[f32::TYPE], |args| {
        let x = args[0].typed::<f32>();
        let _unused = x.sqrt();
        unless_rare(x.sign_bit(), x, || x * 1.5)
    });
    let text = function.to_string();
    assert!(text.starts_with("function test(f32) -> (f32)\nblock0(v0: f32):\n"), "{text}");
    assert!(
        text.contains(": f32 = FMul v0, 1.5\n") && text.contains("branch rare") && !text.contains("Sqrt"),
        "{text}"
    );
}

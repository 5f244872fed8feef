//! Control flow of any shape, such as a reader of kernels yields.

use fastrand::Rng;
use kernlib_ir::interpret::evaluate;
use kernlib_ir::*;

const WORD: Type = Type::int(32);

/// The successors of each block. None leads to the entry.
type Graph = Vec<Vec<usize>>;

fn random_graph(rng: &mut Rng) -> Graph {
    let count = rng.usize(2..14);
    (0..count).map(|block| (0..rng.usize(usize::from(block == 0)..4)).map(|_| rng.usize(1..count)).collect()).collect()
}

fn id(block: usize) -> BlockId {
    BlockId::from_u32(block as u32)
}

/// Each block takes (fuel, trail) and adds its number to the trail. It returns that if the fuel has run out or it has
/// no successor, and otherwise passes on half the fuel to the successor that the fuel picks.
fn function(graph: &Graph) -> Function {
    let mut body = Body::default();
    let exit = id(graph.len());
    for (number, successors) in graph.iter().enumerate() {
        let [fuel, trail, half, shifted, longer, choice, empty, selector] =
            [WORD, WORD, WORD, WORD, WORD, WORD, Type::BOOL, WORD].map(|ty| body.values.variable(ty));
        let [zero, one, base, own, ways] =
            [0, 1, 17, number, successors.len()].map(|bits| body.values.constant(WORD, Constant::Bits(bits as u64)));
        let insts = vec![
            Inst::new(Op::Binary(Binary::UShr), &[fuel, one], &[half]),
            Inst::new(Op::Binary(Binary::Mul), &[trail, base], &[shifted]),
            Inst::new(Op::Binary(Binary::Add), &[shifted, own], &[longer]),
            Inst::new(Op::Binary(Binary::URem), &[fuel, ways], &[choice]),
            Inst::new(Op::Compare(Comparison::Eq), &[fuel, zero], &[empty]),
            Inst::new(Op::Select, &[empty, ways, choice], &[selector]),
        ];
        let onward = successors.iter().map(|&next| Edge::new(id(next), &[half, longer]));
        let edges = onward.chain([Edge::new(exit, &[longer])]).collect();
        let terminator = Terminator::Switch { selector, cases: (0..successors.len() as u64).collect(), edges };
        body.blocks.push(Block { params: vec![fuel, trail], insts, terminator, ..Block::default() });
    }
    let result = body.values.variable(WORD);
    let terminator = Terminator::Return([result].into_iter().collect());
    body.blocks.push(Block { params: vec![result], terminator, ..Block::default() });
    Function {
        signature: Signature { params: vec![WORD; 2], results: vec![WORD] },
        body: Some(body),
        ..Function::default()
    }
}

fn walk(graph: &Graph, block: usize, fuel: u32, trail: u32) -> u32 {
    let trail = trail.wrapping_mul(17).wrapping_add(block as u32);
    match &graph[block][..] {
        successors if fuel == 0 || successors.is_empty() => trail,
        successors => walk(graph, successors[fuel as usize % successors.len()], fuel / 2, trail),
    }
}

fn reaches(graph: &Graph, goal: usize, avoiding: usize) -> bool {
    let (mut seen, mut pending) = (vec![false; graph.len()], vec![0]);
    while let Some(block) = pending.pop() {
        if block != avoiding && !std::mem::replace(&mut seen[block], true) {
            pending.extend(&graph[block]);
        }
    }
    seen[goal]
}

#[test]
fn lanes_find_their_own_ways_through_any_graph() {
    for seed in 0..300 {
        let mut rng = Rng::with_seed(seed);
        let graph = random_graph(&mut rng);
        let fuel: Vec<u64> = (0..100).map(|_| rng.u32(..).into()).collect();
        let expected: Vec<u64> = fuel.iter().map(|&fuel| walk(&graph, 0, fuel as u32, 1).into()).collect();
        assert_eq!(evaluate(&function(&graph), Profile::IEEE, &[&fuel, &[1; 100]]).unwrap(), [expected], "{graph:?}");
    }
}

#[test]
fn a_block_dominates_those_that_cannot_be_reached_without_it() {
    for seed in 0..3000 {
        let graph = random_graph(&mut Rng::with_seed(seed));
        let dominators = Dominators::new(&function(&graph).body.unwrap());
        for (a, b) in (0..graph.len()).flat_map(|a| (0..graph.len()).map(move |b| (a, b))) {
            assert_eq!(dominators.dominates(id(a), id(b)), !reaches(&graph, b, a), "{a} and {b} of {graph:?}");
        }
    }
}

/// A quadratic method would take minutes here, and a recursive one would overflow the stack.
#[test]
fn a_long_chain_with_an_exit_from_every_block_verifies() {
    const LENGTH: usize = 300_000;
    let graph: Graph = (1..=LENGTH).map(|next| if next < LENGTH { vec![next] } else { vec![1] }).collect();
    assert_eq!(verify_function(&Module::default(), &function(&graph)), Ok(()));
}

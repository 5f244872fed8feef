//! What all passes ask of a body's blocks.

mod loops;
mod variables;

pub use loops::{depths, loop_order};
pub use variables::Variables;

use crate::{Result, Unsupported};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use kernlib_ir::{Block, BlockId, Body, Dominators, Op, Terminator, Value};
use std::collections::BTreeSet;

/// The most blocks through which values are kept, summed over the values. It could grow as the square of a body.
const MAX_LIVE: u32 = 1 << 23;

pub type Blocks = BTreeSet<BlockId>;

/// The edges into each block, each as its source and its index there.
pub type Predecessors = SecondaryMap<BlockId, Vec<(BlockId, usize)>>;

/// The values that are still needed at the start of each block, other than its parameters.
pub type Live = SecondaryMap<BlockId, BTreeSet<Value>>;

pub fn predecessors(body: &Body, blocks: &[BlockId]) -> Predecessors {
    let mut predecessors = Predecessors::new();
    for &block in blocks {
        for (index, edge) in body.blocks[block].terminator.edges().iter().enumerate() {
            predecessors[edge.target].push((block, index));
        }
    }
    predecessors
}

/// If so, it has one edge, without arguments, and no other leads to its target.
pub fn ends_at_barrier(block: &Block) -> bool {
    block.insts.last().is_some_and(|inst| matches!(inst.op, Op::Barrier(_)))
}

pub fn definitions(block: &Block) -> impl Iterator<Item = Value> {
    block.params.iter().chain(block.insts.iter().flat_map(|inst| &inst.results)).copied()
}

/// What `terminator` tests or returns.
pub fn own_operands(terminator: &Terminator) -> &[Value] {
    match terminator {
        Terminator::Branch { condition: tested, .. } | Terminator::Switch { selector: tested, .. } => {
            std::slice::from_ref(tested)
        }
        Terminator::Return(results) => results,
        _ => &[],
    }
}

pub fn operands(block: &Block) -> impl Iterator<Item = Value> {
    let passed = block.terminator.edges().iter().flat_map(|edge| &edge.args);
    block.insts.iter().flat_map(|inst| &inst.args).chain(passed).chain(own_operands(&block.terminator)).copied()
}

/// `terminator`, with each operand replaced.
pub fn with_operands(terminator: &Terminator, mut replace: impl FnMut(Value) -> Value) -> Terminator {
    let mut block = Block { terminator: terminator.clone(), ..Block::default() };
    kernlib_ir::builder::operands_mut(&mut block).for_each(|operand| *operand = replace(*operand));
    block.terminator
}

/// The block that defines each value.
pub fn homes(body: &Body) -> SecondaryMap<Value, Option<BlockId>> {
    let mut homes = SecondaryMap::new();
    for (id, block) in &body.blocks {
        definitions(block).for_each(|value| homes[value] = Some(id));
    }
    homes
}

pub fn liveness(body: &Body) -> Result<Live> {
    let (predecessors, homes) = (predecessors(body, &Vec::from_iter(body.blocks.keys())), homes(body));
    let (mut live, mut needs, mut room) = (Live::new(), Vec::new(), MAX_LIVE);
    for (id, block) in &body.blocks {
        needs.extend(operands(block).map(|value| (id, value)));
        while let Some((block, value)) = needs.pop() {
            if homes[value].is_some_and(|home| home != block) && live[block].insert(value) {
                room = room.checked_sub(1).ok_or_else(|| {
                    Unsupported("a kernel that keeps this many values through this many branches".into())
                })?;
                needs.extend(predecessors[block].iter().map(|&(predecessor, _)| (predecessor, value)));
            }
        }
    }
    Ok(live)
}

/// Whether each loop has one entry.
pub fn is_reducible(body: &Body) -> bool {
    let (dominators, mut seen) = (Dominators::new(body), cranelift_entity::EntitySet::new());
    body.reverse_postorder().into_iter().all(|block| {
        seen.insert(block);
        let mut targets = body.blocks[block].terminator.edges().iter().map(|edge| edge.target);
        targets.all(|target| !seen.contains(target) || dominators.dominates(target, block))
    })
}

/// Leaves only the blocks of `order`, and numbers them so.
pub fn renumber(body: &mut Body, order: &[BlockId]) {
    let (mut blocks, mut renamed) = (PrimaryMap::new(), SecondaryMap::with_default(Body::ENTRY));
    order.iter().for_each(|&old| renamed[old] = blocks.push(std::mem::take(&mut body.blocks[old])));
    for block in blocks.values_mut() {
        block.terminator.edges_mut().iter_mut().for_each(|edge| edge.target = renamed[edge.target]);
    }
    body.blocks = blocks;
}

pub fn size(body: &Body) -> usize {
    body.blocks.values().map(|block| 1 + block.insts.len()).sum()
}

//! The order in which a gang runs the blocks at which its lanes wait.

use crate::analysis::{definitions, ends_at_barrier};
use cranelift_entity::{PrimaryMap, SecondaryMap};
use kernlib_ir::builder::operands_mut;
use kernlib_ir::{Block, BlockId, Body, Cast, Edge, Inst, Op, Terminator, Value};
use std::collections::{BTreeMap, BTreeSet};

/// The edges into each block, each as its source and its index there.
pub type Predecessors = SecondaryMap<BlockId, Vec<(BlockId, usize)>>;

/// Numbers the blocks so that lanes which part come together again soon, if the first waiting block always runs next.
///
/// Edges lead forward, and a loop's blocks are neighbours. Its last is a new one, the latch, where the lanes gather
/// that go round again. Any other order would be slower, but not wrong.
pub fn schedule(mut body: Body) -> Body {
    let order = body.reverse_postorder();
    let rank: BTreeMap<BlockId, usize> = order.iter().copied().zip(0..).collect();
    let predecessors = predecessors(&body, &order);

    // The key of a block is the ranks of the headers of the loops around it, and then its own.
    let mut keys: BTreeMap<BlockId, Vec<usize>> = order.iter().map(|&block| (block, Vec::new())).collect();
    for &header in &order {
        let is_later = |block: &BlockId| rank[block] >= rank[&header];
        let later_sources = |block| predecessors[block].iter().map(|&(source, _)| source).filter(is_later);
        let sources: Vec<BlockId> = later_sources(header).collect();
        let (mut members, mut pending) = (BTreeSet::from([header]), sources.clone());
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                pending.extend(later_sources(block));
            }
        }
        for member in members {
            keys.entry(member).or_default().push(rank[&header]);
        }
        if !sources.is_empty() {
            keys.insert(add_latch(&mut body, header, &sources), [&keys[&header][..], &[usize::MAX]].concat());
        }
        if let Terminator::Return(_) = body.blocks[header].terminator {
            keys.insert(header, vec![usize::MAX]);
        }
    }
    let mut order: Vec<BlockId> = keys.keys().copied().collect();
    order.sort_by_key(|block| &keys[block]);
    copy_what_leaves_loops(renumber(body, &order))
}

/// Lets the code after a loop use copies of the loop's values. Lanes that leave at different times keep different
/// ones there, while the counter itself stays the same for those that go on.
fn copy_what_leaves_loops(mut body: Body) -> Body {
    // The latch of the innermost loop around each block, and the block that defines each value.
    let mut latches: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
    let mut homes: SecondaryMap<Value, Option<BlockId>> = SecondaryMap::new();
    for (id, block) in &body.blocks {
        definitions(block).for_each(|value| homes[value] = Some(id));
        for header in block.terminator.edges().iter().map(|edge| edge.target) {
            for member in (header.as_u32()..id.as_u32()).map(BlockId::from_u32) {
                latches[member].get_or_insert(id);
            }
        }
    }
    let mut copies = BTreeMap::new();
    for (id, block) in &mut body.blocks {
        for operand in operands_mut(block) {
            if let Some(home) = homes[*operand].filter(|&home| latches[home].is_some_and(|latch| latch < id)) {
                let ty = body.values.ty(*operand);
                *operand = *copies.entry((home, *operand)).or_insert_with(|| body.values.variable(ty));
            }
        }
    }
    for ((home, value), copy) in copies {
        let block = &mut body.blocks[home];
        let end = block.insts.len() - usize::from(ends_at_barrier(block));
        block.insts.insert(end, Inst::new(Op::Cast(Cast::Bits), &[value], &[copy]));
    }
    body
}

pub fn predecessors(body: &Body, blocks: &[BlockId]) -> Predecessors {
    let mut predecessors = Predecessors::new();
    for &block in blocks {
        for (index, edge) in body.blocks[block].terminator.edges().iter().enumerate() {
            predecessors[edge.target].push((block, index));
        }
    }
    predecessors
}

fn add_latch(body: &mut Body, header: BlockId, sources: &[BlockId]) -> BlockId {
    let mut params = body.blocks[header].params.clone();
    params.iter_mut().for_each(|param| *param = body.values.variable(body.values.ty(*param)));
    let terminator = Terminator::Jump(Edge::new(header, &params));
    let latch = body.blocks.push(Block { params, terminator, ..Block::default() });
    for &source in sources {
        let edges = body.blocks[source].terminator.edges_mut().iter_mut();
        edges.filter(|edge| edge.target == header).for_each(|edge| edge.target = latch);
    }
    latch
}

fn renumber(mut body: Body, order: &[BlockId]) -> Body {
    let mut blocks = PrimaryMap::new();
    let renamed: BTreeMap<BlockId, BlockId> =
        order.iter().map(|&old| (old, blocks.push(std::mem::take(&mut body.blocks[old])))).collect();
    for block in blocks.values_mut() {
        block.terminator.edges_mut().iter_mut().for_each(|edge| edge.target = renamed[&edge.target]);
    }
    Body { blocks, ..body }
}

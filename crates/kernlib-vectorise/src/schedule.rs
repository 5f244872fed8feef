//! The order in which a gang runs the blocks at which its lanes wait.

use crate::graph::{ends_at_barrier, homes, loop_order, renumber};
use cranelift_entity::SecondaryMap;
use kernlib_ir::builder::operands_mut;
use kernlib_ir::{Block, BlockId, Body, Cast, Edge, Inst, Op, Terminator};
use std::collections::BTreeMap;

/// Numbers the blocks so that lanes which part come together again soon, if the first waiting block always runs next.
///
/// Edges lead forward, and a loop's blocks are neighbours. Its last is a new one, the latch, where the lanes gather
/// that go round again. Any other order would be slower, but not wrong.
pub fn schedule(body: &mut Body) {
    let order = loop_order(body, Some(add_latch));
    renumber(body, &order);
    copy_what_leaves_loops(body);
}

/// Lets the code after a loop use copies of the loop's values. Lanes that leave at different times keep different
/// ones there, while the counter itself stays the same for those that go on.
fn copy_what_leaves_loops(body: &mut Body) {
    // The latch of the innermost loop around each block.
    let mut latches: SecondaryMap<BlockId, Option<BlockId>> = SecondaryMap::new();
    for (id, block) in &body.blocks {
        for header in block.terminator.edges().iter().map(|edge| edge.target) {
            for member in (header.as_u32()..id.as_u32()).map(BlockId::from_u32) {
                latches[member].get_or_insert(id);
            }
        }
    }
    let (homes, mut copies) = (homes(body), BTreeMap::new());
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

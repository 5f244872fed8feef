//! The order in which a gang runs the blocks at which its lanes wait.

use cranelift_entity::{PrimaryMap, SecondaryMap};
use kernlib_ir::{Block, BlockId, Body, Edge, Terminator};
use std::collections::{BTreeMap, BTreeSet};

pub type Predecessors = SecondaryMap<BlockId, Vec<BlockId>>;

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
        let sources: Vec<BlockId> = predecessors[header].iter().copied().filter(is_later).collect();
        let (mut members, mut pending) = (BTreeSet::from([header]), sources.clone());
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                pending.extend(predecessors[block].iter().copied().filter(is_later));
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
    renumber(body, &order)
}

pub fn predecessors(body: &Body, blocks: &[BlockId]) -> Predecessors {
    let mut predecessors = Predecessors::new();
    for &block in blocks {
        body.blocks[block].terminator.edges().iter().for_each(|edge| predecessors[edge.target].push(block));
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

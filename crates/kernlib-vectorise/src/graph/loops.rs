//! An order of the blocks in which loops are plain to see.

use super::{Blocks, predecessors};
use cranelift_entity::SecondaryMap;
use kernlib_ir::{BlockId, Body, Terminator};

/// Gets a loop's first block and the sources of the edges back to it, and adds its last.
type Latch = fn(&mut Body, BlockId, &[BlockId]) -> BlockId;

/// The blocks that control can reach. A loop's are neighbours, and only the edges to its first lead backward.
pub fn loop_order(body: &mut Body, latch: Option<Latch>) -> Vec<BlockId> {
    let mut order = body.reverse_postorder();
    let (predecessors, mut rank) = (predecessors(body, &order), SecondaryMap::new());
    order.iter().zip(0_usize..).for_each(|(&block, number)| rank[block] = number);

    // The key of a block is the ranks of the headers of the loops around it, and then its own.
    let mut keys: SecondaryMap<BlockId, Vec<usize>> = SecondaryMap::new();
    for header in order.clone() {
        let is_later = |block: &BlockId| rank[*block] >= rank[header];
        let later_sources = |block| predecessors[block].iter().map(|&(source, _)| source).filter(is_later);
        let sources: Vec<BlockId> = later_sources(header).collect();
        let (mut members, mut pending) = (Blocks::from([header]), sources.clone());
        while let Some(block) = pending.pop() {
            if members.insert(block) {
                pending.extend(later_sources(block));
            }
        }
        members.into_iter().for_each(|member| keys[member].push(rank[header]));
        if let Some(latch) = latch.filter(|_| !sources.is_empty()) {
            let latch = latch(body, header, &sources);
            keys[latch] = [&keys[header][..], &[usize::MAX]].concat();
            order.push(latch);
        }
        if header != Body::ENTRY && matches!(body.blocks[header].terminator, Terminator::Return(_)) {
            keys[header] = vec![usize::MAX];
        }
    }
    order.sort_by_key(|&block| &keys[block]);
    order
}

/// The loops around each block of a `body` that is numbered in that order.
pub fn depths(body: &Body) -> SecondaryMap<BlockId, u32> {
    let (mut ends, mut depths) = (SecondaryMap::<BlockId, Option<BlockId>>::new(), SecondaryMap::new());
    for (id, block) in &body.blocks {
        block.terminator.edges().iter().filter(|edge| edge.target <= id).for_each(|edge| ends[edge.target] = Some(id));
    }
    let mut open = Vec::new();
    for id in body.blocks.keys() {
        open.retain(|&end| end >= id);
        open.extend(ends[id]);
        depths[id] = open.len() as u32;
    }
    depths
}

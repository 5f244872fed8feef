//! The order in which blocks run if lanes wait at several.
//!
//! Lanes run freely up to a block that gathers them. Those of sub-groups are ordered as in a structured program: a loop
//! comes whole before what follows it, and ends in a *latch* where lanes wait for the next round. So lanes meet in a
//! sub-group operation exactly if they are in the same round of each loop around it.

use super::code::{Block, Exit, FINISHED, Gathers, Label};
use rustc_hash::FxHashSet;

/// Numbers `blocks` anew. In `order`, which lists them all, only an edge that closes a loop leads backward.
pub(super) fn schedule(blocks: Vec<Block>, order: &[Label]) -> Vec<Block> {
    let mut blocks = renumber(blocks, order);
    // The key of a block is the headers of the loops around it, and then itself.
    let mut keys = vec![Vec::new(); blocks.len()];
    if blocks.iter().any(|block| block.gathers == Gathers::SubGroup) {
        let predecessors = predecessors(&mut blocks);
        for header in 0..predecessors.len() as Label {
            let members = loop_of(header, &predecessors);
            members.iter().for_each(|&member| keys[member as usize].push(header));
            let closers: Vec<Label> = from_header_on(header, &predecessors[header as usize]).collect();
            if !closers.is_empty() && members.iter().any(|&at| blocks[at as usize].gathers == Gathers::SubGroup) {
                keys.push([&keys[header as usize][..], &[Label::MAX]].concat());
                add_latch(&mut blocks, header, &closers);
            }
        }
    }
    let mut order: Vec<Label> = (0..blocks.len() as Label).collect();
    order.sort_by_key(|&label| {
        let gathers = blocks[label as usize].gathers;
        (gathers, (gathers == Gathers::SubGroup).then(|| &keys[label as usize]))
    });
    renumber(blocks, &order)
}

fn targets(block: &mut Block) -> impl Iterator<Item = &mut Label> {
    let Exit { cases, default, .. } = &mut block.exit;
    cases.iter_mut().map(|case| &mut case.1).chain(default).filter(|target| **target != FINISHED)
}

fn predecessors(blocks: &mut [Block]) -> Vec<Vec<Label>> {
    let mut predecessors = vec![Vec::new(); blocks.len()];
    for (label, block) in (0..).zip(blocks) {
        targets(block).for_each(|target| predecessors[*target as usize].push(label));
    }
    predecessors
}

fn from_header_on(header: Label, labels: &[Label]) -> impl Iterator<Item = Label> {
    labels.iter().copied().filter(move |&label| label >= header)
}

/// `header`, and the later blocks from which control can come back to it.
fn loop_of(header: Label, predecessors: &[Vec<Label>]) -> FxHashSet<Label> {
    let (mut members, mut pending) = (FxHashSet::default(), vec![header]);
    while let Some(label) = pending.pop() {
        if members.insert(label) {
            pending.extend(from_header_on(header, &predecessors[label as usize]));
        }
    }
    members
}

fn add_latch(blocks: &mut Vec<Block>, header: Label, closers: &[Label]) {
    let latch = blocks.len() as Label;
    for &closer in closers {
        targets(&mut blocks[closer as usize]).filter(|target| **target == header).for_each(|target| *target = latch);
    }
    let exit = Exit { default: Some(header), ..Exit::default() };
    blocks.push(Block { gathers: Gathers::SubGroup, steps: Vec::new(), exit });
}

fn renumber(mut blocks: Vec<Block>, order: &[Label]) -> Vec<Block> {
    let mut renamed = vec![FINISHED; blocks.len()];
    (0..).zip(order).for_each(|(new, &old)| renamed[old as usize] = new);
    blocks.iter_mut().flat_map(targets).for_each(|target| *target = renamed[*target as usize]);
    order.iter().map(|&old| std::mem::take(&mut blocks[old as usize])).collect()
}

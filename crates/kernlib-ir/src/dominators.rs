//! Which blocks of a function dominate which.

use crate::{BlockId, Body};
use cranelift_entity::SecondaryMap;

/// Which blocks lie on every path from the entry to another.
pub struct Dominators {
    /// For each reachable block, the numbers that a walk of the dominator tree gives to it and to all below it.
    spans: SecondaryMap<BlockId, std::ops::Range<usize>>,
}

impl Dominators {
    /// Those of `body`, by the method of Cooper, Harvey and Kennedy.
    pub fn new(body: &Body) -> Self {
        let order = body.reverse_postorder();
        let parents = immediate_dominators(body, &order);
        let mut sizes = vec![1; order.len()];
        for block in (1..order.len()).rev() {
            sizes[parents[block]] += sizes[block];
        }
        let mut spans = SecondaryMap::new();
        spans[Body::ENTRY] = 0..order.len();
        let mut next_free = vec![1; order.len()];
        for block in 1..order.len() {
            let start = next_free[parents[block]];
            next_free[parents[block]] += sizes[block];
            next_free[block] = start + 1;
            spans[order[block]] = start..start + sizes[block];
        }
        Self { spans }
    }

    /// Whether every path to `block` passes `dominator`. That holds for the block itself, and where there is no path.
    pub fn dominates(&self, dominator: BlockId, block: BlockId) -> bool {
        self.spans[block].is_empty() || self.spans[dominator].contains(&self.spans[block].start)
    }
}

/// The nearest dominator of each block, both as positions in `order`.
fn immediate_dominators(body: &Body, order: &[BlockId]) -> Vec<usize> {
    const UNKNOWN: usize = usize::MAX;
    let positions: SecondaryMap<BlockId, usize> = order.iter().copied().zip(0..).collect();
    let mut parents = vec![UNKNOWN; order.len()];
    parents[0] = 0;
    let mut changed = true;
    while std::mem::take(&mut changed) {
        for (from, &block) in order.iter().enumerate() {
            for edge in body.blocks[block].terminator.edges() {
                let to = positions[edge.target];
                let (mut a, mut b) = (from, if parents[to] == UNKNOWN { from } else { parents[to] });
                while a != b {
                    if a > b { a = parents[a] } else { b = parents[b] }
                }
                changed |= std::mem::replace(&mut parents[to], a) != a;
            }
        }
    }
    parents
}

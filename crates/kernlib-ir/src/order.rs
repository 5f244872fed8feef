//! The order in which control reaches the blocks of a function.

use crate::{BlockId, Body};
use cranelift_entity::EntitySet;

impl Body {
    /// The blocks that control can reach. Each comes before its successors, except along the edges that close loops.
    pub fn reverse_postorder(&self) -> Vec<BlockId> {
        let edges = |block: BlockId| self.blocks[block].terminator.edges().iter().rev();
        let mut order = Vec::new();
        let mut seen = EntitySet::new();
        let mut path = vec![(Self::ENTRY, edges(Self::ENTRY))];
        while let Some((block, remaining)) = path.last_mut() {
            match remaining.find(|edge| seen.insert(edge.target)) {
                Some(edge) => path.push((edge.target, edges(edge.target))),
                None => {
                    order.push(*block);
                    path.pop();
                }
            }
        }
        order.reverse();
        order
    }
}

//! Turns block parameters into LLVM's phis, which choose by the block that control came from.

use cranelift_entity::{EntityRef, SecondaryMap};
use kernlib_ir::{BlockId, Body, Value};

/// The edges of a function as LLVM sees them.
///
/// A phi has one value for each predecessor. So where two edges of a block pass different values to one target, the
/// second takes a detour through a block of its own, after all others.
pub struct Edges<'a> {
    /// The edges into each block: the index of the block that each leaves, and what it passes.
    pub incoming: SecondaryMap<BlockId, Vec<(u64, &'a [Value])>>,
    /// The index of the block that each edge of each block leads to.
    pub targets: SecondaryMap<BlockId, Vec<u64>>,
    /// The index of the block that each detour leads to.
    pub detours: Vec<u64>,
}

impl<'a> Edges<'a> {
    pub fn new(body: &'a Body) -> Self {
        let mut edges = Self { incoming: SecondaryMap::new(), targets: SecondaryMap::new(), detours: Vec::new() };
        let mut last_direct = SecondaryMap::<BlockId, Option<(BlockId, &[Value])>>::new();
        for (source, block) in &body.blocks {
            for edge in block.terminator.edges() {
                let (mut from, mut to) = (source.index() as u64, edge.target.index() as u64);
                if last_direct[edge.target].is_some_and(|(last, args)| last == source && args != &edge.args[..]) {
                    from = (body.blocks.len() + edges.detours.len()) as u64;
                    edges.detours.push(std::mem::replace(&mut to, from));
                } else {
                    last_direct[edge.target] = Some((source, &edge.args));
                }
                edges.incoming[edge.target].push((from, &edge.args));
                edges.targets[source].push(to);
            }
        }
        edges
    }
}

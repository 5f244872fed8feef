//! Turns a tree of `if`s and loops into a control flow graph.

use crate::{Block, BlockId, Body, Edge, Function, Linkage, Node, Region, Terminator, Tree, Value, ValueList};
use cranelift_entity::PrimaryMap;

impl Tree {
    /// The same code as a function named `name`. Its blocks are in source order, so only a loop jumps backward.
    pub fn lower(self, name: impl Into<String>, linkage: Linkage) -> Function {
        let signature = self.signature();
        let mut blocks = Blocks::default();
        blocks.open(&self.params);
        let (last, results) = blocks.append(self.body);
        blocks.close(last, Terminator::Return(results));
        let body = Body { values: self.values, blocks: blocks.0, ..Body::default() };
        Function { name: name.into(), signature, linkage, body: Some(body), ..Function::default() }
    }
}

/// The blocks so far. Code is added to the last.
#[derive(Default)]
struct Blocks(PrimaryMap<BlockId, Block>);

impl Blocks {
    fn open(&mut self, params: &[Value]) -> BlockId {
        self.0.push(Block { params: params.to_vec(), ..Block::default() })
    }

    fn close(&mut self, block: BlockId, terminator: Terminator) {
        self.0[block].terminator = terminator;
    }

    fn current(&self) -> BlockId {
        BlockId::from_u32(self.0.len() as u32 - 1)
    }

    /// Gives the block in which `region` ends, and what it yields.
    fn append(&mut self, region: Region) -> (BlockId, ValueList) {
        for node in region.nodes {
            let before = self.current();
            match node {
                Node::Inst(inst) => self.0[before].insts.push(inst),
                Node::If { condition, rare, arms, results } => {
                    let arms = arms.map(|arm| (self.open(&[]), self.append(arm)));
                    let after = self.open(&results);
                    let edges = arms.map(|(first, (last, yields))| {
                        self.close(last, Terminator::Jump(Edge::new(after, &yields)));
                        Edge::new(first, &[])
                    });
                    self.close(before, Terminator::Branch { condition, rare, edges });
                }
                Node::Loop { state, initial, test, step } => {
                    let header = self.open(&state);
                    let (test_end, condition) = self.append(test);
                    let step_start = self.open(&[]);
                    let (step_end, next) = self.append(step);
                    let edges = [Edge::new(step_start, &[]), Edge::new(self.open(&[]), &[])];
                    self.close(before, Terminator::Jump(Edge::new(header, &initial)));
                    self.close(test_end, Terminator::Branch { condition: condition[0], rare: false, edges });
                    self.close(step_end, Terminator::Jump(Edge::new(header, &next)));
                }
            }
        }
        (self.current(), region.yields)
    }
}

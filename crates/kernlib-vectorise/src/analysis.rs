//! Where lanes may part, and which values differ between them.
//!
//! While a gang runs one block, some of its lanes may wait at later ones. A value has one home for all lanes, so one
//! that is written while waiting lanes still need it is *contested*: it must be a vector, and be written under the mask.
//! That one rule covers the values that meet after an `if` and those that leave a loop at different times.

use crate::schedule::predecessors;
use crate::shape::{self, Shape};
use cranelift_entity::SecondaryMap;
use kernlib_ir::{Block, BlockId, Body, Op, Terminator, Value};
use std::collections::BTreeSet;

pub type Blocks = BTreeSet<BlockId>;

pub struct Analysis<'a> {
    pub body: &'a Body,
    pub lanes: u16,
    /// The values that are still needed at the start of each block, other than its parameters.
    pub live: SecondaryMap<BlockId, BTreeSet<Value>>,
    /// Where other lanes may wait while each block runs.
    pub waiting: SecondaryMap<BlockId, Blocks>,
    shapes: SecondaryMap<Value, Option<Shape>>,
    has_changed: bool,
}

impl<'a> Analysis<'a> {
    /// That of a scheduled `body`, for gangs of `lanes`.
    pub fn new(body: &'a Body, lanes: u16) -> Self {
        let (waiting, shapes) = Default::default();
        let mut analysis = Self { body, lanes, live: liveness(body), waiting, shapes, has_changed: true };
        for (value, data) in &body.values.0 {
            analysis.shapes[value] = data.constant.map(|_| Shape::Uniform);
        }
        body.blocks[Body::ENTRY].params.iter().for_each(|&param| analysis.widen(param, Shape::Uniform));
        while std::mem::take(&mut analysis.has_changed) {
            body.blocks.keys().for_each(|block| analysis.visit(block));
        }
        analysis
    }

    pub fn shape(&self, value: Value) -> Shape {
        self.shapes[value].unwrap_or(Shape::Uniform)
    }

    /// Whether lanes may leave `block` by different edges.
    pub fn diverges(&self, block: BlockId) -> bool {
        let terminator = &self.body.blocks[block].terminator;
        matches!(*terminator, Terminator::Branch { condition, .. } if self.shape(condition) != Shape::Uniform)
    }

    /// Where other lanes may wait while some leave `block` by its edge at `index`.
    pub fn others(&self, block: BlockId, index: usize) -> Blocks {
        let sibling = self.diverges(block).then(|| self.body.blocks[block].terminator.edges()[1 - index].target);
        self.waiting[block].iter().copied().chain(sibling).collect()
    }

    /// Whether lanes that wait at `others` may need `value`.
    pub fn is_contested(&self, value: Value, others: &Blocks) -> bool {
        others.iter().any(|&block| self.live[block].contains(&value) || self.body.blocks[block].params.contains(&value))
    }

    fn visit(&mut self, id: BlockId) {
        let block = &self.body.blocks[id];
        for inst in &block.insts {
            let args: Option<Vec<Shape>> = inst.args.iter().map(|&arg| self.shapes[arg]).collect();
            if let (Some(args), Some(&result)) = (args, inst.results.first()) {
                let (shape, _) = shape::of_result(inst, &self.body.values, &args, self.lanes);
                self.widen(result, if self.is_contested(result, &self.waiting[id]) { Shape::Varying } else { shape });
            }
        }
        // No lane may have come here after all.
        self.go_on(self.waiting[id].clone());
        if ends_at_barrier(block) {
            return;
        }
        for (index, edge) in block.terminator.edges().iter().enumerate() {
            let mut others = self.others(id, index);
            for (&param, &arg) in self.body.blocks[edge.target].params.iter().zip(&edge.args) {
                let shape = if self.is_contested(param, &others) { Some(Shape::Varying) } else { self.shapes[arg] };
                shape.into_iter().for_each(|shape| self.widen(param, shape));
            }
            others.insert(edge.target);
            self.go_on(others);
        }
    }

    /// Notes that the first of `blocks` may run while lanes wait at the others.
    fn go_on(&mut self, mut blocks: Blocks) {
        if let Some(next) = blocks.pop_first() {
            blocks.into_iter().for_each(|block| self.has_changed |= self.waiting[next].insert(block));
        }
    }

    fn widen(&mut self, value: Value, shape: Shape) {
        let joined = self.shapes[value].map_or(shape, |old| old.join(shape));
        self.has_changed |= self.shapes[value].replace(joined) != Some(joined);
    }
}

/// If so, all lanes are here, and go on together along its one edge, which has no arguments.
pub fn ends_at_barrier(block: &Block) -> bool {
    block.insts.last().is_some_and(|inst| matches!(inst.op, Op::Barrier(_)))
}

pub fn definitions(block: &Block) -> impl Iterator<Item = Value> {
    block.params.iter().chain(block.insts.iter().flat_map(|inst| &inst.results)).copied()
}

fn liveness(body: &Body) -> SecondaryMap<BlockId, BTreeSet<Value>> {
    let predecessors = predecessors(body, &body.blocks.keys().collect::<Vec<_>>());
    let mut homes: SecondaryMap<Value, Option<BlockId>> = SecondaryMap::new();
    let mut needs = Vec::new();
    for (id, block) in &body.blocks {
        definitions(block).for_each(|value| homes[value] = Some(id));
        let passed = block.terminator.edges().iter().flat_map(|edge| &edge.args);
        needs.extend(block.insts.iter().flat_map(|inst| &inst.args).chain(passed).map(|&value| (id, value)));
        if let Terminator::Branch { condition, .. } = block.terminator {
            needs.push((id, condition));
        }
    }
    let mut live: SecondaryMap<BlockId, BTreeSet<Value>> = SecondaryMap::new();
    while let Some((block, value)) = needs.pop() {
        if homes[value].is_some_and(|home| home != block) && live[block].insert(value) {
            needs.extend(predecessors[block].iter().map(|&(predecessor, _)| (predecessor, value)));
        }
    }
    live
}

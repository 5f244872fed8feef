//! Where lanes may part, and which values differ between them.
//!
//! While a gang runs one block, some of its lanes may wait at later ones. A value has one home for all lanes, so one
//! that is written while waiting lanes still need it is *contested*: it must be a vector, and be written under the mask.
//! That one rule covers the values that meet after an `if` and those that leave a loop at different times.

use crate::Result;
use crate::gangs::Gangs;
use crate::graph::{Blocks, Live, ends_at_barrier, liveness};
use crate::shape::{self, Shape, UNIFORM};
use cranelift_entity::SecondaryMap;
use kernlib_ir::builder::instructions;
use kernlib_ir::{BlockId, Body, Op, Terminator, Value};
use rustc_hash::FxHashSet;

pub struct Analysis<'a> {
    pub body: &'a Body,
    pub gangs: Gangs,
    pub live: Live,
    /// The addresses of the private variables.
    pub variables: FxHashSet<Value>,
    /// Where other lanes may wait while each block runs.
    pub waiting: SecondaryMap<BlockId, Blocks>,
    shapes: SecondaryMap<Value, Option<Shape>>,
    /// The block of each parameter.
    takers: SecondaryMap<Value, Option<BlockId>>,
    has_changed: bool,
}

impl<'a> Analysis<'a> {
    /// That of a scheduled `body`, whose parameters have the shape `arguments`.
    pub fn new(body: &'a Body, gangs: Gangs, arguments: Shape) -> Result<Self> {
        let (waiting, shapes, takers) = Default::default();
        let allocations = instructions(body).filter(|inst| matches!(inst.op, Op::Allocate { .. }));
        let (live, variables) = (liveness(body)?, allocations.map(|inst| inst.results[0]).collect());
        let mut analysis = Self { body, gangs, live, variables, waiting, shapes, takers, has_changed: true };
        for (value, data) in &body.values.0 {
            analysis.shapes[value] = data.constant.map(|_| body.values.bits(value).map_or(UNIFORM, Shape::of_constant));
        }
        for (id, block) in &body.blocks {
            block.params.iter().for_each(|&param| analysis.takers[param] = Some(id));
        }
        body.blocks[Body::ENTRY].params.iter().for_each(|&param| analysis.widen(param, arguments.clone()));
        while std::mem::take(&mut analysis.has_changed) {
            body.blocks.keys().for_each(|block| analysis.visit(block));
        }
        Ok(analysis)
    }

    pub fn shape(&self, value: Value) -> &Shape {
        self.shapes[value].as_ref().expect("control reaches every block")
    }

    /// Whether lanes may leave `block` by different edges.
    pub fn diverges(&self, block: BlockId) -> bool {
        let terminator = &self.body.blocks[block].terminator;
        matches!(*terminator, Terminator::Branch { condition, .. } if !self.shape(condition).is_uniform())
    }

    /// Whether they do so by their own data, and so in most gangs.
    pub fn scatters(&self, block: BlockId) -> bool {
        let terminator = &self.body.blocks[block].terminator;
        matches!(*terminator, Terminator::Branch { condition, rare: false, .. } if self.shape(condition).likely().is_none())
    }

    /// Where other lanes may wait while some leave `block` by its edge at `index`.
    pub fn others(&self, block: BlockId, index: usize) -> Blocks {
        let sibling = self.diverges(block).then(|| self.body.blocks[block].terminator.edges()[1 - index].target);
        self.waiting[block].iter().copied().chain(sibling).collect()
    }

    /// Whether lanes that wait at `others` may need `value`.
    pub fn is_contested(&self, value: Value, others: &Blocks) -> bool {
        others.iter().any(|&block| self.is_needed_at(value, block))
    }

    pub fn is_needed_at(&self, value: Value, block: BlockId) -> bool {
        self.takers[value] == Some(block) || self.live[block].contains(&value)
    }

    fn visit(&mut self, id: BlockId) {
        let block = &self.body.blocks[id];
        for inst in &block.insts {
            let args: Option<Vec<&Shape>> = inst.args.iter().map(|&arg| self.shapes[arg].as_ref()).collect();
            let Some(args) = args.filter(|_| !inst.results.is_empty()) else { continue };
            let shape = shape::of_result(inst, &self.body.values, &args, self.gangs);
            for &result in &inst.results {
                let is_contested = self.is_contested(result, &self.waiting[id]);
                self.widen(result, if is_contested { shape.contested() } else { shape.clone() });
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
                let Some(shape) = &self.shapes[arg] else { continue };
                self.widen(param, if self.is_contested(param, &others) { shape.contested() } else { shape.clone() });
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
        let joined = Some(self.shapes[value].as_ref().map_or(shape.clone(), |old| old.join(&shape)));
        self.has_changed |= self.shapes[value] != joined;
        self.shapes[value] = joined;
    }
}

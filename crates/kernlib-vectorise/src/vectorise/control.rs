//! Control flow. Of the blocks at which lanes may wait, the first runs next, unless its mask turns out to be empty.
//! So a uniform branch stays a branch, and a divergent one becomes masks.

use super::lanes::Lanes;
use super::{FINISHED, Region};
use crate::analysis::{Blocks, ends_at_barrier};
use kernlib_ir::builder::I64;
use kernlib_ir::{Binary, BlockId, Build, Comparison, Constant, Edge, Terminator, Value};

/// The ways into the code of a block.
#[derive(Clone, Copy)]
pub struct Labels {
    /// For when no lane may be waiting there.
    check: BlockId,
    run: BlockId,
}

impl Region<'_, '_> {
    /// Adds the code of all its blocks.
    pub fn write(mut self, start: BlockId) {
        let (blocks, body) = (self.blocks.clone(), self.k.analysis.body);
        self.labels =
            blocks.iter().map(|&id| (id, Labels { check: self.k.b.block(), run: self.k.b.block() })).collect();
        self.restore(start);
        self.k.b.jump(self.labels[&start].run, &[]);
        let rare_target = |&id: &BlockId| match &body.blocks[id].terminator {
            Terminator::Branch { rare: true, edges, .. } => Some(edges[0].target),
            _ => None,
        };
        let rare: Blocks = blocks.iter().filter_map(rare_target).collect();
        for id in blocks {
            self.check(id, rare.contains(&id));
            self.run(id);
        }
    }

    /// The first of `blocks` that lanes can reach in this region.
    fn first_of(&self, blocks: &Blocks) -> Option<BlockId> {
        blocks.iter().copied().find(|block| self.blocks.contains(block))
    }

    /// The variable for the lanes that wait at `block`. There is none if all lanes come there together.
    fn pending(&mut self, block: BlockId) -> Option<Value> {
        self.first_of(&self.k.analysis.waiting[block])?;
        if !self.pending.contains_key(&block) {
            let variable = self.variable(self.k.b.ty(self.alive), Constant::Bits(0));
            self.pending.insert(block, variable);
        }
        Some(self.pending[&block])
    }

    fn check(&mut self, id: BlockId, is_rare: bool) {
        let (analysis, Labels { check, run }) = (self.k.analysis, self.labels[&id]);
        self.k.b.current = check;
        let (Some(pending), Some(next)) = (self.pending(id), self.first_of(&analysis.waiting[id])) else {
            return self.k.b.jump(run, &[]);
        };
        let mask = self.k.b.load(pending, self.k.b.ty(self.alive));
        let bits = self.k.mask_bits(mask);
        let has_lanes = self.k.b.compare_with(Comparison::Ne, bits, 0);
        self.k.b.leave_if(has_lanes, is_rare, Edge::new(run, &[]));

        let block = &analysis.body.blocks[id];
        let results = block.insts.iter().flat_map(|inst| &inst.results).filter(|&&result| self.k.is_kept(result));
        let passed = block.terminator.edges().iter().flat_map(|edge| &analysis.body.blocks[edge.target].params);
        let unneeded = results.chain(passed).filter(|&&value| !analysis.is_contested(value, &analysis.waiting[id]));
        unneeded.copied().collect::<Vec<_>>().into_iter().for_each(|value| self.forget(value));
        self.k.b.jump(self.labels[&next].check, &[]);
    }

    fn run(&mut self, id: BlockId) {
        let (analysis, mask_type) = (self.k.analysis, self.k.b.ty(self.alive));
        self.k.b.current = self.labels[&id].run;
        self.at_hand.clear();
        self.mask = self.alive;
        if let Some(pending) = self.pending(id) {
            self.mask = self.k.b.load(pending, mask_type);
            let none = self.k.b.constant(mask_type, 0);
            self.k.b.store(pending, none);
        }
        let block = &analysis.body.blocks[id];
        let mut rest = &block.insts[..];
        while let Some(step) = rest.split_off(..self.cell_at(rest).unwrap_or(1)) {
            match step {
                [inst] => self.instruction(inst),
                _ => self.cell(step),
            }
            for &result in step.iter().flat_map(|inst| &inst.results) {
                if self.k.is_kept(result) {
                    let mask = analysis.is_contested(result, &analysis.waiting[id]).then_some(self.mask);
                    self.assign(result, self.at_hand[&result], mask);
                }
            }
        }

        // One edge may overwrite what the other passes.
        let read = |edge: &Edge| edge.args.iter().map(|&arg| self.read(arg)).collect();
        let args: Vec<Vec<Lanes>> = block.terminator.edges().iter().map(read).collect();
        match block.terminator {
            Terminator::Jump(ref edge) if ends_at_barrier(block) => self.barrier(edge.target),
            Terminator::Jump(_) => self.follow(id, 0, &args[0]),
            Terminator::Branch { condition, rare, .. } => match self.read(condition) {
                Lanes::Uniform(condition) => {
                    let arms = [self.k.b.block(), self.k.b.block()];
                    self.k.b.branch(condition, rare, arms);
                    for (index, arm) in arms.into_iter().enumerate() {
                        self.k.b.current = arm;
                        self.follow(id, index, &args[index]);
                    }
                }
                condition => self.part(id, condition, &args),
            },
            _ => self.leave(FINISHED),
        }
    }

    /// Sends all running lanes along one edge.
    fn follow(&mut self, from: BlockId, index: usize, args: &[Lanes]) {
        let target = self.send(from, index, args, self.mask);
        let earlier = self.first_of(&self.k.analysis.waiting[from]).filter(|&block| block < target);
        self.k.b.jump(earlier.map_or(self.labels[&target].run, |block| self.labels[&block].check), &[]);
    }

    /// Sends each running lane along the edge that its `condition` chooses.
    fn part(&mut self, from: BlockId, condition: Lanes, args: &[Vec<Lanes>]) {
        let holds = self.k.vector(condition);
        let holds = self.k.narrow(self.mask, holds);
        let masks = [holds, self.k.b.binary(Binary::Xor, self.mask, holds)];
        let target = self.send(from, 0, &args[0], masks[0]).min(self.send(from, 1, &args[1], masks[1]));
        let next = self.first_of(&self.k.analysis.waiting[from]).map_or(target, |block| block.min(target));
        self.k.b.jump(self.labels[&next].check, &[]);
    }

    /// Lets the lanes of `mask` wait at the target of an edge, which it gives.
    fn send(&mut self, from: BlockId, index: usize, args: &[Lanes], mut mask: Value) -> BlockId {
        let analysis = self.k.analysis;
        let (target, others) =
            (analysis.body.blocks[from].terminator.edges()[index].target, analysis.others(from, index));
        for (&param, &arg) in analysis.body.blocks[target].params.iter().zip(args) {
            self.assign(param, arg, analysis.is_contested(param, &others).then_some(mask));
        }
        if let Some(pending) = self.pending(target) {
            if others.contains(&target) {
                let earlier = self.k.b.load(pending, self.k.b.ty(mask));
                mask = self.k.b.binary(Binary::Or, earlier, mask);
            }
            self.k.b.store(pending, mask);
        }
        target
    }

    fn barrier(&mut self, next: BlockId) {
        let [present, alive] = [self.mask, self.alive].map(|mask| self.k.mask_bits(mask));
        let some_are_absent = self.k.b.compare(Comparison::Ne, present, alive);
        self.k.b.leave_if(some_are_absent, true, Edge::new(self.k.failed, &[]));
        self.save(next);
        self.leave(next.as_u32().into());
    }

    fn leave(&mut self, reached: u64) {
        let reached = self.k.b.constant(I64, reached);
        self.k.b.jump(self.epilogue, &[reached]);
    }
}

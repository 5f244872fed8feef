//! Control flow. Of the blocks at which lanes may wait, the first runs next, unless its mask turns out to be empty.
//! So a uniform branch stays a branch, and a divergent one becomes masks.

use super::Widener;
use super::lanes::Mask;
use crate::access::{Step, steps};
use crate::graph::{Blocks, ends_at_barrier};
use crate::tidy::is_pure;
use cranelift_entity::SecondaryMap;
use kernlib_ir::{Binary, Block, BlockId, Body, Build, Comparison, Constant, Edge, Terminator, Value};

/// The most instructions that cost less than asking whether any lane needs them.
const SHORT_BLOCK: usize = 8;

/// The ways into the code of a block.
#[derive(Clone, Copy)]
pub struct Labels {
    /// For when no lane may be waiting there.
    check: BlockId,
    run: BlockId,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Variable {
    /// The base or the vector of a value.
    Home(Value),
    /// The [`Mask`] of the lanes that wait at a block.
    Bits(BlockId),
    Lanes(BlockId),
}

impl Widener<'_, '_> {
    /// Adds the code of all blocks.
    pub(super) fn blocks(&mut self) {
        let body = self.analysis.body;
        self.labels = body.blocks.keys().map(|_| Labels { check: self.b.block(), run: self.b.block() }).collect();
        self.b.jump(self.labels[Body::ENTRY].run, &[]);
        let rare_target = |block: &Block| match &block.terminator {
            Terminator::Branch { rare: true, edges, .. } => Some(edges[0].target),
            _ => None,
        };
        let rare: Blocks = body.blocks.values().filter_map(rare_target).collect();
        for (id, block) in &body.blocks {
            let is_short = block.insts.len() <= SHORT_BLOCK && block.insts.iter().all(|inst| is_pure(&inst.op));
            let goes_forward = matches!(&block.terminator, Terminator::Jump(edge) if edge.target > id);
            let may_be_empty = is_short && goes_forward && !rare.contains(&id);
            self.check(id, may_be_empty, rare.contains(&id));
            self.block(id, may_be_empty);
        }
    }

    /// Gives the finished body. A variable holds nothing where no lane needs it, so that it takes no register there.
    pub(super) fn define_variables(mut self) -> Body {
        let (analysis, mut sources) = (self.analysis, SecondaryMap::new());
        for (id, labels) in &self.labels {
            (sources[labels.check], sources[labels.run]) = (Some(id), Some(id));
        }
        self.variables.finish(&mut self.b.body, |label, variable| {
            let mut places = [sources[label]?].into_iter().chain(analysis.waiting[sources[label]?].iter().copied());
            match variable {
                Variable::Home(value) => {
                    places.all(|at| !analysis.is_needed_at(value, at)).then_some(Constant::Undefined)
                }
                Variable::Bits(block) | Variable::Lanes(block) => {
                    places.all(|at| at != block).then_some(Constant::Bits(0))
                }
            }
        });
        self.b.body
    }

    pub(super) fn read_variable(&mut self, variable: Variable) -> Value {
        let ty = match variable {
            Variable::Home(value) => self.type_of(value),
            Variable::Bits(_) => self.b.ty(self.alive.bits),
            Variable::Lanes(_) => self.b.ty(self.alive.lanes),
        };
        self.variables.read(&mut self.b, variable, ty)
    }

    fn waiting_at(&mut self, block: BlockId) -> Mask {
        Mask { bits: self.read_variable(Variable::Bits(block)), lanes: self.read_variable(Variable::Lanes(block)) }
    }

    fn let_wait(&mut self, block: BlockId, mask: Mask) {
        self.variables.write(&self.b, Variable::Bits(block), mask.bits);
        self.variables.write(&self.b, Variable::Lanes(block), mask.lanes);
    }

    /// Writes the home of `value`: in the lanes of `mask` if there is one, and else in all.
    fn assign(&mut self, value: Value, mut held: Value, mask: Option<Mask>) {
        if let Some(mask) = mask {
            let old = self.read_variable(Variable::Home(value));
            held = self.blend(mask.lanes, held, old);
        }
        self.variables.write(&self.b, Variable::Home(value), held);
    }

    fn check(&mut self, id: BlockId, may_be_empty: bool, is_rare: bool) {
        let Labels { check, run } = self.labels[id];
        self.b.current = check;
        let Some(&next) = self.analysis.waiting[id].first().filter(|_| !may_be_empty) else {
            return self.b.jump(run, &[]);
        };
        let bits = self.read_variable(Variable::Bits(id));
        let has_lanes = self.b.compare_with(Comparison::Ne, bits, 0);
        self.b.branch(has_lanes, is_rare, [run, self.labels[next].check]);
    }

    fn block(&mut self, id: BlockId, may_be_empty: bool) {
        let (analysis, block) = (self.analysis, &self.analysis.body.blocks[id]);
        self.b.current = self.labels[id].run;
        self.at_hand.clear();
        self.notes.prefetched.clear();
        self.mask = if analysis.waiting[id].is_empty() { self.alive } else { self.waiting_at(id) };
        let [bits, lanes] = [self.mask.bits, self.mask.lanes].map(|form| self.b.constant(self.b.ty(form), 0));
        self.let_wait(id, Mask { bits, lanes });
        for step in steps(analysis, block) {
            self.notes.temporaries_in_use = 0;
            let results = match step {
                Step::Other(inst) => self.instruction(inst),
                Step::Access(cell) if cell.is_store() => self.store(&cell),
                Step::Access(cell) => self.load(&cell),
            };
            for (result, held) in results {
                self.at_hand.insert(result, held);
                if self.kept.contains(&result) {
                    self.assign(
                        result,
                        held,
                        analysis.is_contested(result, &analysis.waiting[id]).then_some(self.mask),
                    );
                }
            }
        }

        // One edge may overwrite what the other passes.
        let args: Vec<Vec<Value>> = block.terminator.edges().iter().map(|edge| self.passed(edge)).collect();
        match block.terminator {
            Terminator::Jump(ref edge) if ends_at_barrier(block) => self.b.jump(self.labels[edge.target].run, &[]),
            Terminator::Jump(_) if may_be_empty => {
                let target = self.send(id, 0, &args[0], self.mask);
                self.go_on(id, target);
            }
            Terminator::Jump(_) => self.follow(id, 0, &args[0]),
            Terminator::Branch { condition, .. } if analysis.diverges(id) => {
                let condition = self.vector(condition);
                let condition = self.mask_of(condition);
                let holds = self.combine(Binary::And, self.mask, condition);
                let fails = self.combine(Binary::Xor, self.mask, holds);
                let target = self.send(id, 0, &args[0], holds).min(self.send(id, 1, &args[1], fails));
                self.go_on(id, target);
            }
            Terminator::Branch { condition, rare, .. } => {
                let (condition, arms) = (self.read(condition), [self.b.block(), self.b.block()]);
                self.b.branch(condition, rare, arms);
                for (index, arm) in arms.into_iter().enumerate() {
                    self.b.current = arm;
                    self.follow(id, index, &args[index]);
                }
            }
            Terminator::Return(ref results) => {
                let results = results.iter().map(|&result| self.vector(result)).collect();
                self.b.end(Terminator::Return(results));
            }
            _ => unreachable!("the kernel is prepared"),
        }
    }

    fn passed(&mut self, edge: &Edge) -> Vec<Value> {
        let analysis = self.analysis;
        let pass = |(&param, &arg)| {
            let held = self.read(arg);
            self.conform(param, held, analysis.shape(arg))
        };
        analysis.body.blocks[edge.target].params.iter().zip(&edge.args).map(pass).collect()
    }

    /// Sends all running lanes, of which there are some, along one edge.
    fn follow(&mut self, from: BlockId, index: usize, args: &[Value]) {
        let target = self.send(from, index, args, self.mask);
        match self.analysis.waiting[from].first() {
            Some(&earlier) if earlier < target => self.go_on(from, target),
            _ => self.b.jump(self.labels[target].run, &[]),
        }
    }

    /// Goes to the first block at which lanes may wait, now that some may at `target`.
    fn go_on(&mut self, from: BlockId, target: BlockId) {
        let next = self.analysis.waiting[from].first().map_or(target, |&block| block.min(target));
        self.b.jump(self.labels[next].check, &[]);
    }

    /// Lets the lanes of `mask` wait at the target of an edge, which it gives.
    fn send(&mut self, from: BlockId, index: usize, args: &[Value], mut mask: Mask) -> BlockId {
        let analysis = self.analysis;
        let (target, others) =
            (analysis.body.blocks[from].terminator.edges()[index].target, analysis.others(from, index));
        for (&param, &arg) in analysis.body.blocks[target].params.iter().zip(args) {
            self.assign(param, arg, analysis.is_contested(param, &others).then_some(mask));
        }
        if others.contains(&target) {
            let earlier = self.waiting_at(target);
            mask = self.combine(Binary::Or, earlier, mask);
        }
        self.let_wait(target, mask);
        target
    }

    /// Ends a gang of which some lanes do not run.
    pub(super) fn demand_all_lanes(&mut self) {
        if self.mask.bits != self.alive.bits {
            let (some_are_absent, end) =
                (self.b.compare(Comparison::Ne, self.mask.bits, self.alive.bits), self.b.block());
            self.b.leave_if(some_are_absent, true, Edge::new(end, &[]));
        }
    }
}

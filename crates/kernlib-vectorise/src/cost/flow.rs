//! How often each block of a [scheduled](crate::schedule) body runs, and what that adds up to.

use crate::graph::{depths, ends_at_barrier};
use cranelift_entity::SecondaryMap;
use kernlib_ir::builder::{instructions, signed, width};
use kernlib_ir::{Binary, BlockId, Body, Inst, Op, Terminator, Value};
use rustc_hash::FxHashMap;

/// How often a loop goes round if nothing tells, and at most.
const USUAL_ROUNDS: f32 = 16.0;
const MAX_ROUNDS: f32 = 64.0;

/// Deeper loops are taken to be no busier.
const MAX_WEIGHT: f32 = 1e12;

/// How many cycles' work a processor looks ahead. Less overlaps with what comes next.
const WINDOW: f32 = 60.0;

/// How often each block runs, for each time that the body does.
pub struct Flow<'a> {
    body: &'a Body,
    /// The rounds of the loops around it, all multiplied.
    rounds: SecondaryMap<BlockId, f32>,
    /// The share of those rounds in which it runs.
    pub shares: SecondaryMap<BlockId, f32>,
    /// The last block of the loop that each starts.
    latches: FxHashMap<BlockId, BlockId>,
}

impl<'a> Flow<'a> {
    /// `scatters` tells of a block whether it parts the lanes by their own data, so that a gang takes both its edges.
    pub fn new(body: &'a Body, scatters: impl Fn(BlockId) -> bool) -> Self {
        let (depths, definitions) =
            (depths(body), instructions(body).flat_map(|it| it.results.first().map(|&result| (result, it))).collect());
        let mut latches = FxHashMap::default();
        for (id, block) in &body.blocks {
            latches
                .extend(block.terminator.edges().iter().filter(|edge| edge.target <= id).map(|edge| (edge.target, id)));
        }
        let (mut rounds, mut shares) = (SecondaryMap::new(), SecondaryMap::<BlockId, f32>::new());
        let mut open: Vec<(BlockId, f32)> = Vec::new();
        shares[Body::ENTRY] = 1.0;
        for (id, block) in &body.blocks {
            open.retain(|&(latch, _)| latch >= id);
            let outside = open.last().map_or(1.0, |&(_, rounds)| rounds);
            if let Some(&latch) = latches.get(&id) {
                let own = Loop { body, definitions: &definitions, header: id, latch }.rounds(&scatters);
                open.push((latch, (outside * own).min(MAX_WEIGHT)));
            }
            (rounds[id], shares[id]) = (open.last().map_or(1.0, |&(_, rounds)| rounds), shares[id].min(1.0));

            let edges = block.terminator.edges();
            let leaves =
                |to: BlockId| depths[to] < depths[id] || matches!(body.blocks[to].terminator, Terminator::Return(_));
            for (index, edge) in edges.iter().enumerate().filter(|(_, edge)| edge.target > id) {
                let odds: f32 = match block.terminator {
                    Terminator::Branch { rare: true, .. } => [0.001, 1.0][index],
                    Terminator::Branch { .. } if !edges.iter().any(|edge| leaves(edge.target)) => {
                        // The code of an `if` comes first, and runs more often than not.
                        let odds: f32 = if edge.target <= edges[1 - index].target { 0.7 } else { 0.3 };
                        if scatters(id) { odds.sqrt() } else { odds }
                    }
                    _ => 1.0,
                };
                shares[edge.target] += shares[id] * odds;
            }
        }
        Self { body, rounds, shares, latches }
    }

    pub fn is_in_loop(&self, block: BlockId) -> bool {
        self.rounds[block] > 1.0
    }

    /// How often `block` runs.
    pub fn weight(&self, block: BlockId) -> f32 {
        self.rounds[block] * self.shares[block]
    }

    /// The cycles of the body, from those of each block's `work` and each instruction's `latency`.
    ///
    /// A loop takes at least as long as the chain of instructions from one round to the next, and a long block as long as
    /// its own longest chain.
    pub fn total(&self, work: impl Fn(BlockId) -> f32, latency: impl Fn(&Inst) -> f32) -> f32 {
        let (mut sum, mut sums_before) = (0.0, SecondaryMap::<BlockId, f32>::new());
        // For a value that depends on the state of a loop: the loop's first block, and the cycles from there.
        let mut chains = SecondaryMap::<Value, Option<(BlockId, f32)>>::new();
        let longer = |one: Option<(BlockId, f32)>, other| if one < other { other } else { one };
        for (id, block) in &self.body.blocks {
            let (mut ready, mut longest) = (FxHashMap::<Value, f32>::default(), 0.0_f32);
            block.params.iter().filter(|_| self.latches.contains_key(&id)).for_each(|&it| chains[it] = Some((id, 0.0)));
            for inst in &block.insts {
                // What a counter loads is no part of the counter's own chain.
                let links = inst.args.iter().filter(|_| !matches!(inst.op, Op::Load { .. }));
                let chain = links.map(|&arg| chains[arg]).fold(None, longer);
                let end =
                    latency(inst) + inst.args.iter().filter_map(|arg| ready.get(arg).copied()).fold(0.0, f32::max);
                for &result in &inst.results {
                    chains[result] = chain.map(|(start, cycles)| (start, cycles + latency(inst) * self.shares[id]));
                    ready.insert(result, end);
                }
                longest = longest.max(end);
            }
            sums_before[id] = sum;
            let work = work(id);
            sum += self.weight(id) * work.hypot(longest * (work / WINDOW).min(1.0));
            for edge in block.terminator.edges() {
                let passed = self.body.blocks[edge.target].params.iter().zip(&edge.args);
                if edge.target > id {
                    passed.for_each(|(&param, &arg)| chains[param] = longer(chains[param], chains[arg]));
                } else {
                    let own = passed.filter_map(|(_, &arg)| chains[arg]).filter(|&(start, _)| start == edge.target);
                    let round = own.fold(0.0, |most, (_, cycles)| cycles.max(most));
                    sum = sum.max(sums_before[edge.target] + self.rounds[id] * round);
                }
            }
        }
        sum
    }
}

struct Loop<'a> {
    body: &'a Body,
    definitions: &'a FxHashMap<Value, &'a Inst>,
    header: BlockId,
    latch: BlockId,
}

impl Loop<'_> {
    fn rounds(&self, scatters: impl Fn(BlockId) -> bool) -> f32 {
        let blocks = self.header..=self.latch;
        let exit = |id: BlockId| match &self.body.blocks[id].terminator {
            Terminator::Branch { condition, edges, .. } if edges.iter().any(|it| !blocks.contains(&it.target)) => {
                Some((id, *condition))
            }
            _ => None,
        };
        let members = || (self.header.as_u32()..=self.latch.as_u32()).map(BlockId::from_u32);
        let exits: Vec<(BlockId, Value)> = members().filter_map(exit).collect();
        let goes_in_step = members().any(|id| ends_at_barrier(&self.body.blocks[id]));
        let is_scattered = !goes_in_step && exits.iter().any(|&(id, _)| scatters(id));
        let tests = || exits.iter().filter_map(|(_, condition)| self.definitions.get(condition));
        let is_atomic = |arg: &Value| self.definitions.get(arg).is_some_and(|inst| matches!(inst.op, Op::Atomic(..)));
        if tests().any(|test| test.args.iter().any(is_atomic)) {
            // It tries again. Lanes that share an address get in each other's way.
            return if is_scattered { 4.0 } else { 1.0 };
        }
        let counted = tests().filter_map(|test| self.count(test)).reduce(f32::min);
        // A gang goes round until its last lane is done.
        counted.unwrap_or(USUAL_ROUNDS).clamp(1.0, MAX_ROUNDS) * if is_scattered { 1.7 } else { 1.0 }
    }

    /// The rounds until `test` compares a counter with a constant, if the counter starts near zero.
    fn count(&self, test: &Inst) -> Option<f32> {
        let number =
            |value: Value| Some(signed(self.body.values.bits(value)?, width(self.body.values.ty(value))) as f32);
        let limit = number(*test.args.get(1)?).filter(|_| matches!(test.op, Op::Compare(_)))?;
        let step = |inst: &&Inst| (inst.op == Op::Binary(Binary::Add)).then(|| number(inst.args[1])).flatten();
        let stepping = self.body.blocks[self.header].params.iter().position(|&param| param == test.args[0]);
        let next = stepping.map_or(test.args[0], |at| self.next_value(at));
        Some(limit / self.definitions.get(&next).and_then(step)?).filter(|&rounds| rounds > 0.0)
    }

    /// What the header's parameter at `index` gets for the next round, from the block before the latch.
    fn next_value(&self, index: usize) -> Value {
        let before = &self.body.blocks[BlockId::from_u32(self.latch.as_u32() - 1)];
        let edge = before.terminator.edges().iter().find(|edge| edge.target == self.latch);
        edge.map_or(self.body.blocks[self.header].params[index], |edge| edge.args[index])
    }
}

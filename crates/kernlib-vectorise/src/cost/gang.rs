//! The cycles of a gang.

use super::flow::Flow;
use super::{SCALAR, VECTOR, atomic, latency, throughput};
use crate::access::{Cell, Spread, Step, steps};
use crate::analysis::Analysis;
use crate::gangs::Gangs;
use crate::graph::{definitions, ends_at_barrier};
use crate::shape;
use crate::tidy::is_pure;
use kernlib_ir::builder::{instructions, is_division, width};
use kernlib_ir::{Binary, BlockId, Inst, Op, Value};
use rustc_hash::FxHashSet;

/// For each lane.
const GATHER: f32 = 1.4;
const SCATTER: f32 = 2.2;

const GATHER_LATENCY: f32 = 25.0;

/// Those for each of its work-items, if its code has this `analysis`.
pub fn of_gang(analysis: &Analysis) -> f32 {
    let flow = Flow::new(analysis.body, |id| analysis.scatters(id));
    let this = Estimate { analysis, gangs: analysis.gangs, flow, strided: strided(analysis) };
    let latency = |inst: &Inst| match inst.op {
        Op::Load { .. } if analysis.shape(inst.args[1]).likely().is_none() => GATHER_LATENCY,
        _ => latency(inst, analysis.body),
    };
    (3.0 + this.flow.total(|id| this.block(id), latency)) / f32::from(analysis.gangs.lanes)
}

/// Whether it has no loop, and the addresses of each of its accesses are neighbours.
pub fn streams(analysis: &Analysis) -> bool {
    let is_orderly = |step: &Step| match step {
        Step::Access(cell @ Cell { spread: Spread::Fixed(steps), .. }) => cell.is_dense(steps),
        Step::Access(Cell { spread: Spread::Scattered { likely }, .. }) => likely.is_some(),
        _ => true,
    };
    analysis.body.blocks.iter().all(|(id, block)| {
        block.terminator.edges().iter().all(|edge| edge.target > id) && steps(analysis, block).iter().all(is_orderly)
    })
}

/// The values that are made of an id times a number which is only known at the launch.
fn strided(analysis: &Analysis) -> FxHashSet<Value> {
    let mut strided = FxHashSet::default();
    let counts_up = |&arg: &Value| analysis.shape(arg).likely().is_some_and(|stride| stride != 0);
    for inst in instructions(analysis.body).filter(|inst| is_pure(&inst.op)) {
        let starts = inst.op == Op::Binary(Binary::Mul) && analysis.shape(inst.results[0]).likely().is_none();
        if starts && inst.args.iter().any(counts_up) || inst.args.iter().any(|arg| strided.contains(arg)) {
            strided.insert(inst.results[0]);
        }
    }
    strided
}

struct Estimate<'a> {
    analysis: &'a Analysis<'a>,
    gangs: Gangs,
    flow: Flow<'a>,
    strided: FxHashSet<Value>,
}

impl Estimate<'_> {
    fn block(&self, id: BlockId) -> f32 {
        let (analysis, block) = (self.analysis, &self.analysis.body.blocks[id]);
        let step = |step: Step| match step {
            Step::Other(inst) => self.instruction(inst),
            Step::Access(cell) => self.access(&cell, id),
        };
        let edges = block.terminator.edges();
        let control = if analysis.diverges(id) {
            let blends: f32 = edges.iter().flat_map(|edge| &edge.args).map(|&arg| self.registers(arg)).sum();
            1.0 + VECTOR * (2.0 * self.registers_for(4) + blends) + if analysis.scatters(id) { 2.0 } else { 0.0 }
        } else if ends_at_barrier(block) {
            2.0 + analysis.live[edges[0].target].iter().map(|&it| 0.5 * (SCALAR + self.registers(it))).sum::<f32>()
        } else {
            SCALAR
        };
        (steps(analysis, block).into_iter().map(step).sum::<f32>() + control) * self.spilling(id)
    }

    /// Those that so many `bytes` for each lane fill.
    fn registers_for(&self, bytes: u32) -> f32 {
        (bytes * u32::from(self.gangs.lanes)).div_ceil(4 * u32::from(self.gangs.register)) as f32
    }

    fn registers(&self, value: Value) -> f32 {
        let bytes = width(self.analysis.body.values.ty(value)).max(32) / 8;
        if self.analysis.shape(value).is_varying() { self.registers_for(bytes) } else { 0.0 }
    }

    /// How much slower a block gets for those of its own vectors that do not fit the registers. Others are only read.
    fn spilling(&self, id: BlockId) -> f32 {
        let (block, room) = (&self.analysis.body.blocks[id], if self.gangs.has_avx512() { 32.0 } else { 16.0 });
        let (own, edges): (FxHashSet<Value>, _) = (definitions(block).collect(), block.terminator.edges());
        let later = edges.iter().flat_map(|edge| edge.args.iter().chain(&self.analysis.live[edge.target]));
        let mut live: FxHashSet<Value> = later.copied().filter(|value| own.contains(value)).collect();
        let (mut now, mut excess) = (live.iter().map(|&value| self.registers(value)).sum::<f32>(), 0.0);
        for inst in block.insts.iter().rev() {
            now -= inst.results.iter().filter(|it| live.remove(it)).map(|&it| self.registers(it)).sum::<f32>();
            now += inst
                .args
                .iter()
                .filter(|&&it| own.contains(&it) && live.insert(it))
                .map(|&it| self.registers(it))
                .sum::<f32>();
            excess += (1.0 - room / now.max(room)) / block.insts.len() as f32;
        }
        1.0 + 2.0 * excess * excess
    }

    fn instruction(&self, inst: &Inst) -> f32 {
        let (analysis, body, lanes) = (self.analysis, self.analysis.body, f32::from(self.gangs.lanes));
        let shapes = Vec::from_iter(inst.args.iter().map(|&arg| analysis.shape(arg)));
        let registers = inst.args.iter().chain(&inst.results).map(|&value| self.registers(value)).fold(1.0, f32::max);
        let is_spread_out = |&&arg: &&Value| !analysis.shape(arg).is_varying() && body.values.bits(arg).is_none();
        match inst.op {
            Op::Atomic(_, _, scope) => (atomic(scope) + 1.0) * lanes,
            _ if !shape::of_result(inst, &body.values, &shapes, self.gangs).is_varying() => {
                throughput(inst, body) * SCALAR / VECTOR
            }
            Op::Lookup(_) => 0.5 * lanes,
            Op::Binary(op) if is_division(op) && body.values.bits(inst.args[1]).is_none() => 12.0 * registers,
            Op::Binary(Binary::SMulHigh | Binary::UMulHigh) => 2.0 * registers,
            Op::Binary(Binary::Mul) if width(body.values.ty(inst.results[0])) == 64 => 2.0 * registers,
            _ => throughput(inst, body) * registers + SCALAR * inst.args.iter().filter(is_spread_out).count() as f32,
        }
    }

    fn access(&self, cell: &Cell, block: BlockId) -> f32 {
        let (lanes, whole) = (f32::from(self.gangs.lanes), self.registers_for(cell.bytes()));
        let moves = if cell.is_store() { 1.0 } else { 0.5 };
        let parting =
            if cell.word() > cell.size { cell.members.len() as f32 * VECTOR * self.registers_for(4) } else { 0.0 };
        let shuffles = parting + if cell.words() > 1 { 1.2 * whole } else { 0.0 };
        let run = SCALAR + whole * moves + shuffles;
        // Lanes that each go along a row of their own push each other's lines out of the cache.
        let has_rows = self.flow.is_in_loop(block) && !cell.is_own && self.strided.contains(&cell.offset);
        let crowding = if has_rows { (lanes / 8.0).max(1.0) } else { 1.0 };
        let apart = shuffles + crowding * if cell.is_store() { 4.0 + SCATTER * lanes } else { GATHER * lanes };
        match &cell.spread {
            Spread::Same => moves,
            Spread::Fixed(steps) if cell.is_run(steps) => run,
            Spread::Fixed(steps) if cell.is_block(steps) || !cell.is_store() && cell.is_dense(steps) => {
                run + 1.2 * self.registers_for((cell.span(steps) as f32 / lanes).ceil() as u32)
            }
            Spread::Fixed(_) if cell.is_store() => 1.1 * lanes + shuffles,
            Spread::Fixed(_) if cell.words() > 1 => 0.6 * lanes + shuffles,
            &Spread::Scattered { likely: Some(stride) }
                if stride == cell.bytes().into() || stride == 0 && !cell.is_store() =>
            {
                run + 2.0 * self.registers_for(4) + apart * if has_rows { 0.5 } else { 0.15 }
            }
            _ => apart + if cell.word() < 4 { 5.0 * VECTOR * self.registers_for(4) } else { 0.0 },
        }
    }
}

//! The cycles of a work-item that runs alone.

use super::flow::Flow;
use super::{SCALAR, VECTOR, atomic, latency, throughput};
use crate::Result;
use crate::access::{Cell, Spread, Step, steps};
use crate::analysis::Analysis;
use crate::graph::{ends_at_barrier, liveness};
use kernlib_ir::builder::width;
use kernlib_ir::{AddressSpace, BlockId, Body, Cast, Inst, Op, Scalar, Type};

/// What a branch on a work-item's own data loses when it is mispredicted, times how often that is.
const SURPRISE: f32 = 1.0;

/// What an access in a loop loses if the rest of its line is only needed by the next work-item.
const COLUMN: f32 = 3.0;

/// Those of a scheduled `body`. The code of a `gang` tells which of its branches and addresses depend on what.
pub fn of_serial(body: &Body, gang: &Analysis) -> Result<f32> {
    let (live, register) = (liveness(body)?, 32 * u32::from(gang.gangs.register));
    let instruction = |inst: &Inst| {
        let ty = inst.results.first().or(inst.args.last()).map_or(Type::BOOL, |&value| body.values.ty(value));
        let registers = (width(ty) * u32::from(ty.lanes())).div_ceil(register) as f32;
        match inst.op {
            Op::Atomic(_, _, scope) => atomic(scope),
            Op::Load { .. } => 0.4 * registers,
            Op::Store { .. } => 0.8 * registers,
            Op::Offset(_) | Op::Cast(Cast::Truncate | Cast::ZeroExtend | Cast::SignExtend) if ty.lanes() == 1 => 0.05,
            _ if matches!(ty, Type::Scalar(Scalar::Int(_))) => throughput(inst, body) * SCALAR / VECTOR,
            _ => throughput(inst, body) * registers,
        }
    };
    let work = |id: BlockId| {
        let block = &body.blocks[id];
        let waiting = ends_at_barrier(block).then(|| live[block.terminator.edges()[0].target].len());
        block.insts.iter().map(instruction).sum::<f32>() + waiting.map_or(SCALAR, |count| 2.0 + 0.5 * count as f32)
    };
    let flow = Flow::new(gang.body, |_| false);
    let losses = |id: BlockId| {
        let is_column = |step: &&Step| {
            matches!(step, Step::Access(cell @ Cell { spread: Spread::Fixed(steps), .. })
                if cell.is_dense(steps) && gang.body.values.ty(cell.base) == Type::pointer(AddressSpace::Global))
        };
        let columns =
            if flow.is_in_loop(id) { steps(gang, &gang.body.blocks[id]).iter().filter(is_column).count() } else { 0 };
        flow.weight(id) * (COLUMN * columns as f32 + if gang.scatters(id) { SURPRISE } else { 0.0 })
    };
    let losses: f32 = gang.body.blocks.keys().map(losses).sum();
    Ok(Flow::new(body, |_| false).total(work, |inst| latency(inst, body)) + losses)
}

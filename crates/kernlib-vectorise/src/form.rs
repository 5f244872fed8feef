//! A kernel for one number of lanes, and the choice of that number.

use crate::analysis::Analysis;
use crate::gangs::Gangs;
use crate::output::Output;
use crate::shape::{Shape, UNIFORM};
use crate::{Kernel, Result, access, cost, graph, prepare, private, scalarise, schedule, serial, tidy, widen};
use kernlib_ir::{Body, Builder, FunctionId, Module, Op};

/// The most instructions for which gangs wider than a register are worth their time in LLVM.
const MAX_WIDE_KERNEL: usize = 3000;

/// How much quicker a wider gang must seem.
const GAIN: f32 = 1.06;

/// None of its code is wider yet than it was.
pub struct Form {
    pub gangs: Gangs,
    pub arena_size: u64,
    body: Body,
}

impl Form {
    pub fn new(kernel: Kernel, gangs: Gangs) -> Result<Self> {
        let (prepared, arena_size) = prepare::kernel(kernel.module, kernel.function, gangs)?;
        Ok(Self { gangs, arena_size, body: plain(kernel.module, prepared, gangs)? })
    }

    /// Among those that run `alone`, and those of one, two and four registers that have at `most` so many lanes.
    pub fn quickest(kernel: Kernel, alone: Gangs, most: u16) -> Result<Self> {
        let serial = Self::new(kernel, alone)?;
        let mut wide = Self::new(kernel, Gangs { lanes: most.min(alone.register), ..alone })?;
        // As LLVM will leave it, more or less.
        let mut optimised = serial.body.clone();
        tidy::simplify(&mut optimised, alone);
        schedule::schedule(&mut optimised);
        let analysis = wide.analysis();
        let (serial_cycles, mut cycles) = (cost::of_serial(&optimised, &analysis), cost::of_gang(&analysis));
        while wide.gangs.lanes < most.min(4 * alone.register) && graph::size(&wide.body) <= MAX_WIDE_KERNEL {
            let wider = Self::new(kernel, Gangs { lanes: 2 * wide.gangs.lanes, ..alone })?;
            let fewer = cost::of_gang(&wider.analysis());
            if fewer * GAIN > cycles {
                break;
            }
            (wide, cycles) = (wider, fewer);
        }
        Ok(if serial_cycles < cycles { serial } else { wide })
    }

    fn analysis(&self) -> Analysis<'_> {
        Analysis::new(&self.body, self.gangs, UNIFORM)
    }

    /// The code of a gang, and whether it [streams](cost::streams). What it calls must be in the `output`.
    pub fn finish(self, output: &mut Output) -> (Body, bool) {
        if self.gangs.lanes == 1 {
            return (with_callees_of(output, self.body), false);
        }
        let analysis = self.analysis();
        (widen::kernel(output, &analysis), cost::streams(&analysis))
    }
}

/// Adds to the `output` what `gangs` call for the function `id` of `module`.
pub fn add_callee(output: &mut Output, module: &Module, id: FunctionId, gangs: Gangs) -> Result<()> {
    let function = &module.functions[id];
    let (body, results) =
        (plain(module, prepare::function(module, function, gangs)?, gangs)?, &function.signature.results);
    let (mut body, results) = if gangs.lanes == 1 {
        (with_callees_of(output, body), results.clone())
    } else {
        let lanes = results.iter().flat_map(|&ty| (0..ty.lanes()).map(move |_| widen::widened(ty, gangs)));
        (widen::function(output, &Analysis::new(&body, gangs, Shape::Varying { likely: None })), lanes.collect())
    };
    tidy_up(&mut body, gangs);
    let added = output.add(Builder { body, current: Body::ENTRY }, &results);
    output.callees.insert(id, added);
    Ok(())
}

/// Serial code keeps its promises, which LLVM's optimiser needs.
pub fn tidy_up(body: &mut Body, gangs: Gangs) {
    if gangs.lanes > 1 { tidy::simplify(body, gangs) } else { tidy::prune(body) }
}

/// Makes a `prepared` body serial, or takes it apart and schedules it.
fn plain(module: &Module, mut prepared: Body, gangs: Gangs) -> Result<Body> {
    tidy::prune(&mut prepared);
    if gangs.lanes == 1 {
        return Ok(serial::serial(prepared));
    }
    let mut body = scalarise::scalarise(module, &prepared)?;
    let interleaved = private::place(&mut body, gangs);
    access::split_addresses(module, &mut body, &interleaved, gangs);
    tidy::simplify(&mut body, gangs);
    schedule::schedule(&mut body);
    Ok(body)
}

fn with_callees_of(output: &Output, mut body: Body) -> Body {
    for inst in body.blocks.values_mut().flat_map(|block| &mut block.insts) {
        if let Op::Call(callee) = &mut inst.op {
            *callee = output.callees[callee];
        }
    }
    body
}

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
        // What is too large for lanes may still run.
        let Ok((wide, gain)) = Self::widest(kernel, &serial, most) else { return Ok(serial) };
        Ok(if gain < 1.0 { serial } else { wide })
    }

    /// The quickest of several lanes, and how much quicker it is than the `serial` one.
    fn widest(kernel: Kernel, serial: &Self, most: u16) -> Result<(Self, f32)> {
        let with = |lanes| Self::new(kernel, Gangs { lanes, ..serial.gangs });
        let (mut wide, mut scheduled) = (with(most.min(serial.gangs.register))?, serial.body.clone());
        schedule::schedule(&mut scheduled);
        let analysis = wide.analysis()?;
        let (serial_cycles, mut cycles) = (cost::of_serial(&scheduled, &analysis)?, cost::of_gang(&analysis));
        while wide.gangs.lanes < most.min(4 * wide.gangs.register) && graph::size(&wide.body) <= MAX_WIDE_KERNEL {
            let wider = with(2 * wide.gangs.lanes)?;
            let fewer = cost::of_gang(&wider.analysis()?);
            if fewer * GAIN > cycles {
                break;
            }
            (wide, cycles) = (wider, fewer);
        }
        Ok((wide, serial_cycles / cycles))
    }

    fn analysis(&self) -> Result<Analysis<'_>> {
        Analysis::new(&self.body, self.gangs, UNIFORM)
    }

    /// The code of a gang, and whether it [streams](cost::streams). What it calls must be in the `output`.
    pub fn finish(self, output: &mut Output) -> Result<(Body, bool)> {
        if self.gangs.lanes == 1 {
            return Ok((with_callees_of(output, self.body), false));
        }
        let analysis = self.analysis()?;
        Ok((widen::kernel(output, &analysis), cost::streams(&analysis)))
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
        (widen::function(output, &Analysis::new(&body, gangs, Shape::Varying { likely: None })?), lanes.collect())
    };
    tidy::simplify(&mut body, gangs);
    let added = output.add(Builder { body, current: Body::ENTRY }, &results);
    output.callees.insert(id, added);
    Ok(())
}

/// Makes a `prepared` body serial, or takes it apart and schedules it.
fn plain(module: &Module, mut prepared: Body, gangs: Gangs) -> Result<Body> {
    tidy::prune(&mut prepared);
    if gangs.lanes == 1 {
        let mut body = serial::serial(prepared);
        tidy::simplify(&mut body, gangs);
        return Ok(body);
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

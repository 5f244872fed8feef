//! The interpreter as a device: slow, but it needs no other program and checks every access.

use crate::host::{MAX_GROUP, Passed, Unit};
use crate::{Accuracy, Arg, Device, Grid, Launcher, Program, Result, Signature, Source, quickest};
use kernlib_ir::Profile;
use kernlib_ir::interpret::{self, Argument, NdRange};
use std::time::{Duration, Instant};

const SUB_GROUP: u32 = 32;

/// Runs kernels on one thread. It stops at an access out of bounds, and at a barrier that some work-items miss.
#[derive(Clone, Copy, Debug)]
pub struct Interpreter;

impl Device for Interpreter {
    fn name(&self) -> &str {
        "the interpreter"
    }

    fn load(&self, source: &Source, level: Accuracy) -> Result<Program> {
        let (unit, kernels) = Unit::load(source, "the interpreter", Profile::IEEE, level)?;
        Ok(Program::new(kernels, Interpreted(unit)))
    }
}

struct Interpreted(Unit);

impl Launcher for Interpreted {
    fn launch(&self, kernel: &Signature, grid: &Grid, args: &mut [Arg], budget: Duration) -> Result<Duration> {
        let sizes = [grid.global(), grid.group(kernel, MAX_GROUP)?, grid.offset()];
        let [global, local, offset] = sizes.map(|sizes| sizes.map(|size| size as u64));
        let range = NdRange { dimensions: grid.dimensions() as u32, global, local, offset, sub_group: SUB_GROUP };
        let (module, inlined) = self.0.inline(kernel)?;
        let program = interpret::Program::new(module, &inlined.function, self.0.profile)?;
        self.0.with_arguments(kernel, inlined.printer.as_ref(), args, false, |passed| {
            quickest(budget, || {
                let start = Instant::now();
                let args = passed.iter_mut().enumerate().map(|(index, passed)| argument(kernel, index, passed));
                program.launch(&range, args.collect())?;
                Ok(start.elapsed())
            })
        })
    }
}

fn argument<'a>(kernel: &Signature, index: usize, passed: &'a mut Passed) -> Argument<'a> {
    match passed {
        Passed::Lanes(lanes) => Argument::Bits(lanes.clone()),
        &mut Passed::Lent(address) => unreachable!("{address:#x} is lent, and the interpreter takes copies"),
        Passed::Local(size) => Argument::Local(*size),
        Passed::Array(array) => {
            let name = kernel.params.get(index).map(|param| format!("argument {} (`{param}`)", index + 1));
            Argument::Buffer { name: name.unwrap_or_default(), bytes: array.bytes() }
        }
    }
}

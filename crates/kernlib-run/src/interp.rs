//! The interpreter as a device: slow, but it needs no other program and checks every access.

use crate::image::{self, Shape};
use crate::{Accuracy, Arg, Device, Grid, Launcher, Program, Result, Signature, Source, Unit, host, quickest};
use kernlib_cpu::{Inlined, MAX_GROUP, Output, Passed};
use kernlib_ir::interpret::{self, Argument, NdRange};
use kernlib_ir::{Body, Function, Inst, Op, Profile};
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
        let unit = host::read(source, "the interpreter")?;
        Ok(Program::new(unit.kernels.clone(), unit.warnings.clone(), Interpreted { unit, level }))
    }
}

struct Interpreted {
    unit: Unit,
    level: Accuracy,
}

impl Launcher for Interpreted {
    unsafe fn launch(
        &self,
        kernel: &Signature,
        grid: &Grid,
        args: &mut [Arg],
        images: &[Shape],
        budget: Duration,
    ) -> Result<Duration> {
        let sizes = [grid.global(), grid.group(kernel, MAX_GROUP)?, grid.offset()];
        let [global, local, offset] = sizes.map(|sizes| sizes.map(|size| size as u64));
        let range = NdRange { dimensions: grid.dimensions() as u32, global, local, offset, sub_group: SUB_GROUP };
        let Inlined { module, mut function, profile, printer, .. } =
            Inlined::new(&self.unit, &kernel.name, &image::formats(images), Profile::IEEE, self.level)?;
        kernel.images().for_each(|(index, _)| take_pixels(&mut function, index));
        let program = interpret::Program::new(&module, &function, profile)?;
        host::with_arguments(&module, kernel, Output::new(printer.as_ref()), args, images, false, |passed, pixels| {
            quickest(budget, || {
                let start = Instant::now();
                let args = passed.iter_mut().enumerate().map(|(index, passed)| argument(kernel, index, passed));
                let pixels = kernel.images().zip(pixels.iter_mut()).map(|((index, _), it)| argument(kernel, index, it));
                program.launch(&range, args.chain(pixels).collect())?;
                Ok(start.elapsed())
            })
        })
    }
}

/// The interpreter has addresses of its own. So the pixels of the image at `index` become one more parameter, whose
/// address goes to the start of that image's descriptor.
fn take_pixels(function: &mut Function, index: usize) {
    let (ty, body) = (function.signature.params[index], function.body.as_mut().expect("a kernel has a body"));
    let (pixels, entry) = (body.values.variable(ty), &mut body.blocks[Body::ENTRY]);
    entry.insts.insert(0, Inst::new(Op::Store { align: 1 }, &[entry.params[index], pixels], &[]));
    entry.params.push(pixels);
    function.signature.params.push(ty);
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

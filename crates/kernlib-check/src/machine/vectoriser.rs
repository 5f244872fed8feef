//! kernlib's builtins inside kernels on the CPU, where the vectoriser makes their code.

use super::kernel::Kernel;
use super::{Call, Implementation, Machine, Shape};
use crate::{BuildOptions, Result};
use kernlib_builtins::Accuracy;
use kernlib_ir::Profile;
use kernlib_run::{Cpu, Device, Source};

/// The CPU as a device for kernels.
pub struct Vectoriser {
    cpu: Cpu,
    options: BuildOptions,
}

impl Vectoriser {
    /// With the instructions of `cpu`, and kernels that are built with `options`.
    pub fn new(cpu: Cpu, options: BuildOptions) -> Self {
        Self { cpu, options }
    }
}

impl Machine for Vectoriser {
    fn name(&self) -> String {
        self.options.beside(format!("kernels {}", self.cpu.instructions()))
    }

    fn profile(&self) -> Profile {
        self.cpu.profile()
    }

    fn load(&self, call: Call, level: Accuracy) -> Result<Box<dyn Implementation>> {
        let source = Source::opencl_c(call.kernel("each", call.name())).with_options(self.options.words());
        let program = self.cpu.load(&source, level)?;
        Ok(Box::new(Kernel {
            program: program.into(),
            name: call.kernel_name("each"),
            shape: Shape::of(call.definition),
        }))
    }
}

//! This machine's cores as a device.

use crate::image::{self, Format, Shape};
use crate::{Accuracy, Arg, Device, Error, Grid, Launcher, Program, Result, Signature, Source, Unit, host, quickest};
use kernlib_cpu::{Executable, Groups, Instructions, Launch, Library, MAX_GROUP, Processor};
use kernlib_ir::Profile;
use std::sync::Arc;
use std::time::Duration;

/// This machine's processor. Work-groups run on the threads of the current rayon pool.
#[derive(Clone, Debug)]
pub struct Cpu {
    processor: Processor,
    name: String,
    is_guarded: bool,
}

impl Cpu {
    /// With the best vector instructions that it has, or those that `KERNLIB_ISA` names.
    pub fn open() -> Result<Self> {
        let best = Self::with(Instructions::best()).or_else(|| Self::all().into_iter().next());
        best.ok_or_else(|| Error::Unsupported("kernels on a CPU of this kind".into()))
    }

    /// One for each set of vector instructions that it has, the best first.
    pub fn all() -> Vec<Self> {
        Instructions::available().filter_map(Self::with).collect()
    }

    fn with(instructions: Instructions) -> Option<Self> {
        let name = format!("{} with {}", std::env::consts::ARCH, instructions.name());
        Some(Self { processor: Processor::with(instructions)?, name, is_guarded: false })
    }

    /// Lets kernels work on copies of their arrays, beside which an access raises `SIGSEGV` rather than spoil the heap.
    pub fn guarded(self) -> Self {
        Self { is_guarded: true, ..self }
    }

    /// Puts up to so many work-items in a gang wherever a kernel allows a choice, as `KERNLIB_LANES` does.
    pub fn in_gangs_of(self, lanes: u16) -> Self {
        Self { processor: self.processor.in_gangs_of(lanes), ..self }
    }

    /// The name of its vector instructions, such as `avx2`.
    pub fn instructions(&self) -> &'static str {
        self.processor.name()
    }

    /// Their arithmetic.
    pub fn profile(&self) -> Profile {
        self.processor.profile()
    }

    /// `source` in the IR, to be [linked](Unit::link) with others.
    pub fn read(&self, source: &Source) -> Result<Unit> {
        host::read(source, "the CPU")
    }

    /// As [`Device::load`], for what has been [read](Self::read).
    pub fn load_unit(&self, unit: Unit, level: Accuracy) -> Program {
        let (kernels, warnings) = (unit.kernels.clone(), unit.warnings.clone());
        let executable = Executable::new(unit, self.processor, level);
        Program::new(kernels, warnings, Loaded { executable, is_guarded: self.is_guarded })
    }
}

impl Device for Cpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn load(&self, source: &Source, level: Accuracy) -> Result<Program> {
        Ok(self.load_unit(self.read(source)?, level))
    }
}

struct Loaded {
    executable: Executable,
    is_guarded: bool,
}

impl Loaded {
    fn library(
        &self,
        kernel: &Signature,
        grid: &Grid,
        formats: &[Format],
        most_bytes: usize,
    ) -> Result<(Groups, Arc<Library>)> {
        let groups = self.executable.groups(kernel, grid, grid.group(kernel, MAX_GROUP)?, most_bytes as u64);
        Ok((groups, self.executable.compiled(&kernel.name, groups.grouping, formats)?))
    }
}

impl Launcher for Loaded {
    unsafe fn launch(
        &self,
        kernel: &Signature,
        grid: &Grid,
        args: &mut [Arg],
        images: &[Shape],
        budget: Duration,
    ) -> Result<Duration> {
        let size = |arg: &Arg| if let &Arg::Local(size) = arg { size } else { arg.array().map_or(0, <[u8]>::len) };
        let most_bytes = args.iter().map(size).max().unwrap_or(0);
        let (groups, library) = self.library(kernel, grid, &image::formats(images), most_bytes)?;
        let module = &self.executable.unit().module;
        host::with_arguments(module, kernel, library.output(), args, images, !self.is_guarded, |passed, _| {
            let mut launch = Launch::new(&library, grid, groups, passed)?;
            // SAFETY: the library is the one for this grid, the arguments suit it, and the caller vouches for the kernel.
            quickest(budget, || unsafe { launch.run() })
        })
    }

    fn obstacle(&self, kernel: &Signature, grid: &Grid, formats: &[Format]) -> Result<Option<String>> {
        Ok(self.library(kernel, grid, formats, 0)?.1.obstacle().filter(|_| grid.count() > 1).map(str::to_owned))
    }
}

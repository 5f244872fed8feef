//! What every place that runs kernels has in common.

use crate::{Accuracy, Error, Grid, Param, Passing, Result, Signature, Source};
use std::time::{Duration, Instant};

/// A place that runs kernels.
pub trait Device: Send + Sync {
    /// What its maker calls it.
    fn name(&self) -> &str;

    /// Makes the kernels of `source` ready to launch. Where kernlib supplies the builtins, they are of `level`.
    fn load(&self, source: &Source, level: Accuracy) -> Result<Program>;
}

/// An argument of a kernel, as bytes in the host's order.
#[derive(Debug)]
pub enum Arg<'a> {
    /// A number, vector or struct.
    Value(&'a [u8]),
    /// An array that the kernel reads.
    In(&'a [u8]),
    /// An array that the kernel finds full of zeros, and writes.
    Out(&'a mut [u8]),
    /// An array that the kernel reads and writes.
    InOut(&'a mut [u8]),
    /// This many bytes of each work-group's memory.
    Local(usize),
}

/// A device's side of a [`Program`].
pub(crate) trait Launcher: Send + Sync {
    /// Runs `kernel` on `args`, which suit it, as [`quickest`] does with `budget`.
    fn launch(&self, kernel: &Signature, grid: &Grid, args: &mut [Arg], budget: Duration) -> Result<Duration>;

    /// As [`Program::obstacle`].
    fn obstacle(&self, _: &Signature, _: &Grid) -> Result<Option<String>> {
        Ok(None)
    }
}

/// Calls `run`, and again until `budget` is spent. Returns the least of the times that it reports.
pub(crate) fn quickest(budget: Duration, mut run: impl FnMut() -> Result<Duration>) -> Result<Duration> {
    let start = Instant::now();
    let mut least = run()?;
    while start.elapsed() < budget {
        least = least.min(run()?);
    }
    Ok(least)
}

/// Kernels that are ready to launch, from any number of threads.
pub struct Program {
    kernels: Vec<Signature>,
    launcher: Box<dyn Launcher>,
}

impl Program {
    pub(crate) fn new(kernels: Vec<Signature>, launcher: impl Launcher + 'static) -> Self {
        Self { kernels, launcher: Box::new(launcher) }
    }

    /// Its kernels.
    pub fn kernels(&self) -> &[Signature] {
        &self.kernels
    }

    /// The kernel called `name`.
    pub fn kernel(&self, name: &str) -> Result<&Signature> {
        match self.kernels.iter().min_by_key(|kernel| strsim::damerau_levenshtein(name, &kernel.name)) {
            Some(kernel) if kernel.name == name => Ok(kernel),
            Some(nearest) => Err(Error::UnknownKernel { name: name.to_owned(), nearest: nearest.name.clone() }),
            None => Err(Error::NoKernel),
        }
    }

    /// Why a CPU runs `kernel` over `grid` a lane at a time, if it does. This compiles it, as a launch would.
    pub fn obstacle(&self, kernel: &str, grid: &Grid) -> Result<Option<String>> {
        self.launcher.obstacle(self.kernel(kernel)?, grid)
    }

    /// Runs `kernel`, waits for its results, and returns the time that it took without the copying.
    ///
    /// The kernel is trusted as any other code of the process is: only the interpreter keeps it within its arrays.
    pub fn launch(&self, kernel: &str, grid: &Grid, args: &mut [Arg]) -> Result<Duration> {
        self.time(kernel, grid, args, Duration::ZERO)
    }

    /// [Launches](Self::launch) `kernel` again and again on the same arrays for `budget`, and returns the least time.
    pub fn time(&self, kernel: &str, grid: &Grid, args: &mut [Arg], budget: Duration) -> Result<Duration> {
        let kernel = self.kernel(kernel)?;
        kernel.check_count(args.len())?;
        args.iter().zip(&kernel.params).try_for_each(|(arg, param)| arg.check(param))?;
        self.launcher.launch(kernel, grid, args, budget)
    }
}

impl Arg<'_> {
    fn check(&self, param: &Param) -> Result<()> {
        match (self, param.passing) {
            (Self::In(_) | Self::Out(_) | Self::InOut(_), _) if param.takes_array() => Ok(()),
            (Self::Local(1..), Passing::Local) => Ok(()),
            (Self::Value(bytes), Passing::Value | Passing::Untyped) => match param.numeric() {
                Some(ty) if ty.size() != bytes.len() => Err(param.expected(format!("{} bytes", ty.size()))),
                _ => Ok(()),
            },
            (_, Passing::Value | Passing::Untyped) => Err(param.expected("a number")),
            (_, Passing::Global | Passing::Constant) => Err(param.expected("an array")),
            (_, Passing::Local) => Err(param.expected("one or more bytes of local memory")),
        }
    }
}

//! What every place that runs kernels has in common.

use crate::image::{self, Format, Sampler, Shape};
use crate::{Accuracy, Error, Grid, Param, Passing, Result, Signature, Source};
use kernlib_ir::Record;
use kernlib_kernel::Kernel;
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
    /// A number, vector or struct, or the bits of a sampler.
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
    /// Runs `kernel` on `args` and `images`, which suit it, as [`quickest`] does with `budget`.
    ///
    /// # Safety
    /// As for [`Program::launch_unchecked`].
    unsafe fn launch(
        &self,
        kernel: &Signature,
        grid: &Grid,
        args: &mut [Arg],
        images: &[Shape],
        budget: Duration,
    ) -> Result<Duration>;

    /// As [`Program::obstacle`].
    fn obstacle(&self, _: &Signature, _: &Grid, _: &[Format]) -> Result<Option<String>> {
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
    /// For each kernel and parameter.
    records: Vec<Vec<Option<Record>>>,
    warnings: String,
    launcher: Box<dyn Launcher>,
}

impl Program {
    pub(crate) fn new(kernels: Vec<Kernel>, warnings: String, launcher: impl Launcher + 'static) -> Self {
        let (kernels, records) = kernels.into_iter().map(|kernel| (kernel.signature, kernel.records)).unzip();
        Self { kernels, records, warnings, launcher: Box::new(launcher) }
    }

    /// What the compiler warned of, if anything.
    pub fn warnings(&self) -> &str {
        &self.warnings
    }

    /// The struct that `kernel` takes or points to as its parameter at `index`, if the program tells its layout.
    pub fn record(&self, kernel: &str, index: usize) -> Option<&Record> {
        self.records[self.kernels.iter().position(|known| known.name == kernel)?].get(index)?.as_ref()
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
    /// Any images are taken to hold floats.
    pub fn obstacle(&self, kernel: &str, grid: &Grid) -> Result<Option<String>> {
        let formats: Vec<Format> = self.kernel(kernel)?.images().map(|(_, image)| image.kind.usual_format()).collect();
        self.obstacle_with_images(kernel, grid, &formats)
    }

    /// As [`obstacle`](Self::obstacle), with one of `formats` for each image in turn.
    pub fn obstacle_with_images(&self, kernel: &str, grid: &Grid, formats: &[Format]) -> Result<Option<String>> {
        self.launcher.obstacle(self.kernel(kernel)?, grid, formats)
    }

    /// Runs `kernel`, waits for its results, and returns the time that it took without the copying.
    ///
    /// # Safety
    /// The kernel must keep within its arrays and variables. Like any other code of the process it can reach all memory,
    /// and only the [`Interpreter`](crate::Interpreter) checks its accesses.
    pub unsafe fn launch_unchecked(&self, kernel: &str, grid: &Grid, args: &mut [Arg]) -> Result<Duration> {
        // SAFETY: the caller vouches for the kernel.
        unsafe { self.time_unchecked(kernel, grid, args, Duration::ZERO) }
    }

    /// Launches `kernel` again and again on the same arrays for `budget`, and returns the least time.
    ///
    /// # Safety
    /// As for [`launch_unchecked`](Self::launch_unchecked).
    pub unsafe fn time_unchecked(
        &self,
        kernel: &str,
        grid: &Grid,
        args: &mut [Arg],
        budget: Duration,
    ) -> Result<Duration> {
        // SAFETY: the caller vouches for the kernel.
        unsafe { self.launch_with_images_unchecked(kernel, grid, args, &[], budget) }
    }

    /// As [`time_unchecked`](Self::time_unchecked), with the shape of each of the kernel's [`image`]s in turn. With no
    /// `budget` it runs once.
    ///
    /// # Safety
    /// As for [`launch_unchecked`](Self::launch_unchecked).
    pub unsafe fn launch_with_images_unchecked(
        &self,
        kernel: &str,
        grid: &Grid,
        args: &mut [Arg],
        images: &[Shape],
        budget: Duration,
    ) -> Result<Duration> {
        let kernel = self.kernel(kernel)?;
        kernel.check_count(args.len())?;
        image::check(kernel, args, images)?;
        args.iter().zip(&kernel.params).try_for_each(|(arg, param)| arg.check(param))?;
        // SAFETY: the caller vouches for the kernel.
        unsafe { self.launcher.launch(kernel, grid, args, images, budget) }
    }

    /// [`launch_unchecked`](Self::launch_unchecked), whose demands it has too.
    #[deprecated(note = "it runs unchecked code, so it should be unsafe: use `launch_unchecked`")]
    pub fn launch(&self, kernel: &str, grid: &Grid, args: &mut [Arg]) -> Result<Duration> {
        // SAFETY: nothing makes it so, which is why this is deprecated.
        unsafe { self.launch_unchecked(kernel, grid, args) }
    }

    /// [`time_unchecked`](Self::time_unchecked), whose demands it has too.
    #[deprecated(note = "it runs unchecked code, so it should be unsafe: use `time_unchecked`")]
    pub fn time(&self, kernel: &str, grid: &Grid, args: &mut [Arg], budget: Duration) -> Result<Duration> {
        // SAFETY: nothing makes it so, which is why this is deprecated.
        unsafe { self.time_unchecked(kernel, grid, args, budget) }
    }
}

impl Arg<'_> {
    /// Its bytes, if it is an array.
    pub(crate) fn array(&self) -> Option<&[u8]> {
        match self {
            Self::In(bytes) => Some(bytes),
            Self::Out(bytes) | Self::InOut(bytes) => Some(bytes),
            Self::Value(_) | Self::Local(_) => None,
        }
    }

    /// The sampler whose bits it is.
    pub(crate) fn sampler(&self) -> Option<Sampler> {
        Sampler::all().find(|sampler| matches!(self, Self::Value(bytes) if *bytes == sampler.bits().to_ne_bytes()))
    }

    fn check(&self, param: &Param) -> Result<()> {
        match (self, param.passing) {
            _ if param.image().is_some() => Ok(()),
            _ if param.is_sampler() => self.sampler().map(drop).ok_or_else(|| param.expected("the bits of a sampler")),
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

//! `kernlib run`.

mod argument;
mod image;
mod stray;
mod value;

use super::compile::{self, Kernel};
use crate::Usage;
use crate::options::Place;
use anyhow::{Result, anyhow};
use argument::{Argument, Bound};
use clap::ValueEnum;
use kernlib_ir::{Number, Primitive};
use kernlib_libclc::files::Batch;
use kernlib_run::{Clang, Cpu, Device, Error, Gpu, Grid, Interpreter, OpenCl, Program, Signature, Source};
use std::ffi::OsString;
use std::io::{self, Write};
use std::time::Duration;

/// Run a kernel on arrays in NumPy's .npy files.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    source: Kernel,
    /// The kernel to run, if the file has several.
    #[arg(long, value_name = "NAME")]
    kernel: Option<String>,
    /// The number of work-items along each dimension.
    #[arg(long, value_name = "N[,N[,N]]", value_delimiter = ',', required = true, action = clap::ArgAction::Set)]
    global: Vec<usize>,
    /// The size of a work-group. [default: what the kernel requires, or up to 256 work-items]
    #[arg(long, value_name = "N[,N[,N]]", value_delimiter = ',', action = clap::ArgAction::Set)]
    local: Option<Vec<usize>>,
    /// Where to run it. [default: the best there is]
    #[arg(long, value_name = "WHERE")]
    on: Option<Place>,
    /// One for each parameter: a number, the numbers of a vector or struct with commas between them, in:A.npy, out:B.npy[:COUNT][:TYPE], inout:A.npy:B.npy or local:BYTES. An image is in:A.npy[:FORMAT] or out:B.npy[:WxH][:FORMAT], with a format such as rgba-unorm8, and a sampler is sampler:linear,edge or the like.
    #[arg(value_name = "ARG")]
    arguments: Vec<Argument>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let grid = Grid::new(&self.global, self.local.as_deref())?;
        argument::check_outputs_differ(&self.arguments)?;
        let source = self.source.read()?;
        let (place, program) = self.load_at_best_place(&source)?;
        let kernel = choose(&program, self.kernel.as_deref())?;

        let (mut bound, images) = argument::bind(&self.arguments, &program, kernel, &grid)?;
        let formats: Vec<_> = images.iter().map(|image| image.format).collect();
        if let Some(obstacle) = program.obstacle_with_images(&kernel.name, &grid, &formats)? {
            writeln!(io::stderr(), "note: {} runs a lane at a time, as {obstacle}", kernel.name)?;
        }
        let mut args: Vec<_> = bound.iter_mut().map(Bound::arg).collect();
        // SAFETY: to name a kernel is to ask that its code be run.
        let time =
            unsafe { program.launch_with_images_unchecked(&kernel.name, &grid, &mut args, &images, Duration::ZERO) }?;

        let mut files = Batch::default();
        for (path, array) in bound.iter().filter_map(Bound::output) {
            files.output(path, &array.to_npy())?;
        }
        files.commit()?;
        Ok(writeln!(io::stderr(), "ran {} in {time:.2?} on {place}", kernel.name)?)
    }

    fn load_at_best_place(&self, source: &Source) -> Result<(String, Program)> {
        let places: &[Place] = match (&self.on, source) {
            (Some(place), _) => std::slice::from_ref(place),
            (None, Source::Ptx(_)) => &[Place::Gpu],
            (None, Source::OpenClC(_)) => &[Place::Gpu, Place::Cpu, Place::Opencl],
            (None, Source::Spirv(_)) => &[Place::Gpu, Place::Cpu, Place::Interp],
        };
        let mut lacks = Vec::new();
        for &place in places {
            match self.load(place, source) {
                Err(error) if is_lack(&error) => lacks.push(error.to_string()),
                outcome => return outcome,
            }
        }
        lacks.dedup();
        Err(anyhow!(lacks.join("; ")))
    }

    /// The program, after the names of its place and its device.
    fn load(&self, place: Place, source: &Source) -> Result<(String, Program)> {
        let device = open(place)?;
        let program = device.load(source, self.source.accuracy)?;
        compile::show(program.warnings())?;
        if let Place::Cpu = place {
            // SPIR-V has not needed it so far, and another place may serve.
            self.on.is_none().then(Clang::find).transpose()?;
            stray::report_bad_accesses();
        }
        let place = place.to_possible_value().expect("no place is hidden");
        Ok((format!("{}: {}", place.get_name(), device.name()), program))
    }
}

/// clap takes `-1e-3` and `-inf` for options. So if `words` call `run`, each negative number gets a blank before it.
pub fn shield_negative_numbers(words: impl Iterator<Item = OsString>) -> Vec<OsString> {
    let mut words: Vec<OsString> = words.collect();
    if words.get(1).is_some_and(|subcommand| subcommand == "run") {
        let is_number = |lane: &str| Number::parse(lane, Primitive::Double).is_ok();
        for word in &mut words {
            if let Some(text) = word.to_str().filter(|text| text.starts_with('-') && text.split(',').all(is_number)) {
                *word = format!(" {text}").into();
            }
        }
    }
    words
}

fn open(place: Place) -> kernlib_run::Result<Box<dyn Device>> {
    Ok(match place {
        Place::Interp => Box::new(Interpreter),
        Place::Cpu => Box::new(Cpu::open()?.guarded()),
        Place::Gpu => Box::new(Gpu::open()?),
        Place::Opencl => Box::new(OpenCl::open()?),
    })
}

/// Whether a place lacks something, so that another may serve.
fn is_lack(error: &anyhow::Error) -> bool {
    matches!(error.downcast_ref(), Some(Error::NoGpu(_) | Error::NoClang | Error::NoOpenCl(_) | Error::NoImages(_)))
}

fn choose<'a>(program: &'a Program, name: Option<&str>) -> Result<&'a Signature> {
    match (name, program.kernels()) {
        (Some(name), _) => Ok(program.kernel(name)?),
        (None, [only]) => Ok(only),
        (None, []) => Err(Error::NoKernel)?,
        (None, several) => {
            let names: Vec<&str> = several.iter().map(|kernel| kernel.name.as_str()).collect();
            Err(Usage(anyhow!("there are several kernels; choose with --kernel among {}", names.join(", "))))?
        }
    }
}

//! The options that say where `eval` and `check` run functions.

use crate::Usage;
use crate::options::Place;
use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::PossibleValuesParser;
use kernlib_builtins::Accuracy;
use kernlib_check::{
    BuildOptions, Call, Clspv, Cpu, Cuda, InstructionSet, Interpreter, Libdevice, Library, Machine, OpenClWith, Ptx,
    Vectoriser,
};
use kernlib_libclc::{Target, files};
use kernlib_run::{Gpu, OpenCl};
use std::path::{Path, PathBuf};

const ALL: &str = "all";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Where")]
pub struct Machines {
    /// Where to run [default: cpu]. `check` takes several, and serves them all in one pass
    #[arg(long, value_name = "WHERE", value_delimiter = ',')]
    on: Vec<Place>,
    /// Interpret with the arithmetic of this target, in each of its modes
    #[arg(long, value_name = "NAME", value_parser = Target::find)]
    target: Vec<&'static Target>,
    /// Interpret with this arithmetic [default: ieee]
    #[arg(long, value_name = "NAME", value_parser = profile_names(), value_delimiter = ',')]
    profile: Vec<String>,
    /// Use this instruction set of the CPU, or `all` that it has [default: the best; with --lib, all]
    #[arg(long, value_name = "NAME", value_parser = isa_names(), value_delimiter = ',')]
    isa: Vec<String>,
    /// Call the functions from OpenCL kernels on the CPU, so that the kernel vectoriser compiles them. It takes clang
    #[arg(long, conflicts_with = "lib")]
    in_kernels: bool,
    /// Run another library: a shared one with scalar C, libmvec, SLEEF or SVML names, or NVIDIA bitcode (.bc).
    /// Further bitcode serves what the first calls
    #[arg(long, value_name = "FILE", conflicts_with = "read_ptx")]
    lib: Vec<PathBuf>,
    /// Run kernlib's libdevice, with and without flushing, and hold it to NVIDIA's bounds. Interpreted, or --on gpu
    #[arg(long, conflicts_with_all = ["target", "profile", "isa", "in_kernels", "lib", "clspv", "build_options", "accuracy"])]
    libdevice: bool,
    /// Only compile the kernels for the GPU, into this file. It takes clang, but no GPU
    #[arg(long, value_name = "FILE", conflicts_with = "read_ptx")]
    write_ptx: Option<PathBuf>,
    /// Run the kernels that --write-ptx compiled. It takes a GPU, but no clang
    #[arg(long, value_name = "FILE")]
    read_ptx: Option<PathBuf>,
    /// Compile the kernels with this clspv, and run them on the first Vulkan device
    #[arg(long, value_name = "PROGRAM")]
    clspv: Option<PathBuf>,
    /// Build the kernels with these options of OpenCL's, and allow what they allow: "-cl-fast-relaxed-math"
    #[arg(long, value_name = "OPTIONS", allow_hyphen_values = true, conflicts_with = "lib")]
    build_options: Option<String>,
}

impl Machines {
    /// The machines, ready for `calls` at `levels`. There are none if the kernels were only to be compiled.
    pub fn open(&self, calls: &[Call], levels: &[Accuracy]) -> Result<Vec<Box<dyn Machine>>> {
        let (places, options) = (self.places()?, self.build_options());
        let builds_kernels = places.iter().all(|&place| self.takes_kernels(place));
        if let Some(call) = calls.iter().find(|call| call.builtin.special().is_some() && self.builds_kernels()) {
            let name = &call.builtin.name;
            return Err(
                Usage(anyhow!("kernels lack the special function `{name}`; use --on cpu or --on interp")).into()
            );
        }
        ensure!(
            options.is_empty() || builds_kernels,
            Usage(anyhow!("--build-options needs --on gpu, --on opencl, --in-kernels or --clspv"))
        );
        let (bitcode, shared): (Vec<_>, Vec<_>) = self.lib.iter().cloned().partition(|path| is_bitcode(path));
        let compile = || {
            let ptx = match &bitcode[..] {
                [] if self.libdevice => Ptx::compile_for_libdevice(calls),
                [] if options.is_empty() => Ptx::compile(calls, levels),
                [] => Ptx::compile_under(calls, levels, options.clone()),
                [library, others @ ..] => Ptx::compile_with(library, others, calls),
            };
            ptx.inspect(|ptx| ptx.left_out.iter().for_each(|note| eprintln!("note: {note}")))
        };
        if let Some(path) = &self.write_ptx {
            files::write(path, &serde_json::to_vec(&compile()?)?)?;
            return Ok(Vec::new());
        }
        let cpu = |set| if places.len() > 1 { Cpu::new(set).compiled_only() } else { Cpu::new(set) };
        let mut machines = Vec::new();
        for place in &places {
            machines.extend(match place {
                Place::Interp if self.libdevice => boxed(Libdevice::in_both_modes(None)),
                Place::Cpu | Place::Opencl if self.libdevice => {
                    return Err(Usage(anyhow!("--libdevice needs --on interp or --on gpu")).into());
                }
                Place::Interp => boxed(self.interpreters()),
                Place::Cpu if self.in_kernels => {
                    boxed(self.kernel_cpus()?.into_iter().map(|cpu| Vectoriser::new(cpu, options.clone())))
                }
                Place::Cpu if shared.is_empty() && self.isa.is_empty() => boxed([cpu(InstructionSet::best())]),
                Place::Cpu if shared.is_empty() => boxed(self.instruction_sets().into_iter().map(cpu)),
                Place::Cpu => {
                    let sets = self.instruction_sets();
                    // SAFETY: to name a library with --lib is to ask that its code be run.
                    let libraries = shared.iter().map(|path| unsafe { Library::open_unchecked(path, &sets) });
                    boxed(libraries.collect::<Result<Vec<_>, _>>()?)
                }
                Place::Opencl => boxed([OpenClWith(OpenCl::open()?, options.clone())]),
                Place::Gpu => {
                    let saved = self.read_ptx.as_deref().map(|path| read_ptx(path, &options));
                    let (saved, gpu) = (saved.transpose()?, Gpu::open()?);
                    let ptx = saved.map_or_else(compile, Ok)?;
                    // SAFETY: the kernels are ours, or the user has asked that those of a file be run.
                    let cuda = unsafe { Cuda::new_unchecked(&gpu, ptx, calls, levels) }?;
                    if self.libdevice { boxed(Libdevice::in_both_modes(Some(cuda))) } else { boxed([cuda]) }
                }
            });
        }
        if let Some(program) = &self.clspv {
            // SAFETY: the user names this program as clspv, and the kernels keep to their arrays.
            machines.push(Box::new(unsafe { Clspv::open(program, options) }?));
        }
        Ok(machines)
    }

    /// Whether the machines run kernlib's special functions.
    pub fn has_special_functions(&self) -> bool {
        self.lib.is_empty() && !self.builds_kernels()
    }

    /// Whether any of the machines calls functions from kernels, which have only OpenCL C's.
    fn builds_kernels(&self) -> bool {
        self.clspv.is_some() || self.places().is_ok_and(|places| places.iter().any(|&place| self.takes_kernels(place)))
    }

    fn takes_kernels(&self, place: Place) -> bool {
        place == Place::Opencl || place == Place::Gpu && !self.libdevice || place == Place::Cpu && self.in_kernels
    }

    /// What kernels are built with.
    pub fn build_options(&self) -> BuildOptions {
        BuildOptions::new(self.build_options.as_deref().unwrap_or_default())
    }

    /// The files whose code runs.
    pub fn files(&self) -> Vec<&Path> {
        self.lib
            .iter()
            .chain(&self.read_ptx)
            .chain(self.clspv.iter().filter(|path| path.is_file()))
            .map(PathBuf::as_path)
            .collect()
    }

    /// The places that `--on` names, or else that the other options imply.
    fn places(&self) -> Result<Vec<Place>> {
        let implied = [
            (!self.target.is_empty(), Place::Interp, "--target needs --on interp"),
            (!self.profile.is_empty(), Place::Interp, "--profile needs --on interp"),
            (!self.isa.is_empty(), Place::Cpu, "--isa needs --on cpu"),
            (self.in_kernels, Place::Cpu, "--in-kernels needs --on cpu"),
            (!self.lib.iter().all(|path| is_bitcode(path)), Place::Cpu, "a shared library needs --on cpu"),
            (self.lib.iter().any(|path| is_bitcode(path)), Place::Gpu, "bitcode needs --on gpu"),
            (self.write_ptx.is_some(), Place::Gpu, "--write-ptx needs --on gpu"),
            (self.read_ptx.is_some(), Place::Gpu, "--read-ptx needs --on gpu"),
        ];
        let mut places = self.on.clone();
        for (given, place, demand) in implied {
            if given && !places.contains(&place) {
                ensure!(self.on.is_empty(), Usage(anyhow!(demand)));
                places.push(place);
            }
        }
        let usual = if self.libdevice { Place::Interp } else { Place::Cpu };
        Ok(if places.is_empty() && self.clspv.is_none() { vec![usual] } else { places })
    }

    fn instruction_sets(&self) -> Vec<InstructionSet> {
        InstructionSet::available().filter(|set| self.isa.is_empty() || names(&self.isa, set.name())).collect()
    }

    fn kernel_cpus(&self) -> Result<Vec<kernlib_run::Cpu>> {
        let named = kernlib_run::Cpu::all().into_iter().filter(|cpu| names(&self.isa, cpu.instructions()));
        Ok(if self.isa.is_empty() { vec![kernlib_run::Cpu::open()?] } else { named.collect() })
    }

    fn interpreters(&self) -> Vec<Interpreter> {
        if self.target.is_empty() && self.profile.is_empty() {
            return vec![Interpreter::default()];
        }
        let of_targets = self.target.iter().flat_map(|target| {
            let mut modes = target.profiles();
            modes.sort_by_key(|&mode| mode != target.profile);
            modes.into_iter().map(|mode| Interpreter::like(target, mode))
        });
        of_targets.chain(Interpreter::all().into_iter().filter(|each| names(&self.profile, &each.label))).collect()
    }
}

/// Reads what `--write-ptx` wrote, which must have been built with the `options` that its results are judged by.
fn read_ptx(path: &Path, options: &BuildOptions) -> Result<Ptx> {
    let ptx: Ptx = read_json(path, "kernels from --write-ptx")?;
    let own = ptx.options();
    ensure!(own == options, Usage(anyhow!("{} needs --build-options \"{own}\", as it was written", path.display())));
    Ok(ptx)
}

fn is_bitcode(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending == "bc")
}

/// Whether the values of an `option` take in `name`.
fn names(option: &[String], name: &str) -> bool {
    option.iter().any(|value| value == ALL || value == name)
}

fn boxed(machines: impl IntoIterator<Item = impl Machine + 'static>) -> Vec<Box<dyn Machine>> {
    machines.into_iter().map(|machine| Box::new(machine) as _).collect()
}

fn isa_names() -> PossibleValuesParser {
    PossibleValuesParser::new(InstructionSet::available().map(InstructionSet::name).chain([ALL]))
}

fn profile_names() -> PossibleValuesParser {
    // clap takes only names that live as long as the process.
    let labels = Interpreter::all().into_iter().map(|each| &*each.label.leak());
    PossibleValuesParser::new(labels.chain([ALL]))
}

/// Reads a file that the command wrote earlier. `contents` says what it should hold.
pub fn read_json<T: serde::de::DeserializeOwned>(path: &Path, contents: &str) -> Result<T> {
    let bytes = std::fs::read(path).with_context(|| format!("cannot read {}", path.display()))?;
    serde_json::from_slice(&bytes).with_context(|| format!("{} does not hold {contents}", path.display()))
}

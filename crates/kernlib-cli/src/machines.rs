//! The options that say where `eval` and `check` run functions.

use crate::Usage;
use crate::options::Place;
use anyhow::{Context, Result, anyhow, ensure};
use clap::builder::PossibleValuesParser;
use kernlib_builtins::Accuracy;
use kernlib_check::{Call, Cpu, Cuda, InstructionSet, Interpreter, Library, Machine, Ptx};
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
    /// Run another library: a shared one with scalar C, libmvec, SLEEF or SVML names, or NVIDIA bitcode (.bc).
    /// Further bitcode serves what the first calls
    #[arg(long, value_name = "FILE", conflicts_with = "read_ptx")]
    lib: Vec<PathBuf>,
    /// Only compile the kernels for the GPU, into this file. It takes clang, but no GPU
    #[arg(long, value_name = "FILE", conflicts_with = "read_ptx")]
    write_ptx: Option<PathBuf>,
    /// Run the kernels that --write-ptx compiled. It takes a GPU, but no clang
    #[arg(long, value_name = "FILE")]
    read_ptx: Option<PathBuf>,
}

impl Machines {
    /// The machines, ready for `calls` at `levels`. There are none if the kernels were only to be compiled.
    pub fn open(&self, calls: &[Call], levels: &[Accuracy]) -> Result<Vec<Box<dyn Machine>>> {
        let places = self.places()?;
        let (bitcode, shared): (Vec<_>, Vec<_>) = self.lib.iter().cloned().partition(|path| is_bitcode(path));
        let compile = || {
            let ptx = match &bitcode[..] {
                [] => Ptx::compile(calls, levels),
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
                Place::Interp => boxed(self.interpreters()),
                Place::Cpu if shared.is_empty() && self.isa.is_empty() => boxed([cpu(InstructionSet::best())]),
                Place::Cpu if shared.is_empty() => boxed(self.instruction_sets().into_iter().map(cpu)),
                Place::Cpu => {
                    let libraries = shared.iter().map(|path| Library::open(path, &self.instruction_sets()));
                    boxed(libraries.collect::<Result<Vec<_>, _>>()?)
                }
                Place::Opencl => boxed([OpenCl::open()?]),
                Place::Gpu => {
                    let saved = self.read_ptx.as_deref().map(|path| read_json(path, "kernels from --write-ptx"));
                    let (saved, gpu) = (saved.transpose()?, Gpu::open()?);
                    boxed([Cuda::new(&gpu, saved.map_or_else(compile, Ok)?, calls, levels)?])
                }
            });
        }
        Ok(machines)
    }

    /// The files whose code runs.
    pub fn files(&self) -> Vec<&Path> {
        self.lib.iter().chain(&self.read_ptx).map(PathBuf::as_path).collect()
    }

    /// The places that `--on` names, or else that the other options imply.
    fn places(&self) -> Result<Vec<Place>> {
        let implied = [
            (!self.target.is_empty(), Place::Interp, "--target needs --on interp"),
            (!self.profile.is_empty(), Place::Interp, "--profile needs --on interp"),
            (!self.isa.is_empty(), Place::Cpu, "--isa needs --on cpu"),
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
        Ok(if places.is_empty() { vec![Place::Cpu] } else { places })
    }

    fn instruction_sets(&self) -> Vec<InstructionSet> {
        InstructionSet::available().filter(|set| self.isa.is_empty() || names(&self.isa, set.name())).collect()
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

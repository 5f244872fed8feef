//! The options that say where `eval` and `check` run functions.

use crate::Usage;
use crate::options::Place;
use anyhow::{Context, Result, anyhow};
use clap::builder::PossibleValuesParser;
use kernlib_builtins::Accuracy;
use kernlib_check::{Call, Cuda, Interpreter, Machine, Ptx};
use kernlib_libclc::{Target, files};
use kernlib_run::{Gpu, OpenCl};
use std::path::{Path, PathBuf};

const ALL: &str = "all";

#[derive(Debug, clap::Args)]
#[command(next_help_heading = "Where")]
pub struct Machines {
    /// Where to run [default: interp]
    #[arg(long, value_name = "WHERE")]
    on: Option<Place>,
    /// Interpret with the arithmetic of this target, in each of its modes
    #[arg(long, value_name = "NAME", value_parser = Target::find)]
    target: Vec<&'static Target>,
    /// Interpret with this arithmetic [default: ieee]
    #[arg(long, value_name = "NAME", value_parser = profile_names())]
    profile: Vec<String>,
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
        Ok(match self.place()? {
            Place::Interp => self.interpreters().into_iter().map(|each| Box::new(each) as _).collect(),
            Place::Opencl => vec![Box::new(OpenCl::open()?)],
            Place::Gpu => {
                if let Some(path) = &self.write_ptx {
                    files::write(path, &serde_json::to_vec(&Ptx::compile(calls, levels)?)?)?;
                    return Ok(Vec::new());
                }
                let saved =
                    self.read_ptx.as_deref().map(|path| read_json(path, "kernels from --write-ptx")).transpose()?;
                let gpu = Gpu::open()?;
                let ptx = saved.map_or_else(|| Ptx::compile(calls, levels), Ok)?;
                vec![Box::new(Cuda::new(&gpu, &ptx, calls, levels)?)]
            }
        })
    }

    /// The place that `--on` names, or that the other options imply.
    fn place(&self) -> Result<Place> {
        let implied = [
            (
                !self.target.is_empty() || !self.profile.is_empty(),
                Place::Interp,
                "--target and --profile need --on interp",
            ),
            (
                self.write_ptx.is_some() || self.read_ptx.is_some(),
                Place::Gpu,
                "--write-ptx and --read-ptx need --on gpu",
            ),
        ];
        let mut chosen = self.on;
        for (_, place, demand) in implied.into_iter().filter(|&(given, ..)| given) {
            if *chosen.get_or_insert(place) != place {
                return Err(Usage(anyhow!(demand)).into());
            }
        }
        Ok(chosen.unwrap_or(Place::Interp))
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
        let named = |each: &Interpreter| self.profile.iter().any(|name| [ALL, &each.label].contains(&name.as_str()));
        let mut chosen: Vec<Interpreter> = Vec::new();
        for each in of_targets.chain(Interpreter::all().into_iter().filter(named)) {
            if chosen.iter().all(|known| known.profile != each.profile) {
                chosen.push(each);
            }
        }
        chosen
    }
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

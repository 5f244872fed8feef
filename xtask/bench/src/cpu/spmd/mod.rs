//! `cargo xtask bench spmd`: the five SPMD examples against the same programs under ISPC, on one core and on all.
//!
//! ISPC's rate is that of its best build of each program: at either of two gang sizes, with its own math or Intel's SVML.
//! ISPC leaves the running of tasks to its host, so they run on our runtime.

mod measure;
mod prepare;

use super::{ISAS, Isa, Step};
use crate::report::{Report, processor};
use anyhow::Result;
use std::path::PathBuf;

/// The SPMD examples against ISPC.
#[derive(clap::Args)]
pub struct Args {
    /// Do only this step. The folder may then go to another machine.
    #[arg(long)]
    only: Option<Step>,
    /// The folder for the libraries and for results.json.
    #[arg(long, default_value = "target/bench-spmd")]
    folder: PathBuf,
    /// How many times each contestant is timed. Its best time counts.
    #[arg(long, default_value_t = 20)]
    rounds: u32,
    /// The ISPC compiler. [default: conda-forge's]
    #[arg(long, value_name = "PROGRAM")]
    ispc: Option<PathBuf>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let folder = &std::path::absolute(&self.folder)?;
        if self.only != Some(Step::Measure) {
            prepare::prepare(self.ispc, folder)?;
        }
        if self.only == Some(Step::Prepare) {
            return Ok(());
        }
        let cores = std::thread::available_parallelism()?.get();
        let tables = measure::tables(folder, cores, self.rounds)?;
        Report { hardware: format!("one core of {}, and on all {cores}", processor()?), tables }
            .publish(&folder.join("results.json"))
    }
}

/// One way for ISPC to compile the programs.
struct Build {
    target: &'static str,
    math: &'static str,
}

impl Build {
    fn all(isa: &Isa) -> impl Iterator<Item = Self> {
        isa.ispc_targets().into_iter().flat_map(|target| ["default", "svml"].map(|math| Self { target, math }))
    }

    fn file(&self, ending: &str) -> String {
        format!("{}-{}.{ending}", self.target, self.math)
    }
}

/// The library of the examples and the task runtime.
const OURS: &str = "libspmd.so";

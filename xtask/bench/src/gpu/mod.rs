//! `cargo xtask bench gpu`: kernlib against libdevice and libclc on an NVIDIA GPU.
//!
//! Preparing takes clang, and leaves a folder of PTX and CUDA source. Measuring takes that folder, nvcc and the GPU.

mod calls;
mod cuda;
mod examples;
mod job;
pub mod libdevice;
mod measure;
mod prepare;

use anyhow::{Result, ensure};
use job::Job;
use std::path::PathBuf;

/// The math functions against libdevice and libclc, and whole kernels against CUDA.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    race: Race,
}

/// What the races on a GPU share.
#[derive(clap::Args)]
struct Race {
    /// Functions or kernels to race: exp, exp_double, softmax. [default: all]
    names: Vec<String>,
    /// Do only this step. The folder then goes from a machine with clang to one with a GPU.
    #[arg(long)]
    only: Option<Step>,
    /// The folder for the PTX and for results.json. [default: target/bench-RACE]
    #[arg(long)]
    folder: Option<PathBuf>,
    /// The architecture to prepare for.
    #[arg(long, default_value = "sm_90")]
    gpu: String,
    /// How many calls every contestant's loop is unrolled to.
    #[arg(long, default_value_t = 4)]
    unroll: u32,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Step {
    Prepare,
    Measure,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (race, folder) = (&self.race, self.race.folder("gpu"));
        let jobs = race.chosen(calls::jobs(race.unroll).chain(examples::jobs()).collect())?;
        if race.has(Step::Prepare) {
            prepare::prepare(&jobs, &folder, &race.gpu)?;
        }
        if race.has(Step::Measure) {
            measure::measure(&jobs, &folder)?.publish(&folder.join("results.json"))?;
        }
        Ok(())
    }
}

impl Race {
    fn has(&self, step: Step) -> bool {
        self.only.is_none_or(|only| only == step)
    }

    fn folder(&self, race: &str) -> PathBuf {
        self.folder.clone().unwrap_or_else(|| format!("target/bench-{race}").into())
    }

    fn chosen(&self, mut jobs: Vec<Job>) -> Result<Vec<Job>> {
        for name in &self.names {
            ensure!(jobs.iter().any(|job| job.answers_to(name)), "nothing called `{name}` is raced");
        }
        jobs.retain(|job| self.names.is_empty() || self.names.iter().any(|name| job.answers_to(name)));
        Ok(jobs)
    }
}

//! `cargo xtask bench gpu`: kernlib against libdevice and libclc on an NVIDIA GPU.
//!
//! Preparing takes clang, and leaves a folder of PTX and CUDA source. Measuring takes that folder, nvcc and the GPU.

mod calls;
mod cuda;
mod examples;
mod job;
mod measure;
mod prepare;

use anyhow::{Result, ensure};
use job::Job;
use std::path::PathBuf;

/// The math functions against libdevice and libclc, and whole kernels against CUDA.
#[derive(clap::Args)]
pub struct Args {
    /// Functions or kernels to race: exp, exp_double, softmax. [default: all]
    names: Vec<String>,
    /// Do only this step. The folder then goes from a machine with clang to one with a GPU.
    #[arg(long)]
    only: Option<Step>,
    /// The folder for the PTX and for results.json.
    #[arg(long, default_value = "target/bench-gpu")]
    folder: PathBuf,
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
        let mut jobs: Vec<Job> = calls::jobs(self.unroll).chain(examples::jobs()).collect();
        for name in &self.names {
            ensure!(jobs.iter().any(|job| job.answers_to(name)), "nothing called `{name}` is raced");
        }
        jobs.retain(|job| self.names.is_empty() || self.names.iter().any(|name| job.answers_to(name)));
        if self.only != Some(Step::Measure) {
            prepare::prepare(&jobs, &self.folder, &self.gpu)?;
        }
        if self.only != Some(Step::Prepare) {
            measure::measure(&jobs, &self.folder)?.publish(&self.folder.join("results.json"))?;
        }
        Ok(())
    }
}

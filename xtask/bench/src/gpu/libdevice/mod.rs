//! `cargo xtask bench libdevice`: kernlib's libdevice against NVIDIA's newest, under one compiler.

mod compare;
mod race;

use super::job::{Job, NEWEST, OURS};
use super::prepare::{newest_libdevice, with_libdevice};
use super::{Race, Step, measure};
use anyhow::Result;
use kernlib_libclc::{files::Batch, libdevice};
use xtask::packages::{NVVM, Package};

/// Every math export of kernlib's libdevice against NVIDIA's.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    race: Race,
    /// Time nothing, but compare the bits of all exports that have one right result.
    #[arg(long)]
    compare: bool,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let (race, folder) = (&self.race, self.race.folder("libdevice"));
        let jobs = race.chosen(if self.compare { compare::jobs() } else { race::jobs(race.unroll) })?;
        if race.has(Step::Prepare) {
            xtask::setup::install(&[Package::Apt("clang-22"), NVVM])?;
            let (all, ours) = (Vec::from_iter(&jobs), libdevice::write(&folder, None)?);
            with_libdevice(&all, "", &ours, OURS.0, &folder, &race.gpu)?;
            // NVIDIA's code stays the same for as long as the source does.
            let is_new =
                |job: &&Job| !std::fs::read(job.cuda_file(&folder)).is_ok_and(|old| old == job.cuda.as_bytes());
            let new = Vec::from_iter(jobs.iter().filter(is_new));
            with_libdevice(&new, "", &newest_libdevice(), NEWEST.0, &folder, &race.gpu)?;
            let mut sources = Batch::default();
            new.iter().try_for_each(|job| sources.file(&job.cuda_file(&folder), job.cuda.as_bytes()))?;
            sources.commit()?;
        }
        match (race.has(Step::Measure), self.compare) {
            (false, _) => Ok(()),
            (true, true) => compare::compare(&jobs, &folder),
            (true, false) => measure::measure(&jobs, &folder)?.publish(&folder.join("results.json")),
        }
    }
}

/// Each of `exports` with subnormals kept, and again with them flushed if it has floats.
fn in_each_mode(exports: &[libdevice::Export]) -> impl Iterator<Item = (&libdevice::Export, bool)> {
    let flushed = exports.iter().filter(|export| export.types().any(|ty| ty == kernlib_ir::Primitive::Float));
    exports.iter().map(|export| (export, false)).chain(flushed.map(|export| (export, true)))
}

/// The job of the CUDA that `source` gives for the name of its kernel, which starts with `prefix`.
fn job(prefix: &str, export: &libdevice::Export, flushes: bool, source: impl FnOnce(&str) -> String) -> Job {
    let kernel = format!("{prefix}_{}{}", export.name, if flushes { "_flushed" } else { "" });
    let cuda = format!("extern \"C\" __device__ {export};\n{}", source(&kernel));
    let name = export.name.clone().leak();
    Job { name, kernel, flushes, has_libclc: false, only_calls: true, opencl: None, cuda, rounds: Vec::new() }
}

//! The step that needs clang.

use super::job::{Job, NEWEST};
use anyhow::Result;
use kernlib_libclc::{files::Batch, libdevice};
use kernlib_run::{Accuracy, Clang, Compiler, Error, cuda_target};
use kernlib_testkit::package;
use rayon::prelude::*;
use std::path::{Path, PathBuf};
use xtask::packages::{LIBCLC, NVCC, NVVM, Package};

/// Writes each contestant's PTX for each job, and the CUDA source.
pub fn prepare(jobs: &[Job], folder: &Path, gpu: &str) -> Result<()> {
    xtask::setup::install(&[Package::Apt("clang-22"), LIBCLC, NVCC, NVVM])?;
    // libclc's bitcode is for this release only.
    let clang = Clang::at("clang-22")?;
    // libclc takes a few functions from libdevice.
    let libclc = [
        package("libclc-22").join("usr/lib/clc/nvptx64--nvidiacl.bc"),
        package("nvidia-cuda-nvcc-cu12").join("nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc"),
    ];
    let compilers = [
        Compiler::new(clang.clone(), cuda_target(), Some(gpu), Accuracy::Fast)?,
        Compiler::new(clang.clone(), cuda_target(), Some(gpu), Accuracy::Precise)?,
        Compiler::with_libraries(clang, cuda_target(), Some(gpu), libclc)?,
    ];

    let compile = |job: &Job| -> Result<Vec<String>, Error> {
        let source = job.opencl.as_ref().expect("these jobs have OpenCL C")()?;
        compilers[..job.contestants().len()].iter().map(|compiler| compiler.ptx(&source)).collect()
    };
    let mut files = Batch::default();
    for (job, compiled) in jobs.iter().zip(jobs.par_iter().map(compile).collect::<Vec<_>>()) {
        match compiled {
            Err(Error::Undefined { functions, .. }) => {
                eprintln!("skipping {}: no {}", job.kernel, functions.join(", "))
            }
            compiled => {
                files.file(&job.cuda_file(folder), job.cuda.as_bytes())?;
                for ((contestant, _), ptx) in job.contestants().iter().zip(compiled?) {
                    files.file(&job.ptx_file(folder, contestant), ptx.as_bytes())?;
                }
            }
        }
    }
    files.commit()?;

    let jobs = Vec::from_iter(jobs.iter().filter(|job| job.only_calls && job.cuda_file(folder).exists()));
    let header = include_str!("libdevice.h");
    with_libdevice(&jobs, header, &newest_libdevice(), NEWEST.0, folder, gpu)
}

/// NVIDIA's own newest compiler writes a PTX that only the newest drivers read, so clang takes this file.
pub fn newest_libdevice() -> PathBuf {
    package("nvidia-nvvm").join("nvidia/cu13").join(libdevice::PATH)
}

/// Compiles the CUDA of `jobs` after `header` with the file `libdevice`, as the PTX of that `contestant`.
pub fn with_libdevice(
    jobs: &[&Job],
    header: &str,
    libdevice: &Path,
    contestant: &str,
    folder: &Path,
    gpu: &str,
) -> Result<()> {
    let clang = Clang::at("clang-22")?;
    let compile = |job: &&Job| clang.cuda_ptx(&format!("{header}{}", job.cuda), libdevice, gpu, job.flushes);
    let mut files = Batch::default();
    for (job, ptx) in jobs.iter().zip(jobs.par_iter().map(compile).collect::<Result<Vec<_>, _>>()?) {
        files.file(&job.ptx_file(folder, contestant), ptx.as_bytes())?;
    }
    Ok(files.commit()?)
}

//! The step that needs clang.

use super::{CONTESTANTS, Job};
use anyhow::Result;
use kernlib_libclc::files::Batch;
use kernlib_run::{Accuracy, Clang, Compiler, Error, cuda_target};
use kernlib_testkit::package;
use rayon::prelude::*;
use std::path::Path;
use xtask::packages::{LIBCLC, NVCC, Package};

/// Writes each contestant's PTX for each job, and the CUDA source.
pub fn prepare(jobs: &[Job], folder: &Path, gpu: &str) -> Result<()> {
    xtask::setup::install(&[Package::Apt("clang-22"), LIBCLC, NVCC])?;
    // libclc's bitcode is for this release only.
    let clang = Clang::at("clang-22")?;
    // libclc takes a few functions from libdevice.
    let libclc = [
        package("libclc-22").join("usr/lib/clc/nvptx64--nvidiacl.bc"),
        package("nvidia-cuda-nvcc-cu12").join("nvidia/cuda_nvcc/nvvm/libdevice/libdevice.10.bc"),
    ];
    let compilers: [Compiler; CONTESTANTS.len()] = [
        Compiler::new(clang.clone(), cuda_target(), Some(gpu), Accuracy::Fast)?,
        Compiler::new(clang.clone(), cuda_target(), Some(gpu), Accuracy::Precise)?,
        Compiler::with_libraries(clang, cuda_target(), Some(gpu), libclc)?,
    ];

    let compile = |job: &Job| -> Result<Vec<String>, Error> {
        let source = (job.opencl)()?;
        compilers.iter().map(|compiler| compiler.ptx(&source)).collect()
    };
    let mut files = Batch::default();
    for (job, compiled) in jobs.iter().zip(jobs.par_iter().map(compile).collect::<Vec<_>>()) {
        match compiled {
            Err(Error::Undefined { functions, .. }) => {
                eprintln!("skipping {}: no {}", job.kernel, functions.join(", "))
            }
            compiled => {
                files.file(&job.cuda_file(folder), job.cuda.as_bytes())?;
                for ((contestant, _), ptx) in CONTESTANTS.iter().zip(compiled?) {
                    files.file(&job.ptx_file(folder, contestant), ptx.as_bytes())?;
                }
            }
        }
    }
    Ok(files.commit()?)
}

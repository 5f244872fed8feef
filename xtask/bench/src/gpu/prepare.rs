//! The step that needs clang.

use super::job::{Job, NEWEST};
use anyhow::Result;
use kernlib_libclc::files::Batch;
use kernlib_run::{Accuracy, Clang, Compiler, Error, cuda_target};
use kernlib_testkit::{package, root};
use rayon::prelude::*;
use std::path::Path;
use std::process::Command;
use xtask::packages::{LIBCLC, NVCC, NVVM, Package};
use xtask::shell;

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
        let source = (job.opencl)()?;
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
    let compiled = jobs.par_iter().map(|job| shell::read(clang_with_newest(job, gpu).arg(job.cuda_file(folder))));
    let mut files = Batch::default();
    for (job, ptx) in jobs.iter().zip(compiled.collect::<Result<Vec<_>>>()?) {
        files.file(&job.ptx_file(folder, NEWEST.0), ptx.as_bytes())?;
    }
    Ok(files.commit()?)
}

/// Compiles CUDA with nvcc's defaults. NVIDIA's own newest compiler writes a PTX that only the newest drivers read.
fn clang_with_newest(job: &Job, gpu: &str) -> Command {
    let mut clang = Command::new("clang-22");
    clang.args(["-x", "cuda", "--cuda-device-only", "-nogpuinc", "-nogpulib", "--cuda-path=", "--cuda-feature=+ptx80"]);
    clang.args([
        "-O3",
        "-S",
        "-o",
        "-",
        "-mllvm",
        "-nvvm-reflect-add=__CUDA_PREC_SQRT=1",
        &format!("--cuda-gpu-arch={gpu}"),
    ]);
    clang.args(job.flushes.then_some("-fgpu-flush-denormals-to-zero"));
    clang.arg("-include").arg(root().join("xtask/bench/src/gpu/libdevice.h"));
    clang.args(["-Xclang", "-mlink-builtin-bitcode", "-Xclang"]);
    clang.arg(package("nvidia-nvvm").join("nvidia/cu13/nvvm/libdevice/libdevice.10.bc"));
    clang
}

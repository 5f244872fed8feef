//! Runs the checks on an NVIDIA GPU, as `kernlib compile` links the builtins.
//!
//! If `KERNLIB_PTX` names a folder, PTX is kept there and taken from there, so the GPU's host needs no clang.

use crate::divergence;
use crate::opencl_c::{self, KERNELS_PER_PROGRAM, chosen, launch, source};
use crate::subject::fingerprint;
use kernlib_builtins::{Accuracy, Chapter};
use kernlib_ir::interpret::NdRange;
use kernlib_run::{Clang, Compiler, Device, Gpu, Program, Source, cuda_target};
use rayon::prelude::*;
use std::sync::LazyLock;
use std::{env, fs, path::Path};

const CONTENTION: &str = include_str!("contention.cl");

#[test]
#[ignore = "takes a minute, and only prepares the tests that need a GPU"]
fn every_kernel_compiles_to_ptx() {
    let chapters = Chapter::ALL.into_iter().filter(|&chapter| chapter != Chapter::Math);
    let programs = |chapter| chosen(chapter).chunks(KERNELS_PER_PROGRAM).map(source).collect::<Vec<_>>();
    let sources: Vec<String> =
        chapters.flat_map(programs).chain([CONTENTION, divergence::SOURCE].map(str::to_owned)).collect();
    sources.par_iter().for_each(|source| assert!(!ptx(source).contains(".extern .func"), "a builtin is not defined"));
}

pub fn check(chapter: Chapter) {
    let gpu = Gpu::open().unwrap();
    opencl_c::check(chapter, &chosen(chapter), gpu.name(), |source| load(&gpu, source));
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn synchronisation_holds_under_contention_on_a_gpu() {
    const GROUPS: u64 = 300;
    let program = load(&Gpu::open().unwrap(), CONTENTION);
    for kernel in program.kernels() {
        for size in [1, 33, 95, 250, 1001] {
            let mut buffers = [vec![0; 8], vec![0; 4 * (GROUPS * size) as usize + 16]];
            launch(&program, &kernel.name, &NdRange::linear(GROUPS * size, size), &mut buffers);
            let [finished, wrong]: [u32; 2] = bytemuck::pod_read_unaligned(&buffers[0]);
            assert_eq!((u64::from(finished), wrong), (GROUPS * size, 0), "{} in groups of {size}", kernel.name);
        }
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU"]
fn partial_warps_are_right_in_divergent_code_on_a_gpu() {
    let gpu = Gpu::open().unwrap();
    let shapes = [[1, 1], [5, 1], [32, 1], [33, 1], [95, 1], [12, 7], [5, 50], [256, 1]];
    let program = load(&gpu, divergence::SOURCE);
    divergence::check(gpu.name(), 500, &shapes, |kernel, range, tally| launch(&program, kernel, range, tally));
}

fn ptx(source: &str) -> String {
    static COMPILER: LazyLock<Compiler> =
        LazyLock::new(|| Compiler::new(Clang::find().unwrap(), cuda_target(), Some("sm_90"), Accuracy::Fast).unwrap());
    let file =
        env::var_os("KERNLIB_PTX").map(|folder| Path::new(&folder).join(format!("{:x}.ptx", fingerprint(source))));
    if let Some(file) = file.as_ref().filter(|file| file.exists()) {
        return fs::read_to_string(file).unwrap();
    }
    let source = Source::opencl_c(source).with_options(["-cl-std=CL3.0"]);
    let ptx = COMPILER.ptx(&source).unwrap_or_else(|error| panic!("{error}"));
    file.inspect(|file| fs::write(file, &ptx).unwrap());
    ptx
}

fn load(gpu: &Gpu, source: &str) -> Program {
    gpu.load(&Source::Ptx(ptx(source)), Accuracy::Fast).unwrap()
}

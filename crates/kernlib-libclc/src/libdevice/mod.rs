//! A stand-in for NVIDIA's `libdevice.10.bc`, which Triton, XLA, Numba and clang link into their kernels.

mod export;
mod instructions;
mod math;
mod quick;
mod tracing;

pub use export::{Export, Group, Param};

use crate::files::Batch;
use crate::{BuildError, LayoutError, Release, Target};
use kernlib_builtins::Accuracy;
use kernlib_ir::{Metadata, Module, Profile};
use kernlib_llvm::{Architecture, Destination, Machine};
use std::path::{Path, PathBuf};
use tracing::Tracing;

/// Where the file lies in a CUDA toolkit, which is where its clients look for it.
pub const PATH: &str = "nvvm/libdevice/libdevice.10.bc";

/// clang links a file with this triple into any module without a warning.
const MACHINE: Machine = Machine::new(Architecture::Nvptx, "nvptx64-nvidia-gpulibs", 64);

/// Every function of the file.
pub fn exports() -> Vec<Export> {
    [math::exports, quick::exports, instructions::exports].into_iter().flat_map(|group| group()).collect()
}

/// The arithmetic of the code that keeps subnormal floats, and of the code that may flush them.
pub fn profiles() -> [Profile; 2] {
    let keeping = Target::find("nvptx64--").expect("that is a target").profile;
    [keeping, Profile { subnormals: false, ..keeping }]
}

/// The bytes of the file. Its math is at `level`, or else within the bounds that NVIDIA documents.
pub fn library(level: Option<Accuracy>) -> Result<Vec<u8>, BuildError> {
    let mut module = Module::default();
    module.metadata.push(("nvvmir.version", vec![Metadata::Tuple(vec![Metadata::int(2), Metadata::int(0)])]));
    let tracing = Tracing::new(module, level);
    exports().iter().for_each(|export| tracing.add(export));
    Ok(Destination { machine: MACHINE, release: Release::NVVM, profile: profiles()[0] }.write(tracing.finish())?)
}

/// Writes the [`library`] to its [`PATH`] in `folder`, and says where that is.
pub fn write(folder: &Path, level: Option<Accuracy>) -> Result<PathBuf, LayoutError> {
    let (mut batch, file) = (Batch::default(), folder.join(PATH));
    batch.file(&file, &library(level)?)?;
    batch.commit()?;
    Ok(file)
}

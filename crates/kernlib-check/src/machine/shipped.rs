//! Compiles for NVIDIA as a user of the libclc file does: in one run of clang, all of which gets the user's options.

use crate::{BuildOptions, Error, Result};
use kernlib_builtins::Accuracy;
use kernlib_run::{Clang, Compiler, cuda_target};
use std::fs;
use tempfile::NamedTempFile;

/// clang, and the file that `kernlib build` writes for its release.
pub(super) struct Shipped {
    clang: Clang,
    library: NamedTempFile,
}

impl Shipped {
    pub fn new(level: Accuracy) -> Result<Self> {
        let clang = Clang::find()?;
        let library = cuda_target().library(level, clang.release()).map_err(failed)?;
        Ok(Self { clang, library: file_of(&library)? })
    }

    /// One that has clang link the file, for as long as `self` lives.
    pub fn compiler(&self) -> Result<Compiler> {
        Ok(Compiler::with_libraries(self.clang.clone(), cuda_target(), None, [self.library.path().to_owned()])?)
    }

    /// The PTX of the OpenCL C `source`, for the oldest GPU that CUDA 13 knows.
    pub fn ptx(&self, source: &str, options: &BuildOptions) -> Result<String> {
        let (mut clang, source) = (self.clang.command(), file_of(source.as_bytes())?);
        let _header = self.clang.supply_header(&mut clang)?;
        clang.args(["-target", cuda_target().machine.triple, "-march=sm_75", "-nogpulib", "--cuda-path=", "-O3", "-S"]);
        for option in ["-target-feature", "+ptx75", "-cl-ext=+cl_khr_fp16", "-mlink-builtin-bitcode"] {
            clang.args(["-Xclang", option]);
        }
        clang.arg("-Xclang").arg(self.library.path()).args(options.words());
        let output = clang.args(["-o", "-", "-x", "cl"]).arg(source.path()).output().map_err(failed)?;
        let [ptx, log] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
        if output.status.success() { Ok(ptx.into_owned()) } else { Err(failed(log.trim_end())) }
    }
}

pub(super) fn file_of(bytes: &[u8]) -> Result<NamedTempFile> {
    NamedTempFile::new().and_then(|file| fs::write(&file, bytes).map(|()| file)).map_err(failed)
}

pub(super) fn failed(reason: impl ToString) -> Error {
    Error::Compile { compiler: "clang".into(), reason: reason.to_string() }
}

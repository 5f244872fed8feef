//! The forms in which kernels come.

use crate::{Error, Result, Spirv};
use std::path::{Path, PathBuf};

/// The code of one or more kernels.
#[derive(Clone, Debug)]
pub enum Source {
    /// OpenCL C.
    OpenClC(OpenClC),
    /// NVIDIA's PTX, from `kernlib compile` or any other compiler.
    Ptx(String),
    /// SPIR-V.
    Spirv(Spirv),
}

/// A program in OpenCL C.
#[derive(Clone, Debug, Default)]
pub struct OpenClC {
    /// The program.
    pub text: String,
    /// The file that holds it. Messages name that file, and `#include` looks beside it.
    pub path: Option<PathBuf>,
    /// Options as for `clBuildProgram`, one to a string: `-DN=4`, `-cl-denorms-are-zero`.
    pub options: Vec<String>,
}

impl Source {
    /// The OpenCL C program `text`.
    pub fn opencl_c(text: impl Into<String>) -> Self {
        Self::OpenClC(OpenClC { text: text.into(), ..OpenClC::default() })
    }

    /// Reads the file at `path`, whose ending tells the language, in either case.
    pub fn read(path: &Path) -> Result<Self> {
        let bytes = || std::fs::read(path).map_err(|source| Error::Read { path: path.to_owned(), source });
        let text = || bytes().map(|bytes| String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').to_owned());
        match path.extension().and_then(|ending| ending.to_str()).map(str::to_ascii_lowercase).as_deref() {
            Some("cl") => Ok(Self::OpenClC(OpenClC { text: text()?, path: Some(path.to_owned()), options: vec![] })),
            Some("ptx") => Ok(Self::Ptx(text()?)),
            Some("spv") => Ok(Self::Spirv(Spirv { bytes: bytes()?, name: path.display().to_string() })),
            _ => Err(Error::UnknownEnding(path.to_owned())),
        }
    }

    /// Adds to the [options](OpenClC::options), if this is OpenCL C.
    pub fn with_options(mut self, options: impl IntoIterator<Item = impl Into<String>>) -> Self {
        if let Self::OpenClC(program) = &mut self {
            program.options.extend(options.into_iter().map(Into::into));
        }
        self
    }

    /// The error for a `taker` that cannot use this language.
    pub fn refused_by(&self, taker: &'static str) -> Error {
        let language = match self {
            Self::OpenClC(_) => "OpenCL C",
            Self::Ptx(_) => "PTX",
            Self::Spirv(_) => "SPIR-V",
        };
        Error::WrongLanguage { taker, language }
    }
}

impl OpenClC {
    /// What messages call it.
    pub fn name(&self) -> String {
        self.path.as_ref().map_or("the kernel".to_owned(), |path| path.display().to_string())
    }

    /// Whether its options let float arithmetic flush subnormals.
    pub fn may_flush(&self) -> bool {
        self.options.iter().any(|option| option == "-cl-denorms-are-zero")
    }
}

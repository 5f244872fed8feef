//! What can go wrong between a kernel's source and its results.

use kernlib_ir::InlineError;
use kernlib_ir::interpret::Fault;
use std::io;
use std::path::PathBuf;

/// What can go wrong between a kernel's source and its results.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what each variant and field is")]
#[non_exhaustive]
pub enum Error {
    #[error("cannot read {}", path.display())]
    Read { path: PathBuf, source: io::Error },
    #[error("cannot write a temporary file")]
    Scratch(#[source] io::Error),
    #[error("{} is no kernel: its name must end in .cl, .spv or .ptx", .0.display())]
    UnknownEnding(PathBuf),

    #[error(
        "clang was not found: install it, or name it in KERNLIB_CLANG. Without it, the interpreter runs .spv files, \
         and a GPU runs PTX that `kernlib compile` wrote on another machine"
    )]
    NoClang,
    /// No longer given: every clang will do.
    #[error("clang {0} writes no SPIR-V")]
    NoClangForSpirv(u32),
    #[error("cannot use {} as clang: {reason}", program.display())]
    UnusableClang { program: PathBuf, reason: String },
    #[error("clang does not compile kernels for {0}: that library is linked by the driver that loads it")]
    NotForClang(&'static str),
    #[error("clang knows no GPU `{gpu}` for {target}")]
    UnknownGpu { gpu: String, target: &'static str },
    #[error(transparent)]
    Library(#[from] kernlib_libclc::BuildError),
    #[error("{name} does not compile:\n{log}")]
    Compile { name: String, log: String },
    #[error("{name} calls `{}`, which neither it nor the library defines", functions.join("`, `"))]
    Undefined { name: String, functions: Vec<String> },
    #[error("{0} uses images or samplers, which kernlib has only on the CPU and the interpreter")]
    NoImages(String),
    #[error("cannot translate {name}")]
    Unreadable { name: String, source: kernlib_llvm::read::Error },
    #[error(transparent)]
    Link(#[from] kernlib_ir::LinkError),
    #[error("cannot translate {name}")]
    Spirv { name: String, source: kernlib_spirv::read::Error },
    #[error("{name} has {has}-bit pointers, and the target has {needs}-bit ones")]
    PointerWidth { name: String, has: u32, needs: u32 },
    #[error(transparent)]
    Builtin(#[from] kernlib_libclc::MismatchedBuiltin),
    #[error(transparent)]
    Bitcode(#[from] kernlib_llvm::bitcode::Error),
    #[error("{taker} does not take {language}")]
    WrongLanguage { taker: &'static str, language: &'static str },

    #[error("no NVIDIA GPU: {0}")]
    NoGpu(String),
    #[error("no OpenCL device: {0}")]
    NoOpenCl(String),
    #[error("cannot {action}: {report}")]
    Driver { action: &'static str, report: String },

    #[error("there is no kernel in the program")]
    NoKernel,
    #[error("there is no kernel `{name}`; did you mean `{nearest}`?")]
    UnknownKernel { name: String, nearest: String },
    #[error("{signature} takes {expected} argument{}, not {given}", if *expected == 1 { "" } else { "s" })]
    ArgumentCount { signature: String, expected: usize, given: usize },
    #[error("{signature} takes {expected} image{}, not {given}", if *expected == 1 { "" } else { "s" })]
    ImageCount { signature: String, expected: usize, given: usize },
    #[error("`{param}` takes {expected}")]
    WrongArgument { param: String, expected: String },
    #[error("{0}")]
    Grid(String),

    #[error("this device cannot run {0}")]
    Unsupported(String),
    #[error("there is no memory for {0} bytes")]
    OutOfMemory(usize),
    #[error(transparent)]
    Fault(Box<Fault>),
    #[error("in work-group {0:?}, some work-items miss a barrier that others wait at; the interpreter names them")]
    DivergentBarrier([u64; 3]),
    #[error("a work-item called `__builtin_trap`")]
    Trap,
    #[error("cannot write what the kernel printed")]
    Print(#[source] io::Error),
}

impl Error {
    /// Whether the request itself is wrong, rather than a file or the machine.
    pub fn is_misuse(&self) -> bool {
        matches!(
            self,
            Self::UnknownEnding(_)
                | Self::NotForClang(_)
                | Self::UnknownGpu { .. }
                | Self::WrongLanguage { .. }
                | Self::UnknownKernel { .. }
                | Self::ArgumentCount { .. }
                | Self::ImageCount { .. }
                | Self::WrongArgument { .. }
                | Self::Grid(_)
        )
    }
}

impl From<Fault> for Error {
    fn from(fault: Fault) -> Self {
        Self::Fault(Box::new(fault))
    }
}

impl From<InlineError> for Error {
    fn from(error: InlineError) -> Self {
        Self::Unsupported(error.to_string())
    }
}

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

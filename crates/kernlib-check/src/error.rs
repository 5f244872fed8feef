//! What can stop a check. A function that is out of its bound is no error, but a finding of its report.

/// What can stop a check.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what each variant and field is")]
#[non_exhaustive]
pub enum Error {
    #[error("`{0}` is no math function, so there is no reference to check it against")]
    NoReference(String),
    #[error("{machine} has no {what}")]
    Lacks { machine: String, what: String },
    #[error(transparent)]
    Interpreter(#[from] kernlib_ir::interpret::Fault),
    #[error(transparent)]
    Device(#[from] kernlib_run::Error),
    #[error(transparent)]
    Buffers(#[from] kernlib_compiled::BufferError),
    #[error("cannot load {}: {reason}", path.display())]
    Library { path: std::path::PathBuf, reason: String },
    #[error("cannot compile a kernel with {}: {reason}", compiler.display())]
    Compile { compiler: std::path::PathBuf, reason: String },
    #[error("cannot {action}: {report}")]
    Vulkan { action: &'static str, report: String },
    #[error("cannot draw the plot: {0}")]
    Plot(String),
    #[error("the reports on {subject} do not merge: {reason}")]
    Merge { subject: String, reason: &'static str },
}

/// A result whose error is this crate's.
pub type Result<T, E = Error> = std::result::Result<T, E>;

//! Why bitcode cannot be read.

/// Why bitcode cannot be read.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not what LLVM writes.
    #[error("the bitcode is damaged: {0}")]
    Damaged(&'static str),
    /// It is valid, but holds something that the IR cannot.
    #[error("kernlib does not support {0}")]
    Unsupported(String),
    /// Its instructions do not fit together.
    #[error("the bitcode is damaged")]
    Invalid(#[from] Box<kernlib_ir::InvalidIr>),
}

pub(super) type Result<T> = std::result::Result<T, Error>;

pub(super) fn ensure(holds: bool, otherwise: &'static str) -> Result<()> {
    if holds { Ok(()) } else { Err(Error::Damaged(otherwise)) }
}

pub(super) fn unsupported<T>(what: impl Into<String>) -> Result<T> {
    Err(Error::Unsupported(what.into()))
}

/// The item that a record names by its `index`.
pub(super) fn item<'a, T>(items: &'a [T], index: u64, missing: &'static str) -> Result<&'a T> {
    usize::try_from(index).ok().and_then(|index| items.get(index)).ok_or(Error::Damaged(missing))
}

//! Why a function cannot run, or stopped.

use crate::InvalidIr;

/// Why a function cannot run, or stopped. A work-item is named by its global id.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum Fault {
    #[error(transparent)]
    Invalid(#[from] InvalidIr),
    #[error("the interpreter cannot run {0}")]
    Unsupported(String),
    #[error("the machine's profile does not allow {0}")]
    NotInProfile(String),
    #[error("`{0}` is used but not defined")]
    Undefined(String),
    #[error("too much for the interpreter: {0}")]
    TooLarge(&'static str),
    #[error("wrong arguments: {0}")]
    Arguments(String),
    #[error("work-item {work_item:?} {} {} {problem}", if *.writes { "writes" } else { "reads" }, in_words(*.bytes))]
    Access { work_item: [u64; 3], writes: bool, bytes: u64, problem: BadAccess },
    #[error("work-item {waiting:?} waits at a barrier that work-item {absent:?} does not reach")]
    DivergentBarrier { waiting: [u64; 3], absent: [u64; 3] },
    #[error("work-item {0:?} reaches code that was promised to be unreachable")]
    Unreachable([u64; 3]),
}

/// What is wrong with an access to memory.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each has its message")]
pub enum BadAccess {
    #[error("at address {0:#x}, where there is no memory")]
    Wild(u64),
    #[error("at offset {offset} of {buffer}, which has {size} bytes")]
    OutOfBounds { buffer: String, offset: i64, size: u64 },
    #[error("at offset {offset} of {buffer}, which is no multiple of {align}")]
    Misaligned { buffer: String, offset: i64, align: u32 },
    #[error("of {0}, which is read-only")]
    ReadOnly(String),
}

fn in_words(bytes: u64) -> String {
    if bytes == 1 { "a byte".to_owned() } else { format!("{bytes} bytes") }
}

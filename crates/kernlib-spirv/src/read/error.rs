//! Why a module is refused, and where.

use super::Id;
use kernlib_ir::Violation;
use std::fmt;

/// Why a module is refused, and where.
#[derive(Debug, thiserror::Error)]
pub struct Error {
    /// The name of the instruction, without `Op`, unless the fault is in the header or no instruction has that opcode.
    pub instruction: Option<&'static str>,
    /// The distance in bytes from the start of the module.
    pub offset: usize,
    /// What is wrong there.
    pub problem: Problem,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.instruction.map_or(Ok(()), |name| write!(f, "Op{name} "))?;
        write!(f, "at byte {}: {}", self.offset, self.problem)
    }
}

/// What is wrong with an instruction.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each has its message")]
pub enum Problem {
    #[error("this is not SPIR-V, as it lacks the magic number")]
    NotSpirv,
    #[error("the module is cut off")]
    CutOff,
    #[error("SPIR-V {0}.{1} is not supported, only 1.0 to 1.6")]
    Version(u8, u8),
    #[error("{0} is more than the limit of {1}")]
    Limit(&'static str, u64),
    #[error("there is no {0} with the number {1}")]
    Unknown(&'static str, u32),
    #[error("the extension {0:?} is not supported")]
    UnknownExtension(String),
    #[error("the extension {0:?} is used, but turned off")]
    RefusedExtension(String),
    #[error("the instruction set {0:?} is not supported")]
    UnknownSet(String),
    #[error("this belongs in a shader, and only kernels are read")]
    Shader,
    #[error("this instruction is not supported here")]
    Unsupported,
    #[error("an operand is missing")]
    MissingOperand,
    #[error("%{0} is zero or not below the bound in the header")]
    OutOfBounds(Id),
    #[error("%{0} is defined twice")]
    Redefined(Id),
    #[error("%{0} is not defined as {1}")]
    NotA(Id, &'static str),
    #[error("the type contains itself")]
    RecursiveType,
    #[error("two different things have the symbol {0:?}")]
    Conflict(String),
    #[error("{0}")]
    Invalid(&'static str),
    #[error("the code is invalid: {0}")]
    Code(Box<Violation>),
}

pub type Result<T, E = Problem> = std::result::Result<T, E>;

/// Fails with `complaint` unless `condition` holds.
pub fn ensure(condition: bool, complaint: &'static str) -> Result<()> {
    if condition { Ok(()) } else { Err(Problem::Invalid(complaint)) }
}

//! Why a module cannot be written.

use kernlib_ir::{Op, Value};

/// Why a module cannot be written as bitcode.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// Something in a function or variable has no form in bitcode.
    #[error("cannot write `{symbol}` as bitcode: {fault}")]
    Symbol {
        /// The name of the function or variable.
        symbol: String,
        /// What is wrong with it.
        fault: Fault,
    },
    /// A constant among the metadata has no form in bitcode.
    #[error("cannot write the metadata as bitcode: {0}")]
    Metadata(Fault),
    /// Two functions or variables have this name.
    #[error("two symbols are named `{0}`")]
    DuplicateSymbol(String),
    /// The release is older than target extension types.
    #[error("LLVM {release} has no type for `{name}`")]
    Handle {
        /// The name of the type.
        name: String,
        /// The release that was asked for.
        release: u32,
    },
}

/// What keeps code or a constant from being written.
#[derive(Debug, thiserror::Error)]
pub enum Fault {
    /// The operation must be lowered to a target's intrinsics first.
    #[error("LLVM has no instruction for {0:?}")]
    Unsupported(Op),
    /// The value is used, but nothing defines it.
    #[error("{0} is never defined")]
    Undefined(Value),
    /// A constant is of a form that its type does not have.
    #[error("a constant does not fit its type")]
    ConstantType,
}

impl Fault {
    pub(super) fn within(self, symbol: &str) -> Error {
        Error::Symbol { symbol: symbol.into(), fault: self }
    }
}

//! Turns the math functions of the catalogue into the Rust SIMD source of the `kernlib` crate, whose build script calls
//! [`generate`].
//!
//! Each function is traced once per [profile](PROFILES), and becomes code that is generic over that crate's registers.
//! Nothing is compiled until a program calls it.

mod api;
mod body;
mod example;
mod function;
mod half;
mod instruction;
mod items;
mod ordinary;

pub use function::{Entry, Function, Slot, all_functions, entries, functions};
pub use kernlib_ir::{NamedProfile, PROFILES};

use kernlib_ir::{Op, interpret};

/// Why there is no source.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A definition uses an operation or a type that registers lack.
    #[error("`{function}` has no SIMD form: {op:?} is not supported on its operands' types")]
    Unsupported {
        /// The function's name.
        function: &'static str,
        /// The operation.
        op: Op,
    },
    /// A definition is invalid.
    #[error("a math function cannot be interpreted for its example")]
    Example(#[from] interpret::Fault),
    /// The selection names something else than a math function.
    #[error("{SELECTION} names `{0}`, which is not a math function of float and double")]
    UnknownFunction(String),
}

/// The environment variable that cuts a build down to some functions, such as `exp,log`, to tune them quickly.
pub const SELECTION: &str = "KERNLIB_FUNCTIONS";

/// The source of `functions` for a `target_arch`.
pub fn generate(functions: &[Function], architecture: &str) -> Result<String, Error> {
    let needed = |named: &&NamedProfile| named.architecture.is_none_or(|only| only == architecture);
    Ok(api::source(functions, &PROFILES.iter().filter(needed).collect::<Vec<_>>())? + &half::source(functions))
}

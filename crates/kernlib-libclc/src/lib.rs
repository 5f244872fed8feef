//! Builds kernlib's builtins as a drop-in libclc.

pub mod files;

mod target;

pub use kernlib_llvm::Release;
pub use target::*;

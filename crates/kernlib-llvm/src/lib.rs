//! Writes kernlib's IR as LLVM bitcode, without LLVM.

pub mod bitcode;

mod machine;

pub use machine::*;

//! Writes kernlib's IR as LLVM bitcode, without LLVM.
//!
//! [`Destination::write`] lowers a module to one machine's intrinsics and writes it. [`bitcode`] is the writer alone.

pub mod bitcode;
pub mod mangle;

mod destination;
mod lower;
mod machine;

pub use destination::*;
pub use machine::*;

//! Writes kernlib's IR as LLVM bitcode, and reads that, without LLVM.
//!
//! [`Destination::write`] lowers a module to one machine's intrinsics and writes it. [`bitcode`] is the writer alone,
//! and [`read`] the way back.

pub mod bitcode;
pub mod mangle;
pub mod read;

mod destination;
mod lower;
mod machine;

pub use destination::*;
pub use lower::{SPARE_CONSTANT_BANK, ptx_instruction};
pub use machine::*;

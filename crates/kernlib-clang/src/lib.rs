//! Runs clang: OpenCL C to kernlib's IR, and that IR to machine code.
//!
//! A source makes one trip through clang's front end, for SPIR's target, and [`Parsed::read`] turns the bitcode into
//! the IR. A [`Compiler`] takes that on to a GPU, and [`shared_library`] to this processor.

mod base_header;
mod clang;
mod compiler;
mod cuda;
mod dialect;
mod front;
mod gpu;
pub mod ptx;

pub use clang::{Clang, Optimiser, shared_library};
pub use compiler::*;
pub use dialect::Dialect;
pub use front::{Front, Parsed};

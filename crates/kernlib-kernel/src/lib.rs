//! Kernels in the IR, with what all who compile or launch them share.
//!
//! A [`Unit`] comes from clang's bitcode or from SPIR-V, is linked with others, and gets its builtins. Nothing here starts
//! a process.

mod builtins;
mod error;
pub mod format;
mod grid;
pub mod image;
mod pointee;
mod signature;
mod source;
pub mod spirv;
mod unit;

pub use error::*;
pub use grid::*;
pub use kernlib_builtins::Accuracy;
pub use signature::*;
pub use source::*;
pub use spirv::Spirv;
pub use unit::*;

//! Builds kernlib's builtins as a drop-in libclc.
//!
//! A [`Target`] gives the bytes of one library, and a [`Plan`] lays out many as libclc does. [`link`] gives a kernel in
//! the IR just the builtins that it calls. [`libdevice`] stands in for NVIDIA's library.

pub mod libdevice;
pub mod mesa;

mod builder;
mod clspv;
mod header;
mod layout;
mod library;
mod link;
mod symbols;
mod target;

pub use header::header;
pub use kernlib_files as files;
pub use kernlib_llvm::Release;
pub use layout::*;
pub use library::*;
pub use link::*;
pub use symbols::{Export, Mangling};
pub use target::*;

//! Writes a module as LLVM bitcode.

mod options;

pub use options::{AddressSpaces, Options};

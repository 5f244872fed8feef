//! Tests of the crate against LLVM's own tools.

mod bitcode;
mod lowering;
mod reading;

//! Builds kernlib's builtins as a drop-in libclc.

pub mod files;

//! Translates between kernlib's IR and SPIR-V.

pub mod read;
pub mod write;

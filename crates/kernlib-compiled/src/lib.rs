//! Every math function of the `kernlib` crate, compiled for each instruction set and found by name.
//!
//! That crate is generic, so a program compiles only what it calls. The checker and the C library need everything,
//! which takes long; as a crate of its own it is done once for both, and not again when they change.

pub use kernlib::InstructionSet;
pub use kernlib::by_name::{BufferError, Function};

/// Every function, at each level and type.
pub static FUNCTIONS: &[Function] = kernlib::by_name::FUNCTIONS;

/// The function `name` at a `level`, for floats of 32 or 64 bits.
pub fn find(name: &str, level: &str, float_bits: u32) -> Option<&'static Function> {
    FUNCTIONS.iter().find(|function| (function.name, function.level, function.float_bits) == (name, level, float_bits))
}

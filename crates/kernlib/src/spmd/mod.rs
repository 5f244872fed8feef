//! What a program needs to run with an instance in each lane, as in ISPC.

#[cfg(feature = "std")]
mod arrays;
pub mod atomic;
pub mod cache;
mod control;
mod memory;
mod numbers;
mod reduce;
mod shuffle;
pub mod system;

#[cfg(feature = "std")]
pub use arrays::LaneArrays;
pub use control::{Foreach, Span, foreach};

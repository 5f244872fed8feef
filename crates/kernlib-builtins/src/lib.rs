//! Every builtin of kernlib, and the [catalogue] that lists them.
//!
//! A builtin is a Rust function over the symbolic values of [`kernlib_ir::trace`]. It asks the profile what the
//! machine can do, and knows neither a target's name nor a file format.

mod catalogue;
mod math;
mod synchronization;
mod work_item;

pub use catalogue::*;

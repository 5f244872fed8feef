//! Every builtin of kernlib, and the [catalogue] that lists them.
//!
//! A builtin is a Rust function over the symbolic values of [`kernlib_ir::trace`]. It asks the profile what the
//! machine can do, and knows neither a target's name nor a file format.

mod address_space;
mod async_copy;
mod atomic;
mod catalogue;
mod collective;
mod combiner;
mod common;
mod conversion;
pub mod cuda;
mod geometric;
pub mod image;
mod integer;
mod load_store;
mod math;
mod relational;
mod shuffle;
mod special;
mod synchronization;
mod work_item;

pub use catalogue::*;
pub use special::{norm_of_array, rnorm_of_array};

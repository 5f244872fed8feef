//! Caches, loads and launches compiled kernels on this machine's cores, with work-items in the lanes of their vectors.
//!
//! [`parse`] brings a source into the IR. An [`Executable`] compiles each of its kernels for each [`Grouping`]
//! that it is launched with, and a [`Launch`] runs that code.

mod array;
mod cache;
mod executable;
mod front;
mod groups;
mod inlined;
mod launch;
mod library;
mod output;
mod printf;
mod processor;
mod scratch;
mod shared_object;
mod variables;

pub use array::Array;
pub use executable::Executable;
pub use front::{compile, parse};
pub use groups::Groups;
pub use inlined::Inlined;
pub use kernlib_host::Instructions;
pub use kernlib_vectorise::{Grouping, MAX_GROUP};
pub use launch::{Launch, Passed};
pub use library::Library;
pub use output::Output;
pub use printf::Printer;
pub use processor::Processor;

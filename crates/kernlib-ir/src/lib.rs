//! The intermediate representation of kernlib.
//!
//! A builtin is recorded by the [tracer](trace) as a [`Tree`] of `if`s and loops, which [lowers](Tree::lower) to the
//! control flow graph of a [`Function`]. Functions live in a [`Module`], which is what the writers take and the SPIR-V
//! reader yields. Nothing here knows a target: a [`Profile`] says what a machine can do.

mod attribute;
pub mod builder;
pub mod debug;
mod display;
mod dominators;
mod function;
mod inline;
pub mod interpret;
mod layout;
mod link;
mod lower;
mod metadata;
mod module;
mod number;
mod op;
mod order;
mod primitive;
mod profile;
mod record;
pub mod trace;
mod tree;
mod types;
mod verify;

pub use attribute::*;
pub use builder::{Build, Builder};
pub use dominators::*;
pub use function::*;
pub use inline::*;
pub use layout::*;
pub use link::*;
pub use metadata::*;
pub use module::*;
pub use number::*;
pub use op::*;
pub use primitive::*;
pub use profile::*;
pub use record::*;
pub use tree::*;
pub use types::*;
pub use verify::*;

//! What `cargo xtask fit` makes of the Sollya script beside it.

#![allow(clippy::approx_constant, reason = "a fitted number may come near a named one")]

mod bounded;

pub use bounded::*;

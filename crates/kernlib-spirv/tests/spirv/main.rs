//! Tests against SPIR-V's own tools and its clients.

mod read;
mod write;

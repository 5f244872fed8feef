//! Tests against SPIR-V's own tools and its clients.

mod write;

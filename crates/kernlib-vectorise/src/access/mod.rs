//! What is known of loads and stores before their code is written.

mod cells;
mod offsets;
mod roots;

pub use cells::{Cell, Spread, Step, steps};
pub use offsets::split_addresses;

//! Test set-up, benchmarks and coefficient fitting for kernlib's developers.

fn main() {}

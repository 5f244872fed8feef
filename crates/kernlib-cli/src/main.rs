//! The kernlib command.

fn main() {}

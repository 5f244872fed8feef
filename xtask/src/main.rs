//! Test set-up, benchmarks and coefficient fitting for kernlib's developers. Each task is a file.

mod shell;
mod test;

use clap::Parser;

/// Tasks for kernlib's developers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Test(test::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Test(args) => args.run(),
    }
}

//! Test set-up, benchmarks and coefficient fitting for kernlib's developers. Each task is a file.

mod packages;
mod setup;
mod shell;
mod test;

use clap::Parser;

/// Tasks for kernlib's developers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Setup(setup::Args),
    Test(test::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Setup(args) => args.run(),
        Task::Test(args) => args.run(),
    }
}

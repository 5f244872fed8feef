//! Test set-up, benchmarks and coefficient fitting for kernlib's developers. Each task is a file.

mod fit;
mod packages;
mod setup;
mod shell;
mod test;

use clap::Parser;

/// Tasks for kernlib's developers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Fit(fit::Args),
    Setup(setup::Args),
    Test(test::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Fit(args) => args.run(),
        Task::Setup(args) => args.run(),
        Task::Test(args) => args.run(),
    }
}

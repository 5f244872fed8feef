//! Races kernlib against its peers. A claim is a ratio of two rates from one run, on the same inputs, with the results
//! checked against each other.

mod gpu;
mod link;
mod report;
mod set;

use clap::Parser;

/// Race kernlib against its peers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
enum Race {
    Gpu(gpu::Args),
    Link(link::Args),
}

fn main() -> anyhow::Result<()> {
    match Race::parse() {
        Race::Gpu(args) => args.run(),
        Race::Link(args) => args.run(),
    }
}

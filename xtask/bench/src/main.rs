//! Races kernlib against its peers. A claim is a ratio of two rates from one run, on the same inputs, with the results
//! checked against each other.

#[cfg(target_arch = "x86_64")]
mod cpu;
mod gpu;
#[cfg(target_arch = "x86_64")]
mod kernels;
mod link;
mod mesa;
mod numpy;
mod page;
mod report;
mod set;

use clap::Parser;

/// Race kernlib against its peers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask bench")]
enum Race {
    #[cfg(target_arch = "x86_64")]
    Cpu(cpu::Args),
    Gpu(gpu::Args),
    #[cfg(target_arch = "x86_64")]
    Ispc(cpu::ispc::Args),
    #[cfg(target_arch = "x86_64")]
    Kernels(kernels::Args),
    Libdevice(gpu::libdevice::Args),
    Link(link::Args),
    Mesa(mesa::start_up::Args),
    MesaMath(mesa::math::Args),
    Numpy(numpy::Args),
    Page(page::Args),
    #[cfg(target_arch = "x86_64")]
    Special(cpu::special::Args),
    #[cfg(target_arch = "x86_64")]
    Spmd(cpu::spmd::Args),
}

fn main() -> anyhow::Result<()> {
    match Race::parse() {
        #[cfg(target_arch = "x86_64")]
        Race::Cpu(args) => args.run(),
        Race::Gpu(args) => args.run(),
        #[cfg(target_arch = "x86_64")]
        Race::Ispc(args) => args.run(),
        #[cfg(target_arch = "x86_64")]
        Race::Kernels(args) => args.run(),
        Race::Libdevice(args) => args.run(),
        Race::Link(args) => args.run(),
        Race::Mesa(args) => args.run(),
        Race::MesaMath(args) => args.run(),
        Race::Numpy(args) => args.run(),
        Race::Page(args) => args.run(),
        #[cfg(target_arch = "x86_64")]
        Race::Special(args) => args.run(),
        #[cfg(target_arch = "x86_64")]
        Race::Spmd(args) => args.run(),
    }
}

#[test]
fn every_race_in_the_manual_is_understood() {
    let calls = kernlib_testkit::manual::calls_of("cargo xtask bench");
    assert!(!calls.is_empty());
    for (command, words) in calls {
        Race::try_parse_from(words).map(drop).unwrap_or_else(|error| panic!("{command}: {error}"));
    }
}

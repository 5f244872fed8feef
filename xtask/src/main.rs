//! Test set-up, benchmarks and coefficient fitting for kernlib's developers. Each task is a file.

mod accuracy;
mod api;
mod bench;
mod check_install;
mod clspv;
mod conformance;
mod fit;
mod ispc;
mod mesa;
mod neon;
mod pytest;
mod python;
mod test;

use clap::Parser;
use xtask::{packages, setup, shell};

/// Tasks for kernlib's developers.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    Accuracy(accuracy::Args),
    Api(api::Args),
    Bench(bench::Args),
    CheckInstall(check_install::Args),
    Clspv(clspv::Args),
    Conformance(conformance::Args),
    Fit(fit::Args),
    Ispc(ispc::Args),
    Mesa(mesa::Args),
    Neon(neon::Args),
    Pytest(pytest::Args),
    Python(python::Args),
    Setup(setup::Args),
    Test(test::Args),
}

fn main() -> anyhow::Result<()> {
    match Task::parse() {
        Task::Accuracy(args) => args.run(),
        Task::Api(args) => args.run(),
        Task::Bench(args) => args.run(),
        Task::CheckInstall(args) => args.run(),
        Task::Clspv(args) => args.run(),
        Task::Conformance(args) => args.run(),
        Task::Fit(args) => args.run(),
        Task::Ispc(args) => args.run(),
        Task::Mesa(args) => args.run(),
        Task::Neon(args) => args.run(),
        Task::Pytest(args) => args.run(),
        Task::Python(args) => args.run(),
        Task::Setup(args) => args.run(),
        Task::Test(args) => args.run(),
    }
}

#[test]
fn every_task_in_the_manual_is_understood() {
    let calls = kernlib_testkit::manual::calls_of("cargo xtask");
    assert!(!calls.is_empty());
    for (command, words) in calls {
        Task::try_parse_from(words).map(drop).unwrap_or_else(|error| panic!("{command}: {error}"));
    }
}

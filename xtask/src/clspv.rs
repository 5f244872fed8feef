//! `cargo xtask clspv`.

use crate::packages::FOR_TESTS;
use crate::setup::install;
use crate::shell::{cargo, run};
use anyhow::Result;

/// Run every test of clspv's libraries in clspv and on lavapipe, also the long ones.
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<()> {
        install(FOR_TESTS)?;
        let mut test = cargo();
        test.args(["test", "--features", "mpfr", "--no-fail-fast"]);
        for (package, tests) in [("kernlib-libclc", "libclc"), ("kernlib-cli", "cli")] {
            test.args(["--package", package, "--test", tests]);
        }
        // One test measures time.
        run(test.args(["--", "clspv::", "--include-ignored", "--show-output", "--test-threads=1"]))
    }
}

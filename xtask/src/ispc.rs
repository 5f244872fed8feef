//! `cargo xtask ispc`.

use crate::shell::{cargo, run};
use anyhow::Result;
use xtask::debian::Debian;

/// Run the tests of ISPC programs with Debian sid's ISPC, the newest that is packaged.
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<()> {
        let mut test = cargo();
        test.env("KERNLIB_ISPC", Debian::Sid.ispc()?);
        run(test.args(["test", "--package", "kernlib-capi", "--test", "capi", "--", "ispc", "--include-ignored"]))
    }
}

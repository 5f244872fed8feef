//! `cargo xtask pytest`.

use crate::shell::run;
use anyhow::Result;
use std::ffi::OsString;
use xtask::wheel::Environment;

/// Build the Python package's wheel, install it, and run its tests.
#[derive(clap::Args, Default)]
pub struct Args {
    /// Build it as for users.
    #[arg(long)]
    release: bool,
    /// Options for pytest.
    #[arg(last = true)]
    options: Vec<OsString>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let environment = Environment::new(if self.release { "release" } else { "dev" })?;
        run(environment.module("pytest").arg("--numprocesses=auto").args(self.options))
    }
}

//! `cargo xtask test`.

use crate::shell::{cargo, run};

/// Install what the tests need, then run them all.
#[derive(clap::Args)]
pub struct Args {
    /// Passed on to `cargo test`.
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    cargo_args: Vec<String>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        run(cargo().args(["test", "--workspace"]).args(self.cargo_args))
    }
}

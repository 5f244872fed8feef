//! `cargo xtask bench`.

use crate::shell::run;
use std::ffi::OsString;
use std::process::Command;

/// Race kernlib against its peers.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        run(Command::new(env!("CARGO")).args(["run", "--release", "--package", "kernlib-bench", "--"]).args(self.args))
    }
}

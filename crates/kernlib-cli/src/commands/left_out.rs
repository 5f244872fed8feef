//! Stands for a subcommand whose feature was off when the program was built.

use crate::Usage;
use anyhow::anyhow;
use std::ffi::OsString;

/// Left out of this build. Call it to see how to get it.
#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    #[arg(hide = true, trailing_var_arg = true, allow_hyphen_values = true)]
    ignored: Vec<OsString>,
}

impl Args {
    pub fn refuse(self, feature: &str) -> anyhow::Result<()> {
        Err(Usage(anyhow!(
            "this subcommand was left out when kernlib was built; \
             to get it, build with `--features {feature}`, or without `--no-default-features`"
        )))?
    }
}

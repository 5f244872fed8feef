//! `kernlib install`.

use super::build::Libraries;
use anyhow::Context;
use kernlib_libclc::files;
use std::path::{self, PathBuf};

/// Install libclc's files, header and pkg-config files.
///
/// If DESTDIR is set, the files go below it, and still name the prefix alone.
#[derive(clap::Args)]
pub struct Args {
    /// Where the files will be used from, such as /usr.
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,
    #[command(flatten)]
    libraries: Libraries,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        let prefix = path::absolute(&self.prefix).context("cannot find the current folder")?;
        let staged = files::staged(&prefix);
        self.libraries.write(&staged, |plan| plan.install(&prefix, &staged))
    }
}

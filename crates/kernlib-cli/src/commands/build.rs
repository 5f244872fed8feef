//! `kernlib build`.

use crate::{Usage, options};
use kernlib_builtins::Accuracy;
use kernlib_libclc::{LayoutError, Plan, Release, Target};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

/// Write libclc's files.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    libraries: Libraries,
    /// The folder to write into.
    #[arg(short, long, value_name = "DIR", default_value = "libclc")]
    output: PathBuf,
}

/// The flags that `build` and `install` share.
#[derive(clap::Args)]
pub struct Libraries {
    /// A target, named as libclc names its file: nvptx64--nvidiacl, spirv64-mesa3d-. [default: all]
    #[arg(long = "target", value_name = "NAME", value_parser = Target::find)]
    targets: Vec<&'static Target>,
    /// The accuracy of the math functions.
    #[arg(long, value_name = "LEVEL", default_value = "fast", value_parser = options::accuracy())]
    accuracy: Accuracy,
    /// The LLVM release that will read the files, from 15 to 23.
    #[arg(long, value_name = "N", default_value_t)]
    llvm: Release,
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        self.libraries.write(&self.output, |plan| plan.build(&self.output))
    }
}

impl Libraries {
    /// Has `write` carry out the plan, and says that it did so in `folder`.
    pub fn write(self, folder: &Path, write: impl FnOnce(Plan) -> Result<usize, LayoutError>) -> anyhow::Result<()> {
        let count = match write(Plan { targets: self.targets, level: self.accuracy, release: self.llvm }) {
            Err(error @ (LayoutError::Dropped { .. } | LayoutError::Prefix(_))) => Err(Usage(error.into()))?,
            other => other?,
        };
        let noun = if count == 1 { "library" } else { "libraries" };
        Ok(writeln!(io::stderr(), "wrote {count} {noun} for LLVM {} to {}", self.llvm, folder.display())?)
    }
}

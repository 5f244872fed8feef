//! `kernlib build`.

use crate::{Usage, options};
use kernlib_builtins::Accuracy;
use kernlib_libclc::{LayoutError, Plan, Release, Target, UnknownTarget, libdevice};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

const LIBDEVICE: &str = "libdevice";

/// Write libclc's files, or a libdevice.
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
    /// A target, named as libclc names its file: nvptx64--nvidiacl, spirv64-mesa3d-. Or libdevice, which goes to
    /// nvvm/libdevice/libdevice.10.bc. [default: all of libclc's]
    #[arg(long = "target", value_name = "NAME", value_parser = Library::find)]
    libraries: Vec<Library>,
    /// The accuracy of the math functions. [default: fast; for libdevice, NVIDIA's documented bounds]
    #[arg(long, value_name = "LEVEL", value_parser = options::accuracy())]
    accuracy: Option<Accuracy>,
    /// The LLVM release that will read libclc's files, from 15 to 23.
    #[arg(long, value_name = "N", default_value_t)]
    llvm: Release,
}

#[derive(Clone, Copy, PartialEq)]
enum Library {
    Libclc(&'static Target),
    Libdevice,
}

impl Library {
    fn find(name: &str) -> Result<Self, UnknownTarget> {
        match Target::find(name) {
            Err(_) if name == LIBDEVICE => Ok(Self::Libdevice),
            Err(unknown) if name.contains("device") => Err(UnknownTarget { nearest: LIBDEVICE.into(), ..unknown }),
            found => found.map(Self::Libclc),
        }
    }
}

impl Args {
    pub fn run(self) -> anyhow::Result<()> {
        self.libraries.write(&self.output, |plan| plan.build(&self.output))
    }
}

impl Libraries {
    /// Writes what was asked for into `folder`, and says so. `write` carries out the plan for libclc.
    pub fn write(self, folder: &Path, write: impl FnOnce(Plan) -> Result<usize, LayoutError>) -> anyhow::Result<()> {
        let target = |library: &Library| if let &Library::Libclc(target) = library { Some(target) } else { None };
        let targets: Vec<_> = self.libraries.iter().filter_map(target).collect();
        if self.libraries.is_empty() || !targets.is_empty() {
            let plan = Plan { targets, level: self.accuracy.unwrap_or(Accuracy::Fast), release: self.llvm };
            let count = match write(plan) {
                Err(error @ (LayoutError::Dropped { .. } | LayoutError::Prefix(_))) => Err(Usage(error.into()))?,
                other => other?,
            };
            let noun = if count == 1 { "library" } else { "libraries" };
            writeln!(io::stderr(), "wrote {count} {noun} for LLVM {} to {}", self.llvm, folder.display())?;
        }
        if self.libraries.contains(&Library::Libdevice) {
            let file = libdevice::write(folder, self.accuracy)?;
            writeln!(io::stderr(), "wrote {}", file.display())?;
        }
        Ok(())
    }
}

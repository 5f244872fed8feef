//! `kernlib with-libdevice`.

use crate::options;
use anyhow::{Context, Result};
use kernlib_builtins::Accuracy;
use kernlib_libclc::{files::Batch, libdevice};
use std::ffi::OsString;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::process::CommandExt;
use std::path::{self, Path, PathBuf};
use std::process::Command;
use std::{env, fs};

/// The variables that name caches whose keys leave the libdevice out, and whether the client has one without being told.
const CACHES: [(&str, bool); 2] = [("TORCHINDUCTOR_CACHE_DIR", true), ("JAX_COMPILATION_CACHE_DIR", false)];

/// Run a command so that Triton, torch.compile and JAX link kernlib's libdevice in place of NVIDIA's.
#[derive(clap::Args)]
pub struct Args {
    /// The accuracy of the math functions. [default: NVIDIA's documented bounds]
    #[arg(long, value_name = "LEVEL", value_parser = options::accuracy())]
    accuracy: Option<Accuracy>,
    /// The command and its arguments, such as `python train.py`.
    #[arg(required = true, trailing_var_arg = true, value_name = "COMMAND")]
    command: Vec<OsString>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        let library = libdevice::library(self.accuracy)?;
        let toolkit = variable("CUDA_ROOT").map(path::absolute).transpose()?;
        let mut hasher = DefaultHasher::new();
        (&library, &toolkit).hash(&mut hasher);
        let name = format!("libdevice-{:016x}", hasher.finish());
        let root = kernlib_host::cache_folder().context("there is no home folder to keep the file in")?.join(&name);
        write_toolkit(&root, &library, toolkit.as_deref())?;

        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .env("TRITON_LIBDEVICE_PATH", root.join(libdevice::PATH))
            .env("CUDA_ROOT", &root);
        for (cache, has_default) in CACHES {
            let folder = variable(cache).map(|folder| folder.join(&name));
            command.envs(folder.or(has_default.then(|| root.join("inductor"))).map(|folder| (cache, folder)));
        }
        Err(command.exec()).with_context(|| format!("cannot run {}", self.command[0].display()))
    }
}

fn variable(name: &str) -> Option<PathBuf> {
    env::var_os(name).filter(|value| !value.is_empty()).map(PathBuf::from)
}

/// Makes `root` a CUDA toolkit with `library` as its libdevice. Links lead to the rest of the user's own `toolkit`.
fn write_toolkit(root: &Path, library: &[u8], toolkit: Option<&Path>) -> Result<()> {
    let (mut batch, file) = (Batch::default(), root.join(libdevice::PATH));
    if fs::read(&file).is_ok_and(|old| old == library) {
        return Ok(());
    }
    for folder in ["", "nvvm"] {
        let entries = toolkit.and_then(|toolkit| fs::read_dir(toolkit.join(folder)).ok()).into_iter().flatten();
        for entry in entries {
            let entry = entry?;
            let link = root.join(folder).join(entry.file_name());
            if !file.starts_with(&link) {
                batch.link(&link, &entry.path())?;
            }
        }
    }
    batch.file(&file, library)?;
    Ok(batch.commit()?)
}

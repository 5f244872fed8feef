//! Finds clang and runs it.

use crate::{Error, Result};
use kernlib_libclc::Release;
use std::path::PathBuf;
use std::process::Command;

/// An installed clang.
#[derive(Clone, Debug)]
pub struct Clang {
    program: PathBuf,
    release: Release,
}

impl Clang {
    /// The one that `KERNLIB_CLANG` names, or else the newest on the `PATH`.
    pub fn find() -> Result<Self> {
        if let Some(program) = std::env::var_os("KERNLIB_CLANG").filter(|program| !program.is_empty()) {
            return Self::at(program);
        }
        let numbered = (Release::OLDEST.major()..=Release::NEWEST.major()).rev().map(|major| format!("clang-{major}"));
        numbered.chain(["clang".to_owned()]).find_map(|name| Self::at(name).ok()).ok_or(Error::NoClang)
    }

    /// The one that `program` starts.
    pub fn at(program: impl Into<PathBuf>) -> Result<Self> {
        let program = program.into();
        let unusable = |reason: String| Error::UnusableClang { program: program.clone(), reason };
        let output =
            Command::new(&program).arg("-dumpversion").output().map_err(|error| unusable(error.to_string()))?;
        let version = String::from_utf8_lossy(&output.stdout);
        let major = version.trim().split('.').next().unwrap_or_default();
        let release = major.parse::<Release>().map_err(|error| unusable(error.to_string()))?;
        Ok(Self { program, release })
    }

    /// Its LLVM release.
    pub fn release(&self) -> Release {
        self.release
    }

    /// A command that starts it.
    pub fn command(&self) -> Command {
        let mut command = Command::new(&self.program);
        command.arg("-fno-crash-diagnostics");
        command
    }

    /// Runs a [`command`](Self::command) on the program called `name`. Returns its output and its warnings.
    pub(crate) fn run(&self, command: &mut Command, name: &str) -> Result<(Vec<u8>, String)> {
        let output = command
            .output()
            .map_err(|error| Error::UnusableClang { program: self.program.clone(), reason: error.to_string() })?;
        let log = String::from_utf8_lossy(&output.stderr).trim_end().to_owned();
        if output.status.success() {
            Ok((output.stdout, log))
        } else {
            Err(Error::Compile { name: name.to_owned(), log })
        }
    }
}

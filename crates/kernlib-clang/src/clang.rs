//! Finds clang and runs it.

use crate::base_header;
use kernlib_ir::{Module, Profile};
use kernlib_kernel::{Error, Result};
use kernlib_libclc::Release;
use kernlib_llvm::{Destination, Machine};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{Mutex, PoisonError};
use std::{env, fs};
use tempfile::{NamedTempFile, TempDir};

/// An installed clang.
#[derive(Clone, Debug)]
pub struct Clang {
    program: PathBuf,
    release: Release,
    version: String,
}

impl Clang {
    /// The one that `KERNLIB_CLANG` names, or else the newest on the `PATH`.
    pub fn find() -> Result<Self> {
        // Asking for the version starts a process, which takes longer than many a kernel does.
        static LAST: Mutex<Option<([Option<OsString>; 2], Clang)>> = Mutex::new(None);
        let mut last = LAST.lock().unwrap_or_else(PoisonError::into_inner);
        let setting = ["KERNLIB_CLANG", "PATH"].map(env::var_os);
        if let Some((_, clang)) = last.as_ref().filter(|(earlier, _)| *earlier == setting) {
            return Ok(clang.clone());
        }
        let clang = setting[0].as_ref().filter(|program| !program.is_empty()).map_or_else(Self::newest, Self::at)?;
        Ok(last.insert((setting, clang)).1.clone())
    }

    fn newest() -> Result<Self> {
        let numbered = (Release::OLDEST.major()..=Release::NEWEST.major()).rev().map(|major| format!("clang-{major}"));
        numbered.chain(["clang".to_owned()]).find_map(|name| Self::at(name).ok()).ok_or(Error::NoClang)
    }

    /// The one that `program` starts, or the one inside it if it is called `zig`.
    pub fn at(program: impl Into<PathBuf>) -> Result<Self> {
        let program = program.into();
        let unusable = |reason: String| Error::UnusableClang { program: program.clone(), reason };
        let output = start(&program).arg("-dumpversion").output().map_err(|error| unusable(error.to_string()))?;
        let version = String::from_utf8_lossy(&output.stdout).trim().to_owned();
        let major = version.split('.').next().unwrap_or_default();
        let release = major.parse::<Release>().map_err(|error| unusable(error.to_string()))?;
        Ok(Self { program, release, version })
    }

    /// Its LLVM release.
    pub fn release(&self) -> Release {
        self.release
    }

    /// Its whole version, such as `22.1.8`.
    pub fn version(&self) -> &str {
        &self.version
    }

    /// A command that starts it.
    pub fn command(&self) -> Command {
        let mut command = start(&self.program);
        command.arg("-fno-crash-diagnostics");
        command
    }

    /// Gives a [`command`](Self::command) the header of OpenCL C if this clang lacks it, for as long as the result lives.
    pub fn supply_header(&self, command: &mut Command) -> Result<Option<TempDir>> {
        if !is_zig(&self.program) {
            return Ok(None);
        }
        let folder = TempDir::new().map_err(Error::Scratch)?;
        fs::write(folder.path().join(base_header::NAME), base_header::text()).map_err(Error::Scratch)?;
        command.arg("-isystem").arg(folder.path());
        Ok(Some(folder))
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

fn is_zig(program: &Path) -> bool {
    program.file_stem().is_some_and(|stem| stem == "zig")
}

fn start(program: &Path) -> Command {
    let mut command = Command::new(program);
    command.args(is_zig(program).then_some("clang"));
    command
}

/// How much of LLVM a module goes through.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Optimiser {
    /// All, with its vectorisers.
    Whole,
    /// Only what makes machine code, for a module that has its vectors and is tidy.
    BackEnd,
}

/// The bytes of a shared library for this machine that holds `module`, the code of the kernel called `name`.
/// `processor` is clang's name for the instructions that it may use, and `profile` is what those can do.
pub fn shared_library(
    clang: &Clang,
    module: Module,
    optimiser: Optimiser,
    name: &str,
    processor: &str,
    profile: Profile,
) -> Result<Vec<u8>> {
    let destination = Destination { machine: Machine::HOST, release: clang.release(), profile };
    let (bitcode, library) = (scratch_file(&destination.write(module)?)?, scratch_file(&[])?);
    let mut command = clang.command();
    command.args(["-O2", "-ffp-contract=off", &format!("-march={processor}")]);
    if optimiser == Optimiser::BackEnd {
        command.args(["-Xclang", "-disable-llvm-passes"]);
        // Otherwise LLVM spells out AVX2's gathers, with a branch for each lane.
        let features = ["-Xclang", "-target-feature", "-Xclang", "+fast-gather"];
        command.args(features.iter().filter(|_| cfg!(target_arch = "x86_64")));
    }
    command.args(["-fPIC", "-x", "ir"]).arg(bitcode.path());
    // LLVM leaves a few operations, such as `frem`, to the C library.
    if is_zig(&clang.program) {
        // This machine may have no linker and no libraries to link with, so those calls go to what the process has loaded.
        let object = scratch_file(&clang.run(command.args(["-c", "-o", "-"]), name)?.0)?;
        let mut link = Command::new(&clang.program);
        clang.run(link.args(["ld.lld", "-shared", "-o"]).args([library.path(), object.path()]), name)?;
    } else {
        clang.run(command.args(["-shared", "-nostartfiles", "-lm", "-o"]).arg(library.path()), name)?;
    }
    fs::read(library.path()).map_err(Error::Scratch)
}

pub(crate) fn scratch_file(bytes: &[u8]) -> Result<NamedTempFile> {
    let file = NamedTempFile::new().map_err(Error::Scratch)?;
    fs::write(&file, bytes).map_err(Error::Scratch)?;
    Ok(file)
}

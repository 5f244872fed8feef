//! Finds what `cargo xtask setup` installs. A test that lacks a program fails here, with the way to get it.

pub mod clspv;
mod long;
pub mod manual;
pub mod rusticl;

pub use long::long_kernels;

use std::env;
use std::path::{Path, PathBuf};
use std::process::Command;

/// Debian's Python, which sees Debian's NumPy and pip whichever Python comes first on the `PATH`.
pub const PYTHON: &str = "/usr/bin/python3";

/// The top folder of the checkout.
pub fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR")).ancestors().nth(2).expect("this crate is in crates/")
}

/// A file that the last release wrote or that lists what it offered. It lies beside the checkout, so a test that reads
/// it is `#[ignore]`d and has `shared` in its name.
pub fn released(name: &str) -> PathBuf {
    root().join("../shared/release-e01a2fa").join(name)
}

/// Holds a folder for each package that is not installed system-wide, and `bin` with links to their programs.
pub fn tools_folder() -> PathBuf {
    kernlib_host::cache_folder().unwrap_or_else(|| root().join("target")).join("tools")
}

/// The program called `name`, among the installed tools or else on the `PATH`.
pub fn find_program(name: &str) -> Option<PathBuf> {
    let path = env::var_os("PATH").unwrap_or_default();
    let folders = [tools_folder().join("bin")].into_iter().chain(env::split_paths(&path));
    folders.map(|folder| folder.join(name)).find(|program| program.is_file())
}

/// A command that starts the program `name`. Panics if there is none.
#[track_caller]
pub fn tool(name: &str) -> Command {
    Command::new(find_program(name).unwrap_or_else(|| missing(name)))
}

/// The folder into which the package `name` was unpacked. Panics if there is none.
#[track_caller]
pub fn package(name: &str) -> PathBuf {
    let folder = tools_folder().join(name);
    if folder.is_dir() { folder } else { missing(name) }
}

/// What `command` prints on stdout. Panics, with all that it printed, if it fails.
#[track_caller]
pub fn stdout_of(command: &mut Command) -> String {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{command:?} failed ({})\n{stdout}{stderr}", output.status);
    stdout.into_owned()
}

#[track_caller]
fn missing(name: &str) -> ! {
    panic!("{name} is not installed; `cargo xtask setup` installs it")
}

//! `cargo xtask python`.

use crate::packages::Package::{Apt, Pypi};
use crate::setup::install;
use crate::shell::{root, run};
use anyhow::Result;
use kernlib_testkit::{PYTHON, tool};
use std::process::Command;

/// The files that mypy checks. It knows no types of the packages that the benchmarks drive.
const SOURCES: [&str; 6] = [
    "crates/kernlib-testkit/src/clspv.py",
    "examples/check.py",
    "xtask/bench/src/cpu/special/time_scipy.py",
    "xtask/bench/src/gpu/libdevice/clients.py",
    "xtask/bench/src/gpu/libdevice/torch_programs.py",
    "xtask/bench/src/kernels/programs.py",
];

/// The Python package and its race, which has a module of the same name as one above.
const PACKAGE: [&str; 2] = ["crates/kernlib-python/python", "xtask/bench/src/numpy"];

/// Lint the Python files with ruff, and check their types with mypy.
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<()> {
        install(&[
            Apt("mypy"),
            Apt("python3-numpy"),
            Pypi { name: "ruff", version: "0.17.8", programs: &["bin/ruff"] },
        ])?;
        run(tool("ruff").args(["check", "--no-cache"]).current_dir(root()))?;
        let mypy = ["-m", "mypy", "--disallow-untyped-defs", "--ignore-missing-imports", "--cache-dir=target/mypy"];
        let check = |sources| run(Command::new(PYTHON).args(mypy).args(sources).current_dir(root()));
        check(&SOURCES[..]).and_then(|()| check(&PACKAGE))
    }
}

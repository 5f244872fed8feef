//! Builds the Python package, and installs it beside the packages that its tests and its race need.

use crate::packages::{FOR_PYTHON, WITH_NUMPY_2};
use crate::setup::install;
use crate::shell::{root, run};
use anyhow::{Context, Result};
use kernlib_testkit::{PYTHON, package};
use std::fs;
use std::path::PathBuf;
use std::process::Command;

/// A virtual environment that has the wheel of this checkout.
pub struct Environment {
    folder: PathBuf,
    wheel: PathBuf,
}

impl Environment {
    /// Builds the wheel with that profile of Cargo's.
    pub fn new(profile: &str) -> Result<Self> {
        install(FOR_PYTHON)?;
        let mut own = Self { folder: root().join("target/python"), wheel: PathBuf::new() };
        if !own.folder.join("bin/pip").exists() {
            run(Command::new(PYTHON).args(["-m", "venv"]).arg(&own.folder))?;
        }
        run(own.module("pip").args(["install", "--quiet", "--no-index"]).args(WITH_NUMPY_2))?;

        let wheels = own.folder.join("wheels");
        if wheels.exists() {
            fs::remove_dir_all(&wheels)?;
        }
        run(own
            .module("maturin")
            .args(["build", "--interpreter", PYTHON, "--profile", profile, "--out"])
            .arg(&wheels))?;
        own.wheel = fs::read_dir(&wheels)?.next().context("maturin wrote no wheel")??.path();
        run(own.module("pip").args(["install", "--quiet", "--force-reinstall", "--no-deps"]).arg(&own.wheel))?;
        Ok(own)
    }

    /// Its Python, in the top folder. `KERNLIB_WHEEL` names the wheel, and pip finds the others without a network.
    pub fn python(&self) -> Command {
        let mut python = Command::new(self.folder.join("bin/python"));
        let wheels = ["wheels-numpy-1", "wheels-numpy-2"]
            .map(|name| format!("file://{}", package(name).display()).replace(' ', "%20"));
        python.current_dir(root()).env("KERNLIB_WHEEL", &self.wheel).env("PIP_FIND_LINKS", wheels.join(" "));
        python
    }

    /// `python -m name`.
    pub fn module(&self, name: &str) -> Command {
        let mut python = self.python();
        python.args(["-m", name]);
        python
    }
}

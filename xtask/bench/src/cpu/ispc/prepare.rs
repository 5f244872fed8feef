//! Installs our library, and compiles the loops for each target.

use super::{FUNCTIONS, ISAS};
use anyhow::{Context, Result};
use kernlib_testkit::root;
use std::path::{Path, PathBuf};
use std::{fs, process::Command};
use xtask::debian::Debian;
use xtask::shell::{cargo, read, run};

/// The file with the number of ISPC's release.
pub const RELEASE: &str = "release.txt";

pub fn prepare(ispc: Option<PathBuf>, folder: &Path) -> Result<()> {
    let ispc = ispc.map_or_else(|| Debian::Sid.ispc(), Ok)?;
    // A target folder of its own keeps the selection of functions from undoing other builds.
    run(cargo()
        .args(["run", "--release", "--package", "kernlib-capi", "--target-dir"])
        .arg(folder.join("build"))
        .args(["--", "--prefix"])
        .arg(folder)
        .env_remove("DESTDIR")
        .env("KERNLIB_FUNCTIONS", FUNCTIONS.join(",")))?;
    let version = read(Command::new(&ispc).arg("--version"))?;
    let release = version.split(' ').find(|word| word.starts_with(|c: char| c.is_ascii_digit()));
    fs::write(folder.join(RELEASE), release.context("ISPC does not name its release")?)?;

    for target in ISAS.iter().flat_map(|isa| isa.ispc_targets()) {
        let object = folder.join(format!("{target}.o"));
        run(Command::new(&ispc)
            .args(["-O3", "--pic", "--woff", &format!("--target={target}"), "-I"])
            .arg(folder.join("include"))
            .arg("-o")
            .args([&object, &root().join("xtask/bench/src/cpu/ispc/loops.ispc")]))?;
        run(Command::new("cc")
            .current_dir(folder)
            .args(["-shared", "-Wl,-rpath,$ORIGIN/lib", "-o", &format!("{target}.so")])
            .arg(object)
            .args(["-Llib", "-lkernlib_c", "-lm"]))?;
    }
    Ok(())
}

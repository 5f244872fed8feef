//! Builds the examples, and their rivals in each way.

use super::{Build, ISAS, OURS};
use crate::cpu::prepare::{SVML, gather};
use anyhow::{Context, Result, ensure};
use kernlib_testkit::{package, root};
use std::path::{Path, PathBuf};
use std::{fs, process::Command};
use xtask::packages::ISPC;
use xtask::setup::{has_micromamba, install};
use xtask::shell::run;

pub fn prepare(ispc: Option<PathBuf>, folder: &Path) -> Result<()> {
    ensure!(has_micromamba(), "ISPC and SVML come from conda-forge, and micromamba is not on the PATH");
    install(&[ISPC, SVML])?;
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for name in ["libintlc.so.5", "libsvml.so"] {
        gather(folder, &package("intel-cmplr-lib-rt").join("lib").join(name), name)?;
    }
    run(Command::new(env!("CARGO"))
        .args(["build", "--release", "--lib", "--manifest-path", "xtask/bench/spmd/Cargo.toml", "--target-dir"])
        .arg(folder.join("build"))
        .current_dir(root())
        .env("KERNLIB_FUNCTIONS", "exp,log,sqrt"))?;
    gather(folder, &folder.join("build/release").join(OURS), OURS)?;

    let ispc = ispc.unwrap_or_else(|| package("ispc").join("bin/ispc"));
    for build in ISAS.iter().flat_map(Build::all) {
        let object = folder.join(build.file("o"));
        run(Command::new(&ispc)
            .args(["-O3", "--pic", "--woff", &format!("--target={}", build.target)])
            .args([&format!("--math-lib={}", build.math), "-o"])
            .args([&object, &root().join("xtask/bench/src/cpu/spmd/programs.ispc")]))?;
        run(Command::new("cc")
            .current_dir(folder)
            .args(["-shared", "-Wl,-rpath,$ORIGIN", "-o", &build.file("so"), &build.file("o")])
            .args([OURS, "libsvml.so"]))?;
    }
    Ok(())
}

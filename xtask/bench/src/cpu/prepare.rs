//! Builds our library and gathers the peers'.

use super::{ISAS, SSE42, black_scholes};
use anyhow::{Context, Result, ensure};
use kernlib_testkit::{package, tools_folder};
use std::{fs, path::Path, process::Command};
use xtask::packages::Package;
use xtask::setup::{has_micromamba, install};
use xtask::shell::{cargo, run};

const SLEEF: Package = Package::Conda { name: "sleef", version: "3.9.0" };
pub const SVML: Package = Package::Conda { name: "intel-cmplr-lib-rt", version: "2026.2.0" };

pub fn prepare(functions: &[&str], with_formula: bool, folder: &Path) -> Result<()> {
    ensure!(has_micromamba(), "SVML and SLEEF come from conda-forge, and micromamba is not on the PATH");
    install(&[SLEEF, SVML])?;
    fs::create_dir_all(folder).with_context(|| format!("cannot make {}", folder.display()))?;
    for (from, name) in
        [("intel-cmplr-lib-rt", "libintlc.so.5"), ("intel-cmplr-lib-rt", "libsvml.so"), ("sleef", "libsleef.so")]
    {
        gather(folder, &package(from).join("lib").join(name), name)?;
    }

    // A target folder of its own keeps the selection of functions from undoing other builds.
    let target = folder.join("build");
    let mut selection = functions.to_vec();
    selection.extend(black_scholes::FUNCTIONS.into_iter().filter(|_| with_formula));
    let mut libraries = vec![("kernlib-capi", "libkernlib_c.so", "kernlib")];
    libraries.extend(with_formula.then_some(("black-scholes", "libblack_scholes.so", black_scholes::NAME)));
    run(Command::new(env!("CARGO"))
        .args(["build", "--release", "--lib", "--target-dir"])
        .arg(&target)
        .args(libraries.iter().flat_map(|&(package, ..)| ["--package", package]))
        .env("KERNLIB_FUNCTIONS", selection.join(",")))?;
    for (_, file, name) in libraries {
        for isa in ISAS.iter().chain([&SSE42]) {
            gather(folder, &target.join("release").join(file), &format!("{name}-{}.so", isa.ours))?;
        }
    }
    Ok(())
}

/// Builds the Rust crates for each instruction set. All checkouts share that build.
pub fn crates(folder: &Path) -> Result<()> {
    // Naming it keeps the flags from the build scripts, which must run on this processor.
    const TRIPLE: &str = "x86_64-unknown-linux-gnu";
    for isa in &ISAS {
        let target = tools_folder().join(format!("rust-peers-{}", isa.ours));
        let manifest = "xtask/bench/rust-peers/Cargo.toml";
        run(cargo()
            .args(["build", "--release", "--manifest-path", manifest, "--target", TRIPLE, "--target-dir"])
            .arg(&target)
            .env("RUSTFLAGS", format!("-Ctarget-cpu={}", isa.rust_cpu))
            .env("RUSTC_BOOTSTRAP", "1"))?;
        gather(folder, &target.join(TRIPLE).join("release/librust_peers.so"), &format!("crates-{}.so", isa.ours))?;
    }
    Ok(())
}

pub fn gather(folder: &Path, from: &Path, name: &str) -> Result<()> {
    fs::copy(from, folder.join(name)).map(drop).with_context(|| format!("cannot copy {}", from.display()))
}

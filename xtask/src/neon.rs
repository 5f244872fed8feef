//! `cargo xtask neon`.

use anyhow::{Result, ensure};
use kernlib_testkit::package;
use std::process::Command;
use xtask::packages::Package::{Apt, Conda};
use xtask::setup::{has_micromamba, install};
use xtask::shell::{root, run};

const TARGET: &str = "aarch64-unknown-linux-gnu";
const STANDARD_LIBRARY: &str = "rust-std-aarch64-unknown-linux-gnu";
/// The oldest Rust that kernlib supports, which this tests on the way.
const RUST: &str = "1.94.0";

/// Build the vector math and the C library for AArch64, and run their tests under qemu.
#[derive(clap::Args)]
pub struct Args {
    /// Run only the tests whose names contain this.
    filter: Option<String>,
}

impl Args {
    pub fn run(self) -> Result<()> {
        ensure!(has_micromamba(), "Rust for AArch64 comes from conda-forge, and micromamba is not on the PATH");
        install(&[
            Apt("clang-22"),
            Apt("gcc-aarch64-linux-gnu"),
            Apt("libc6-dev-arm64-cross"),
            Apt("pkgconf"),
            Apt("qemu-user"),
            // Debian 12's gcc calls no masked vector function.
            Conda { name: "gcc_impl_linux-aarch64", version: "15.2.0" },
            Conda { name: "rust", version: RUST },
            Conda { name: STANDARD_LIBRARY, version: RUST },
        ])?;
        let programs = package("rust").join("bin");
        let mut test = Command::new(programs.join("cargo"));
        test.current_dir(root()).env("RUSTC", programs.join("rustc"));
        test.args(["test", "--package=kernlib", "--package=kernlib-compiled", "--package=kernlib-capi"]);
        test.args(["--tests", "--target", TARGET]);
        test.args(["--target-dir", "target/neon"]).args(self.filter);
        test.env("CARGO_ENCODED_RUSTFLAGS", format!("--sysroot={}", package(STANDARD_LIBRARY).display()));
        test.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER", "aarch64-linux-gnu-gcc");
        run(test.env("CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER", "qemu-aarch64 -L /usr/aarch64-linux-gnu"))
    }
}

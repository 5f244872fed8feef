//! `cargo xtask bench link`: how long clang takes over a small kernel with our bitcode, and with libclc's.

use anyhow::{Result, ensure};
use kernlib_builtins::Accuracy;
use kernlib_libclc::{Release, Target, files};
use kernlib_testkit::{package, root, tool};
use std::io::{self, Write};
use std::path::Path;
use std::time::{Duration, Instant};
use xtask::packages::{LIBCLC, Package};

/// Each target with the flags for one of its GPUs.
const TARGETS: [(&str, &[&str]); 4] = [
    ("nvptx64--nvidiacl", &["-march=sm_90", "-Xclang", "-target-feature", "-Xclang", "+ptx80"]),
    ("amdgcn-amd-amdhsa", &["-mcpu=gfx900"]),
    ("tahiti-amdgcn-mesa-mesa3d", &["-mcpu=tahiti"]),
    ("cypress-r600--", &["-mcpu=cypress"]),
];

/// What is timed, with the flags that stop clang there.
const STAGES: [(&str, &[&str]); 2] =
    [("link", &["-c", "-emit-llvm", "-Xclang", "-disable-llvm-passes"]), ("link and compile", &["-S"])];

/// The time that clang takes to link Black-Scholes with our bitcode and with libclc's.
#[derive(clap::Args)]
pub struct Args {
    /// Report the least of this many runs.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

impl Args {
    pub fn run(self) -> Result<()> {
        xtask::setup::install(&[Package::Apt("clang-22"), LIBCLC])?;
        let mut out = io::stdout();
        writeln!(out, "| Target | Stage | libclc 22, ms | kernlib, ms | Ratio |\n| --- | --- | ---: | ---: | ---: |")?;
        for (name, gpu_flags) in TARGETS {
            let target = Target::find(name)?;
            let libraries = [package("libclc-22").join("usr/lib/clc"), root().join("target")];
            let libraries = libraries.map(|folder| folder.join(format!("{name}.bc")));
            files::write(&libraries[1], &target.library(Accuracy::Fast, Release::default())?)?;
            for (stage, stage_flags) in STAGES {
                let flags = [&["-target", target.machine.triple], gpu_flags, stage_flags].concat();
                let mut least = [Duration::MAX; 2];
                // By turns, so that a busy spell slows both.
                for which in (0..self.runs).flat_map(|_| [0, 1]) {
                    least[which] = least[which].min(time_clang(&libraries[which], &flags)?);
                }
                let [theirs, ours] = least.map(|time| time.as_secs_f64() * 1e3);
                writeln!(out, "| `{name}` | {stage} | {theirs:.0} | {ours:.0} | {:.2} |", ours / theirs)?;
            }
        }
        Ok(())
    }
}

fn time_clang(library: &Path, flags: &[&str]) -> Result<Duration> {
    let mut clang = tool("clang-22");
    clang
        .args(flags)
        .args(["-O3", "-nogpulib", "-o", "-", "-Xclang", "-mlink-builtin-bitcode", "-Xclang"])
        .arg(library);
    let start = Instant::now();
    let output = clang.arg(root().join("examples/black_scholes.cl")).output()?;
    ensure!(output.status.success(), "{clang:?} failed: {}", String::from_utf8_lossy(&output.stderr));
    Ok(start.elapsed())
}

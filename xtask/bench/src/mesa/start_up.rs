//! `cargo xtask bench mesa`: how long a program waits for Mesa with our library, and with libclc's.

use anyhow::{Result, ensure};
use kernlib_libclc::files;
use kernlib_testkit::root;
use kernlib_testkit::rusticl::Verdicts;
use std::io::{self, Write};
use std::time::{Duration, Instant};
use xtask::debian::Debian;
use xtask::packages::Package;

/// A program for piglit to run. It calls no builtin, so it differs only in the reading of the library.
const SMALLEST_PROGRAM: &str = "/*!
[config]
name: start-up
[test]
kernel_name: one
arg_out: 0 buffer int[1] 1
!*/
kernel void one(global int *out) { *out = 1; }
";

/// The time from a program's start to its first kernel's result on Rusticl, without Mesa's shader cache.
#[derive(clap::Args)]
pub struct Args {
    /// The release of Debian whose Mesa runs it.
    #[arg(long, value_enum, default_value_t)]
    debian: Debian,
    /// Report the least of this many runs.
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u32).range(1..))]
    runs: u32,
}

impl Args {
    pub fn run(self) -> Result<()> {
        xtask::setup::install(&[Package::Apt("mesa-opencl-icd"), Package::Apt("piglit")])?;
        let mesa = self.debian.mesa()?;
        let (ours, program) = (super::our_library()?, root().join("target/start-up.cl"));
        files::write(&program, SMALLEST_PROGRAM.as_bytes())?;
        let mut libraries = vec![("kernlib", ours), ("libclc 15", Debian::Bookworm.mesa()?.debian_libclc())];
        if self.debian != Debian::Bookworm {
            libraries.push(("that Debian's libclc", mesa.debian_libclc()));
        }

        let mut least = vec![Duration::MAX; libraries.len()];
        // By turns, so that a busy spell slows all.
        for _ in 0..self.runs {
            for ((_, library), least) in libraries.iter().zip(&mut least) {
                let start = Instant::now();
                let verdicts = mesa.piglit(library, &program);
                *least = start.elapsed().min(*least);
                ensure!(verdicts.passed(Verdicts::WHOLE), "Mesa fails with {}:\n{}", library.display(), verdicts.log);
            }
        }
        let mut out = io::stdout();
        writeln!(out, "| Library | Bytes | Start-up, ms |\n| --- | ---: | ---: |")?;
        for ((name, library), time) in libraries.iter().zip(least) {
            writeln!(out, "| {name} | {} | {} |", library.metadata()?.len(), time.as_millis())?;
        }
        Ok(())
    }
}

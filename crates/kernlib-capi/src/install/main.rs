//! Installs the C library that was built with this program.

mod archive;
mod pkg_config;

use anyhow::{Context, Result};
use clap::Parser;
use kernlib_files::{Batch, staged};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Install libkernlib_c with its headers, its Fortran module, and files for pkg-config and CMake. DESTDIR is honoured.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// The folder that gets `include` and `lib`, such as /usr/local.
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,
}

const VERSION: &str = env!("CARGO_PKG_VERSION");

macro_rules! generated {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name)).to_vec()
    };
}

fn main() -> Result<()> {
    let prefix = std::path::absolute(Args::parse().prefix)?;
    let root = staged(&prefix);
    let for_linking = format!("{DLL_PREFIX}kernlib_c{DLL_SUFFIX}");
    let soname = option_env!("KERNLIB_SONAME").unwrap_or(&for_linking);
    let filled = |template: &str| template.replace("@VERSION@", VERSION).replace("@SONAME@", soname).into_bytes();
    let files = [
        ("include/kernlib.h", generated!("kernlib.h")),
        ("include/kernlib_math.h", generated!("kernlib_math.h")),
        ("include/kernlib.isph", generated!("kernlib.isph")),
        ("include/kernlib.f90", generated!("kernlib.f90")),
        ("lib/kernlib/kernlib_math.bc", generated!("kernlib_math.bc")),
        ("lib/pkgconfig/kernlib.pc", pkg_config::library(&prefix)?.into_bytes()),
        ("lib/pkgconfig/kernlib-clang.pc", pkg_config::for_clang(&prefix)?.into_bytes()),
        ("lib/cmake/kernlib/kernlib-config.cmake", filled(include_str!("kernlib-config.cmake"))),
        ("lib/cmake/kernlib/kernlib-config-version.cmake", filled(include_str!("kernlib-config-version.cmake"))),
        ("lib/libkernlib_c.a", archive::loosened(built("libkernlib_c.a")?).context("libkernlib_c.a is damaged")?),
        (&format!("lib/{soname}"), built(&for_linking)?),
    ];
    let link = (soname != for_linking).then(|| root.join("lib").join(&for_linking));

    // New files take the place of the old, so a program that is running with the old library keeps it.
    let mut batch = Batch::default();
    files.iter().try_for_each(|(name, bytes)| batch.file(&root.join(name), bytes))?;
    link.iter().try_for_each(|link| batch.link(link, Path::new(soname)))?;
    batch.commit()?;
    for path in files.iter().map(|(name, _)| root.join(name)).chain(link) {
        eprintln!("installed {}", path.display());
    }
    Ok(())
}

/// A library that Cargo has built beside this program.
fn built(name: &str) -> Result<Vec<u8>> {
    // Under `cargo run`, only the copy in this folder is up to date.
    let path = env::current_exe()?.with_file_name("deps").join(name);
    fs::read(&path).with_context(|| {
        format!("cannot read {}; run `cargo run --release -p kernlib-capi` in a checkout", path.display())
    })
}

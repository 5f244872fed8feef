//! Installs the C library that was built with this program.

use anyhow::{Context, Result, ensure};
use clap::Parser;
use kernlib_files::{Batch, staged};
use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::{env, fs};

/// Install libkernlib_c, kernlib.h and kernlib.pc. DESTDIR is honoured.
#[derive(Parser)]
#[command(version)]
struct Args {
    /// The folder that gets `include` and `lib`, such as /usr/local.
    #[arg(long, value_name = "DIR")]
    prefix: PathBuf,
}

fn main() -> Result<()> {
    let prefix = std::path::absolute(Args::parse().prefix)?;
    let root = staged(&prefix);
    let mut files = vec![
        ("include/kernlib.h".to_owned(), include_bytes!(concat!(env!("OUT_DIR"), "/kernlib.h")).to_vec()),
        ("lib/pkgconfig/kernlib.pc".to_owned(), pkg_config(&prefix)?.into_bytes()),
    ];
    for name in [format!("{DLL_PREFIX}kernlib_c{DLL_SUFFIX}"), "libkernlib_c.a".to_owned()] {
        // Under `cargo run`, only the copy in this folder is up to date.
        let built = env::current_exe()?.with_file_name("deps").join(&name);
        let bytes = fs::read(&built).with_context(|| {
            format!("cannot read {}; run `cargo run --release -p kernlib-capi` in a checkout", built.display())
        })?;
        files.push((format!("lib/{name}"), bytes));
    }
    // New files take the place of the old, so a program that is running with the old library keeps it.
    let mut batch = Batch::default();
    files.iter().try_for_each(|(name, bytes)| batch.file(&root.join(name), bytes))?;
    batch.commit()?;
    files.iter().for_each(|(name, _)| eprintln!("installed {}", root.join(name).display()));
    Ok(())
}

fn pkg_config(prefix: &Path) -> Result<String> {
    let prefix = prefix.to_str().context("the prefix is not UTF-8")?;
    ensure!(!prefix.contains(['\n', '\r', '$']), "a pkg-config file cannot hold a prefix with a line break or `$`");
    let escaped = |c: char| [" \t\"'\\#".contains(c).then_some('\\'), Some(c)];
    Ok(format!(
        "prefix={}
includedir=${{prefix}}/include
libdir=${{prefix}}/lib

Name: kernlib
Description: Vector math with stated error bounds
Version: {}
Cflags: -I${{includedir}}
Libs: -L${{libdir}} -lkernlib_c
Libs.private: -lpthread -ldl -lm
",
        prefix.chars().flat_map(escaped).flatten().collect::<String>(),
        env!("CARGO_PKG_VERSION"),
    ))
}

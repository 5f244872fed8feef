//! Generates the library's symbols, its headers and its Fortran module from the catalogue.

mod arrays;
mod clang;
mod forms;
mod fortran;
mod ispc;
mod math_header;
mod scalars;
mod vector_abi;

use forms::Architecture;
use std::path::{Path, PathBuf};
use std::{env, error::Error, fs};

/// Its number goes up when a program that was linked with an earlier library would no longer work.
const SONAME: &str = "libkernlib_c.so.0";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={}", kernlib_rustgen::SELECTION);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        // One of our names calls another, and must not reach another library's function of that name.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,{SONAME},-Bsymbolic");
        println!("cargo::rustc-env=KERNLIB_SONAME={SONAME}");
        link_soname(&out);
    }
    let architecture = Architecture::named(&env::var("CARGO_CFG_TARGET_ARCH")?);
    let functions = kernlib_rustgen::functions()?;
    let entries = kernlib_rustgen::entries(&functions);
    let arrays = arrays::all(&entries);

    fs::write(out.join("arrays.rs"), arrays::definitions(&arrays))?;
    fs::write(out.join("kernlib.h"), arrays::header(&arrays))?;
    fs::write(out.join("kernlib.f90"), fortran::module(&arrays))?;
    fs::write(out.join("kernlib.isph"), ispc::header(&arrays))?;
    fs::write(out.join("vector_abi.rs"), architecture.map_or_else(String::new, |it| vector_abi::all(&entries, it)))?;
    fs::write(out.join("kernlib_math.h"), math_header::header(&functions))?;
    fs::write(out.join("kernlib_math.bc"), architecture.map_or(Ok(Vec::new()), |it| clang::bitcode(&entries, it))?)?;
    Ok(())
}

/// Lets a program run with the library where Cargo leaves it, as it asks the loader for the soname.
fn link_soname(out: &Path) {
    let Some(profile) = out.ancestors().nth(3) else { return };
    for folder in [profile, &profile.join("deps")] {
        // It fails if the link is there already, and the installed library does without it.
        let _ = std::os::unix::fs::symlink("libkernlib_c.so", folder.join(SONAME));
    }
}

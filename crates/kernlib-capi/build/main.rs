//! Generates the library's symbols and its header from the catalogue.

mod arrays;
mod vector_abi;

use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={}", kernlib_rustgen::SELECTION);
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        // One of our names calls another, and must not reach another library's function of that name.
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libkernlib_c.so,-Bsymbolic");
    }
    let functions = kernlib_rustgen::functions()?;
    let entries = kernlib_rustgen::entries(&functions);
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("arrays.rs"), entries.iter().map(arrays::definition).collect::<String>())?;
    fs::write(out.join("vector_abi.rs"), entries.iter().map(vector_abi::definitions).collect::<String>())?;
    let header = include_str!("kernlib.h.in").replace("@ARRAY_FUNCTIONS@\n", &arrays::declarations(&entries));
    Ok(fs::write(out.join("kernlib.h"), header)?)
}

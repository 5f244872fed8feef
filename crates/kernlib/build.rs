//! Generates the math functions from their one definition.

use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={}", kernlib_rustgen::SELECTION);
    let source = kernlib_rustgen::generate(&kernlib_rustgen::functions()?, &env::var("CARGO_CFG_TARGET_ARCH")?)?;
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("math.rs"), source)?)
}

//! Writes the type stubs of the ufuncs, which maturin puts into the wheel.

#[path = "src/catalogue.rs"]
#[allow(dead_code, reason = "the stubs need only the names and the docs")]
mod catalogue;

use kernlib_builtins::Accuracy;
use std::{env, error::Error, fs, path::PathBuf};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-env-changed={}", kernlib_rustgen::SELECTION);
    let (functions, out) = (kernlib_rustgen::functions()?, PathBuf::from(env::var("OUT_DIR")?));
    for level in Accuracy::ALL {
        let mut stub = String::from("import numpy as _np\n");
        for ufunc in functions.iter().filter_map(|function| catalogue::Ufunc::new(function, level)) {
            stub.extend(ufunc.names().map(|name| format!("\n{name}: _np.ufunc\n\"\"\"{}\"\"\"\n", ufunc.doc())));
        }
        fs::write(out.join(format!("{}.pyi", level.name())), stub)?;
    }
    Ok(())
}

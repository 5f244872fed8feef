//! Writes a line of Rust for each builtin, which compiles only if its item exists at its type. The tests include them.

#[allow(dead_code, reason = "the proof has no use for reasons")]
#[path = "src/lib.rs"]
mod names;

use names::{Builtin, Job};
use std::collections::BTreeSet;
use std::{env, error::Error, fs, path::Path};

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=src");
    let line = |builtin: Builtin| match builtin.job {
        Job::Item { path, signature } => Some(format!("let _: {signature} = {path};\n")),
        Job::Nothing { .. } => None,
    };
    let lines: String = names::builtins().into_iter().filter_map(line).collect::<BTreeSet<_>>().into_iter().collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("proof.rs"), format!("{{\n{lines}}}"))?)
}

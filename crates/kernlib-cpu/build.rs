//! Names this build by a hash of the code that decides what a kernel becomes, for the keys of the cache.

use std::path::Path;
use std::{fs, io};
use xxhash_rust::xxh3::Xxh3;

const CRATES: [&str; 9] = ["builtins", "clang", "cpu", "ir", "kernel", "libclc", "llvm", "spirv", "vectorise"];

fn main() -> io::Result<()> {
    let mut hasher = Xxh3::new();
    println!("cargo::rerun-if-changed=src");
    for folder in CRATES.map(|name| format!("../kernlib-{name}/src")) {
        // A published crate stands alone, and its version tells it from others.
        if Path::new(&folder).exists() {
            println!("cargo::rerun-if-changed={folder}");
            add(Path::new(&folder), &mut hasher)?;
        }
    }
    println!("cargo::rustc-env=KERNLIB_BUILD={}+{:032x}", env!("CARGO_PKG_VERSION"), hasher.digest128());
    Ok(())
}

fn add(path: &Path, hasher: &mut Xxh3) -> io::Result<()> {
    if !path.is_dir() {
        // An editor's lock is a link that leads nowhere.
        hasher.update(&fs::read(path).unwrap_or_default());
        return Ok(());
    }
    let mut paths = fs::read_dir(path)?.map(|entry| Ok(entry?.path())).collect::<io::Result<Vec<_>>>()?;
    paths.sort();
    paths.iter().try_for_each(|path| add(path, hasher))
}

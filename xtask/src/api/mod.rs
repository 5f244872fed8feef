//! `cargo xtask api`.

mod signatures;
mod workspace;

use crate::packages::SEMVER_CHECKS;
use crate::setup::install;
use crate::shell::{cargo, read, root, run};
use anyhow::{Context, Result, ensure};
use serde_json::Value;
use std::fs;
use std::path::Path;
use std::process::Command;

/// The commit whose programs must go on compiling.
const RELEASE: &str = "e01a2fa";

/// The math functions are all generated alike, so one of each signature stands for the others. That none is missing
/// shows in the C library's symbols, which come from the same list.
const FUNCTIONS: &str = "exp,pow,fma,ldexp,ilogb,frexp,sincos,remquo";

const RUSTDOC_FLAGS: &str = "-Zunstable-options --output-format=json --document-private-items --document-hidden-items";

/// Check that the public Rust items of the last release are all still there, and unchanged.
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    pub fn run(self) -> Result<()> {
        install(&[SEMVER_CHECKS])?;
        let folder = root().join("target/api");
        let released = folder.join(RELEASE);
        if !released.exists() {
            unpack_release(&released)?;
        }
        let old = document(&released, &released.join("target"))?;
        let new = document(root(), &folder.join("current"))?;

        let mut lints = Command::new(kernlib_testkit::package("cargo-semver-checks").join("bin/cargo-semver-checks"));
        lints.args(["semver-checks", "--release-type", "minor"]);
        for (side, documentation) in [("baseline", &old), ("current", &new)] {
            let file = folder.join(format!("{side}.json"));
            fs::write(&file, documentation.to_string())?;
            lints.arg(format!("--{side}-rustdoc")).arg(file);
        }
        let linted = run(&mut lints);

        let (count, changes) = signatures::changes(&old, &new);
        changes.iter().for_each(|change| println!("{change}"));
        ensure!(changes.is_empty(), "{} of the {count} public items of {RELEASE} have changed", changes.len());
        eprintln!("all {count} public items of {RELEASE} have their paths and types");
        linted
    }
}

fn unpack_release(place: &Path) -> Result<()> {
    let (partial, archive) = (place.with_extension("partial"), place.with_extension("tar"));
    fs::create_dir_all(&partial)?;
    run(Command::new("git").current_dir(root()).args(["archive", RELEASE, "--output"]).arg(&archive))
        .with_context(|| format!("this takes a git checkout that has the commit {RELEASE}"))?;
    run(Command::new("tar").arg("-xf").arg(&archive).current_dir(&partial))?;
    fs::remove_file(archive)?;
    Ok(fs::rename(partial, place)?)
}

/// rustdoc's JSON for the libraries in the folder `crates` of `checkout`, as one crate.
///
/// `target` is not the usual folder, in which these settings would have cargo build the vector math anew.
fn document(checkout: &Path, target: &Path) -> Result<Value> {
    let metadata = read(cargo().current_dir(checkout).args(["metadata", "--no-deps", "--format-version=1"]))?;
    let metadata: Value = serde_json::from_str(&metadata)?;
    let mut doc = cargo();
    doc.current_dir(checkout).args(["doc", "--quiet", "--locked", "--no-deps", "--lib", "--target-dir"]).arg(target);
    doc.env("RUSTC_BOOTSTRAP", "1").env("RUSTDOCFLAGS", format!("{RUSTDOC_FLAGS} --cap-lints=allow"));
    doc.env("KERNLIB_FUNCTIONS", FUNCTIONS);

    let mut files = Vec::new();
    for package in workspace::list(&metadata["packages"]) {
        let is_product = Path::new(workspace::text(&package["manifest_path"])).starts_with(checkout.join("crates"));
        let is_library = |target: &&Value| workspace::list(&target["kind"]).contains(&"lib".into());
        if let Some(library) = workspace::list(&package["targets"]).iter().find(is_library).filter(|_| is_product) {
            doc.args(["--package", workspace::text(&package["name"])]);
            files.push(target.join(format!("doc/{}.json", workspace::text(&library["name"]))));
        }
    }
    run(&mut doc)?;
    let crates = files.iter().map(|file| Ok(serde_json::from_slice(&fs::read(file)?)?));
    Ok(workspace::as_one_crate(crates.collect::<Result<_>>()?))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The crate `top`, which depends on the crate `base`.
    fn joined(base: &str, top: &str) -> Value {
        let folder = tempfile::tempdir().unwrap();
        let tool = |name: &str, args: &str| {
            let mut command = Command::new(Path::new(env!("CARGO")).with_file_name(name));
            command.current_dir(&folder).env("RUSTC_BOOTSTRAP", "1").args(["--edition=2024", "--cap-lints=allow"]);
            run(command.args(["--crate-type=lib", "-L."]).args(args.split(' '))).unwrap();
        };
        let crates = [("base", base, ""), ("top", top, " --extern=base")].map(|(name, source, dependency)| {
            fs::write(folder.path().join(format!("{name}.rs")), source).unwrap();
            tool("rustc", &format!("{name}.rs --emit=metadata{dependency}"));
            tool("rustdoc", &format!("{name}.rs -o . {RUSTDOC_FLAGS}{dependency}"));
            serde_json::from_slice(&fs::read(folder.path().join(format!("{name}.json"))).unwrap()).unwrap()
        });
        workspace::as_one_crate(crates.into())
    }

    const ITEMS: &str = "
        pub struct Error { pub code: u8 }
        pub type Result<T, E = Error> = core::result::Result<T, E>;
        pub struct Tool;
        impl Tool { pub fn new(size: u32) -> Result<Self> { loop {} } }";

    #[test]
    fn an_item_may_move_to_another_crate_but_not_change_or_go() {
        let old = joined("", ITEMS);
        let changes = |base: &str, top: &str| signatures::changes(&old, &joined(base, top)).1;
        let respelled = ITEMS.replace("size: u32) -> Result<Self>", "n: u32) -> core::result::Result<Tool, Error>");
        assert_eq!(changes(&respelled, "pub use base::*;"), [""; 0]);
        assert_eq!(
            changes(&ITEMS.replace("u8", "u16"), "pub use base::{Error, Tool};"),
            ["struct_field top::Error::code has another type", "type_alias top::Result is gone"]
        );
        // `new` now fails with another type of the same name.
        let (errors, _) = ITEMS.split_once("pub struct Tool").unwrap();
        assert_eq!(
            changes(ITEMS, &format!("{errors} pub use base::Tool;")),
            ["function top::Tool::new has another type"]
        );
    }
}

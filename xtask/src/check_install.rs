//! `cargo xtask check-install`.

use crate::shell::{cargo, read, root, run};
use anyhow::{Result, ensure};
use std::fs;
use std::path::Path;
use std::process::Command;

/// Install the last commit from its git URL and from its packaged crates, and build libraries with each outside the checkout.
#[derive(clap::Args)]
pub struct Args {
    /// Install without optimisation, which is quicker.
    #[arg(long)]
    debug: bool,
}

const LIBRARIES: [&str; 2] = ["nvptx64--nvidiacl.bc", "spirv64-mesa3d-.spv"];

impl Args {
    pub fn run(self) -> Result<()> {
        let scratch = tempfile::tempdir()?;
        let scratch = scratch.path();
        let clone = scratch.join("clone");
        run(Command::new("git").args(["clone", "--quiet"]).args([root(), &clone]))?;

        let from_git = self.libraries(scratch, &["--git", &format!("file://{}", clone.display()), "kernlib-cli"])?;
        eprintln!("the install from the git URL builds the libraries");

        unpack_crates(&clone, scratch)?;
        // Nothing may lean on the checkout.
        fs::remove_dir_all(&clone)?;
        let from_crates = self.libraries(scratch, &["--path", "kernlib-cli"])?;
        ensure!(from_git == from_crates, "the two installs build different libraries");
        eprintln!("the install from the packaged crates builds the same libraries");
        Ok(())
    }

    /// Installs the command from `origin`, and returns the libraries that it builds.
    fn libraries(&self, scratch: &Path, origin: &[&str]) -> Result<Vec<Vec<u8>>> {
        let home = tempfile::tempdir()?;
        let mut install = cargo();
        install.current_dir(scratch).arg("install").args(origin).args(self.debug.then_some("--debug"));
        // The folder is new for each run, as cargo would take an earlier commit's builds for fresh.
        run(install.arg("--root").arg(home.path()).arg("--target-dir").arg(scratch.join("target")))?;
        run(Command::new(home.path().join("bin/kernlib")).arg("build").current_dir(&home).env_clear())?;
        LIBRARIES.iter().map(|name| Ok(fs::read(home.path().join("libclc").join(name))?)).collect()
    }
}

/// Unpacks each published crate into a folder of its name, and has cargo take those in place of the registry's.
fn unpack_crates(checkout: &Path, scratch: &Path) -> Result<()> {
    run(cargo().current_dir(checkout).args(["package", "--workspace", "--target-dir"]).arg(scratch.join("target")))?;
    let mut patches = "[patch.crates-io]\n".to_owned();
    let ending = concat!("-", env!("CARGO_PKG_VERSION"), ".crate");
    for archive in fs::read_dir(scratch.join("target/package"))? {
        let archive = archive?;
        let file = archive.file_name().to_string_lossy().into_owned();
        let Some(name) = file.strip_suffix(ending) else { continue };
        fs::create_dir(scratch.join(name))?;
        read(
            Command::new("tar")
                .args(["--strip-components=1", "-xf"])
                .arg(archive.path())
                .current_dir(scratch.join(name)),
        )?;
        patches += &format!("{name} = {{ path = \"{name}\" }}\n");
    }
    fs::create_dir(scratch.join(".cargo"))?;
    Ok(fs::write(scratch.join(".cargo/config.toml"), patches)?)
}

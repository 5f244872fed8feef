//! `cargo xtask setup`.

use crate::packages::{FOR_PYTHON, FOR_TESTS, Package, SEMVER_CHECKS};
use crate::shell::{cargo, read, run};
use anyhow::{Context, Result};
use kernlib_testkit::{PYTHON, find_program, tools_folder};
use std::fs::{self, File};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::path::{Path, PathBuf};
use std::process::Command;

/// Install what the tests and `cargo xtask api` need, on Debian 12.
#[derive(clap::Args)]
pub struct Args {}

impl Args {
    /// Does so.
    pub fn run(self) -> Result<()> {
        install(&[FOR_TESTS, FOR_PYTHON, &[SEMVER_CHECKS]].concat())
    }
}

/// Whether conda-forge's packages can be installed.
pub fn has_micromamba() -> bool {
    find_program("micromamba").is_some()
}

/// Installs those of `packages` that are not there yet. Without micromamba it leaves out conda-forge's, and says so.
pub fn install(packages: &[Package]) -> Result<()> {
    let tools = tools_folder();
    fs::create_dir_all(tools.join("bin")).with_context(|| format!("cannot make {}", tools.display()))?;
    // Several checkouts share the folder.
    let lock = File::create(tools.join("lock"))?;
    lock.lock()?;

    let mut debian = Vec::new();
    let mut fetched = Vec::new();
    for &package in packages.iter().filter(|package| !package.is_installed()) {
        match package {
            Package::Apt(name) => debian.push(name),
            Package::Conda { name, .. } if !has_micromamba() => {
                eprintln!("micromamba is not on the PATH, so conda-forge's {name} is left out");
            }
            _ => fetched.push(package),
        }
    }
    let pip = Package::Apt("python3-pip");
    if fetched
        .iter()
        .any(|package| matches!(package, Package::Pypi { .. } | Package::Libraries { .. } | Package::Wheels { .. }))
        && !pip.is_installed()
    {
        debian.extend([pip.name(), "ca-certificates"]);
    }
    let needs_apt = !debian.is_empty() || fetched.iter().any(|package| matches!(package, Package::Unpacked(_)));
    let sources = if needs_apt { update_sources()? } else { Vec::new() };
    if !debian.is_empty() {
        run(apt_get()?.args(&sources).args(["install", "--yes", "--no-install-recommends"]).args(debian))?;
    }
    fetched.into_iter().try_for_each(|package| package.fetch(&sources))
}

/// Updates apt's lists, and returns its options for sources that have LLVM 22. That comes with Debian's security updates,
/// which a root made by debootstrap lacks. The system's configuration stays as it is.
fn update_sources() -> Result<Vec<String>> {
    // One unreachable source fails the update, though the packages may all come from others.
    run(apt_get()?.arg("update")).unwrap_or_else(|error| eprintln!("{error}"));
    if read(Command::new("apt-cache").args(["show", "clang-22"])).is_ok() {
        return Ok(Vec::new());
    }
    let parts = tools_folder().join("apt-sources");
    fs::create_dir_all(&parts)?;
    fs::write(parts.join("security.list"), "deb http://deb.debian.org/debian-security bookworm-security main\n")?;
    let options = vec![format!("-oDir::Etc::sourceparts={}", parts.display())];
    run(apt_get()?.args(&options).args(["update", "--no-list-cleanup"]))?;
    Ok(options)
}

fn apt_get() -> Result<Command> {
    let is_root = read(Command::new("id").arg("-u"))?.trim() == "0";
    let mut command = Command::new(if is_root { "env" } else { "sudo" });
    command.args(["DEBIAN_FRONTEND=noninteractive", "apt-get", "--quiet"]);
    Ok(command)
}

impl Package {
    fn name(self) -> &'static str {
        match self {
            Self::Apt(name)
            | Self::Unpacked(name)
            | Self::Pypi { name, .. }
            | Self::Libraries { name, .. }
            | Self::Wheels { name, .. }
            | Self::Conda { name, .. }
            | Self::Cargo { name, .. } => name,
        }
    }

    fn folder(self) -> PathBuf {
        tools_folder().join(self.name())
    }

    /// A file that is written last, so that an install that was cut short or is of another version is done again.
    fn stamp(self) -> PathBuf {
        match self {
            Self::Pypi { version, .. }
            | Self::Libraries { version, .. }
            | Self::Conda { version, .. }
            | Self::Cargo { version, .. } => self.folder().join(format!(".done-{version}")),
            Self::Wheels { requirements, .. } => self
                .folder()
                .join(format!(".done-{:x}", BuildHasherDefault::<DefaultHasher>::new().hash_one(requirements))),
            Self::Apt(_) | Self::Unpacked(_) => self.folder().join(".done"),
        }
    }

    fn is_installed(self) -> bool {
        let Self::Apt(name) = self else { return self.stamp().exists() };
        let status = read(Command::new("dpkg-query").args(["--show", "--showformat=${db:Status-Status}", name]));
        status.is_ok_and(|status| status.starts_with("installed"))
    }

    /// Fills its folder. `sources` are options for apt.
    fn fetch(self, sources: &[String]) -> Result<()> {
        let folder = self.folder();
        if folder.exists() {
            fs::remove_dir_all(&folder)?;
        }
        match self {
            Self::Apt(_) => unreachable!("apt installs all of its packages at once"),
            Self::Unpacked(name) => {
                fs::create_dir(&folder)?;
                run(Command::new("apt-get").args(sources).args(["download", name]).current_dir(&folder))?;
                let archive = fs::read_dir(&folder)?.next().context("apt-get downloaded nothing")??.path();
                run(Command::new("dpkg").arg("--extract").args([&archive, &folder]))?;
            }
            Self::Pypi { name, version, programs } => {
                let pip = ["-m", "pip", "install", "--quiet", "--no-deps", "--root-user-action=ignore", "--target"];
                run(Command::new(PYTHON).args(pip).arg(&folder).arg(format!("{name}=={version}")))?;
                for program in programs {
                    let mut link = Command::new("ln");
                    run(link.arg("-sf").arg(Path::new("..").join(name).join(program)).arg(tools_folder().join("bin")))?;
                }
            }
            Self::Libraries { name, version, with } => {
                // With `--target`, pip would drop them.
                let pip = ["-m", "pip", "install", "--quiet", "--ignore-installed", "--root-user-action=ignore"];
                let wanted = format!("{name}=={version}");
                run(Command::new(PYTHON).args(pip).arg("--prefix").arg(&folder).arg(wanted).args(with))?;
            }
            Self::Wheels { requirements, .. } => {
                run(Command::new(PYTHON)
                    .args(["-m", "pip", "download", "--quiet", "--dest"])
                    .arg(&folder)
                    .args(requirements))?;
            }
            Self::Conda { name, version } => {
                let create = ["create", "--yes", "--quiet", "--override-channels", "--channel=conda-forge", "--prefix"];
                run(Command::new("micromamba").args(create).arg(&folder).arg(format!("{name}={version}")))?;
            }
            Self::Cargo { name, version } => {
                let install = ["install", "--locked", "--debug", "--config", "profile.dev.debug=false", "--root"];
                run(cargo().args(install).arg(&folder).arg(format!("{name}@{version}")).env("CARGO_INCREMENTAL", "0"))?;
            }
        }
        Ok(fs::write(self.stamp(), "")?)
    }
}

//! Mesa from other releases of Debian, unpacked beside the system's.

use crate::shell::run;
use anyhow::{Context, Result};
use kernlib_testkit::rusticl::Mesa;
use kernlib_testkit::tools_folder;
use std::fs;
use std::process::Command;

/// A release of Debian.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
pub enum Debian {
    /// The system's, with Mesa 22.
    #[default]
    Bookworm,
    /// Mesa 25, which has double.
    Trixie,
    /// The newest Mesa, which also has half and answers the library's hooks.
    Sid,
}

impl Debian {
    /// Its Mesa, which is fetched with all that it depends on unless that was done before.
    pub fn mesa(self) -> Result<Mesa> {
        let suite = match self {
            Self::Bookworm => return Ok(Mesa { root: "/".into() }),
            Self::Trixie => "trixie",
            Self::Sid => "sid",
        };
        let root = tools_folder().join(format!("mesa-{suite}"));
        if root.is_dir() {
            return Ok(Mesa { root });
        }
        // apt gets a state of its own in which nothing is installed, and leaves the system's alone.
        fs::create_dir_all(tools_folder())?;
        let state = tempfile::tempdir_in(tools_folder())?;
        let path = |name: &str| state.path().join(name);
        let keyring = "/usr/share/keyrings/debian-archive-keyring.gpg";
        fs::write(
            path("sources.list"),
            format!("deb [signed-by={keyring}] http://deb.debian.org/debian {suite} main"),
        )?;
        fs::write(path("status"), "")?;
        ["lists/partial", "archives/partial", "parts"]
            .into_iter()
            .try_for_each(|each| fs::create_dir_all(path(each)))?;
        let places = [
            ("Etc::sourcelist", "sources.list"),
            ("Etc::sourceparts", "parts"),
            ("State::lists", "lists"),
            ("State::status", "status"),
            ("Cache", ""),
        ];
        let options = places.map(|(option, name)| format!("-oDir::{option}={}", path(name).display()));
        let apt_get = |args: &str| run(Command::new("apt-get").arg("--quiet").args(&options).args(args.split(' ')));
        apt_get("update")?;
        apt_get("install --yes --download-only --no-install-recommends -oDebug::NoLocking=true mesa-opencl-icd")?;

        for entry in fs::read_dir(path("archives"))? {
            let archive = entry?.path();
            if archive.extension().is_some_and(|ending| ending == "deb") {
                run(Command::new("dpkg").arg("--extract").arg(archive).arg(path("root")))?;
            }
        }
        fs::rename(path("root"), &root).with_context(|| format!("cannot make {}", root.display()))?;
        Ok(Mesa { root })
    }
}

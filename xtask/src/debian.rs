//! Mesa and ISPC from other releases of Debian, unpacked beside the system's.

use crate::shell::run;
use anyhow::{Context, Result};
use kernlib_testkit::rusticl::Mesa;
use kernlib_testkit::tools_folder;
use std::fs::{self, File, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::Command;

/// A release of Debian.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, clap::ValueEnum)]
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
        let root =
            if self == Self::Bookworm { "/".into() } else { self.unpack("mesa", "amd64", &["mesa-opencl-icd"])? };
        Ok(Mesa { root })
    }

    /// Its Mesa for 32-bit x86, with the piglit that can call it.
    pub fn mesa_for_i386(self) -> Result<Mesa> {
        Ok(Mesa { root: self.unpack("mesa", "i386", &["mesa-opencl-icd", "piglit"])? })
    }

    /// A script that starts its ISPC, with the loader and libraries of that release.
    pub fn ispc(self) -> Result<PathBuf> {
        let root = self.unpack("ispc", "amd64", &["ispc"])?;
        let script = root.join("ispc");
        let text = r#"#!/bin/sh
usr=$(dirname "$0")/usr
libraries=$usr/lib/x86_64-linux-gnu
exec "$libraries/ld-linux-x86-64.so.2" --library-path "$libraries" "$usr/bin/ispc" "$@"
"#;
        fs::write(&script, text)?;
        fs::set_permissions(&script, Permissions::from_mode(0o755))?;
        Ok(script)
    }

    fn unpack(self, name: &str, architecture: &str, packages: &[&str]) -> Result<PathBuf> {
        let suite = format!("{self:?}").to_lowercase();
        let root = tools_folder().join(format!("{name}-{suite}-{architecture}"));
        // Several checkouts share the folder.
        fs::create_dir_all(tools_folder())?;
        let lock = File::create(root.with_extension("lock"))?;
        lock.lock()?;
        if root.is_dir() {
            return Ok(root);
        }
        // apt gets a state of its own in which nothing is installed, and leaves the system's alone.
        let state = root.with_extension("partial");
        if state.exists() {
            fs::remove_dir_all(&state)?;
        }
        let path = |name: &str| state.join(name);
        ["lists/partial", "archives/partial", "parts"]
            .into_iter()
            .try_for_each(|each| fs::create_dir_all(path(each)))?;
        let keyring = "/usr/share/keyrings/debian-archive-keyring.gpg";
        fs::write(
            path("sources.list"),
            format!("deb [signed-by={keyring}] http://deb.debian.org/debian {suite} main"),
        )?;
        fs::write(path("status"), "")?;
        let places = [
            ("Etc::sourcelist", "sources.list"),
            ("Etc::sourceparts", "parts"),
            ("State::lists", "lists"),
            ("State::status", "status"),
            ("Cache", ""),
        ];
        let apt_get = || {
            let mut command = Command::new("apt-get");
            command
                .arg("--quiet")
                .args(places.map(|(option, name)| format!("-oDir::{option}={}", path(name).display())));
            command.args(["Architecture", "Architectures"].map(|option| format!("-oAPT::{option}={architecture}")));
            command
        };
        run(apt_get().arg("update"))?;
        let download = "install --yes --download-only --no-install-recommends -oDebug::NoLocking=true";
        run(apt_get().args(download.split(' ')).args(packages))?;

        for entry in fs::read_dir(path("archives"))? {
            let archive = entry?.path();
            if archive.extension().is_some_and(|ending| ending == "deb") {
                run(Command::new("dpkg").arg("--extract").arg(archive).arg(path("root")))?;
            }
        }
        fs::rename(path("root"), &root).with_context(|| format!("cannot make {}", root.display()))?;
        fs::remove_dir_all(state)?;
        Ok(root)
    }
}

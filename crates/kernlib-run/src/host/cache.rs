//! Keeps what clang made, in files that are named after all that went into them.
//!
//! An entry appears by a rename, whole or not at all, and never changes. So processes need no lock.

use crate::{Error, Result};
use std::env;
use std::fs::{self, File};
use std::hash::Hash;
use std::path::{Path, PathBuf};
use tempfile::NamedTempFile;
use xxhash_rust::xxh3::Xxh3;

/// What `open` makes of the entry for `key`. If there is none, or `open` fails on it, `make` first writes it.
pub fn fetch<T>(
    key: impl Hash,
    make: impl FnOnce(&Path) -> Result<()>,
    open: impl Fn(&Path) -> Result<T>,
) -> Result<T> {
    let entry = folder().map(|folder| folder.join(name(key)));
    if let Some(found) = entry.as_ref().and_then(|entry| open(entry).ok()) {
        return Ok(found);
    }
    let beside = entry.and_then(|entry| Some((NamedTempFile::new_in(entry.parent()?).ok()?, entry)));
    let Some((file, entry)) = beside else {
        let file = NamedTempFile::new().map_err(Error::Scratch)?;
        return make(file.path()).and_then(|()| open(file.path()));
    };
    make(file.path())?;
    File::open(file.path()).and_then(|made| made.sync_all()).map_err(Error::Scratch)?;
    file.persist(&entry).map_err(|failure| Error::Scratch(failure.error))?;
    open(&entry)
}

fn folder() -> Option<PathBuf> {
    let named = |variable| env::var_os(variable).filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let usual = || Some(named("XDG_CACHE_HOME").or(Some(env::home_dir()?.join(".cache")))?.join("kernlib/kernels"));
    named("KERNLIB_CACHE").or_else(usual).filter(|folder| fs::create_dir_all(folder).is_ok())
}

fn name(key: impl Hash) -> String {
    // Another build of this program may have other builtins, or another vectoriser.
    let program = env::current_exe().and_then(fs::metadata).ok().map(|file| (file.len(), file.modified().ok()));
    let mut hasher = Xxh3::new();
    (env!("CARGO_PKG_VERSION"), program, key).hash(&mut hasher);
    format!("{:032x}", hasher.digest128())
}

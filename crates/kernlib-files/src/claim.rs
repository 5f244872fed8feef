//! Tells the temporary files of a running program from those that a killed one left.
//!
//! A writer holds a lock on `.kernlib-staging-XXXXXX`, and calls its temporary files `.kernlib-staging-XXXXXX.YYYYYY`.
//! The system drops the lock however the process ends, so whoever gets it may remove them all.

use std::ffi::{OsStr, OsString};
use std::fs::{self, DirEntry, File, TryLockError};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use tempfile::{Builder, NamedTempFile};

const PREFIX: &str = ".kernlib-staging-";
const RANDOM_LETTERS: usize = 6;

/// The right to temporary files in one folder. It must outlive them.
pub struct Claim(NamedTempFile);

impl Claim {
    pub fn new(folder: &Path) -> io::Result<Self> {
        clear_leftovers(folder);
        loop {
            let lock = make(folder, PREFIX.as_ref(), |path| File::create_new(path))?;
            // Until it is locked, another run may take it for a leftover. Where locks do not work, none does.
            let is_taken = matches!(lock.as_file().try_lock(), Err(TryLockError::WouldBlock));
            if !is_taken && is_at(lock.as_file(), lock.path()) {
                return Ok(Self(lock));
            }
        }
    }

    /// Has `create` make a file or link under a new temporary name.
    pub fn temporary<T>(&self, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
        make(crate::folder_of(self.0.path()), &prefix_under(self.0.path()), create)
    }
}

/// Removes from `folder` the temporary files of writers that were killed. Writing there does so too.
///
/// What cannot be removed, such as another user's, is left for a later run.
pub fn clear_leftovers(folder: &Path) {
    let is_lock = |entry: &DirEntry| {
        entry.file_name().len() == PREFIX.len() + RANDOM_LETTERS && entry.file_type().is_ok_and(|ty| ty.is_file())
    };
    for path in starting_with(folder, PREFIX.as_ref()).filter(is_lock).map(|entry| entry.path()) {
        // NFS locks only a file that is open for writing.
        let Ok(lock) = File::options().write(true).open(&path) else { continue };
        if lock.try_lock().is_ok() && is_at(&lock, &path) {
            // The lock goes last, so that a kill here leaves nothing that the next run would not find.
            let _ = starting_with(folder, &prefix_under(&path))
                .try_for_each(|entry| fs::remove_file(entry.path()))
                .and_then(|()| fs::remove_file(&path));
        }
    }
}

/// `tempfile_in` would put the temporary name into its errors.
fn make<T>(folder: &Path, prefix: &OsStr, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
    Builder::new().prefix(prefix).rand_bytes(RANDOM_LETTERS).make_in(folder, create)
}

/// How the names of the temporary files that belong to `lock` begin.
fn prefix_under(lock: &Path) -> OsString {
    let mut prefix = lock.file_name().unwrap_or_default().to_owned();
    prefix.push(".");
    prefix
}

fn starting_with(folder: &Path, prefix: &OsStr) -> impl Iterator<Item = DirEntry> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    entries.filter(|entry| entry.file_name().as_bytes().starts_with(prefix.as_bytes()))
}

fn is_at(file: &File, path: &Path) -> bool {
    let inode = |metadata: io::Result<fs::Metadata>| metadata.map(|metadata| metadata.ino());
    matches!((inode(file.metadata()), inode(path.symlink_metadata())), (Ok(open), Ok(named)) if open == named)
}

//! Writes files whole or not at all.
//!
//! Each file is written under a temporary name beside its place, and renamed when all are ready. The next writer
//! in a folder clears what a killed one left there.

mod claim;

pub use claim::clear_leftovers;

use claim::Claim;
use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::fs::{self, OpenOptions, Permissions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use tempfile::{NamedTempFile, TempPath};

/// A file could not be written. Those that were there are unchanged.
#[derive(Debug, thiserror::Error)]
#[error("cannot write {}", path.display())]
pub struct WriteError {
    /// The file or folder.
    pub path: PathBuf,
    /// What the system said.
    pub source: io::Error,
}

/// Writes the one file that a user named, as [`Batch::output`] does.
pub fn write(path: &Path, bytes: &[u8]) -> Result<(), WriteError> {
    let mut batch = Batch::default();
    batch.output(path, bytes)?;
    batch.commit()
}

/// Files that all appear on [`commit`](Self::commit). Dropped before that, it leaves no trace.
#[derive(Default)]
pub struct Batch {
    staged: Vec<(TempPath, PathBuf)>,
    /// By folder.
    claims: HashMap<PathBuf, Claim>,
    new_folders: Vec<PathBuf>,
}

impl Batch {
    /// Adds a file that a user named. As with a shell's `>`, its folder must exist, a link is followed, an old file
    /// keeps its permissions, and a device or pipe is written to at once.
    pub fn output(&mut self, path: &Path, bytes: &[u8]) -> Result<(), WriteError> {
        naming(path, || match OpenOptions::new().write(true).open(path) {
            Ok(mut old) => match old.metadata()? {
                old if old.is_file() => self.stage(&path.canonicalize()?, bytes, Some(old.permissions())),
                _ => old.write_all(bytes),
            },
            Err(error) if error.kind() == ErrorKind::NotFound => self.stage(path, bytes, None),
            Err(error) => Err(error),
        })
    }

    /// Adds a file of a tree that we lay out. Its folders are made, and it replaces any file or link of its name.
    pub fn file(&mut self, path: &Path, bytes: &[u8]) -> Result<(), WriteError> {
        self.make_folder(folder_of(path))?;
        naming(path, || self.stage(path, bytes, None))
    }

    /// Adds a symbolic link to `target`, in the manner of [`file`](Self::file).
    pub fn link(&mut self, path: &Path, target: &Path) -> Result<(), WriteError> {
        self.make_folder(folder_of(path))?;
        let link = naming(path, || self.beside(path, |name| symlink(target, name)))?;
        self.staged.push((link.into_temp_path(), path.to_owned()));
        Ok(())
    }

    /// Puts every file in its place. If one cannot be, the earlier ones are taken back.
    pub fn commit(mut self) -> Result<(), WriteError> {
        let mut placed = Vec::new();
        for (new, path) in std::mem::take(&mut self.staged) {
            let old = self.beside(&path, |name| fs::hard_link(&path, name));
            if let Err(error) = new.persist(&path) {
                placed.into_iter().rev().for_each(take_back);
                return Err(WriteError { path, source: error.error });
            }
            placed.push((path, old.map(|old| old.into_temp_path())));
        }
        self.new_folders.clear();
        Ok(())
    }

    fn stage(&mut self, path: &Path, bytes: &[u8], old_permissions: Option<Permissions>) -> io::Result<()> {
        let mut file = self.beside(path, |name| fs::File::create_new(name))?;
        if let Some(old) = old_permissions {
            file.as_file().set_permissions(Permissions::from_mode(old.mode() & 0o777))?;
        }
        file.as_file_mut().write_all(bytes)?;
        self.staged.push((file.into_temp_path(), path.to_owned()));
        Ok(())
    }

    /// Has `create` make a file or link under a temporary name beside `path`.
    fn beside<T>(&mut self, path: &Path, create: impl FnMut(&Path) -> io::Result<T>) -> io::Result<NamedTempFile<T>> {
        let claim = match self.claims.entry(folder_of(path).to_owned()) {
            Entry::Occupied(known) => known.into_mut(),
            Entry::Vacant(new) => new.insert(Claim::new(folder_of(path))?),
        };
        claim.temporary(create)
    }

    fn make_folder(&mut self, folder: &Path) -> Result<(), WriteError> {
        let missing = folder.ancestors().take_while(|above| !above.as_os_str().is_empty() && !above.exists());
        self.new_folders.splice(..0, missing.map(Path::to_owned));
        naming(folder, || fs::create_dir_all(folder))
    }
}

impl Drop for Batch {
    fn drop(&mut self) {
        self.staged.clear();
        self.claims.clear();
        for folder in &self.new_folders {
            // This fails only if the folder was never made, or another program has put something in it.
            let _ = fs::remove_dir(folder);
        }
    }
}

/// Restores what was at `path`. Another error is on its way to the user already, so a failure here is not reported.
fn take_back((path, old): (PathBuf, io::Result<TempPath>)) {
    match old {
        Ok(old) => drop(old.persist(path)),
        Err(error) if error.kind() == ErrorKind::NotFound => drop(fs::remove_file(path)),
        // The file system has no hard links. The new file is whole, which is better than none.
        Err(_) => {}
    }
}

/// Where an installer writes the file that will be at the absolute `path`: below `DESTDIR`, if that is set.
pub fn staged(path: &Path) -> PathBuf {
    let mut staged = std::env::var_os("DESTDIR").unwrap_or_default();
    staged.push(path);
    staged.into()
}

/// The folder that `path` lies in, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

fn naming<T>(path: &Path, action: impl FnOnce() -> io::Result<T>) -> Result<T, WriteError> {
    action().map_err(|source| WriteError { path: path.to_owned(), source })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn names(folder: &Path) -> Vec<std::ffi::OsString> {
        let mut names: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name()).collect();
        names.sort();
        names
    }

    #[test]
    fn a_batch_that_fails_at_its_last_file_changes_nothing() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        fs::write(at("old"), "before").unwrap();
        fs::create_dir(at("taken")).unwrap();

        let mut batch = Batch::default();
        for name in ["old", "new", "deep/er/new", "taken"] {
            batch.file(&at(name), b"after").unwrap();
        }
        assert_eq!(batch.commit().unwrap_err().path, at("taken"));
        assert_eq!(names(folder.path()), ["old", "taken"]);
        assert_eq!(fs::read(at("old")).unwrap(), b"before");
    }

    #[test]
    fn a_writer_clears_what_a_killed_one_left_and_nothing_else() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        let others = [".kernlib-staging-mine", ".tmpAbCdEf"];
        for name in [".kernlib-staging-AbCdEf", ".kernlib-staging-AbCdEf.123456"].into_iter().chain(others) {
            fs::write(at(name), "").unwrap();
        }
        symlink(others[1], at(".kernlib-staging-AbCdEf.link00")).unwrap();
        let mut running = Batch::default();
        running.file(&at("slow"), b"slow").unwrap();

        write(&at("quick"), b"").unwrap();
        running.commit().unwrap();
        assert_eq!(names(folder.path()), [others[0], others[1], "quick", "slow"]);
    }

    #[test]
    fn writers_in_one_folder_never_clear_each_others_files() {
        let folder = tempfile::tempdir().unwrap();
        let path = &folder.path().join("file");
        std::thread::scope(|scope| {
            for byte in 0..8 {
                scope.spawn(move || (0..300).for_each(|_| write(path, &[byte]).unwrap()));
            }
        });
        assert_eq!(names(folder.path()), ["file"]);
    }

    #[test]
    fn a_batch_in_new_folders_that_is_dropped_leaves_none_of_them() {
        let folder = tempfile::tempdir().unwrap();
        Batch::default().file(&folder.path().join("deep/er/new"), b"").unwrap();
        assert_eq!(names(folder.path()), [""; 0]);
    }

    #[test]
    fn a_new_file_has_the_usual_permissions_and_an_old_one_keeps_its_own() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        let mode = |name| fs::metadata(at(name)).unwrap().permissions().mode() & 0o777;
        fs::write(at("usual"), "").unwrap();
        write(&at("ours"), b"").unwrap();
        assert_eq!(mode("ours"), mode("usual"));

        fs::set_permissions(at("ours"), Permissions::from_mode(0o640)).unwrap();
        write(&at("ours"), b"again").unwrap();
        assert_eq!(mode("ours"), 0o640);
    }

    #[test]
    fn an_output_follows_a_link_and_a_file_replaces_it() {
        let folder = tempfile::tempdir().unwrap();
        let at = |name| folder.path().join(name);
        let mut batch = Batch::default();
        batch.file(&at("real"), b"first").unwrap();
        batch.link(&at("link"), Path::new("real")).unwrap();
        batch.commit().unwrap();

        write(&at("link"), b"second").unwrap();
        let mut batch = Batch::default();
        batch.file(&at("link"), b"third").unwrap();
        batch.commit().unwrap();
        assert_eq!(fs::read(at("real")).unwrap(), b"second");
        assert_eq!(fs::read(at("link")).unwrap(), b"third");
    }
}

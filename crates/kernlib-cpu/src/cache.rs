//! Keeps what clang made, in files that are named after all that went into them.
//!
//! An entry appears by a rename and never changes, so processes need no lock. It ends in a hash of its name and contents,
//! and one that does not match is made anew. The cache only saves time: no failure of it fails a build.

use kernlib_clang::Clang;
use kernlib_kernel::{Error, Result};
use std::fs::{self, DirEntry, File};
use std::hash::Hash;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use std::{cmp, env};
use xxhash_rust::xxh3::{Xxh3, xxh3_128_with_seed};

/// The most bytes in all entries. Those that were used longest ago go first.
const LIMIT: u64 = 256 << 20;

/// How often the cache is trimmed, on average, while entries as large as its limit are added.
const TRIMS: u64 = 64;

/// What a file takes on most disks, at the least.
const BLOCK: u64 = 4096;

const UNFINISHED: &str = ".kernlib-unfinished-";

/// The key of the entry that holds the version of the clang that made the newest one.
const LAST_CLANG: u128 = 0;

/// The entry for `key`, with this build and this machine's clang. If there is none, `make` gives it.
/// Without a clang, the entries of the last one still serve.
pub fn fetch(key: impl Hash, make: impl FnOnce(&Clang) -> Result<Vec<u8>>) -> Result<Vec<u8>> {
    let named = env::var_os("KERNLIB_CACHE").filter(|folder| !folder.is_empty()).map(PathBuf::from);
    let Some(folder) = named.or_else(|| Some(kernlib_host::cache_folder()?.join("kernels"))) else {
        return make(&Clang::find()?);
    };
    let cache = Cache { folder: &folder, limit: LIMIT };
    let key_for = |version: &[u8]| {
        let mut hasher = Xxh3::new();
        (env!("KERNLIB_BUILD"), env::consts::ARCH, version, &key).hash(&mut hasher);
        hasher.digest128()
    };
    match Clang::find() {
        Ok(clang) => cache.fetch(key_for(clang.version().as_bytes()), || {
            make(&clang).inspect(|_| _ = cache.write(LAST_CLANG, clang.version().as_bytes()))
        }),
        Err(Error::NoClang) => cache.read(LAST_CLANG).and_then(|last| cache.read(key_for(&last))).ok_or(Error::NoClang),
        Err(error) => Err(error),
    }
}

struct Cache<'a> {
    folder: &'a Path,
    limit: u64,
}

impl Cache<'_> {
    fn fetch(&self, key: u128, make: impl FnOnce() -> Result<Vec<u8>>) -> Result<Vec<u8>> {
        if let Some(found) = self.read(key) {
            return Ok(found);
        }
        let made = make()?;
        _ = self.write(key, &made);
        if self.is_due(key, made.len()) {
            _ = self.trim();
        }
        Ok(made)
    }

    /// Listing a full cache takes longer than compiling a kernel. So the key, which is a hash, draws lots for that.
    fn is_due(&self, key: u128, size: usize) -> bool {
        key as u64 % self.limit < (size as u64).next_multiple_of(BLOCK) * TRIMS
    }

    fn path(&self, key: u128) -> PathBuf {
        self.folder.join(format!("{key:032x}"))
    }

    fn read(&self, key: u128) -> Option<Vec<u8>> {
        let mut bytes = fs::read(self.path(key)).ok()?;
        let stored = bytes.split_off(bytes.len().checked_sub(size_of::<u128>())?);
        _ = File::open(self.path(key)).and_then(|file| file.set_modified(SystemTime::now()));
        (stored == hash(key, &bytes)).then_some(bytes)
    }

    fn write(&self, key: u128, bytes: &[u8]) -> io::Result<()> {
        fs::create_dir_all(self.folder)?;
        let mut file = tempfile::Builder::new().prefix(UNFINISHED).tempfile_in(self.folder)?;
        file.write_all(bytes)?;
        file.write_all(&hash(key, bytes))?;
        Ok(file.persist(self.path(key)).map(drop)?)
    }

    /// The folder may be the user's choice, so it touches only files that it may have named.
    fn trim(&self) -> io::Result<()> {
        let is_ours = |entry: &DirEntry| {
            let is_key = |name: &str| name.len() == 32 && u128::from_str_radix(name, 16).is_ok();
            entry.file_name().to_str().is_some_and(|name| is_key(name) || name.starts_with(UNFINISHED))
        };
        let ours = fs::read_dir(self.folder)?.flatten().filter(is_ours);
        let mut files: Vec<_> = ours.filter_map(|entry| Some((entry.metadata().ok()?, entry.path()))).collect();
        files.sort_by_cached_key(|(file, _)| cmp::Reverse(file.modified().ok()));
        let mut total = 0;
        for (file, path) in files {
            total += file.len().next_multiple_of(BLOCK);
            if total > self.limit {
                // Another process may have been quicker.
                _ = fs::remove_file(path);
            }
        }
        Ok(())
    }
}

fn hash(key: u128, bytes: &[u8]) -> [u8; 16] {
    xxh3_128_with_seed(bytes, key as u64).to_le_bytes()
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::time::Duration;

    /// Whether the entry had to be made.
    fn misses(cache: &Cache, key: u128) -> bool {
        let (contents, mut is_made) = (vec![key as u8; 1000], false);
        let make = || {
            is_made = true;
            Ok(contents.clone())
        };
        assert_eq!(cache.fetch(key, make).unwrap(), contents);
        is_made
    }

    #[test]
    fn an_entry_that_is_cut_off_flipped_or_misplaced_is_made_anew() {
        let folder = tempfile::tempdir().unwrap();
        let cache = Cache { folder: folder.path(), limit: LIMIT };
        assert!(misses(&cache, 1) && !misses(&cache, 1) && misses(&cache, 2));
        let whole = fs::read(cache.path(1)).unwrap();
        let flipped = |index: usize| [&whole[..index], &[whole[index] ^ 4], &whole[index + 1..]].concat();
        let damaged = (0..whole.len()).step_by(29).flat_map(|index| [flipped(index), whole[..index].to_vec()]);
        for bytes in damaged.chain([fs::read(cache.path(2)).unwrap()]) {
            fs::write(cache.path(1), bytes).unwrap();
            assert!(misses(&cache, 1) && !misses(&cache, 1));
        }
    }

    #[test]
    fn the_entries_that_were_used_longest_ago_go_and_other_files_stay() {
        let folder = tempfile::tempdir().unwrap();
        let (cache, notes) = (Cache { folder: folder.path(), limit: 3 * BLOCK }, folder.path().join("notes.txt"));
        fs::write(&notes, vec![0; 100_000]).unwrap();
        for key in 1..=3 {
            assert!(misses(&cache, key));
            let long_ago = SystemTime::UNIX_EPOCH + Duration::from_secs(key as u64);
            File::open(cache.path(key)).unwrap().set_modified(long_ago).unwrap();
        }
        assert!(!misses(&cache, 1) && misses(&cache, 4));
        assert_eq!([1, 2, 3, 4].map(|key| cache.path(key).exists()), [true, false, true, true]);
        assert!(notes.exists());
    }

    #[test]
    fn the_folder_is_listed_seldom_and_yet_often_enough() {
        let cache = Cache { folder: Path::new(""), limit: LIMIT };
        let keys = (0..LIMIT / BLOCK).map(|number| u128::from_le_bytes(hash(0, &number.to_le_bytes())));
        let trims = keys.filter(|&key| cache.is_due(key, 1000)).count();
        assert!((32..128).contains(&trims), "{trims}");
    }

    #[test]
    fn a_folder_that_cannot_be_written_costs_only_time() {
        let file = tempfile::NamedTempFile::new().unwrap();
        let cache = Cache { folder: file.path(), limit: LIMIT };
        assert!(misses(&cache, 1) && misses(&cache, 1));
    }
}

//! The file from which an interrupted check goes on.

use crate::machines::read_json;
use anyhow::{Result, ensure};
use kernlib_check::{Progress, Report};
use kernlib_libclc::files;
use serde::{Deserialize, Serialize};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, fs};

/// The most work that an interruption loses.
pub const INTERVAL: Duration = Duration::from_secs(2);

/// The progress of each sweep of one check.
pub struct Checkpoint {
    state: State,
    path: Option<PathBuf>,
    /// Whether the user chose the path. A check does not fail for want of a cache that nobody asked for.
    named: bool,
    saved: Instant,
}

#[derive(Serialize, Deserialize)]
struct State {
    /// A hash of all that decides the results.
    check: u64,
    sweeps: Vec<Progress>,
}

impl Checkpoint {
    /// The checkpoint at `named`, or else in the user's cache, of the check with these `options` and `inputs`.
    pub fn open(named: Option<&Path>, options: &str, inputs: &[&Path]) -> Result<Self> {
        let check = identity(options, inputs);
        let path = named
            .map(Path::to_owned)
            .or_else(|| Some(kernlib_host::cache_folder()?.join(format!("check-{check:016x}.json"))));
        let mut checkpoint =
            Self { state: State { check, sweeps: Vec::new() }, path, named: named.is_some(), saved: Instant::now() };
        let Some(path) = checkpoint.path.as_ref().filter(|path| path.exists()) else { return Ok(checkpoint) };
        checkpoint.state = read_json(path, "the checkpoint of a check")?;
        ensure!(
            checkpoint.state.check == check,
            "{} is the checkpoint of another check, program or library",
            path.display()
        );
        eprintln!("resuming from {}", path.display());
        Ok(checkpoint)
    }

    /// How far the sweep that begins with `start` had come.
    pub fn resume(&self, start: Progress) -> Progress {
        self.state.sweeps.iter().find(|saved| same_sweep(saved, &start)).cloned().unwrap_or(start)
    }

    /// Takes note of `progress`, and saves all if that is due.
    pub fn record(&mut self, progress: &Progress) -> Result<()> {
        self.state.sweeps.retain(|saved| !same_sweep(saved, progress));
        self.state.sweeps.push(progress.clone());
        let Some(path) = self.path.as_ref().filter(|_| self.saved.elapsed() >= INTERVAL) else { return Ok(()) };
        self.saved = Instant::now();
        let mut batch = files::Batch::default();
        match batch.file(path, &serde_json::to_vec(&self.state)?).and_then(|()| batch.commit()) {
            Err(error) if !self.named => {
                eprintln!("note: {error}, so this check cannot be resumed");
                self.path = None;
                Ok(())
            }
            outcome => Ok(outcome?),
        }
    }

    /// Removes the file, as the check is done, and what a kill in the middle of saving it left.
    pub fn finish(self) {
        let Some(path) = self.path else { return };
        files::clear_leftovers(files::folder_of(&path));
        // A short check has never written it.
        let _ = fs::remove_file(path);
    }
}

fn same_sweep(a: &Progress, b: &Progress) -> bool {
    let setup = |report: &Report| report.setup.clone();
    a.reports.iter().map(setup).eq(b.reports.iter().map(setup))
}

/// Hashes the files by their contents, so that a job can go on from another machine's checkpoint.
fn identity(options: &str, inputs: &[&Path]) -> u64 {
    let mut hasher = DefaultHasher::new();
    // In the Python package the executable is Python, and only the version tells one kernlib from another.
    (options, env!("CARGO_PKG_VERSION")).hash(&mut hasher);
    for path in env::current_exe().ok().as_deref().iter().chain(inputs) {
        fs::read(path).ok().hash(&mut hasher);
    }
    hasher.finish()
}

//! Runs kernels on this machine's cores, with work-items in the lanes of their vectors.
//!
//! A kernel is compiled for each size of work-group that it is launched with: [`scalarise`] makes every value one
//! number, [`schedule`] orders the blocks, [`analysis`] finds what differs between lanes, [`vectorise`] writes the
//! code, and [`library`] has clang turn that into a shared library.

mod analysis;
mod gangs;
mod instruction_set;
mod launch;
mod library;
mod scalarise;
mod schedule;
mod shape;
mod vectorise;

use crate::host::{MAX_GROUP, Unit};
use crate::{Accuracy, Arg, Device, Error, Grid, Launcher, Program, Result, Signature, Source, quickest};
use gangs::Grouping;
use instruction_set::InstructionSet;
use library::Library;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

const RAGGED_GROUP: [usize; 3] = [256, 1, 1];

/// This machine's processor. Work-groups run on the threads of the current rayon pool.
#[derive(Clone, Debug)]
pub struct Cpu {
    set: InstructionSet,
    name: String,
    is_guarded: bool,
}

impl Cpu {
    /// With the best vector instructions that it has.
    pub fn open() -> Result<Self> {
        Self::all().into_iter().next().ok_or_else(|| Error::Unsupported("kernels on a CPU of this kind".into()))
    }

    /// One for each set of vector instructions that it has, the best first.
    pub fn all() -> Vec<Self> {
        let name = |set: InstructionSet| format!("{} with {}", std::env::consts::ARCH, set.name);
        InstructionSet::available().into_iter().map(|set| Self { set, name: name(set), is_guarded: false }).collect()
    }

    /// Lets kernels work on copies of their arrays, beside which an access raises `SIGSEGV` rather than spoil the heap.
    pub fn guarded(self) -> Self {
        Self { is_guarded: true, ..self }
    }
}

impl Device for Cpu {
    fn name(&self) -> &str {
        &self.name
    }

    fn load(&self, source: &Source, level: Accuracy) -> Result<Program> {
        let (unit, kernels) = Unit::load(source, "the CPU", self.set.profile(), level)?;
        Ok(Program::new(
            kernels,
            Loaded { unit, set: self.set, is_guarded: self.is_guarded, libraries: Mutex::default() },
        ))
    }
}

/// By the kernel's name and its groups.
type Libraries = FxHashMap<(String, Grouping), Arc<Library>>;

struct Loaded {
    unit: Unit,
    set: InstructionSet,
    is_guarded: bool,
    libraries: Mutex<Libraries>,
}

impl Loaded {
    fn libraries(&self) -> MutexGuard<'_, Libraries> {
        self.libraries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Kernels that cannot tell their groups get ones that fill the lanes, whatever divides the grid.
    fn grouping(&self, kernel: &Signature, grid: &Grid) -> Result<Grouping> {
        let size = grid.group(kernel, MAX_GROUP)?;
        let is_ragged =
            !size[0].is_multiple_of(self.set.lanes.into()) && grid.global()[0] > size[0] && !self.unit.sees_groups();
        Ok(Grouping { size: if is_ragged { RAGGED_GROUP } else { size }, is_ragged })
    }

    fn library(&self, kernel: &Signature, grouping: Grouping) -> Result<Arc<Library>> {
        let key = (kernel.name.clone(), grouping);
        if let Some(known) = self.libraries().get(&key) {
            return Ok(known.clone());
        }
        let library = Arc::new(Library::fetch(&self.unit, kernel, grouping, self.set)?);
        Ok(self.libraries().entry(key).or_insert(library).clone())
    }
}

impl Launcher for Loaded {
    fn launch(&self, kernel: &Signature, grid: &Grid, args: &mut [Arg], budget: Duration) -> Result<Duration> {
        let grouping = self.grouping(kernel, grid)?;
        let library = self.library(kernel, grouping)?;
        self.unit.with_arguments(kernel, library.facts.printer.as_ref(), args, !self.is_guarded, |passed| {
            let mut launch = launch::Launch::new(&library, grid, grouping.size, passed)?;
            quickest(budget, || launch.run())
        })
    }

    fn obstacle(&self, kernel: &Signature, grid: &Grid) -> Result<Option<String>> {
        let library = self.library(kernel, self.grouping(kernel, grid)?)?;
        Ok(library.facts.obstacle.clone().filter(|_| grid.count() > 1))
    }
}

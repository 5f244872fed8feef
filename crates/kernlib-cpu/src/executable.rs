//! The kernels of a unit, each compiled when it is first needed.

use crate::variables::{self, Variables};
use crate::{Groups, Library, Processor, groups};
use kernlib_builtins::Platform;
use kernlib_kernel::image::Format;
use kernlib_kernel::{Accuracy, Grid, Result, Signature, Unit};
use kernlib_vectorise::Grouping;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// By the kernel's name, its groups and the formats of its images.
type Libraries = FxHashMap<(String, Grouping, Vec<Format>), Arc<Library>>;

/// Kernels for this processor, which any number of threads may launch.
pub struct Executable {
    unit: Unit,
    processor: Processor,
    level: Accuracy,
    /// The kernels that may depend on which work-items share a group.
    seeing_groups: FxHashSet<String>,
    libraries: Mutex<Libraries>,
    variables: Mutex<Option<Arc<Variables>>>,
}

impl Executable {
    /// Those of `unit`, with builtins of `level`.
    pub fn new(mut unit: Unit, processor: Processor, level: Accuracy) -> Self {
        variables::number(&mut unit.module);
        let seeing_groups = groups::seeing_groups(&unit.module);
        Self { unit, processor, level, seeing_groups, libraries: Mutex::default(), variables: Mutex::default() }
    }

    /// What it was made of.
    pub fn unit(&self) -> &Unit {
        &self.unit
    }

    /// Fails if a kernel needs a function or a variable that nothing defines.
    pub fn check(&self) -> Result<()> {
        let is_kernel = |symbol: &str| self.unit.kernel(symbol).is_some();
        self.unit.with_builtins_but_images(is_kernel, Platform::full(self.processor.profile()), self.level).map(drop)
    }

    /// The groups of a launch of `kernel` on `grid` that asks for this `size`. Where that does not divide the grid, the
    /// last ones have fewer work-items. No argument has over `most_bytes`.
    pub fn groups(&self, kernel: &Signature, grid: &Grid, size: [usize; 3], most_bytes: u64) -> Groups {
        Groups::new(kernel, grid, size, most_bytes, self.seeing_groups.contains(&kernel.name))
    }

    /// The code of `kernel` for one `grouping`, and for images of these `formats` in order, if it is loaded already.
    pub fn loaded(&self, kernel: &str, grouping: Grouping, formats: &[Format]) -> Option<Arc<Library>> {
        lock(&self.libraries).get(&(kernel.to_owned(), grouping, formats.to_vec())).cloned()
    }

    /// That code, which is compiled if it must be.
    pub fn compiled(&self, kernel: &str, grouping: Grouping, formats: &[Format]) -> Result<Arc<Library>> {
        if let Some(known) = self.loaded(kernel, grouping, formats) {
            return Ok(known);
        }
        let library =
            Library::fetch(&self.unit, kernel, grouping, formats, self.processor, self.level, self.variables()?)?;
        Ok(lock(&self.libraries)
            .entry((kernel.to_owned(), grouping, formats.to_vec()))
            .or_insert(Arc::new(library))
            .clone())
    }

    fn variables(&self) -> Result<Arc<Variables>> {
        Ok(match &mut *lock(&self.variables) {
            Some(loaded) => loaded.clone(),
            none => none.insert(Arc::new(Variables::load(&self.unit, self.processor)?)).clone(),
        })
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

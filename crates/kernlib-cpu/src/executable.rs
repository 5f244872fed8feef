//! The kernels of a unit, each compiled when it is first needed.

use crate::variables::{self, Variables};
use crate::{Library, Processor};
use kernlib_builtins::Platform;
use kernlib_ir::{AddressSpace, Function, Type};
use kernlib_kernel::image::Format;
use kernlib_kernel::{Accuracy, Grid, Result, Signature, Unit};
use kernlib_vectorise::Grouping;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most work-items in a group.
pub const MAX_GROUP: usize = 1024;

const RAGGED_GROUP: [usize; 3] = [256, 1, 1];

/// By the kernel's name, its groups and the formats of its images.
type Libraries = FxHashMap<(String, Grouping, Vec<Format>), Arc<Library>>;

/// Kernels for this processor, which any number of threads may launch.
pub struct Executable {
    unit: Unit,
    processor: Processor,
    level: Accuracy,
    /// Whether a kernel may depend on which work-items share a group.
    sees_groups: bool,
    libraries: Mutex<Libraries>,
    variables: Mutex<Option<Arc<Variables>>>,
}

impl Executable {
    /// Those of `unit`, with builtins of `level`.
    pub fn new(mut unit: Unit, processor: Processor, level: Accuracy) -> Self {
        variables::number(&mut unit.module);
        let sees = |function: &Function| match &function.body {
            None => ["local", "group", "barrier"].iter().any(|word| function.name.contains(word)),
            Some(body) => body.values.0.values().any(|value| value.ty == Type::pointer(AddressSpace::Local)),
        };
        let has_local = unit.module.globals.values().any(|global| global.space == AddressSpace::Local);
        let sees_groups = has_local || unit.module.functions.values().any(sees);
        Self { unit, processor, level, sees_groups, libraries: Mutex::default(), variables: Mutex::default() }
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

    /// The code of `kernel` for the work-groups of `grid`, and for images of these `formats`, in order.
    pub fn library(&self, kernel: &Signature, grid: &Grid, formats: &[Format]) -> Result<Arc<Library>> {
        self.compiled(&kernel.name, self.groupings(grid, grid.group(kernel, MAX_GROUP)?)[0], formats)
    }

    /// The shapes of the work-groups into which `size` cuts `grid`. If it does not divide that, there are up to eight.
    pub fn groupings(&self, grid: &Grid, size: [usize; 3]) -> Vec<Grouping> {
        let global = grid.global();
        let divides = (0..3).all(|axis| global[axis].is_multiple_of(size[axis]));
        let fills_lanes = size[0].is_multiple_of(self.processor.lanes()) || global[0] == 1;
        // Kernels that cannot tell their groups get ones that fill the lanes, whatever divides the grid.
        if !(self.sees_groups || divides && fills_lanes) {
            return vec![Grouping { size: RAGGED_GROUP, enqueued: RAGGED_GROUP, is_ragged: true }];
        }
        let sides = |axis: usize| {
            let (full, rest) = (size[axis], global[axis] % size[axis]);
            (global[axis] >= full).then_some(full).into_iter().chain((rest > 0).then_some(rest))
        };
        let shapes = sides(2).flat_map(|z| sides(1).flat_map(move |y| sides(0).map(move |x| [x, y, z])));
        shapes.map(|shape| Grouping { size: shape, enqueued: size, is_ragged: false }).collect()
    }

    /// The code of `kernel` for groups of one shape, if it is loaded already.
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

//! Deals the work-groups of a launch out to threads.

use super::library::Library;
use super::scalarise::ARENA_ALIGN;
use super::vectorise::GRID_FACTS;
use crate::host::{Array, Passed};
use crate::{Error, Grid, Result};
use kernlib_ir::Query;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// How many helpings of groups there are for each thread: enough to even out groups that take longer than others.
const HELPINGS: usize = 32;

pub struct Launch<'a> {
    library: &'a Library,
    /// Their number along each dimension.
    groups: [usize; 3],
    workers: Vec<Worker>,
}

/// What one thread has to itself.
struct Worker {
    words: Vec<u64>,
    context: Array,
    /// The arena and the local arguments, which `words` point to.
    _memory: Vec<Array>,
}

impl<'a> Launch<'a> {
    pub fn new(library: &'a Library, grid: &Grid, group: [usize; 3], passed: &'a mut [Passed]) -> Result<Self> {
        let groups: [usize; 3] = std::array::from_fn(|axis| grid.global()[axis].div_ceil(group[axis]));
        let answer = |fact| match fact {
            Query::NumGroups(axis) => groups[usize::from(axis)] as u64,
            Query::GlobalSize(axis) => grid.global()[usize::from(axis)] as u64,
            Query::GlobalOffset(axis) => grid.offset()[usize::from(axis)] as u64,
            _ => grid.dimensions() as u64,
        };
        let worker = |_| {
            let (mut words, mut memory) = (GRID_FACTS.map(answer).to_vec(), Vec::new());
            for passed in passed.iter_mut().chain([&mut Passed::Local(library.facts.arena_size)]) {
                match passed {
                    Passed::Lanes(lanes) => words.extend(&*lanes),
                    Passed::Array(array) => words.push(array.address()),
                    Passed::Lent(address) => words.push(*address),
                    Passed::Local(size) => {
                        let mut array = Array::zeroed(*size, ARENA_ALIGN)?;
                        words.push(array.address());
                        memory.push(array);
                    }
                }
            }
            Ok(Worker { words, context: Array::zeroed(library.facts.context_size, ARENA_ALIGN)?, _memory: memory })
        };
        let threads = rayon::current_num_threads().min(groups.iter().product());
        Ok(Self { library, groups, workers: (0..threads).map(worker).collect::<Result<_>>()? })
    }

    /// Runs every group once.
    pub fn run(&mut self) -> Result<Duration> {
        let (start, entry, [columns, rows, planes]) = (Instant::now(), self.library.entry, self.groups);
        let (count, taken) = (columns * rows * planes, AtomicUsize::new(0));
        let helping = count.div_ceil(self.workers.len() * HELPINGS);
        let work = |worker: &mut Worker| loop {
            let mut next = taken.fetch_add(helping, Ordering::Relaxed);
            if next >= count {
                return Ok(());
            }
            let end = count.min(next + helping);
            while next < end {
                let (first, row) = (next % columns, next / columns);
                let length = (columns - first).min(end - next);
                let [x, x_end, y, z] = [first, first + length, row % rows, row / rows].map(|id| id as u64);
                // SAFETY: the words suit the kernel's parameters and point to memory that outlives the call, and the
                // arena and the context have the sizes that the library asks for. The kernel itself is trusted.
                match unsafe { entry(worker.words.as_ptr(), worker.context.bytes().as_mut_ptr(), x, x_end, y, z) } {
                    0 => next += length,
                    after => return Err(Error::DivergentBarrier([after - 1, y, z])),
                }
            }
        };
        // This thread starts at once, while the others wake.
        let (own, others) = self.workers.split_first_mut().expect("a grid has a group");
        let failure = OnceLock::new();
        let work = |worker| work(worker).unwrap_or_else(|error| drop(failure.set(error)));
        rayon::in_place_scope(|scope| {
            others.iter_mut().for_each(|worker| scope.spawn(move |_| work(worker)));
            work(own);
        });
        failure.into_inner().map_or(Ok(start.elapsed()), Err)
    }
}

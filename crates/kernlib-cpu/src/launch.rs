//! Deals the work-groups of a launch out to threads.

use crate::{Array, Groups, Library, scratch};
use kernlib_ir::builder::{ones, width};
use kernlib_ir::{Query, Type};
use kernlib_kernel::{Error, Grid, Result};
use kernlib_vectorise::{GRID_FACTS, MAX_ARENA, Unsupported};
use std::iter;
use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, Instant};

/// How many helpings of groups there are for each thread: enough to even out groups that take longer than others.
const HELPINGS: usize = 32;

/// An argument as the kernel gets it.
pub enum Passed {
    /// The bits of each lane.
    Lanes(Vec<u64>),
    /// An array of its own.
    Array(Array),
    /// The address of the caller's.
    Lent(u64),
    /// This many bytes of each work-group's memory.
    Local(usize),
}

impl Passed {
    /// The [lanes](Self::Lanes) of the scalar or vector of type `ty` that has these `bytes` in memory.
    pub fn lanes(ty: Type, bytes: &[u8]) -> Vec<u64> {
        let number = |lane: &[u8]| lane.iter().rev().fold(0, |high, &byte| high << 8 | u64::from(byte));
        let lanes = bytes.chunks(width(ty).div_ceil(8) as usize).take(ty.lanes().into());
        lanes.map(|lane| number(lane) & ones(width(ty))).collect()
    }
}

/// A kernel with its arguments. Its work-groups run on the threads of the current rayon pool.
pub struct Launch<'a> {
    library: &'a Library,
    /// The groups along each dimension.
    groups: [usize; 3],
    context_size: usize,
    words: Vec<u64>,
    /// The words that point to memory which each thread has to itself, with its size: the local arguments and the arena.
    own: Vec<(usize, usize)>,
}

impl<'a> Launch<'a> {
    /// `passed` has the kernel's arguments, and then the memory of its [`Output`](crate::Output).
    pub fn new(library: &'a Library, grid: &Grid, groups: Groups, passed: &'a mut [Passed]) -> Result<Self> {
        let (global, size) = (grid.global(), groups.size(grid, &library.facts));
        let groups = std::array::from_fn(|axis| global[axis].div_ceil(size[axis]));
        let answer = |fact| match fact {
            Query::NumGroups(axis) => groups[usize::from(axis)],
            Query::GlobalSize(axis) => global[usize::from(axis)],
            Query::GlobalOffset(axis) => grid.offset()[usize::from(axis)],
            Query::EnqueuedLocalSize(axis) => size[usize::from(axis)],
            _ => grid.dimensions(),
        };
        let [shared, each] = library.facts.context_size;
        let context_size = shared + each * size[0].div_ceil(library.facts.lanes) * size[1] * size[2];
        if context_size as u64 > MAX_ARENA {
            return Err(Error::Unsupported(Unsupported::too_much_memory().0));
        }
        let words = GRID_FACTS.map(|fact| answer(fact) as u64).to_vec();
        let mut launch = Self { library, groups, context_size, words, own: Vec::new() };
        passed.iter_mut().for_each(|passed| launch.pass(passed));
        launch.words.extend(library.facts.variables.iter().map(|&number| library.variables.address(number)));
        launch.pass(&mut Passed::Local(library.facts.arena_size));
        Ok(launch)
    }

    fn pass(&mut self, passed: &mut Passed) {
        match passed {
            Passed::Lanes(lanes) => self.words.extend(&*lanes),
            Passed::Array(array) => self.words.push(array.address()),
            Passed::Lent(address) => self.words.push(*address),
            Passed::Local(size) => {
                self.own.push((self.words.len(), *size));
                self.words.push(0);
            }
        }
    }

    /// Runs every group once.
    ///
    /// # Safety
    /// The library must be one for these groups, and the arguments must suit its parameters. The kernel must keep
    /// within its memory, and be free to do to lent memory what it does.
    pub unsafe fn run(&mut self) -> Result<Duration> {
        let (start, count) = (Instant::now(), self.groups.iter().product());
        let (threads, taken) = (rayon::current_num_threads().min(count), AtomicUsize::new(0));
        let helping = count.div_ceil(threads * HELPINGS);
        let take = || {
            let first = taken.fetch_add(helping, Ordering::Relaxed);
            (first < count).then(|| first..count.min(first + helping))
        };
        let failure = OnceLock::new();
        // SAFETY: the caller vouches for it.
        let work = || unsafe { self.work(iter::from_fn(take)) }.unwrap_or_else(|error| drop(failure.set(error)));
        // This thread starts at once, while the others wake.
        rayon::in_place_scope(|scope| {
            (1..threads).for_each(|_| scope.spawn(|_| work()));
            work();
        });
        failure.into_inner().map_or(Ok(start.elapsed()), Err)
    }

    /// Runs the groups with the numbers in `helpings` on this thread.
    ///
    /// # Safety
    /// As for [`run`](Self::run).
    unsafe fn work(&self, helpings: impl Iterator<Item = Range<usize>>) -> Result<()> {
        let sizes = [self.context_size].into_iter().chain(self.own.iter().map(|&(_, size)| size));
        scratch::lend(sizes, |places| {
            let (mut words, [columns, rows, _]) = (self.words.clone(), self.groups);
            for (&(word, _), place) in self.own.iter().zip(&places[1..]) {
                words[word] = place.expose_provenance() as u64;
            }
            for Range { start: mut next, end } in helpings {
                while next < end {
                    let (first, row) = (next % columns, next / columns);
                    let (length, y, z) = ((columns - first).min(end - next), row % rows, row / rows);
                    let [x, x_end, y, z] = [first, first + length, y, z].map(|id| id as u64);
                    // SAFETY: the arena and the context have the sizes that the library asks for, and the caller
                    // vouches for the arguments and the kernel.
                    match unsafe { (self.library.entry)(places[0], words.as_ptr(), x, x_end, y, z) } {
                        0 => next += length,
                        after => return Err(Error::DivergentBarrier([after - 1, y, z])),
                    }
                }
            }
            Ok(())
        })
    }
}

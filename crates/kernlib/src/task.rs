//! Tasks on all cores, as ISPC's `launch` and `sync`.
//!
//! They run on rayon's current pool, and may launch tasks themselves: a thread that waits keeps working. The environment
//! variable `RAYON_NUM_THREADS` sets the size of the default pool. A task's panic reaches the caller that waits for it.
//!
//! ```
//! use kernlib::task;
//!
//! let mut image = vec![0; 4 * 3];
//! task::for_each(image.chunks_mut(4).enumerate(), |(y, row)| row.fill(y));
//! assert_eq!(image[5], 1);
//! ```

use core::ops::Range;
use std::sync::Mutex;

/// One of the tasks of a launch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Task {
    index: usize,
    counts: [usize; 3],
}

impl Task {
    /// Its number within the launch. The first dimension changes fastest.
    #[inline]
    pub fn index(self) -> usize {
        self.index
    }

    /// How many tasks the launch has.
    #[inline]
    pub fn count(self) -> usize {
        self.counts.iter().product()
    }

    /// Its place in each dimension.
    #[inline]
    pub fn indices(self) -> [usize; 3] {
        let [columns, rows, _] = self.counts;
        [self.index % columns, self.index / columns % rows, self.index / columns / rows]
    }

    /// The launch's count in each dimension: 1 in those that it left out.
    #[inline]
    pub fn counts(self) -> [usize; 3] {
        self.counts
    }
}

/// The calling thread's index in its pool, which is below [`thread_count`]. Outside any pool it is 0.
pub fn thread_index() -> usize {
    rayon_core::current_thread_index().unwrap_or(0)
}

/// The threads that run tasks.
pub fn thread_count() -> usize {
    rayon_core::current_num_threads()
}

/// Runs `body` for each task of a grid with these `counts` in one to three dimensions, and waits for them all.
///
/// # Panics
/// If the number of tasks overflows a `usize`.
pub fn launch<const DIMENSIONS: usize>(counts: [usize; DIMENSIONS], body: impl Fn(Task) + Sync) {
    const { assert!(matches!(DIMENSIONS, 1..=3), "a launch has one to three dimensions") };
    run(core::array::from_fn(|dimension| counts.get(dimension).copied().unwrap_or(1)), &body);
}

/// Runs `body` on each of `items` as a task, and waits for them all. An item can be a task's own part of an output.
pub fn for_each<Items>(items: Items, body: impl Fn(Items::Item) + Sync)
where
    Items: ExactSizeIterator + Send,
{
    let (count, items) = (items.len(), Mutex::new(items));
    // The lock is poisoned only if the iterator has panicked, and that panic is on its way to the caller.
    let next = || items.lock().ok()?.next();
    launch([count], |_| next().into_iter().for_each(&body));
}

/// Lets `body` launch tasks and go on meanwhile, then waits for them all.
///
/// ```
/// use kernlib::task;
/// use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
///
/// let sum = AtomicUsize::new(0);
/// task::scope(|scope| {
///     scope.launch([4], |task| _ = sum.fetch_add(task.index(), Relaxed));
///     scope.launch([2, 3, 5], |_| _ = sum.fetch_add(100, Relaxed));
/// });
/// assert_eq!(sum.into_inner(), 3006);
/// ```
pub fn scope<'env, R>(body: impl FnOnce(Scope<'_, 'env>) -> R) -> R {
    rayon_core::in_place_scope(|scope| body(Scope(scope)))
}

/// The tasks that one call of [`scope`] waits for.
#[derive(Clone, Copy, Debug)]
pub struct Scope<'scope, 'env>(&'scope rayon_core::Scope<'env>);

impl<'env> Scope<'_, 'env> {
    /// [`launch`], without waiting.
    pub fn launch<const DIMENSIONS: usize>(
        self,
        counts: [usize; DIMENSIONS],
        body: impl Fn(Task) + Send + Sync + 'env,
    ) {
        self.0.spawn(move |_| launch(counts, body));
    }
}

fn run(counts: [usize; 3], body: &(dyn Fn(Task) + Sync)) {
    fn halve(tasks: Range<usize>, counts: [usize; 3], body: &(dyn Fn(Task) + Sync)) {
        if tasks.len() == 1 {
            return body(Task { index: tasks.start, counts });
        }
        let middle = tasks.start + tasks.len() / 2;
        rayon_core::join(|| halve(tasks.start..middle, counts, body), || halve(middle..tasks.end, counts, body));
    }

    if !counts.contains(&0) {
        let count = counts.into_iter().try_fold(1, usize::checked_mul).expect("the number of tasks overflows");
        // Even a single task runs in the pool, where no other thread has its index.
        rayon_core::scope(|_| halve(0..count, counts, body));
    }
}

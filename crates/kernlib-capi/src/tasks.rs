//! The three functions that an ISPC program calls for `launch` and `sync`.

use kernlib::task;
use rayon_core::{ThreadPool, ThreadPoolBuilder, Yield};
use std::alloc::{self, Layout};
use std::ffi::{c_int, c_void};
use std::ptr;
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// Takes its data, the thread's index and count, the task's, and the task's index and count in each dimension.
type TaskFunction =
    unsafe extern "C" fn(*mut c_void, c_int, c_int, c_int, c_int, c_int, c_int, c_int, c_int, c_int, c_int);

/// Twice what a C thread has on Linux, as a task may run on top of another that waits.
const STACK_BYTES: usize = 16 << 20;

/// How long a thread of the pool that waits, and has found no work, sleeps before it looks again.
const PAUSE: Duration = Duration::from_micros(50);

static POOL: LazyLock<ThreadPool> = LazyLock::new(|| {
    ThreadPoolBuilder::new().stack_size(STACK_BYTES).build().expect("cannot start the threads for ISPC's tasks")
});

/// What a handle points to: all that one call of a function has allocated and launched since its last `sync`.
#[derive(Default)]
struct Group {
    blocks: Vec<(*mut u8, Layout)>,
    launches: Arc<Launches>,
}

impl Group {
    /// # Safety
    /// `handle` must be null or a group that nothing else is using.
    unsafe fn behind(handle: &mut *mut c_void) -> &mut Self {
        if handle.is_null() {
            *handle = Box::into_raw(Box::<Self>::default()).cast();
        }
        // SAFETY: the caller vouches for it, or it has just been made.
        unsafe { &mut *handle.cast() }
    }
}

#[derive(Default)]
struct Launches {
    unfinished: Mutex<usize>,
    one_finished: Condvar,
}

impl Launches {
    fn unfinished(&self) -> MutexGuard<'_, usize> {
        self.unfinished.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait(&self) {
        while *self.unfinished() > 0 {
            let patience = match POOL.yield_now() {
                Some(Yield::Executed) => continue,
                Some(Yield::Idle) => PAUSE,
                None => Duration::MAX,
            };
            drop(self.one_finished.wait_timeout_while(self.unfinished(), patience, |unfinished| *unfinished > 0));
        }
    }
}

/// The arguments that all the tasks of a launch are given.
struct Shared(*mut c_void);

// SAFETY: a program launches tasks so that other threads use their data.
unsafe impl Send for Shared {}
// SAFETY: as above.
unsafe impl Sync for Shared {}

impl Shared {
    /// # Safety
    /// `function` must accept this data.
    unsafe fn run(&self, function: TaskFunction, task: task::Task) {
        let int = |number: usize| number as c_int;
        let [thread, threads, index, count] =
            [task::thread_index(), task::thread_count(), task.index(), task.count()].map(int);
        let ([x, y, z], [columns, rows, layers]) = (task.indices().map(int), task.counts().map(int));
        // SAFETY: the caller vouches for it.
        unsafe { function(self.0, thread, threads, index, count, x, y, z, columns, rows, layers) }
    }
}

/// Memory that lasts until `ISPCSync` of the handle. It is null if there is none of that size and alignment.
///
/// # Safety
/// `*handle` must be null, or what this function or `ISPCLaunch` has left there.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ISPCAlloc(handle: &mut *mut c_void, size: i64, alignment: i32) -> *mut c_void {
    let layout = || Layout::from_size_align(usize::try_from(size).ok()?.max(1), alignment.try_into().ok()?).ok();
    let Some(layout) = layout() else { return ptr::null_mut() };
    // SAFETY: the size is not zero.
    let block = unsafe { alloc::alloc(layout) };
    if !block.is_null() {
        // SAFETY: the caller vouches for the handle.
        unsafe { Group::behind(handle) }.blocks.push((block, layout));
    }
    block.cast()
}

/// Starts `function` for each task of a grid, and returns without waiting. A count below one gives no tasks.
///
/// # Safety
/// As for `ISPCAlloc`, and `function` must accept `data` on any thread until `ISPCSync` of the handle.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ISPCLaunch(
    handle: &mut *mut c_void,
    function: TaskFunction,
    data: *mut c_void,
    columns: c_int,
    rows: c_int,
    layers: c_int,
) {
    let counts = [columns, rows, layers].map(|count| usize::try_from(count).unwrap_or(0));
    // SAFETY: the caller vouches for the handle.
    let (launches, data) = (Arc::clone(&unsafe { Group::behind(handle) }.launches), Shared(data));
    *launches.unfinished() += 1;
    POOL.spawn(move || {
        // SAFETY: the caller vouches for the function and its data.
        task::launch(counts, |task| unsafe { data.run(function, task) });
        *launches.unfinished() -= 1;
        launches.one_finished.notify_one();
    });
}

/// Waits for the handle's tasks, and frees its memory. A task that waits here runs others meanwhile.
///
/// # Safety
/// `handle` must be null, or what `ISPCAlloc` or `ISPCLaunch` has left. It must not be used again.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn ISPCSync(handle: *mut c_void) {
    if handle.is_null() {
        return;
    }
    // SAFETY: the caller hands the group back.
    let group = unsafe { Box::from_raw(handle.cast::<Group>()) };
    group.launches.wait();
    for (block, layout) in group.blocks {
        // SAFETY: `ISPCAlloc` allocated it so, and its tasks have ended.
        unsafe { alloc::dealloc(block, layout) };
    }
}

//! The driver's own threads. All arithmetic happens on them, so that the caller's modes and stack do not matter.

use super::device::HARDWARE;
use crate::Result;
use opencl_sys::{CL_OUT_OF_HOST_MEMORY, cl_int};
use rayon::{ThreadPool, ThreadPoolBuilder};
use std::panic::{self, AssertUnwindSafe};
use std::sync::LazyLock;
use std::thread;

/// Large kernels spill many vectors, and the compiler's passes recurse. What is not touched costs only addresses.
const STACK: usize = 64 << 20;

/// The threads that run commands and work-groups.
pub fn pool() -> Result<&'static ThreadPool> {
    static POOL: LazyLock<Option<ThreadPool>> = LazyLock::new(|| {
        let builder = ThreadPoolBuilder::new().num_threads(HARDWARE.threads).stack_size(STACK);
        let builder = builder.thread_name(|index| format!("kernlib-{index}")).panic_handler(drop);
        builder.start_handler(|_| reset_float_modes()).build().ok()
    });
    POOL.as_ref().ok_or(CL_OUT_OF_HOST_MEMORY)
}

/// Runs `compile` on a new thread. Its failure, or its panic, is described for a log.
pub fn compiling<T: Send>(compile: impl FnOnce() -> anyhow::Result<T> + Send) -> anyhow::Result<T> {
    thread::scope(|scope| {
        let thread = thread::Builder::new().stack_size(STACK).spawn_scoped(scope, || {
            reset_float_modes();
            compile()
        });
        thread?.join().unwrap_or_else(|panic| {
            let message = panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref().copied());
            anyhow::bail!("kernlib's compiler has a fault: {}", message.unwrap_or_default())
        })
    })
}

/// What `work` gives, or the error `code` if it panics.
pub fn catching<T>(code: cl_int, work: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or(Err(code))
}

/// A thread starts with the rounding and flushing of the one that made it.
fn reset_float_modes() {
    unsafe extern "C" {
        fn fesetenv(environment: isize) -> i32;
    }
    const FE_DFL_ENV: isize = -1;
    // SAFETY: that is how Linux's C libraries name the default modes, which are those that Rust assumes.
    unsafe { fesetenv(FE_DFL_ENV) };
}

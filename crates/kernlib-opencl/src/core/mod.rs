//! The objects behind OpenCL's handles.

pub mod binary;
pub mod bytes;
pub mod code;
pub mod context;
pub mod device;
pub mod event;
pub mod image;
pub mod kernel;
pub mod launch;
pub mod memory;
pub mod object;
pub mod options;
pub mod program;
pub mod queue;
pub mod sampler;
pub mod threads;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A panic fails only the call in which it happens, so later ones go on with what the mutex holds.
pub fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

//! Loads a shared library from memory.

use kernlib_kernel::{Error, Result};
use std::fmt::Debug;
use std::fs::File;
use std::io::{self, Write};
use std::os::fd::{AsRawFd, FromRawFd};
use std::sync::atomic::{AtomicU64, Ordering};

/// A library that clang made of a module. Each one that is loaded has variables of its own.
pub struct SharedObject(libloading::Library);

impl SharedObject {
    pub fn load(bytes: &[u8]) -> Result<Self> {
        let file = file_in_memory(bytes).map_err(Self::failure)?;
        // SAFETY: a module has no code that runs when it is loaded or unloaded.
        unsafe { libloading::Library::new(new_path(&file)) }.map(Self).map_err(Self::failure)
    }

    /// The address of the symbol `name`.
    ///
    /// # Safety
    /// `T` must be a pointer of the symbol's type, and must not outlive `self`.
    pub unsafe fn symbol<T: Copy>(&self, name: &str) -> Result<T> {
        // SAFETY: the caller vouches for the type.
        unsafe { self.0.get::<T>(name) }.map(|symbol| *symbol).map_err(Self::failure)
    }

    pub fn failure(cause: impl Debug) -> Error {
        Error::Driver { action: "load the compiled kernel", report: format!("{cause:?}") }
    }
}

/// Code runs from there whatever disks are full or forbid it, and nobody can change it once it is checked.
fn file_in_memory(bytes: &[u8]) -> io::Result<File> {
    // SAFETY: the name ends in a zero byte.
    let number = unsafe { libc::memfd_create(c"kernlib-kernel".as_ptr(), libc::MFD_CLOEXEC) };
    if number < 0 {
        return Err(io::Error::last_os_error());
    }
    // SAFETY: the descriptor is new, so nothing else owns it.
    let mut file = unsafe { File::from_raw_fd(number) };
    file.write_all(bytes).map(|()| file)
}

/// The loader knows a library by its path, and a descriptor's number is used again once it is closed. Keeping it open
/// would limit a process to some thousand kernels. So each path spells a count in binary, in steps that lead nowhere.
fn new_path(file: &File) -> String {
    static COUNT: AtomicU64 = AtomicU64::new(0);
    let steps = format!("{:b}", COUNT.fetch_add(1, Ordering::Relaxed)).replace('0', "/").replace('1', "./");
    format!("/proc/self/fd/{steps}{}", file.as_raw_fd())
}

//! A message in place of a crash, for a kernel on the CPU that strays from its arrays.

use std::sync::atomic::{AtomicBool, Ordering};

const MESSAGE: &str = "error: the kernel touches memory outside its arrays; with --on interp, kernlib says where\n";

/// From now on, a bad access ends the process with a message and the status 1.
pub fn report_bad_accesses() {
    extern "C" fn report(_: libc::c_int) {
        static IS_FIRST: AtomicBool = AtomicBool::new(true);
        // SAFETY: a signal handler may call all three, and the message is as long as is said.
        unsafe {
            // Several threads may stray at once.
            while !IS_FIRST.swap(false, Ordering::Relaxed) {
                libc::pause();
            }
            libc::write(libc::STDERR_FILENO, MESSAGE.as_ptr().cast(), MESSAGE.len());
            libc::_exit(1)
        }
    }
    for signal in [libc::SIGSEGV, libc::SIGBUS] {
        // SAFETY: the handler has the right type, and never returns to the access.
        unsafe { libc::signal(signal, report as extern "C" fn(_) as libc::sighandler_t) };
    }
}

//! The executable `kernlib`.

use std::process::ExitCode;

/// Reading and tracing make many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    kernlib_cli::run(std::env::args_os()).into()
}

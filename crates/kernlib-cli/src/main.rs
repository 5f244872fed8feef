//! The kernlib command. It parses, calls and prints.

mod commands;
#[cfg(feature = "check")]
mod machines;
mod options;

use clap::Parser;
use std::io::{self, Write};
use std::process::ExitCode;

/// Reading and tracing make many small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// The builtin library for compute kernels.
#[derive(Parser)]
#[command(name = "kernlib", version)]
struct Cli {
    #[command(subcommand)]
    command: commands::Command,
}

/// A mistake on the command line that shows only after parsing.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct Usage(anyhow::Error);

const BAD_USAGE: u8 = 2;
/// What a shell reports for any command whose reader has left.
const CLOSED_PIPE: u8 = 141;

fn main() -> ExitCode {
    let args = commands::llvm_spirv::respell(std::env::args_os());
    #[cfg(feature = "run")]
    let args = commands::compile::name_build_options(commands::run::shield_negative_numbers(args));
    let Err(error) = Cli::parse_from(args).command.run(&mut io::stdout()) else { return ExitCode::SUCCESS };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return CLOSED_PIPE.into();
    }
    // With stderr closed too, the status is all that is left to report with.
    let _ = writeln!(io::stderr(), "error: {error:#}");
    let is_misuse = error.is::<Usage>();
    #[cfg(any(feature = "check", feature = "run"))]
    let is_misuse = is_misuse || error.downcast_ref().is_some_and(kernlib_run::Error::is_misuse);
    if is_misuse { BAD_USAGE.into() } else { ExitCode::FAILURE }
}

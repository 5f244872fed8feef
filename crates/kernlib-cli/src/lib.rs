//! The kernlib command, for the executable and the Python package. It parses, calls and prints.

mod commands;
#[cfg(feature = "check")]
mod machines;
mod options;

use clap::Parser;
use std::ffi::OsString;
use std::io::{self, Write};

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

const FAILURE: u8 = 1;
const BAD_USAGE: u8 = 2;
/// What a shell reports for any command whose reader has left.
const CLOSED_PIPE: u8 = 141;

/// Runs the command line `args`, which start with the program's name, and gives the exit status.
/// It is for a process that does nothing else: it may end it, or set its signal handlers.
pub fn run(args: impl Iterator<Item = OsString>) -> u8 {
    let args = commands::llvm_spirv::respell(args);
    #[cfg(feature = "run")]
    let args = commands::compile::name_build_options(commands::run::shield_negative_numbers(args));
    let Err(error) = Cli::parse_from(args).command.run(&mut io::stdout()) else { return 0 };
    if error.downcast_ref::<io::Error>().is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe) {
        return CLOSED_PIPE;
    }
    // With stderr closed too, the status is all that is left to report with.
    let _ = writeln!(io::stderr(), "error: {error:#}");
    let is_misuse = error.is::<Usage>();
    #[cfg(any(feature = "check", feature = "run"))]
    let is_misuse = is_misuse || error.downcast_ref().is_some_and(kernlib_run::Error::is_misuse);
    if is_misuse { BAD_USAGE } else { FAILURE }
}

//! The values of options that several subcommands share.

use clap::builder::{PossibleValuesParser, TypedValueParser};
use kernlib_builtins::Accuracy;

/// The value of `--on`.
#[cfg(any(feature = "check", feature = "run"))]
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Place {
    /// The interpreter.
    Interp,
    /// This processor, with its vector instructions.
    Cpu,
    /// An NVIDIA GPU, through the CUDA driver.
    Gpu,
    /// An installed OpenCL platform.
    Opencl,
}

/// Parses `--accuracy`.
pub fn accuracy() -> impl TypedValueParser<Value = Accuracy> {
    one_of(Accuracy::ALL, Accuracy::name)
}

/// Parses the name of one of `values`. The help lists them, and a wrong name is answered with the nearest.
pub fn one_of<T>(values: impl IntoIterator<Item = T>, name: fn(T) -> &'static str) -> impl TypedValueParser<Value = T>
where
    T: Copy + Send + Sync + 'static,
{
    let values: Vec<T> = values.into_iter().collect();
    PossibleValuesParser::new(values.iter().copied().map(name))
        .try_map(move |given| values.iter().copied().find(|&value| name(value) == given).ok_or("unknown name"))
}

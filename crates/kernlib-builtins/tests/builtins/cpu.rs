//! Runs the checks on the CPU, through clang and the vectoriser.

use crate::opencl_c::{self, chosen};
use crate::subject::fingerprint;
use kernlib_builtins::{Accuracy, Chapter};
use kernlib_run::{Cpu, Device, Source};

/// Each kernel takes a run of clang, so only one in this many of the GPU's overloads is tried.
const SAMPLING: u64 = 3;

pub fn check(chapter: Chapter) {
    let (cpu, mut chosen) = (Cpu::open().unwrap(), chosen(chapter));
    // The checks expect sub-groups of one size.
    chosen.retain(|overload| !overload.name.contains("sub_group"));
    chosen.retain(|overload| fingerprint(("cpu", overload.to_string())).is_multiple_of(SAMPLING));
    let load = |source: &str| cpu.load(&Source::opencl_c(source), Accuracy::Fast).unwrap();
    opencl_c::check(chapter, &chosen, cpu.name(), load);
}

//! The installed library, as C compilers use it. `judge.c` holds each program's results against libm's long double.

#![cfg(all(target_arch = "x86_64", target_os = "linux"))]

mod arrays;
mod cmake;
mod every_function;
mod exceptions;
mod install;
mod installed;
mod ispc;
mod ispc_header;
mod libmvec;
mod manual;
mod math_header;
mod special;
mod static_link;

use installed::{Installed, installer};

/// A processor for compilers to aim at.
struct Processor {
    march: &'static str,
    /// Its letter in the vector ABI.
    letter: char,
    floats: usize,
    is_here: fn() -> bool,
}

const PROCESSORS: [Processor; 4] = [
    Processor { march: "x86-64", letter: 'b', floats: 4, is_here: || true },
    Processor { march: "sandybridge", letter: 'c', floats: 8, is_here: || is_x86_feature_detected!("avx") },
    Processor { march: "x86-64-v3", letter: 'd', floats: 8, is_here: || is_x86_feature_detected!("avx2") },
    Processor { march: "x86-64-v4", letter: 'e', floats: 16, is_here: || is_x86_feature_detected!("avx512dq") },
];

impl Processor {
    fn all_here() -> impl Iterator<Item = &'static Self> {
        PROCESSORS.iter().filter(|processor| (processor.is_here)())
    }

    fn flags(&self) -> String {
        format!("-O3 -march={} -mtune=generic -mprefer-vector-width={}", self.march, 32 * self.floats)
    }
}

//! Turns the math functions of the catalogue into the Rust SIMD source of the `kernlib` crate, whose build script calls
//! [`generate`].
//!
//! Each function is traced once per [profile](PROFILES), and becomes code that is generic over that crate's registers.
//! Nothing is compiled until a program calls it.

mod api;
mod body;
mod example;
mod function;
mod half;
mod instruction;
mod items;

pub use function::{Entry, Function, Slot, entries, functions};

use kernlib_ir::{Estimates, Op, Profile, interpret};

/// The arithmetic of some instruction sets.
#[derive(Clone, Copy, Debug)]
pub struct NamedProfile {
    /// The type that holds the functions traced for it.
    pub name: &'static str,
    /// The names of the instruction sets.
    pub instruction_sets: &'static [&'static str],
    /// Where it is needed, as Rust's `target_arch`; `None` is everywhere.
    pub architecture: Option<&'static str>,
    /// What the instruction sets can do.
    pub profile: Profile,
}

/// The profiles of AVX-512, AVX2 and NEON, and the one that SSE4.2 shares with the portable fallback.
pub const PROFILES: [NamedProfile; 4] = [
    NamedProfile {
        name: "ForAvx512",
        instruction_sets: &["avx512"],
        architecture: Some("x86_64"),
        profile: Profile {
            estimates: Estimates::Medium,
            exponent_instructions: true,
            cheap_table_bytes: 128,
            ..Profile::IEEE
        },
    },
    NamedProfile {
        name: "ForAvx2",
        instruction_sets: &["avx2"],
        architecture: Some("x86_64"),
        profile: Profile { estimates: Estimates::Coarse, cheap_table_bytes: 32, ..Profile::IEEE },
    },
    NamedProfile {
        name: "ForNeon",
        instruction_sets: &["neon"],
        architecture: Some("aarch64"),
        profile: Profile::IEEE,
    },
    NamedProfile {
        name: "ForUnfused",
        instruction_sets: &["sse4.2", "portable"],
        architecture: None,
        profile: Profile { fma: false, ..Profile::IEEE },
    },
];

/// Why there is no source.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A definition uses an operation or a type that registers lack.
    #[error("`{function}` has no SIMD form: {op:?} is not supported on its operands' types")]
    Unsupported {
        /// The function's name.
        function: &'static str,
        /// The operation.
        op: Op,
    },
    /// A definition is invalid.
    #[error("a math function cannot be interpreted for its example")]
    Example(#[from] interpret::Fault),
    /// The selection names something else than a math function.
    #[error("{SELECTION} names `{0}`, which is not a math function of float and double")]
    UnknownFunction(String),
}

/// The environment variable that cuts a build down to some functions, such as `exp,log`, to tune them quickly.
pub const SELECTION: &str = "KERNLIB_FUNCTIONS";

/// The source of `functions` for a `target_arch`.
pub fn generate(functions: &[Function], architecture: &str) -> Result<String, Error> {
    let needed = |named: &&NamedProfile| named.architecture.is_none_or(|only| only == architecture);
    Ok(api::source(functions, &PROFILES.iter().filter(needed).collect::<Vec<_>>())? + &half::source(functions))
}

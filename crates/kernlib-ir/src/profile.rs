//! What a machine can do. A builtin asks this while it is traced, and never asks for a target's name.

use crate::{Estimate, Format};

/// The arithmetic of a machine.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Profile {
    /// Whether [`Op::Fma`](crate::Op::Fma) may be used on float and double.
    pub fma: bool,
    /// Whether double may be used.
    pub fp64: bool,
    /// Whether float arithmetic keeps subnormals. If not, it may read and write them as zero, also in comparisons.
    /// Half and double always keep them.
    pub subnormals: bool,
    /// Whether float division and square root round correctly. If not, they are within OpenCL's 2.5 and 3 ULP.
    pub exact_division: bool,
    /// The approximating instructions.
    pub estimates: Estimates,
    /// Whether `Scale`, `Exponent`, `Mantissa` and `NearOne` may be used: each is then one instruction.
    pub exponent_instructions: bool,
    /// The size of the largest table in which a look-up costs about as much as an addition.
    pub cheap_table_bytes: u32,
    /// Whether 64-bit integers cost no more than 32-bit ones. If not, work on a double's upper word is cheaper.
    pub wide_integers: bool,
}

impl Profile {
    /// IEEE 754 arithmetic and nothing else.
    pub const IEEE: Self = Self {
        fma: true,
        fp64: true,
        subnormals: true,
        exact_division: true,
        estimates: Estimates::None,
        exponent_instructions: false,
        cheap_table_bytes: 0,
        wide_integers: true,
    };
}

/// A family of approximating instructions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Estimates {
    /// There are none.
    None,
    /// Reciprocal and reciprocal square root of float, to 11 bits.
    Coarse,
    /// Reciprocal and reciprocal square root of float and double, to 14 bits.
    Medium,
    /// A GPU's special function unit: every [`Estimate`] of float to nearly full precision, and reciprocal and
    /// reciprocal square root of double to 19 bits. Those read only the upper word, so some NaNs count as infinities.
    Fine,
}

impl Estimates {
    /// The `n` for which the error of `estimate` is at most 2^-n, or `None` if there is no such instruction.
    /// The error is relative, except where [`Estimate`] says otherwise.
    pub const fn correct_bits(self, estimate: Estimate, format: Format) -> Option<u32> {
        use Estimate::*;
        match (self, estimate, format) {
            (Self::Coarse, Reciprocal | ReciprocalSqrt, Format::Single) => Some(11),
            (Self::Medium, Reciprocal | ReciprocalSqrt, Format::Single | Format::Double) => Some(14),
            (Self::Fine, Reciprocal | ReciprocalSqrt, Format::Double) => Some(19),
            (Self::Fine, Reciprocal | ReciprocalSqrt | Sqrt, Format::Single) => Some(23),
            (Self::Fine, Exp2 | Log2, Format::Single) => Some(22),
            (Self::Fine, Sin | Cos, Format::Single) => Some(20),
            _ => None,
        }
    }
}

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

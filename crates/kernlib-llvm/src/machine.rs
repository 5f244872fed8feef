//! What LLVM and clang expect of a module for each machine, release by release.

use crate::bitcode::AddressSpaces;
use std::{fmt, str::FromStr};

/// A major release of LLVM that bitcode can be written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Release(u32);

/// A release number that is out of range, or no number.
#[derive(Debug, thiserror::Error)]
#[error("`{0}` is no LLVM release from {oldest} to {newest}", oldest = Release::OLDEST, newest = Release::NEWEST)]
pub struct UnknownRelease(String);

impl Release {
    /// The oldest that is known.
    pub const OLDEST: Self = Self(15);
    /// LLVM 7, for NVIDIA alone: its libNVVM reads nothing later for the GPUs before Blackwell. Only scalar code can be
    /// written for it, and [`new`](Self::new) does not give it.
    pub const NVVM: Self = Self(7);
    /// The newest that is known.
    pub const NEWEST: Self = Self(23);

    /// The release with this major number.
    pub fn new(major: u32) -> Result<Self, UnknownRelease> {
        let known = Self::OLDEST.0..=Self::NEWEST.0;
        if known.contains(&major) { Ok(Self(major)) } else { Err(UnknownRelease(major.to_string())) }
    }

    /// The major number.
    pub const fn major(self) -> u32 {
        self.0
    }
}

impl Default for Release {
    fn default() -> Self {
        Self(22)
    }
}

impl FromStr for Release {
    type Err = UnknownRelease;

    fn from_str(text: &str) -> Result<Self, UnknownRelease> {
        Self::new(text.parse().map_err(|_| UnknownRelease(text.to_owned()))?)
    }
}

impl fmt::Display for Release {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.fmt(f)
    }
}

/// An instruction set, and with it the intrinsics that code may call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Architecture {
    /// NVIDIA's PTX.
    Nvptx,
    /// AMD's GCN and its successors.
    Amdgcn(AmdRuntime),
    /// AMD's Evergreen and Northern Islands.
    R600,
    /// SPIR, which another compiler takes further.
    Spir,
    /// A 64-bit x86 CPU.
    X86_64,
    /// A 64-bit Arm CPU.
    AArch64,
}

/// What launches a kernel on AMD GCN, and so decides where the kernel finds the sizes of its grid.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum AmdRuntime {
    /// ROCm.
    Hsa,
    /// Mesa's Clover.
    Mesa,
    /// One that puts the sizes before the kernel's arguments, as for R600.
    Bare,
}

/// What a module is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Machine {
    /// The instruction set.
    pub architecture: Architecture,
    /// The triple, as clang normalises it. Linking warns of any other.
    pub triple: &'static str,
    /// The width of `size_t` and of a pointer to global memory.
    pub pointer_bits: u32,
}

/// The alignments of vectors that OpenCL demands.
const OPENCL_VECTORS: &str = "i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024";

impl Machine {
    /// The CPU that this program runs on.
    pub const HOST: Self = if cfg!(target_arch = "aarch64") {
        Self::new(Architecture::AArch64, "aarch64-unknown-linux-gnu", 64)
    } else {
        Self::new(Architecture::X86_64, "x86_64-unknown-linux-gnu", 64)
    };

    /// A machine with these fields.
    pub const fn new(architecture: Architecture, triple: &'static str, pointer_bits: u32) -> Self {
        Self { architecture, triple, pointer_bits }
    }

    /// LLVM's numbers for the address spaces.
    pub const fn address_spaces(self) -> AddressSpaces {
        let gpu = AddressSpaces { private: 0, global: 1, constant: 4, local: 3, generic: 0 };
        match self.architecture {
            Architecture::Nvptx => gpu,
            Architecture::Amdgcn(_) | Architecture::R600 => AddressSpaces { private: 5, ..gpu },
            Architecture::Spir => AddressSpaces::SPIR,
            Architecture::X86_64 | Architecture::AArch64 => AddressSpaces::FLAT,
        }
    }

    /// The data layout that clang of `release` gives its modules. Linking warns of any other.
    pub fn data_layout(self, release: Release) -> String {
        let since = |major, part| if release.0 >= major { part } else { "" };
        let narrow = |part| if self.pointer_bits == 32 { part } else { "" };
        let x86_pointers = "p270:32:32-p271:32:32-p272:64:64";
        let parts: &[&str] = match self.architecture {
            Architecture::Nvptx => &[
                narrow("p:32:32"),
                since(21, "p6:32:32"),
                since(21, narrow("p7:32:32")),
                "i64:64",
                since(Release::OLDEST.0, "i128:128"),
                since(22, "i256:256"),
                "v16:16-v32:32-n16:32:64",
            ],
            Architecture::Amdgcn(_) => &[
                since(22, "m:e"),
                "p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32",
                since(17, "p7:160:256:256:32"),
                since(17, if release.0 >= 21 { "p8:128:128:128:48" } else { "p8:128:128" }),
                since(18, "p9:192:256:256:32"),
                OPENCL_VECTORS,
                "v2048:2048-n32:64-S32-A5-G1",
                match release.0 {
                    ..17 => "ni:7",
                    17 => "ni:7:8",
                    18.. => "ni:7:8:9",
                },
            ],
            Architecture::R600 => &[since(22, "m:e"), "p:32:32", OPENCL_VECTORS, "v2048:2048-n32:64-S32-A5-G1"],
            Architecture::Spir if self.triple.starts_with("spirv") => {
                &[narrow("p:32:32"), OPENCL_VECTORS, since(20, "n8:16:32:64"), since(19, "G1")]
            }
            Architecture::Spir => &[narrow("p:32:32"), OPENCL_VECTORS, since(19, "G1")],
            Architecture::X86_64 => &["m:e", x86_pointers, "i64:64", since(18, "i128:128"), "f80:128-n8:16:32:64-S128"],
            Architecture::AArch64 => {
                &["m:e", since(20, x86_pointers), "i8:8:32-i16:16:32-i64:64-i128:128-n32:64-S128", since(19, "Fn32")]
            }
        };
        parts.iter().filter(|part| !part.is_empty()).fold("e".to_owned(), |layout, part| layout + "-" + part)
    }
}

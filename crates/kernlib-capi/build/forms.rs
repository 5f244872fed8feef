//! The forms of a vector function that compilers call on each architecture.

use kernlib_ir::Format;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Architecture {
    X86_64,
    AArch64,
}

impl Architecture {
    /// The one that Cargo calls `name`, if it has a vector ABI.
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "x86_64" => Some(Self::X86_64),
            "aarch64" => Some(Self::AArch64),
            _ => None,
        }
    }

    /// The forms for floats of `format`. Every processor runs the first.
    pub fn forms(self, format: Format) -> &'static [Form] {
        match (self, format) {
            (Self::X86_64, _) => &[SSE, AVX, AVX2, AVX512],
            (Self::AArch64, Format::Double) => &[NEON],
            (Self::AArch64, _) => &[NEON, NEON_HALF],
        }
    }
}

/// A register that arguments arrive in.
#[derive(Clone, Copy)]
pub struct Register {
    pub ty: &'static str,
    pub bits: u32,
    /// The name of register 0 and 1, less the digit.
    pub assembly: &'static str,
}

const XMM: Register = Register { ty: "__m128", bits: 128, assembly: "xmm" };
const YMM: Register = Register { ty: "__m256", bits: 256, assembly: "ymm" };
const ZMM: Register = Register { ty: "__m512", bits: 512, assembly: "zmm" };
const Q: Register = Register { ty: "float32x4_t", bits: 128, assembly: "q" };
const D: Register = Register { ty: "float32x2_t", bits: 64, assembly: "d" };

/// What a caller of a vector function may assume of the processor.
pub struct Form {
    /// Its name in `src/vector_abi`.
    pub name: &'static str,
    /// The target feature that passing its registers takes.
    pub feature: &'static str,
    /// Its letter in the vector ABI.
    letter: char,
    pub register: Register,
    /// What a vector of pointers arrives in.
    pub pointers: Register,
    /// The type that a mask arrives in.
    pub mask: &'static str,
    /// The endings of its names in SVML. A name without one must run on the least processor that has the register. ISPC
    /// calls those for AVX (`_e9`), AVX2 (`_l9`) and AVX-512 (`_z0`).
    pub in_svml: &'static [&'static str],
}

const fn form(name: &'static str, feature: &'static str, letter: char, register: Register) -> Form {
    Form { name, feature, letter, register, pointers: register, mask: register.ty, in_svml: &[] }
}

pub const SSE: Form = Form { in_svml: &["", "_e9", "_l9", "_z0"], ..form("sse", "sse2", 'b', XMM) };
pub const AVX: Form = Form { pointers: XMM, in_svml: &["", "_e9"], ..form("avx", "avx", 'c', YMM) };
const AVX2: Form = Form { in_svml: &["_l9", "_z0"], ..form("avx2", "avx2", 'd', YMM) };
const AVX512: Form = Form { mask: "u32", in_svml: &["", "_z0"], ..form("avx512", "avx512f", 'e', ZMM) };
const NEON: Form = form("neon", "neon", 'n', Q);
const NEON_HALF: Form = form("neon_half", "neon", 'n', D);

/// Whether a vector function takes a mask.
#[derive(Clone, Copy)]
pub enum Mask {
    Without,
    With,
}

impl Form {
    pub fn lanes(&self, format: Format) -> u32 {
        self.register.bits / format.bits()
    }

    /// The vector ABI's name for this form of the function `scalar`, which takes so many vectors.
    pub fn symbol(&self, scalar: &str, format: Format, vectors: usize, mask: Mask) -> String {
        let mask = match mask {
            Mask::Without => 'N',
            Mask::With => 'M',
        };
        format!("_ZGV{}{mask}{}{}_{scalar}", self.letter, self.lanes(format), "v".repeat(vectors))
    }
}

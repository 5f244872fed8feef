//! Made from constants.sollya by `cargo xtask fit`.

use crate::math::kit::*;

/// 1.
pub const ONE: Constant =
    Constant { words: [0x8000000000000000, 0x0000000000000000, 0x0000000000000000, 0x0000000000000000], exponent: 1 };

/// π.
pub const PI: Constant =
    Constant { words: [0xc90fdaa22168c234, 0xc4c6628b80dc1cd1, 0x29024e088a67cc74, 0x020bbea63b139b22], exponent: 2 };

/// 1/π.
pub const INVERSE_PI: Constant =
    Constant { words: [0xa2f9836e4e441529, 0xfc2757d1f534ddc0, 0xdb6295993c439041, 0xfe5163abdebbc561], exponent: -1 };

/// ln 2.
pub const LN_2: Constant =
    Constant { words: [0xb17217f7d1cf79ab, 0xc9e3b39803f2f6af, 0x40f343267298b62d, 0x8a0d175b8baafa2b], exponent: 0 };

/// ln 10.
pub const LN_10: Constant =
    Constant { words: [0x935d8dddaaa8ac16, 0xea56d62b82d30a28, 0xe28fecf9da5df90e, 0x83c61e8201f02d72], exponent: 2 };

/// log₂ e.
pub const LOG2_E: Constant =
    Constant { words: [0xb8aa3b295c17f0bb, 0xbe87fed0691d3e88, 0xeb577aa8dd695a58, 0x8b25166cd1a13247], exponent: 1 };

/// log₂ 10.
pub const LOG2_10: Constant =
    Constant { words: [0xd49a784bcd1b8afe, 0x492bf6ff4dafdb4c, 0xd96c55fe37b3ad4e, 0x91b6ac8082e7859d], exponent: 2 };

/// log₁₀ e.
pub const LOG10_E: Constant =
    Constant { words: [0xde5bd8a937287195, 0x355baaafad33dc32, 0x3ee3460245c9a202, 0x3a3f2d44f78ea53c], exponent: -1 };

/// log₁₀ 2.
pub const LOG10_2: Constant =
    Constant { words: [0x9a209a84fbcff798, 0x8f8959ac0b7c9178, 0x26ad30c543d1f349, 0x8a5e6f26b7cc63cb], exponent: -1 };

/// 2/3.
pub const TWO_THIRDS: Constant =
    Constant { words: [0xaaaaaaaaaaaaaaaa, 0xaaaaaaaaaaaaaaaa, 0xaaaaaaaaaaaaaaaa, 0xaaaaaaaaaaaaaaaa], exponent: 0 };

/// The bits of 2/π, after a word of zeros.
pub const TWO_OVER_PI_WORDS: [u64; 20] = [
    0x0000000000000000,
    0xa2f9836e4e441529,
    0xfc2757d1f534ddc0,
    0xdb6295993c439041,
    0xfe5163abdebbc561,
    0xb7246e3a424dd2e0,
    0x06492eea09d1921c,
    0xfe1deb1cb129a73e,
    0xe88235f52ebb4484,
    0xe99c7026b45f7e41,
    0x3991d639835339f4,
    0x9c845f8bbdf9283b,
    0x1ff897ffde05980f,
    0xef2f118b5a0a6d1f,
    0x6d367ecf27cb09b7,
    0x4f463f669e5fea2d,
    0x7527bac7ebe5f17b,
    0x3d0739f78a5292ea,
    0x6bfb5fb11f8d5d08,
    0x56033046fc7b6bab,
];

//! Dot products of the small integers that are packed in a 32-bit lane.

use super::Narrow;
use super::composite::saturating_add;

/// Which dot product to add to a sum.
#[derive(Clone, Copy)]
pub struct Dot {
    /// Four unsigned bytes times four signed ones, or else two signed 16-bit words times two.
    pub bytes: bool,
    pub saturating: bool,
}

#[inline(always)]
pub fn words<N: Narrow>(x: N, y: N) -> N {
    let lower = N::mul(N::sshr_by(N::shl_by(x, 16), 16), N::sshr_by(N::shl_by(y, 16), 16));
    N::add(lower, N::mul(N::sshr_by(x, 16), N::sshr_by(y, 16)))
}

/// The dot product of bytes 0 and 2, each extended to a word.
#[inline(always)]
fn even_bytes<N: Narrow>(unsigned: N, signed: N) -> N {
    let (bytes, signs) = (signed.constant(0x00ff_00ff), N::and(signed, signed.constant(0x0080_0080)));
    let extension = N::sub(N::shl_by(signs, 9), N::shl_by(signs, 1));
    N::dot_words(N::and(unsigned, bytes), N::or(N::and(signed, bytes), extension))
}

#[inline(always)]
pub fn add<N: Narrow>(sum: N, x: N, y: N, form: Dot) -> N {
    let product = if form.bytes {
        N::add(even_bytes(x, y), even_bytes(N::ushr_by(x, 8), N::ushr_by(y, 8)))
    } else {
        N::dot_words(x, y)
    };
    if !form.saturating {
        return N::add(sum, product);
    }
    // The one product that wraps is 2^31, which is added in two parts.
    let excess = N::select(N::eq(product, x.constant(N::SIGN)), x.constant(1), x.constant(0));
    saturating_add(saturating_add(sum, N::sub(product, excess)), excess)
}

/// Defines [`add`] for a register that may have VNNI. The instruction sets do not promise it, so the processor is asked,
/// and the instructions are written in assembly, which can be inlined where their target feature is off. Their
/// registers are fixed, as a caller with AVX-512 might be given some that AVX-VNNI cannot encode.
#[cfg(target_arch = "x86_64")]
macro_rules! with_vnni {
    ($name:ident: $register:ident, $operands:tt, $base:literal, $vnni:tt, $encoding:literal) => {
        #[inline(always)]
        pub fn $name(
            sum: super::$name::$register,
            x: super::$name::$register,
            y: super::$name::$register,
            form: Dot,
        ) -> super::$name::$register {
            use super::$name::$register;

            #[inline]
            #[target_feature(enable = $base)]
            unsafe fn vnni(mut sum: $register, x: $register, y: $register, form: Dot) -> $register {
                // SAFETY: the caller has found the instructions, which touch only these registers.
                unsafe {
                    match (form.bytes, form.saturating) {
                        (true, false) => with_vnni!(@run $encoding "vpdpbusd" $operands sum x y),
                        (true, true) => with_vnni!(@run $encoding "vpdpbusds" $operands sum x y),
                        (false, false) => with_vnni!(@run $encoding "vpdpwssd" $operands sum x y),
                        (false, true) => with_vnni!(@run $encoding "vpdpwssds" $operands sum x y),
                    }
                }
                sum
            }

            #[cfg(feature = "std")]
            let has_vnni = std::arch::is_x86_feature_detected!($vnni);
            #[cfg(not(feature = "std"))]
            let has_vnni = cfg!(target_feature = $vnni);
            // SAFETY: the registers prove their own instruction set, and VNNI has just been found.
            if has_vnni { unsafe { vnni(sum, x, y, form) } } else { add(sum, x, y, form) }
        }
    };
    (@run $encoding:literal $instruction:literal [$a:tt $b:tt $c:tt] $sum:ident $x:ident $y:ident) => {
        core::arch::asm!(
            concat!($encoding, $instruction, " ", $a, ", ", $b, ", ", $c),
            inout($a) $sum.0, in($b) $x.0, in($c) $y.0,
            // Not `pure`, which would let it move ahead of the test for it.
            options(nomem, nostack, preserves_flags),
        )
    };
}

#[cfg(target_arch = "x86_64")]
with_vnni!(avx512: Zmm32, ["zmm13" "zmm14" "zmm15"], "avx512f", "avx512vnni", "");
#[cfg(target_arch = "x86_64")]
with_vnni!(avx2: Ymm32, ["ymm13" "ymm14" "ymm15"], "avx2", "avxvnni", "{{vex}} ");

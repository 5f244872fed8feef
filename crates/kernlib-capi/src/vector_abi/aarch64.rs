//! The forms of a vector function on AArch64.

use super::{ArrayForm, Results};
pub use core::arch::aarch64::*;

array_calls! {
    array_neon(float32x4_t) if "neon";
    array_neon_half(float32x2_t) if "neon";
}

fillers! {
    fill_neon(float32x4_t, float32x4_t) if "neon";
    fill_neon_half(float32x2_t, float32x2_t) if "neon";
}

/// Defines a function twice: `neon`, and `neon_half` for the two floats that go with a register of doubles.
macro_rules! forms {
    ($method:ident($($arg:ident),+) -> $N:literal) => {
        compiled!(neon[]: Neon ["neon"] float32x4_t, $method($($arg),+) -> $N);

        #[target_feature(enable = "neon")]
        fn neon_half($($arg: float32x2_t),+) -> Results<float32x2_t, $N> {
            Results(neon($(vcombine_f32($arg, $arg)),+).0.map(|result| vget_low_f32(result)))
        }
    };
}

/// A function for compilers to call. They expect it to keep more registers than a C function does.
macro_rules! export {
    ($feature:literal fn $symbol:ident($($param:ident: $ty:ty),+) -> $R:ty $body:block) => {
        #[unsafe(no_mangle)]
        #[unsafe(naked)]
        unsafe extern "C" fn $symbol() {
            #[target_feature(enable = $feature)]
            unsafe extern "C" fn function($($param: $ty),+) -> $R $body

            core::arch::naked_asm!(
                // This keeps the loader from binding it lazily, which would spoil those registers.
                concat!(".variant_pcs ", stringify!($symbol)),
                "adrp x9, {function}",
                "add x9, x9, :lo12:{function}",
                "b {keeping_registers}",
                function = sym function,
                keeping_registers = sym keeping_registers,
            )
        }
    };
}

/// Calls the C function at `x9`, and keeps all of `q8` to `q23`, as the vector calling convention demands.
///
/// # Safety
/// The registers must hold that function's arguments.
#[unsafe(naked)]
pub unsafe extern "C" fn keeping_registers() {
    macro_rules! around_the_call {
        ($($pair:literal at $offset:literal),+) => {
            core::arch::naked_asm!(
                ".cfi_startproc",
                "stp x29, x30, [sp, -272]!",
                ".cfi_def_cfa_offset 272",
                ".cfi_offset x29, -272",
                ".cfi_offset x30, -264",
                "mov x29, sp",
                $(concat!("stp ", $pair, ", [sp, ", $offset, "]"),)+
                "blr x9",
                $(concat!("ldp ", $pair, ", [sp, ", $offset, "]"),)+
                "ldp x29, x30, [sp], 272",
                "ret",
                ".cfi_endproc",
            )
        };
    }
    around_the_call!(
        "q8, q9" at 16, "q10, q11" at 48, "q12, q13" at 80, "q14, q15" at 112,
        "q16, q17" at 144, "q18, q19" at 176, "q20, q21" at 208, "q22, q23" at 240
    )
}

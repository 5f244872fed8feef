//! A single lane in plain Rust: the portable fallback, and what other registers do lane by lane.

use super::{Bitwise, Narrow, Register};
use crate::Portable;
use core::convert::identity;
use core::ops::{Add, BitAnd, BitOr, BitXor, Div, Mul, Not, Sub};

macro_rules! bitwise {
    ($($ty:ident)+) => {$(
        impl Bitwise for $ty {
            instructions! {
                and(x, y) = <$ty as BitAnd>::bitand(x, y);
                or(x, y) = <$ty as BitOr>::bitor(x, y);
                xor(x, y) = <$ty as BitXor>::bitxor(x, y);
                not(x) = <$ty as Not>::not(x);
            }
        }
    )+};
}

bitwise!(bool u8 u16 u32 u64);

/// Keeps LLVM from pairing two floats in a register of four, whose other lanes may then raise an exception.
#[inline(always)]
fn unpaired(x: f32) -> f32 {
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    let x = {
        let mut x = x;
        // SAFETY: there is no instruction.
        unsafe { core::arch::asm!("/* {} */", inout(xmm_reg) x, options(pure, nomem, nostack, preserves_flags)) };
        x
    };
    x
}

macro_rules! registers {
    ($($unsigned:ident $signed:ident $float:ident $finish:ident;)+) => {$(
        impl Register for $unsigned {
            type Isa = Portable;
            type Lane = Self;
            type Mask = bool;

            instructions! {
                splat(; _isa: Portable, bits: u64) = bits as $unsigned;
                mask_to_bits(; mask: bool) -> u64 = u64::from(mask);
                select(; mask: bool, x: Self, y: Self) = if mask { x } else { y };
                eq(x, y) -> bool = <$unsigned as PartialEq>::eq(&x, &y);
                slt(x, y) -> bool = <$signed as PartialOrd>::lt(&x, &y);
                ult(x, y) -> bool = <$unsigned as PartialOrd>::lt(&x, &y);
                // LLVM would test for an infinity with `>=`, which raises an exception beside a NaN.
                feq(x, y) -> bool = <$float as PartialEq>::eq(&x, &core::hint::black_box(y));
                flt(x, y) -> bool = <$float as PartialOrd>::lt(&x, &y);
                fle(x, y) -> bool = <$float as PartialOrd>::le(&x, &y);

                add(x, y) = $unsigned::wrapping_add(x, y);
                sub(x, y) = $unsigned::wrapping_sub(x, y);
                mul(x, y) = $unsigned::wrapping_mul(x, y);
                umul_high(; x: Self, y: Self) = ((u128::from(x) * u128::from(y)) >> Self::BITS) as Self;
                sdiv(x; y: Self) = if y == 0 { 0 } else { $signed::wrapping_div(x, y as $signed) };
                udiv(x, y) = $unsigned::checked_div(x, y).unwrap_or(0);
                shl(x; count: Self) = $unsigned::wrapping_shl(x, count as u32);
                ushr(x; count: Self) = $unsigned::wrapping_shr(x, count as u32);
                sshr(x; count: Self) = $signed::wrapping_shr(x, count as u32);
                leading_zeros(x) = $unsigned::leading_zeros(x) as Self;
                trailing_zeros(x) = $unsigned::trailing_zeros(x) as Self;
                count_ones(x) = $unsigned::count_ones(x) as Self;
                reverse_bits(x) = $unsigned::reverse_bits(x);

                fadd(x, y) = $finish(<$float as Add>::add(x, y));
                fsub(x, y) = $finish(<$float as Sub>::sub(x, y));
                fmul(x, y) = $finish(<$float as Mul>::mul(x, y));
                fdiv(x, y) = $finish(<$float as Div>::div(x, y));
                sqrt(x) = libm::Libm::<$float>::sqrt(x);
                floor(x) = libm::Libm::<$float>::floor(x);
                ceil(x) = libm::Libm::<$float>::ceil(x);
                trunc(x) = libm::Libm::<$float>::trunc(x);
                round_even(x) = libm::Libm::<$float>::rint(x);

                signed_to_float(; x: Self) = x as $signed as $float;
                unsigned_to_float(; x: Self) = x as $float;
                float_to_signed(; x: Self) = $float::from_bits(x) as $signed;
            }
        }
    )+};
}

registers! {
    u32 i32 f32 unpaired;
    u64 i64 f64 identity;
}

impl Narrow for u32 {
    type Wide = u64;

    instructions! {
        zero_extend(; x: u32) -> u64 = u64::from(x);
        sign_extend(; x: u32) -> u64 = i64::from(x as i32);
        truncate(; x: u64) = x as u32;
        float_widen(; x: u32) -> u64 = f64::from(f32::from_bits(x));
        float_narrow(; x: u64) = f64::from_bits(x) as f32;
        mask_widen(; mask: bool) -> bool = mask;
        mask_narrow(; mask: bool) -> bool = mask;
    }
}

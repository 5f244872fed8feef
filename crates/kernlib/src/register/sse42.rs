//! SSE4.2: registers of 128 bits. A mask is a register whose lanes are all ones or all zeros.

use super::{Bitwise, Narrow, Pair, Register, composite};
use crate::Sse42;
use core::arch::x86_64::*;

/// Four 32-bit lanes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Xmm32(pub(super) __m128i);

/// Two 64-bit lanes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Xmm64(pub(super) __m128i);

const TOWARD_ZERO: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;
const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;

#[inline(always)]
fn hidden(mut x: __m128i) -> __m128i {
    // SAFETY: there is no instruction.
    unsafe { core::arch::asm!("/* {} */", inout(xmm_reg) x, options(nomem, nostack, preserves_flags)) };
    x
}

impl Bitwise for Xmm32 {
    instructions! {
        and(x, y) = _mm_and_ps(x, y);
        or(x, y) = _mm_or_ps(x, y);
        xor(x, y) = _mm_xor_ps(x, y);
        not(x) = _mm_xor_ps(x, _mm_castsi128_ps(_mm_set1_epi32(-1)));
    }
}

impl Register for Xmm32 {
    type Isa = Sse42;
    type Lane = u32;
    type Mask = Self;

    instructions! {
        hidden(x) = hidden(x);
        splat(; _isa: Sse42, bits: u64) = _mm_set1_epi32(bits as i32);
        mask_to_bits(mask) -> u64 = _mm_movemask_ps(mask) as u64;
        select(mask, x, y) = _mm_blendv_ps(y, x, mask);
        eq(x, y) = _mm_cmpeq_epi32(x, y);
        slt(x, y) = _mm_cmplt_epi32(x, y);
        feq(x, y) = _mm_cmpeq_ps(x, y);
        flt(x, y) = _mm_cmplt_ps(x, y);
        quiet_flt(x, y) = {
            let ordered = _mm_cmpord_ps(x, y);
            _mm_cmplt_ps(_mm_and_ps(x, ordered), _mm_and_ps(y, ordered))
        };
        fle(x, y) = _mm_cmple_ps(x, y);

        add(x, y) = _mm_add_epi32(x, y);
        sub(x, y) = _mm_sub_epi32(x, y);
        mul(x, y) = _mm_mullo_epi32(x, y);
        sdiv(; x: Self, y: Self) = composite::divide_as_doubles(x, y, true);
        udiv(; x: Self, y: Self) = composite::divide_as_doubles(x, y, false);
        smin(x, y) = _mm_min_epi32(x, y);
        smax(x, y) = _mm_max_epi32(x, y);
        umin(x, y) = _mm_min_epu32(x, y);
        umax(x, y) = _mm_max_epu32(x, y);
        // LLVM would convert 2^count to an integer, which is invalid for 31. Its negative always fits.
        shl(x, count) = {
            let exponent = _mm_slli_epi32::<23>(_mm_and_si128(count, _mm_set1_epi32(31)));
            let factor = _mm_cvttps_epi32(_mm_castsi128_ps(_mm_add_epi32(exponent, _mm_castps_si128(_mm_set1_ps(-1.0)))));
            _mm_sub_epi32(_mm_setzero_si128(), _mm_mullo_epi32(x, factor))
        };
        shl_by(x; count: u32) = _mm_sll_epi32(x, _mm_cvtsi32_si128(count as i32));
        ushr_by(x; count: u32) = _mm_srl_epi32(x, _mm_cvtsi32_si128(count as i32));
        sshr_by(x; count: u32) = _mm_sra_epi32(x, _mm_cvtsi32_si128(count as i32));

        fadd(x, y) = _mm_add_ps(x, y);
        fsub(x, y) = _mm_sub_ps(x, y);
        fmul(x, y) = _mm_mul_ps(x, y);
        fdiv(x, y) = _mm_div_ps(x, y);
        sqrt(x) = _mm_sqrt_ps(x);
        lesser(x, y) = _mm_min_ps(x, y);
        greater(x, y) = _mm_max_ps(x, y);
        floor(x) = _mm_floor_ps(x);
        ceil(x) = _mm_ceil_ps(x);
        trunc(x) = _mm_round_ps::<TOWARD_ZERO>(x);
        round_even(x) = _mm_round_ps::<NEAREST>(x);

        signed_to_float(x) = _mm_cvtepi32_ps(x);
        float_to_signed(x) = _mm_cvttps_epi32(x);
    }
}

impl Bitwise for Xmm64 {
    instructions! {
        and(x, y) = _mm_and_pd(x, y);
        or(x, y) = _mm_or_pd(x, y);
        xor(x, y) = _mm_xor_pd(x, y);
        not(x) = _mm_xor_si128(x, _mm_set1_epi64x(-1));
    }
}

impl Register for Xmm64 {
    type Isa = Sse42;
    type Lane = u64;
    type Mask = Self;

    instructions! {
        hidden(x) = hidden(x);
        splat(; _isa: Sse42, bits: u64) = _mm_set1_epi64x(bits as i64);
        mask_to_bits(mask) -> u64 = _mm_movemask_pd(mask) as u64;
        select(mask, x, y) = _mm_blendv_pd(y, x, mask);
        eq(x, y) = _mm_cmpeq_epi64(x, y);
        slt(x, y) = _mm_cmpgt_epi64(y, x);
        feq(x, y) = _mm_cmpeq_pd(x, y);
        flt(x, y) = _mm_cmplt_pd(x, y);
        quiet_flt(x, y) = {
            let ordered = _mm_cmpord_pd(x, y);
            _mm_cmplt_pd(_mm_and_pd(x, ordered), _mm_and_pd(y, ordered))
        };
        fle(x, y) = _mm_cmple_pd(x, y);

        add(x, y) = _mm_add_epi64(x, y);
        sub(x, y) = _mm_sub_epi64(x, y);
        mul_low_halves(x, y) = _mm_mul_epu32(x, y);
        shl_by(x; count: u32) = _mm_sll_epi64(x, _mm_cvtsi32_si128(count as i32));
        ushr_by(x; count: u32) = _mm_srl_epi64(x, _mm_cvtsi32_si128(count as i32));
        sshr_by(x; count: u32) = composite::extend_sign(Self::ushr_by(x, count), x.constant(Self::SIGN >> count));

        fadd(x, y) = _mm_add_pd(x, y);
        fsub(x, y) = _mm_sub_pd(x, y);
        fmul(x, y) = _mm_mul_pd(x, y);
        fdiv(x, y) = _mm_div_pd(x, y);
        sqrt(x) = _mm_sqrt_pd(x);
        lesser(x, y) = _mm_min_pd(x, y);
        greater(x, y) = _mm_max_pd(x, y);
        floor(x) = _mm_floor_pd(x);
        ceil(x) = _mm_ceil_pd(x);
        trunc(x) = _mm_round_pd::<TOWARD_ZERO>(x);
        round_even(x) = _mm_round_pd::<NEAREST>(x);
    }
}

/// Applies a widening instruction to each half of a register.
macro_rules! widen {
    ($instruction:ident, $x:ident) => {
        Pair($instruction($x), $instruction(_mm_unpackhi_epi64($x, $x)))
    };
}

impl Narrow for Xmm32 {
    type Wide = Pair<Xmm64>;

    instructions! {
        zero_extend(x) -> Self::Wide = widen!(_mm_cvtepu32_epi64, x);
        sign_extend(x) -> Self::Wide = widen!(_mm_cvtepi32_epi64, x);
        truncate(x: Self::Wide) = {
            let Pair(low, high) = x;
            _mm_shuffle_ps::<0b10_00_10_00>(low, high)
        };
        float_widen(x) -> Self::Wide = Pair(_mm_cvtps_pd(x), _mm_cvtps_pd(_mm_movehl_ps(x, x)));
        float_narrow(x: Self::Wide) = {
            let Pair(low, high) = x;
            _mm_movelh_ps(_mm_cvtpd_ps(low), _mm_cvtpd_ps(high))
        };
        signed_to_double(x) -> Self::Wide = widen!(_mm_cvtepi32_pd, x);
        double_to_signed(x: Self::Wide) = {
            let Pair(low, high) = x;
            _mm_unpacklo_epi64(_mm_cvttpd_epi32(low), _mm_cvttpd_epi32(high))
        };
        dot_words(x, y) = _mm_madd_epi16(x, y);
        mask_widen(mask) -> Self::Wide = Self::sign_extend(mask);
        mask_narrow(mask: Self::Wide) = Self::truncate(mask);
    }
}

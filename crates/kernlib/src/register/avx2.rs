//! AVX2 with FMA: registers of 256 bits. A mask is a register whose lanes are all ones or all zeros.

use super::{Bitwise, Narrow, Pair, Register, composite, dot};
use crate::Avx2;
use core::arch::x86_64::*;

/// Eight 32-bit lanes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Ymm32(pub(super) __m256i);

/// Four 64-bit lanes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Ymm64(pub(super) __m256i);

const TOWARD_ZERO: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;
const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;

const fn repeated(bits: u64) -> __m256i {
    // SAFETY: registers are plain bits.
    unsafe { core::mem::transmute([bits; 4]) }
}

/// A read that LLVM cannot turn into a broadcast, which on AVX2 is an instruction of its own.
#[inline(always)]
fn read_whole(constant: &__m256i) -> __m256i {
    // SAFETY: it is a reference.
    unsafe { core::ptr::read_volatile(constant) }
}

#[target_feature(enable = "avx")]
#[inline]
fn demand(x: __m256i) {
    // SAFETY: there is no instruction.
    unsafe { core::arch::asm!("/* {} */", in(ymm_reg) x, options(nomem, nostack, preserves_flags)) }
}

#[target_feature(enable = "avx")]
#[inline]
fn hidden(mut x: __m256i) -> __m256i {
    // SAFETY: there is no instruction.
    unsafe { core::arch::asm!("/* {} */", inout(ymm_reg) x, options(nomem, nostack, preserves_flags)) };
    x
}

impl Bitwise for Ymm32 {
    instructions! {
        and(x, y) = _mm256_and_ps(x, y);
        or(x, y) = _mm256_or_ps(x, y);
        xor(x, y) = _mm256_xor_ps(x, y);
        not(x) = _mm256_xor_ps(x, _mm256_castsi256_ps(_mm256_set1_epi32(-1)));
    }
}

impl Register for Ymm32 {
    type Isa = Avx2;
    type Lane = u32;
    type Mask = Self;

    instructions! {
        demand(x) -> () = demand(x);
        hidden(x) = hidden(x);
        splat(; _isa: Avx2, bits: u64) = _mm256_set1_epi32(bits as i32);
        mask_to_bits(mask) -> u64 = _mm256_movemask_ps(mask) as u64;
        select(mask, x, y) = _mm256_blendv_ps(y, x, mask);
        eq(x, y) = _mm256_cmpeq_epi32(x, y);
        slt(x, y) = _mm256_cmpgt_epi32(y, x);
        feq(x, y) = _mm256_cmp_ps::<_CMP_EQ_OQ>(x, y);
        fne(x, y) = _mm256_cmp_ps::<_CMP_NEQ_UQ>(x, y);
        flt(x, y) = _mm256_cmp_ps::<_CMP_LT_OQ>(x, y);
        fle(x, y) = _mm256_cmp_ps::<_CMP_LE_OQ>(x, y);
        quiet_flt(x, y) = _mm256_cmp_ps::<_CMP_LT_OQ>(x, y);
        quiet_fle(x, y) = _mm256_cmp_ps::<_CMP_LE_OQ>(x, y);

        add(x, y) = _mm256_add_epi32(x, y);
        sub(x, y) = _mm256_sub_epi32(x, y);
        mul(x, y) = _mm256_mullo_epi32(x, y);
        umul_high(x, y) = {
            let odd = _mm256_mul_epu32(_mm256_srli_epi64::<32>(x), _mm256_srli_epi64::<32>(y));
            _mm256_blend_epi32::<0x55>(odd, _mm256_srli_epi64::<32>(_mm256_mul_epu32(x, y)))
        };
        sdiv(; x: Self, y: Self) = composite::divide_as_doubles(x, y, true);
        udiv(; x: Self, y: Self) = composite::divide_as_doubles(x, y, false);
        smin(x, y) = _mm256_min_epi32(x, y);
        smax(x, y) = _mm256_max_epi32(x, y);
        umin(x, y) = _mm256_min_epu32(x, y);
        umax(x, y) = _mm256_max_epu32(x, y);
        shl(x, count) = _mm256_sllv_epi32(x, count);
        ushr(x, count) = _mm256_srlv_epi32(x, count);
        sshr(x, count) = _mm256_srav_epi32(x, count);

        fadd(x, y) = _mm256_add_ps(x, y);
        fsub(x, y) = _mm256_sub_ps(x, y);
        fmul(x, y) = _mm256_mul_ps(x, y);
        fdiv(x, y) = _mm256_div_ps(x, y);
        mad(x, y, z) = _mm256_fmadd_ps(x, y, z);
        sqrt(x) = _mm256_sqrt_ps(x);
        lesser(x, y) = _mm256_min_ps(x, y);
        greater(x, y) = _mm256_max_ps(x, y);
        floor(x) = _mm256_floor_ps(x);
        ceil(x) = _mm256_ceil_ps(x);
        trunc(x) = _mm256_round_ps::<TOWARD_ZERO>(x);
        round_even(x) = _mm256_round_ps::<NEAREST>(x);
        reciprocal_estimate(x) = _mm256_rcp_ps(x);
        reciprocal_sqrt_estimate(x) = _mm256_rsqrt_ps(x);

        signed_to_float(x) = _mm256_cvtepi32_ps(x);
        float_to_signed(x) = _mm256_cvttps_epi32(x);
        half_to_float(x) = _mm256_cvtph_ps(_mm_packus_epi32(_mm256_castsi256_si128(x), _mm256_extracti128_si256::<1>(x)));
        float_to_half(x) = _mm256_cvtepu16_epi32(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(x));
    }

    #[inline(always)]
    fn from_memory<const BITS: u64>(_: Avx2) -> Self {
        Self(read_whole(const { &repeated(BITS << 32 | BITS & Ymm64::LOW_HALF) }))
    }

    #[inline(always)]
    fn lookup<const LEN: usize>(index: Self, table: &[u32; LEN]) -> Self {
        let part = |part: usize| Self::from_fn(index.isa(), |lane| table[(8 * part + lane) % LEN]).0;
        // SAFETY: `index` proves that the processor has the instructions, and the gather stays within the table.
        unsafe {
            if const { LEN <= 4 } {
                Self(_mm256_castps_si256(_mm256_permutevar_ps(_mm256_castsi256_ps(part(0)), index.0)))
            } else if const { LEN <= 8 } {
                Self(_mm256_permutevar8x32_epi32(part(0), index.0))
            } else if const { LEN <= 16 } {
                let low = Self(_mm256_permutevar8x32_epi32(part(0), index.0));
                let high = Self(_mm256_permutevar8x32_epi32(part(1), index.0));
                Self::select(Self::slt(Self::shl_by(index, 28), index.constant(0)), high, low)
            } else {
                let index = Self::and(index, index.constant(LEN as u64 - 1));
                Self(_mm256_i32gather_epi32::<4>(table.as_ptr().cast(), index.0))
            }
        }
    }
}

impl Bitwise for Ymm64 {
    instructions! {
        and(x, y) = _mm256_and_pd(x, y);
        or(x, y) = _mm256_or_pd(x, y);
        xor(x, y) = _mm256_xor_pd(x, y);
        not(x) = _mm256_xor_si256(x, _mm256_set1_epi64x(-1));
    }
}

impl Register for Ymm64 {
    type Isa = Avx2;
    type Lane = u64;
    type Mask = Self;

    instructions! {
        demand(x) -> () = demand(x);
        hidden(x) = hidden(x);
        splat(; _isa: Avx2, bits: u64) = _mm256_set1_epi64x(bits as i64);
        mask_to_bits(mask) -> u64 = _mm256_movemask_pd(mask) as u64;
        select(mask, x, y) = _mm256_blendv_pd(y, x, mask);
        eq(x, y) = _mm256_cmpeq_epi64(x, y);
        slt(x, y) = _mm256_cmpgt_epi64(y, x);
        feq(x, y) = _mm256_cmp_pd::<_CMP_EQ_OQ>(x, y);
        fne(x, y) = _mm256_cmp_pd::<_CMP_NEQ_UQ>(x, y);
        flt(x, y) = _mm256_cmp_pd::<_CMP_LT_OQ>(x, y);
        fle(x, y) = _mm256_cmp_pd::<_CMP_LE_OQ>(x, y);
        quiet_flt(x, y) = _mm256_cmp_pd::<_CMP_LT_OQ>(x, y);
        quiet_fle(x, y) = _mm256_cmp_pd::<_CMP_LE_OQ>(x, y);

        add(x, y) = _mm256_add_epi64(x, y);
        sub(x, y) = _mm256_sub_epi64(x, y);
        mul_low_halves(x, y) = _mm256_mul_epu32(x, y);
        shl(x, count) = _mm256_sllv_epi64(x, count);
        ushr(x, count) = _mm256_srlv_epi64(x, count);

        fadd(x, y) = _mm256_add_pd(x, y);
        fsub(x, y) = _mm256_sub_pd(x, y);
        fmul(x, y) = _mm256_mul_pd(x, y);
        fdiv(x, y) = _mm256_div_pd(x, y);
        mad(x, y, z) = _mm256_fmadd_pd(x, y, z);
        sqrt(x) = _mm256_sqrt_pd(x);
        lesser(x, y) = _mm256_min_pd(x, y);
        greater(x, y) = _mm256_max_pd(x, y);
        floor(x) = _mm256_floor_pd(x);
        ceil(x) = _mm256_ceil_pd(x);
        trunc(x) = _mm256_round_pd::<TOWARD_ZERO>(x);
        round_even(x) = _mm256_round_pd::<NEAREST>(x);
    }

    #[inline(always)]
    fn from_memory<const BITS: u64>(_: Avx2) -> Self {
        Self(read_whole(const { &repeated(BITS) }))
    }

    #[inline(always)]
    fn lookup<const LEN: usize>(index: Self, table: &[u64; LEN]) -> Self {
        let part = |part: usize| Self::from_fn(index.isa(), |lane| table[(4 * part + lane) % LEN]).0;
        // SAFETY: `index` proves that the processor has the instructions, and the gather stays within the table.
        unsafe {
            // The instruction moves 32-bit words: those at 2·index and 2·index + 1.
            let words = _mm256_shuffle_epi32::<0b10_10_00_00>(Self::add(index, index).0);
            let words = _mm256_or_si256(words, index.constant(1 << 32).0);
            if const { LEN <= 4 } {
                Self(_mm256_permutevar8x32_epi32(part(0), words))
            } else if const { LEN <= 8 } {
                let low = Self(_mm256_permutevar8x32_epi32(part(0), words));
                let high = Self(_mm256_permutevar8x32_epi32(part(1), words));
                Self::select(Self::slt(Self::shl_by(index, 61), index.constant(0)), high, low)
            } else {
                // Four loads beat a gather, the more so as several tables often share an index.
                index.map(|index| table[index as usize % LEN])
            }
        }
    }

    #[inline(always)]
    fn lookup_row<const LEN: usize>(index: Self, rows: &[[u64; 2]; LEN]) -> (Self, Self) {
        let offsets = Self::shl_by(Self::and(index, index.constant(LEN as u64 - 1)), size_of::<[u64; 2]>().ilog2());
        // SAFETY: `index` proves that the processor has the instructions, and each offset is that of a row.
        unsafe {
            let row = |lane: usize| rows.as_ptr().byte_add(offsets.lanes()[lane] as usize).cast();
            let (even, odd) = (_mm256_loadu2_m128i(row(2), row(0)), _mm256_loadu2_m128i(row(3), row(1)));
            (Self(_mm256_unpacklo_epi64(even, odd)), Self(_mm256_unpackhi_epi64(even, odd)))
        }
    }
}

/// Applies a widening instruction to each half of a register.
macro_rules! widen {
    ($instruction:ident, $x:ident) => {
        Pair($instruction(_mm256_castsi256_si128($x)), $instruction(_mm256_extracti128_si256::<1>($x)))
    };
}

impl Narrow for Ymm32 {
    type Wide = Pair<Ymm64>;

    instructions! {
        zero_extend(x) -> Self::Wide = widen!(_mm256_cvtepu32_epi64, x);
        sign_extend(x) -> Self::Wide = widen!(_mm256_cvtepi32_epi64, x);
        truncate(x: Self::Wide) = {
            let Pair(low, high) = x;
            _mm256_permute4x64_pd::<0b11_01_10_00>(_mm256_castps_pd(_mm256_shuffle_ps::<0b10_00_10_00>(low, high)))
        };
        float_widen(x) -> Self::Wide =
            Pair(_mm256_cvtps_pd(_mm256_castps256_ps128(x)), _mm256_cvtps_pd(_mm256_extractf128_ps::<1>(x)));
        float_narrow(x: Self::Wide) = {
            let Pair(low, high) = x;
            _mm256_set_m128(_mm256_cvtpd_ps(high), _mm256_cvtpd_ps(low))
        };
        signed_to_double(x) -> Self::Wide = widen!(_mm256_cvtepi32_pd, x);
        double_to_signed(x: Self::Wide) = {
            let Pair(low, high) = x;
            _mm256_set_m128i(_mm256_cvttpd_epi32(high), _mm256_cvttpd_epi32(low))
        };
        dot_words(x, y) = _mm256_madd_epi16(x, y);
        dot_add(; sum: Self, x: Self, y: Self, form: dot::Dot) = dot::avx2(sum, x, y, form);
        mask_widen(mask) -> Self::Wide = Self::sign_extend(mask);
        mask_narrow(mask: Self::Wide) = Self::truncate(mask);
    }
}

//! AVX-512: registers of 512 bits, and masks of a bit per lane.

use super::{Bitwise, Narrow, Pair, Register, composite, dot};
use crate::Avx512;
use core::arch::x86_64::*;

/// Sixteen 32-bit lanes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Zmm32(pub(super) __m512i);

/// Eight 64-bit lanes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Zmm64(pub(super) __m512i);

const LESSER_MAGNITUDE_WITH_FIRST_SIGN: i32 = 0b00_10;
const DOWN: i32 = _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC;
const UP: i32 = _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC;
const TOWARD_ZERO: i32 = _MM_FROUND_TO_ZERO | _MM_FROUND_NO_EXC;
const NEAREST: i32 = _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC;

#[target_feature(enable = "avx512f")]
#[inline]
fn demand(x: __m512i) {
    // SAFETY: there is no instruction.
    unsafe { core::arch::asm!("/* {} */", in(zmm_reg) x, options(nomem, nostack, preserves_flags)) }
}

#[target_feature(enable = "avx512f")]
#[inline]
fn hidden(mut x: __m512i) -> __m512i {
    // SAFETY: there is no instruction.
    unsafe { core::arch::asm!("/* {} */", inout(zmm_reg) x, options(nomem, nostack, preserves_flags)) };
    x
}

impl Bitwise for Zmm32 {
    instructions! {
        and(x, y) = _mm512_and_epi32(x, y);
        or(x, y) = _mm512_or_epi32(x, y);
        xor(x, y) = _mm512_xor_epi32(x, y);
        not(x) = _mm512_xor_epi32(x, _mm512_set1_epi32(-1));
    }
}

impl Register for Zmm32 {
    type Isa = Avx512;
    type Lane = u32;
    type Mask = u16;

    instructions! {
        demand(x) -> () = demand(x);
        hidden(x) = hidden(x);
        splat(; _isa: Avx512, bits: u64) = _mm512_set1_epi32(bits as i32);
        mask_to_bits(; mask: u16) -> u64 = u64::from(mask);
        mask_from_bits(; _isa: Avx512, bits: u64) -> u16 = bits as u16;
        select(mask: u16, x, y) = _mm512_mask_blend_ps(mask, y, x);
        eq(x, y) -> u16 = _mm512_cmpeq_epi32_mask(x, y);
        slt(x, y) -> u16 = _mm512_cmplt_epi32_mask(x, y);
        ult(x, y) -> u16 = _mm512_cmplt_epu32_mask(x, y);
        feq(x, y) -> u16 = _mm512_cmp_ps_mask::<_CMP_EQ_OQ>(x, y);
        fne(x, y) -> u16 = _mm512_cmp_ps_mask::<_CMP_NEQ_UQ>(x, y);
        flt(x, y) -> u16 = _mm512_cmp_ps_mask::<_CMP_LT_OQ>(x, y);
        fle(x, y) -> u16 = _mm512_cmp_ps_mask::<_CMP_LE_OQ>(x, y);
        quiet_flt(x, y) -> u16 = _mm512_cmp_ps_mask::<_CMP_LT_OQ>(x, y);
        quiet_fle(x, y) -> u16 = _mm512_cmp_ps_mask::<_CMP_LE_OQ>(x, y);

        add(x, y) = _mm512_add_epi32(x, y);
        sub(x, y) = _mm512_sub_epi32(x, y);
        mul(x, y) = _mm512_mullo_epi32(x, y);
        umul_high(x, y) = {
            let odd = _mm512_mul_epu32(_mm512_srli_epi64::<32>(x), _mm512_srli_epi64::<32>(y));
            _mm512_mask_shuffle_epi32::<_MM_PERM_DDBB>(odd, 0x5555, _mm512_mul_epu32(x, y))
        };
        sdiv(; x: Self, y: Self) = composite::divide_as_doubles(x, y, true);
        udiv(; x: Self, y: Self) = composite::divide_as_doubles(x, y, false);
        smin(x, y) = _mm512_min_epi32(x, y);
        smax(x, y) = _mm512_max_epi32(x, y);
        umin(x, y) = _mm512_min_epu32(x, y);
        umax(x, y) = _mm512_max_epu32(x, y);
        shl(x, count) = _mm512_sllv_epi32(x, count);
        ushr(x, count) = _mm512_srlv_epi32(x, count);
        sshr(x, count) = _mm512_srav_epi32(x, count);
        leading_zeros(x) = _mm512_lzcnt_epi32(x);

        fadd(x, y) = _mm512_add_ps(x, y);
        fsub(x, y) = _mm512_sub_ps(x, y);
        fmul(x, y) = _mm512_mul_ps(x, y);
        fdiv(x, y) = _mm512_div_ps(x, y);
        mad(x, y, z) = _mm512_fmadd_ps(x, y, z);
        sqrt(x) = _mm512_sqrt_ps(x);
        lesser(x, y) = _mm512_min_ps(x, y);
        greater(x, y) = _mm512_max_ps(x, y);
        quiet_lesser(x, y) = _mm512_min_round_ps::<_MM_FROUND_NO_EXC>(x, y);
        quiet_greater(x, y) = _mm512_max_round_ps::<_MM_FROUND_NO_EXC>(x, y);
        limit_magnitude(x, limit) = _mm512_range_ps::<LESSER_MAGNITUDE_WITH_FIRST_SIGN>(x, limit);
        floor(x) = _mm512_roundscale_ps::<DOWN>(x);
        ceil(x) = _mm512_roundscale_ps::<UP>(x);
        trunc(x) = _mm512_roundscale_ps::<TOWARD_ZERO>(x);
        round_even(x) = _mm512_roundscale_ps::<NEAREST>(x);
        reciprocal_estimate(x) = _mm512_rcp14_ps(x);
        reciprocal_sqrt_estimate(x) = _mm512_rsqrt14_ps(x);
        exponent(x) = _mm512_getexp_ps(x);
        mantissa(x) = _mm512_getmant_ps::<_MM_MANT_NORM_1_2, _MM_MANT_SIGN_ZERO>(x);
        near_one(x) = _mm512_getmant_ps::<_MM_MANT_NORM_P75_1P5, _MM_MANT_SIGN_NAN>(x);
        scale(x, y) = _mm512_scalef_ps(x, y);

        signed_to_float(x) = _mm512_cvtepi32_ps(x);
        unsigned_to_float(x) = _mm512_cvtepu32_ps(x);
        float_to_signed(x) = _mm512_cvttps_epi32(x);
        float_to_unsigned(x) = _mm512_cvttps_epu32(x);
        half_to_float(x) = _mm512_cvtph_ps(_mm512_cvtepi32_epi16(x));
        float_to_half(x) = _mm512_cvtepu16_epi32(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(x));
    }

    #[inline(always)]
    fn lookup<const LEN: usize>(index: Self, table: &[u32; LEN]) -> Self {
        let part = |part: usize| Self::from_fn(index.isa(), |lane| table[(16 * part + lane) % LEN]).0;
        // SAFETY: `index` proves that the processor has the instructions, and the gather stays within the table.
        Self(unsafe {
            if const { LEN <= 16 } {
                _mm512_permutexvar_epi32(index.0, part(0))
            } else if const { LEN <= 32 } {
                _mm512_permutex2var_epi32(part(0), index.0, part(1))
            } else if const { LEN <= 64 } {
                _mm512_mask_blend_epi32(
                    _mm512_test_epi32_mask(index.0, index.constant(32).0),
                    _mm512_permutex2var_epi32(part(0), index.0, part(1)),
                    _mm512_permutex2var_epi32(part(2), index.0, part(3)),
                )
            } else {
                _mm512_i32gather_epi32::<4>(Self::and(index, index.constant(LEN as u64 - 1)).0, table.as_ptr().cast())
            }
        })
    }
}

impl Bitwise for Zmm64 {
    instructions! {
        and(x, y) = _mm512_and_epi64(x, y);
        or(x, y) = _mm512_or_epi64(x, y);
        xor(x, y) = _mm512_xor_epi64(x, y);
        not(x) = _mm512_xor_epi64(x, _mm512_set1_epi64(-1));
    }
}

impl Register for Zmm64 {
    type Isa = Avx512;
    type Lane = u64;
    type Mask = u8;

    instructions! {
        demand(x) -> () = demand(x);
        hidden(x) = hidden(x);
        splat(; _isa: Avx512, bits: u64) = _mm512_set1_epi64(bits as i64);
        mask_to_bits(; mask: u8) -> u64 = u64::from(mask);
        mask_from_bits(; _isa: Avx512, bits: u64) -> u8 = bits as u8;
        select(mask: u8, x, y) = _mm512_mask_blend_pd(mask, y, x);
        eq(x, y) -> u8 = _mm512_cmpeq_epi64_mask(x, y);
        slt(x, y) -> u8 = _mm512_cmplt_epi64_mask(x, y);
        ult(x, y) -> u8 = _mm512_cmplt_epu64_mask(x, y);
        feq(x, y) -> u8 = _mm512_cmp_pd_mask::<_CMP_EQ_OQ>(x, y);
        fne(x, y) -> u8 = _mm512_cmp_pd_mask::<_CMP_NEQ_UQ>(x, y);
        flt(x, y) -> u8 = _mm512_cmp_pd_mask::<_CMP_LT_OQ>(x, y);
        fle(x, y) -> u8 = _mm512_cmp_pd_mask::<_CMP_LE_OQ>(x, y);
        quiet_flt(x, y) -> u8 = _mm512_cmp_pd_mask::<_CMP_LT_OQ>(x, y);
        quiet_fle(x, y) -> u8 = _mm512_cmp_pd_mask::<_CMP_LE_OQ>(x, y);

        add(x, y) = _mm512_add_epi64(x, y);
        sub(x, y) = _mm512_sub_epi64(x, y);
        mul(x, y) = _mm512_mullo_epi64(x, y);
        mul_low_halves(x, y) = _mm512_mul_epu32(x, y);
        smin(x, y) = _mm512_min_epi64(x, y);
        smax(x, y) = _mm512_max_epi64(x, y);
        umin(x, y) = _mm512_min_epu64(x, y);
        umax(x, y) = _mm512_max_epu64(x, y);
        shl(x, count) = _mm512_sllv_epi64(x, count);
        ushr(x, count) = _mm512_srlv_epi64(x, count);
        sshr(x, count) = _mm512_srav_epi64(x, count);
        leading_zeros(x) = _mm512_lzcnt_epi64(x);

        fadd(x, y) = _mm512_add_pd(x, y);
        fsub(x, y) = _mm512_sub_pd(x, y);
        fmul(x, y) = _mm512_mul_pd(x, y);
        fdiv(x, y) = _mm512_div_pd(x, y);
        mad(x, y, z) = _mm512_fmadd_pd(x, y, z);
        sqrt(x) = _mm512_sqrt_pd(x);
        lesser(x, y) = _mm512_min_pd(x, y);
        greater(x, y) = _mm512_max_pd(x, y);
        quiet_lesser(x, y) = _mm512_min_round_pd::<_MM_FROUND_NO_EXC>(x, y);
        quiet_greater(x, y) = _mm512_max_round_pd::<_MM_FROUND_NO_EXC>(x, y);
        limit_magnitude(x, limit) = _mm512_range_pd::<LESSER_MAGNITUDE_WITH_FIRST_SIGN>(x, limit);
        floor(x) = _mm512_roundscale_pd::<DOWN>(x);
        ceil(x) = _mm512_roundscale_pd::<UP>(x);
        trunc(x) = _mm512_roundscale_pd::<TOWARD_ZERO>(x);
        round_even(x) = _mm512_roundscale_pd::<NEAREST>(x);
        reciprocal_estimate(x) = _mm512_rcp14_pd(x);
        reciprocal_sqrt_estimate(x) = _mm512_rsqrt14_pd(x);
        exponent(x) = _mm512_getexp_pd(x);
        mantissa(x) = _mm512_getmant_pd::<_MM_MANT_NORM_1_2, _MM_MANT_SIGN_ZERO>(x);
        near_one(x) = _mm512_getmant_pd::<_MM_MANT_NORM_P75_1P5, _MM_MANT_SIGN_NAN>(x);
        scale(x, y) = _mm512_scalef_pd(x, y);

        signed_to_float(x) = _mm512_cvtepi64_pd(x);
        unsigned_to_float(x) = _mm512_cvtepu64_pd(x);
        float_to_signed(x) = _mm512_cvttpd_epi64(x);
        float_to_unsigned(x) = _mm512_cvttpd_epu64(x);
    }

    #[inline(always)]
    fn lookup<const LEN: usize>(index: Self, table: &[u64; LEN]) -> Self {
        let part = |part: usize| Self::from_fn(index.isa(), |lane| table[(8 * part + lane) % LEN]).0;
        // SAFETY: `index` proves that the processor has the instructions, and the gather stays within the table.
        Self(unsafe {
            if const { LEN <= 8 } {
                _mm512_permutexvar_epi64(index.0, part(0))
            } else if const { LEN <= 16 } {
                _mm512_permutex2var_epi64(part(0), index.0, part(1))
            } else if const { LEN <= 32 } {
                _mm512_mask_blend_epi64(
                    _mm512_test_epi64_mask(index.0, index.constant(16).0),
                    _mm512_permutex2var_epi64(part(0), index.0, part(1)),
                    _mm512_permutex2var_epi64(part(2), index.0, part(3)),
                )
            } else {
                _mm512_i64gather_epi64::<8>(Self::and(index, index.constant(LEN as u64 - 1)).0, table.as_ptr().cast())
            }
        })
    }

    #[inline(always)]
    fn lookup_row<const LEN: usize>(index: Self, rows: &[[u64; 2]; LEN]) -> (Self, Self) {
        let offsets = Self::shl_by(Self::and(index, index.constant(LEN as u64 - 1)), size_of::<[u64; 2]>().ilog2());
        // SAFETY: `index` proves that the processor has the instructions, and each offset is that of a row.
        unsafe {
            let row = |lane: usize| rows.as_ptr().byte_add(offsets.lanes()[lane] as usize).cast();
            let even = load_quarters([row(0), row(2), row(4), row(6)]);
            let odd = load_quarters([row(1), row(3), row(5), row(7)]);
            (Self(_mm512_unpacklo_epi64(even, odd)), Self(_mm512_unpackhi_epi64(even, odd)))
        }
    }
}

/// # Safety
/// Each of `quarters` must be readable.
#[target_feature(enable = "avx512f")]
#[inline]
unsafe fn load_quarters(quarters: [*const __m128i; 4]) -> __m512i {
    // SAFETY: the caller vouches for them.
    unsafe {
        let low = _mm512_castsi256_si512(_mm256_loadu2_m128i(quarters[1], quarters[0]));
        _mm512_inserti64x4::<1>(low, _mm256_loadu2_m128i(quarters[3], quarters[2]))
    }
}

/// Applies a widening instruction to each half of a register.
macro_rules! widen {
    ($instruction:ident, $x:ident) => {
        Pair($instruction(_mm512_castsi512_si256($x)), $instruction(_mm512_extracti64x4_epi64::<1>($x)))
    };
}

impl Narrow for Zmm32 {
    type Wide = Pair<Zmm64>;

    instructions! {
        zero_extend(x) -> Self::Wide = widen!(_mm512_cvtepu32_epi64, x);
        sign_extend(x) -> Self::Wide = widen!(_mm512_cvtepi32_epi64, x);
        truncate(x: Self::Wide) = {
            let Pair(low, high) = x;
            let low_words = _mm512_setr_epi32(0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30);
            _mm512_permutex2var_epi32(low, low_words, high)
        };
        float_widen(x) -> Self::Wide =
            Pair(_mm512_cvtps_pd(_mm512_castps512_ps256(x)), _mm512_cvtps_pd(_mm512_extractf32x8_ps::<1>(x)));
        float_narrow(x: Self::Wide) = {
            let Pair(low, high) = x;
            _mm512_insertf32x8::<1>(_mm512_castps256_ps512(_mm512_cvtpd_ps(low)), _mm512_cvtpd_ps(high))
        };
        signed_to_double(x) -> Self::Wide = widen!(_mm512_cvtepi32_pd, x);
        double_to_signed(x: Self::Wide) = {
            let Pair(low, high) = x;
            _mm512_inserti64x4::<1>(_mm512_castsi256_si512(_mm512_cvttpd_epi32(low)), _mm512_cvttpd_epi32(high))
        };
        dot_words(x, y) = _mm512_madd_epi16(x, y);
        dot_add(; sum: Self, x: Self, y: Self, form: dot::Dot) = dot::avx512(sum, x, y, form);
        mask_widen(; mask: u16) -> Pair<u8> = Pair(mask as u8, (mask >> 8) as u8);
        mask_narrow(; mask: Pair<u8>) -> u16 = _mm512_kunpackb(mask.1.into(), mask.0.into());
    }
}

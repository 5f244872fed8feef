//! NEON: registers of 128 bits. A mask is a register whose lanes are all ones or all zeros.

use super::{Bitwise, Narrow, Pair, Register, composite};
use crate::Neon;
use core::arch::aarch64::*;

/// Four 32-bit lanes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Quad32(pub(super) uint32x4_t);

/// Two 64-bit lanes.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Quad64(pub(super) uint64x2_t);

#[inline(always)]
fn hidden(mut x: uint32x4_t) -> uint32x4_t {
    // SAFETY: there is no instruction.
    unsafe { core::arch::asm!("/* {0:v} */", inout(vreg) x, options(nomem, nostack, preserves_flags)) };
    x
}

impl Bitwise for Quad32 {
    instructions! {
        and(x, y) = vandq_u32(x, y);
        or(x, y) = vorrq_u32(x, y);
        xor(x, y) = veorq_u32(x, y);
        not(x) = vmvnq_u32(x);
    }
}

impl Register for Quad32 {
    type Isa = Neon;
    type Lane = u32;
    type Mask = Self;

    instructions! {
        hidden(x) = hidden(x);
        splat(; _isa: Neon, bits: u64) = vdupq_n_u32(bits as u32);
        mask_to_bits(mask) -> u64 = u64::from(vaddvq_u32(vandq_u32(mask, vld1q_u32([1, 2, 4, 8].as_ptr()))));
        any(mask) -> bool = vmaxvq_u32(mask) != 0;
        all(mask) -> bool = vminvq_u32(mask) != 0;
        select(mask, x, y) = vbslq_u32(mask, x, y);
        eq(x, y) = vceqq_u32(x, y);
        slt(x, y) = vcltq_s32(x, y);
        ult(x, y) = vcltq_u32(x, y);
        feq(x, y) = vceqq_f32(x, y);
        flt(x, y) = vcltq_f32(x, y);
        fle(x, y) = vcleq_f32(x, y);

        add(x, y) = vaddq_u32(x, y);
        sub(x, y) = vsubq_u32(x, y);
        mul(x, y) = vmulq_u32(x, y);
        umul_high(x, y) = {
            let (low, high) = (vmull_u32(vget_low_u32(x), vget_low_u32(y)), vmull_high_u32(x, y));
            vuzp2q_u32(vreinterpretq_u32_u64(low), vreinterpretq_u32_u64(high))
        };
        sdiv(; x: Self, y: Self) = composite::divide_as_doubles(x, y, true);
        udiv(; x: Self, y: Self) = composite::divide_as_doubles(x, y, false);
        smin(x, y) = vminq_s32(x, y);
        smax(x, y) = vmaxq_s32(x, y);
        umin(x, y) = vminq_u32(x, y);
        umax(x, y) = vmaxq_u32(x, y);
        shl(x, count) = vshlq_u32(x, count);
        ushr(x, count) = vshlq_u32(x, vnegq_s32(count));
        sshr(x, count) = vshlq_s32(x, vnegq_s32(count));
        leading_zeros(x) = vclzq_u32(x);

        fadd(x, y) = vaddq_f32(x, y);
        fsub(x, y) = vsubq_f32(x, y);
        fmul(x, y) = vmulq_f32(x, y);
        fdiv(x, y) = vdivq_f32(x, y);
        mad(x, y, z) = vfmaq_f32(z, x, y);
        sqrt(x) = vsqrtq_f32(x);
        fneg(x) = vnegq_f32(x);
        fabs(x) = vabsq_f32(x);
        fmin_number(x, number) = vminnmq_f32(x, number);
        fmax_number(x, number) = vmaxnmq_f32(x, number);
        floor(x) = vrndmq_f32(x);
        ceil(x) = vrndpq_f32(x);
        trunc(x) = vrndq_f32(x);
        round_even(x) = vrndnq_f32(x);

        signed_to_float(x) = vcvtq_f32_s32(x);
        unsigned_to_float(x) = vcvtq_f32_u32(x);
        float_to_signed(x) = vcvtq_s32_f32(x);
        float_to_unsigned(x) = vcvtq_u32_f32(x);
    }
}

impl Bitwise for Quad64 {
    instructions! {
        and(x, y) = vandq_u64(x, y);
        or(x, y) = vorrq_u64(x, y);
        xor(x, y) = veorq_u64(x, y);
        not(x) = veorq_u64(x, vdupq_n_u64(u64::MAX));
    }
}

impl Register for Quad64 {
    type Isa = Neon;
    type Lane = u64;
    type Mask = Self;

    instructions! {
        hidden(x) = hidden(x);
        splat(; _isa: Neon, bits: u64) = vdupq_n_u64(bits);
        mask_to_bits(mask) -> u64 = vaddvq_u64(vandq_u64(mask, vld1q_u64([1, 2].as_ptr())));
        any(mask) -> bool = Quad32::any(mask);
        all(mask) -> bool = Quad32::all(mask);
        select(mask, x, y) = vbslq_u64(mask, x, y);
        eq(x, y) = vceqq_u64(x, y);
        slt(x, y) = vcltq_s64(x, y);
        ult(x, y) = vcltq_u64(x, y);
        feq(x, y) = vceqq_f64(x, y);
        flt(x, y) = vcltq_f64(x, y);
        fle(x, y) = vcleq_f64(x, y);

        add(x, y) = vaddq_u64(x, y);
        sub(x, y) = vsubq_u64(x, y);
        mul_low_halves(x, y) = vmull_u32(vmovn_u64(x), vmovn_u64(y));
        shl(x, count) = vshlq_u64(x, count);
        ushr(x, count) = vshlq_u64(x, vnegq_s64(count));
        sshr(x, count) = vshlq_s64(x, vnegq_s64(count));

        fadd(x, y) = vaddq_f64(x, y);
        fsub(x, y) = vsubq_f64(x, y);
        fmul(x, y) = vmulq_f64(x, y);
        fdiv(x, y) = vdivq_f64(x, y);
        mad(x, y, z) = vfmaq_f64(z, x, y);
        sqrt(x) = vsqrtq_f64(x);
        fneg(x) = vnegq_f64(x);
        fabs(x) = vabsq_f64(x);
        fmin_number(x, number) = vminnmq_f64(x, number);
        fmax_number(x, number) = vmaxnmq_f64(x, number);
        floor(x) = vrndmq_f64(x);
        ceil(x) = vrndpq_f64(x);
        trunc(x) = vrndq_f64(x);
        round_even(x) = vrndnq_f64(x);

        signed_to_float(x) = vcvtq_f64_s64(x);
        unsigned_to_float(x) = vcvtq_f64_u64(x);
        float_to_signed(x) = vcvtq_s64_f64(x);
        float_to_unsigned(x) = vcvtq_u64_f64(x);
    }
}

impl Narrow for Quad32 {
    type Wide = Pair<Quad64>;

    instructions! {
        zero_extend(x) -> Self::Wide = Pair(vmovl_u32(vget_low_u32(x)), vmovl_high_u32(x));
        sign_extend(x) -> Self::Wide = Pair(vmovl_s32(vget_low_s32(x)), vmovl_high_s32(x));
        truncate(x: Self::Wide) = {
            let Pair(low, high) = x;
            vuzp1q_u32(low, high)
        };
        float_widen(x) -> Self::Wide = Pair(vcvt_f64_f32(vget_low_f32(x)), vcvt_high_f64_f32(x));
        float_narrow(x: Self::Wide) = {
            let Pair(low, high) = x;
            vcvt_high_f32_f64(vcvt_f32_f64(low), high)
        };
        mask_widen(mask) -> Self::Wide = Self::sign_extend(mask);
        mask_narrow(mask: Self::Wide) = Self::truncate(mask);
    }
}

//! Operations that some instruction sets lack, built from those that all have.

use super::{Bitwise, Narrow, Register};

#[inline(always)]
fn upper_half<R: Register>(x: R) -> R {
    R::ushr_by(x, R::BITS / 2)
}

#[inline(always)]
fn lower_half<R: Register>(x: R) -> R {
    R::and(x, x.constant(R::LOW_HALF))
}

#[inline(always)]
pub fn mul<R: Register>(x: R, y: R) -> R {
    let middle = R::add(R::mul_low_halves(upper_half(x), y), R::mul_low_halves(x, upper_half(y)));
    R::add(R::mul_low_halves(x, y), R::shl_by(middle, R::BITS / 2))
}

/// Long multiplication with half lanes as digits. A product of two digits has room for a carry.
#[inline(always)]
pub fn umul_high<R: Register>(x: R, y: R) -> R {
    let (x_upper, y_upper) = (upper_half(x), upper_half(y));
    let first = R::add(R::mul_low_halves(x_upper, y), upper_half(R::mul_low_halves(x, y)));
    let second = R::add(R::mul_low_halves(x, y_upper), lower_half(first));
    R::add(R::mul_low_halves(x_upper, y_upper), R::add(upper_half(first), upper_half(second)))
}

/// Read as unsigned, a negative factor is 2^BITS too large, which adds the other factor to the upper half.
#[inline(always)]
pub fn smul_high<R: Register>(x: R, y: R) -> R {
    let excess = R::add(R::and(R::sshr_by(x, R::BITS - 1), y), R::and(R::sshr_by(y, R::BITS - 1), x));
    R::sub(R::umul_high(x, y), excess)
}

/// x, or `number` in place of a NaN.
#[inline(always)]
pub fn unless_nan<R: Register>(x: R, number: f64) -> R {
    R::hidden(R::select(R::feq(x, x), x, x.float(number)))
}

/// Copies the bit `sign` of `x`, its highest, to all bits above.
#[inline(always)]
pub fn extend_sign<R: Register>(x: R, sign: R) -> R {
    R::sub(R::xor(x, sign), sign)
}

/// Each half of the lane is set into the fraction of a float where it has its true weight. Taking away their leading
/// ones is exact, so only the last sum rounds.
#[inline(always)]
pub fn int_to_float<R: Register>(x: R, signed: bool) -> R {
    let lower_one = if R::BITS == 32 { 1.0 / f64::from(f32::EPSILON) } else { 1.0 / f64::EPSILON };
    let upper_one = lower_one * (R::LOW_HALF + 1) as f64;
    let bias = if signed { R::SIGN } else { 0 };
    let lower = R::or(lower_half(x), x.float(lower_one));
    let upper = R::xor(upper_half(x), R::or(x.float(upper_one), x.constant(bias >> (R::BITS / 2))));
    R::fadd(R::fsub(upper, x.float(upper_one + bias as f64 + lower_one)), lower)
}

#[inline(always)]
pub fn float_to_unsigned<R: Register>(x: R) -> R {
    let top_bit = x.float(R::SIGN as f64);
    let with_top_bit = R::or(R::float_to_signed(R::fsub(x, top_bit)), x.constant(R::SIGN));
    R::select(R::flt(x, top_bit), R::float_to_signed(x), with_top_bit)
}

/// A double has room for the exact quotient's whole part. By zero, it gives zero.
#[inline(always)]
pub fn divide_as_doubles<N: Narrow>(x: N, y: N, signed: bool) -> N {
    /// Adding it leaves a whole number, modulo 2^32, in the lower half of the double.
    const TO_LOWER_HALF: f64 = 1.5 / f64::EPSILON;

    let quotient = if signed {
        Register::fdiv(N::signed_to_double(x), N::signed_to_double(y))
    } else {
        Register::fdiv(Register::unsigned_to_float(N::zero_extend(x)), Register::unsigned_to_float(N::zero_extend(y)))
    };
    let whole = N::truncate(Register::fadd(Register::trunc(quotient), quotient.float(TO_LOWER_HALF)));
    N::select(N::eq(y, y.constant(0)), y, whole)
}

/// `wrapped`, or where `overflow` is negative, the end of the signed range on the side of `side`.
#[inline(always)]
pub fn saturate<R: Register>(wrapped: R, overflow: R, side: R) -> R {
    let end = R::xor(R::sshr_by(side, R::BITS - 1), side.constant(!R::SIGN));
    R::select(R::slt(overflow, overflow.constant(0)), end, wrapped)
}

#[inline(always)]
pub fn saturating_add<R: Register>(x: R, y: R) -> R {
    let sum = R::add(x, y);
    saturate(sum, R::and(R::xor(x, sum), R::xor(y, sum)), x)
}

/// Rounds toward zero, and sets the last bit if that is inexact. Rounding the result again is then like rounding once.
#[inline(always)]
pub fn narrow_to_odd<N: Narrow>(x: N::Wide) -> N {
    let nearest = N::float_narrow(x);
    let (exact, rounded) = (Register::fabs(x), Register::fabs(N::float_widen(nearest)));
    let grew = N::mask_narrow(Register::quiet_flt(exact, rounded));
    let shrank = N::mask_narrow(Register::quiet_flt(rounded, exact));
    let one = nearest.constant(1);
    N::select(Bitwise::or(grew, shrank), N::or(N::select(grew, N::sub(nearest, one), nearest), one), nearest)
}

/// The fraction bits that a float has beyond a half's.
const EXTRA_FRACTION: u32 = 13;
/// The difference of their exponents' biases, at the place of a float's exponent.
const REBIAS: u64 = (127 - 15) << 23;
const HALF_SIGN: u64 = 0x8000;
const HALF_INFINITY: u64 = 0x7c00;
const HALF_QUIET_NAN: u64 = 0x7e00;
const HALF_LEAST_NORMAL: u64 = 0x0400;
const HALF_LEAST_SUBNORMAL: f64 = 1.0 / (1 << 24) as f64;

#[inline(always)]
pub fn half_to_float<R: Register>(half: R) -> R {
    let magnitude = R::and(half, half.constant(HALF_SIGN - 1));
    let is_finite = R::slt(magnitude, half.constant(HALF_INFINITY));
    let rebias = R::select(is_finite, half.constant(REBIAS), half.constant(2 * REBIAS));
    let normal = R::add(R::shl_by(magnitude, EXTRA_FRACTION), rebias);
    let subnormal = R::fmul(R::signed_to_float(magnitude), half.float(HALF_LEAST_SUBNORMAL));
    R::copysign(R::select(R::slt(magnitude, half.constant(HALF_LEAST_NORMAL)), subnormal, normal), R::shl_by(half, 16))
}

#[inline(always)]
pub fn float_to_half<R: Register>(x: R) -> R {
    let magnitude = R::fabs(x);
    let cut = R::ushr_by(magnitude, EXTRA_FRACTION);
    let to_even = R::add(R::and(cut, x.constant(1)), x.constant((1 << (EXTRA_FRACTION - 1)) - 1));
    let normal = R::ushr_by(R::add(R::sub(magnitude, x.constant(REBIAS)), to_even), EXTRA_FRACTION);
    // Floats beside 0.5 are spaced as subnormal halves are, so the sum does the rounding.
    let subnormal = R::sub(R::fadd(magnitude, x.float(0.5)), x.float(0.5));
    let is_subnormal = R::quiet_flt(magnitude, x.float(HALF_LEAST_NORMAL as f64 * HALF_LEAST_SUBNORMAL));
    let number = R::select(is_subnormal, subnormal, R::umin(normal, x.constant(HALF_INFINITY)));
    let nan = R::or(R::and(cut, x.constant(HALF_LEAST_NORMAL - 1)), x.constant(HALF_QUIET_NAN));
    R::or(R::select(R::feq(x, x), number, nan), R::and(R::ushr_by(x, 16), x.constant(HALF_SIGN)))
}

//! Operations that some instruction sets lack, built from those that all have.

use super::Register;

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

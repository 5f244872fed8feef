//! The tools that the math functions share.

mod constant;
mod division;
mod exponent;
mod fit;
mod long_fit;
mod pair;

pub use constant::*;
pub use division::*;
pub use exponent::*;
pub use fit::*;
pub use long_fit::*;
pub use pair::*;

use crate::Accuracy;
use kernlib_ir::trace::*;

/// The one of two that suits `F`. Half is computed in float.
pub fn by_format<F: Float, T>(float: T, double: T) -> T {
    if F::WIDTH == 64 { double } else { float }
}

/// Whether single words will do. Without fusing they lose too much for any level.
pub fn is_rough(level: Accuracy) -> bool {
    level == Accuracy::Fast && profile().fma
}

/// Whether the machine is known not to flush those of `F`. Only floats may be flushed.
pub fn keeps_subnormals<F: Float>() -> bool {
    F::WIDTH != 32 || profile().subnormals
}

/// Whether tables of 32 floats or 16 doubles are as cheap as arithmetic, and exponents as easy to work with.
pub fn has_tables() -> bool {
    profile().cheap_table_bytes >= 128 && profile().exponent_instructions
}

/// Whether |x| < limit, which is false for a NaN. The limit may be cut to its upper 21 bits.
pub fn magnitude_below<F: Float>(x: Val<F>, limit: f64) -> Val<bool> {
    match upper_word(x) {
        // Read as floats, upper words are in the same order, and the comparison leaves the double unit free.
        Some(word) => word.reinterpret::<f32>().abs().below(Val::with_bits(F::bits_of(limit) >> 32)),
        None => x.abs().below(limit),
    }
}

/// Whether x is positive, finite and neither zero nor subnormal.
pub fn is_positive_normal<F: Float>(x: Val<F>) -> Val<bool> {
    is_within(x, F::MIN_NORMAL, f64::INFINITY)
}

/// Whether least ≤ x < limit, for positive bounds of at most 21 bits.
pub fn is_within<F: Float>(x: Val<F>, least: f64, limit: f64) -> Val<bool> {
    let (least, span) = (F::bits_of(least), F::bits_of(limit) - F::bits_of(least));
    match upper_word(x) {
        Some(word) => (word - (least >> 32)).below(span >> 32),
        // Offset by the sign bit, as more machines compare signed integers than unsigned ones.
        None => (x.signed_bits() - least.wrapping_add(F::SIGN_MASK)).below(span.wrapping_add(F::SIGN_MASK)),
    }
}

/// The upper word of a double, where working on it alone is cheaper.
fn upper_word<F: Float>(x: Val<F>) -> Option<Val<u32>> {
    (F::WIDTH == 64 && !profile().wide_integers).then(|| (x.bits() >> 32).cast())
}

/// x, negated if `sign` has its sign bit set.
pub fn times_sign<F: Float>(x: Val<F>, sign: Val<F>) -> Val<F> {
    (x.bits() ^ (sign.bits() & F::SIGN_MASK)).reinterpret()
}

/// x, negated if bit number `bit` of `bits` is set.
pub fn negate_if_bit<F: Float>(x: Val<F>, bits: Val<F::Unsigned>, bit: i64) -> Val<F> {
    let sign = bits << (F::WIDTH - 1 - bit);
    (x.bits() ^ if bit == 0 { sign } else { sign & F::SIGN_MASK }).reinterpret()
}

/// x, for a function that is `undefined` at some, and gives NaN there by itself. That raises invalid.
pub fn within_domain<F: Float>(x: Val<F>, undefined: Val<bool>) -> Val<F> {
    raise(Exception::Invalid, undefined);
    harmless(!undefined, x, f64::NAN)
}

/// The lesser of x and `limit`, or a NaN if x is one.
pub fn limited_to<F: Float>(x: Val<F>, limit: f64) -> Val<F> {
    let limit = Val::new(limit);
    limit.below(x).select(limit, x)
}

/// The lesser of |x| and `limit`, or a NaN if x is one.
pub fn magnitude_limited_to<F: Float>(x: Val<F>, limit: f64) -> Val<F> {
    // A GPU takes the magnitude of a double for free only as an operand of arithmetic.
    if upper_word(x).is_some() { x.abs().above(limit).select(limit, x).abs() } else { limited_to(x.abs(), limit) }
}

/// f(x) for a function that is linear near zero. A tiny x is magnified first, so that no low word underflows.
pub fn without_underflow<F: Float>(x: Val<F>, f: impl FnOnce(Val<F>) -> Val<F>) -> Val<F> {
    let gain = power_of_two(2 * F::FRACTION_BITS);
    let tiny = magnitude_below(x, F::MIN_NORMAL * gain);
    let y = f(tiny.select(harmless(tiny, x, 0.0) * gain, x));
    tiny.select(y * gain.recip(), y)
}

/// f(x), or x itself where x + O(x³) rounds to it. There the low words of f would underflow, which is also slow.
pub fn unless_tiny<F: Float>(x: Val<F>, f: impl FnOnce(Val<F>) -> Val<F>) -> Val<F> {
    let tiny = magnitude_below(x, power_of_two(-F::FRACTION_BITS));
    tiny.select(x, f(harmless(!tiny, x, 0.0)))
}

/// As [`unless_tiny`], where only a machine that flushes subnormals would lose the low words.
pub fn unless_flushed<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
    if keeps_subnormals::<F>() { y } else { unless_tiny(x, |_| y) }
}

//! Exact steps on doubles, which hold the values of every format.

use kernlib_ir::Format;
use kernlib_ir::trace::power_of_two;

/// floor(log2 |x|) of a finite, non-zero x.
pub fn exponent(x: f64) -> i32 {
    let bits = x.abs().to_bits();
    if x.is_subnormal() { bits.ilog2() as i32 - 1074 } else { (bits >> 52) as i32 - 1023 }
}

/// x·2^n, rounded once.
pub fn scale(x: f64, n: i32) -> f64 {
    // SAFETY: this is the signature of C's `ldexp`, which takes any values.
    unsafe extern "C" {
        safe fn ldexp(x: f64, n: i32) -> f64;
    }
    if n.unsigned_abs() < 1022 { x * power_of_two(n.into()) } else { ldexp(x, n) }
}

/// The exponent of the smallest normal number.
pub fn min_exponent(format: Format) -> i32 {
    1 - format.max_exponent()
}

/// The smallest normal number.
pub fn min_normal(format: Format) -> f64 {
    power_of_two(min_exponent(format).into())
}

/// Whether x is neither zero nor as large as a normal number.
pub fn is_subnormal(format: Format, x: f64) -> bool {
    x != 0.0 && x.abs() < min_normal(format)
}

/// The number of `format` nearest to x.
pub fn nearest(format: Format, x: f64) -> f64 {
    format.decode(format.encode(x))
}

/// The number of `format` that lies `steps` further from zero than x, or the nearer of zero and infinity.
pub fn step(format: Format, x: f64, steps: i64) -> f64 {
    let bits = format.encode(x.abs()).saturating_add_signed(steps);
    format.decode(bits.min(format.encode(f64::INFINITY))).copysign(x)
}

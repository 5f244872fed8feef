//! What MPFR and the C library lack of the Bessel functions.

use super::Real;

/// `positive` of the magnitudes of n and x, with the sign that symmetry gives. Libraries differ on that of a zero.
pub fn by_symmetry<R: Real>(n: i32, x_is_negative: bool, positive: impl FnOnce(u32) -> R) -> R {
    let is_negated = n % 2 != 0 && (n < 0) != x_is_negative;
    positive(n.unsigned_abs()) * R::of(if is_negated { -1.0 } else { 1.0 })
}

/// I(x) of order 0 or 1 by its defining series, whose terms all have one sign.
pub fn modified<R: Real + Clone>(order: u32, x: R) -> R {
    /// Far beyond the overflow of a double.
    const HUGE: f64 = 1000.0;

    let half = x * R::of(0.5);
    let square = half.clone() * half.clone();
    let mut term = if order == 0 { R::of(1.0) } else { half };
    if square.partial_cmp(&R::of(HUGE * HUGE / 4.0)).is_none_or(|ordering| ordering.is_gt()) {
        return term * square * R::of(f64::INFINITY);
    }
    let mut sum = term.clone();
    for k in 1.. {
        term = term * square.clone() / R::of((k * (k + order)).into());
        let next = sum.clone() + term.clone();
        if next == sum {
            break;
        }
        sum = next;
    }
    sum
}

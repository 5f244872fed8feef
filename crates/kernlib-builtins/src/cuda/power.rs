//! Powers.

use kernlib_ir::trace::*;

/// x^n by repeated squaring, which may be |n| ULP off, and is 0 for a negative n where x^-n overflows.
pub fn power_by_squaring<F: Float>(x: Val<F>, n: Val<i32>) -> Val<F> {
    let count = n.max(-n).bits();
    let (product, ..) = repeat_while(
        (count.has_any(1).select(x, 1.0), x, count >> 1),
        |(.., count)| count.differs(0),
        |(product, power, count)| {
            let square = power * power;
            (count.has_any(1).select(product * square, product), square, count >> 1)
        },
    );
    if_else(n.below(0), || 1.0 / product, || product)
}

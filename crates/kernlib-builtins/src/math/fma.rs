//! Multiplying and adding with one rounding, also on machines that have no instruction for it.

use super::exponent::{decompose, is_finite_nonzero, scale_rounded, two_to};
use super::kit::Pair;
use crate::{Builtin, Definition, Limit, floats};
use kernlib_ir::trace::*;

pub fn builtins() -> Vec<Builtin> {
    let fused = [Definition::new(fma_of_halves), Definition::new(fma::<f32>), Definition::new(fma::<f64>)];
    vec![
        Builtin::new("fma", "x·y + z, rounded once.", Limit::Exact, fused),
        Builtin::new("mad", "x·y + z, rounded once or twice.", Limit::Native, floats!(mad)),
    ]
}

fn mad<F: Float>(x: Val<F>, y: Val<F>, z: Val<F>) -> Val<F> {
    x.mad(y, z)
}

/// The product of two halves is exact in float.
fn fma_of_halves(x: Val<f16>, y: Val<f16>, z: Val<f16>) -> Val<f16> {
    round_to_odd(Pair::sum(x.cast::<f32>() * y.cast::<f32>(), z.cast::<f32>())).cast()
}

/// In software, by Boldo and Melquiond's method, on mantissas so that nothing overflows or underflows on the way.
fn fma<F: Float>(x: Val<F>, y: Val<F>, z: Val<F>) -> Val<F> {
    if profile().fma {
        return x.fma(y, z);
    }
    let [(x_mantissa, x_exponent), (y_mantissa, y_exponent), (z_mantissa, z_exponent)] = [x, y, z].map(decompose);
    let product = Pair::exact_product(x_mantissa, y_mantissa);

    // A term further than this below the other can only break a tie, which it does from here as well.
    let gap = 2 * F::FRACTION_BITS + 4;
    let exponent = (x_exponent + y_exponent).max(z_exponent - gap);
    let addend = z_mantissa * two_to::<F>((z_exponent - exponent).max(-gap));

    let leading = Pair::sum(product.hi, is_finite_nonzero(z).select(addend, harmless(z.is_finite(), z, 0.0)));
    let sum = Pair::sum(leading.hi, round_to_odd(Pair::sum(leading.lo, product.lo)));
    let rounded = sum.hi.equals(0.0).select(0.0, scale_rounded(sum.hi, side(sum), exponent));
    let is_regular = is_finite_nonzero(x) & is_finite_nonzero(y);
    raise(Exception::Overflow, is_regular & z.is_finite() & rounded.is_infinite());
    is_regular.select(z.is_finite().select(rounded, z), harmless(!is_regular, x, f64::NAN) * y + z)
}

/// The number if it is a float, and otherwise its neighbour with an odd last bit. A later rounding to fewer bits then
/// still sees that something was lost.
fn round_to_odd<F: Float>(number: Pair<F>) -> Val<F> {
    let bits = number.hi.signed_bits();
    bits.has_any(1).select(bits, bits + side(number)).reinterpret()
}

/// 1 or -1 as the number's magnitude is above or below that of its high word, and otherwise 0.
fn side<F: Float>(number: Pair<F>) -> Val<F::Signed> {
    let direction = (number.hi.signed_bits() ^ number.lo.signed_bits()) >> (F::WIDTH - 1) | 1;
    number.lo.abs().above(0.0).select(direction, 0)
}

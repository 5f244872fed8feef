//! Double-word arithmetic: numbers held as the sum of two floats.
//!
//! The operators keep about twice the precision of `F`, provided that nothing overflows or underflows and that each
//! low word is small beside its high word. They do not normalise their results.

use super::{Root, reciprocal};
use kernlib_ir::trace::*;
use std::ops;

/// The number hi + lo.
#[derive(Clone, Copy)]
pub struct Pair<F> {
    pub hi: Val<F>,
    pub lo: Val<F>,
}

impl<F: Float> Pair<F> {
    pub fn new(hi: impl Operand<F>, lo: impl Operand<F>) -> Self {
        Self { hi: hi.val(), lo: lo.val() }
    }

    /// a + b, exactly.
    pub fn sum(a: impl Operand<F>, b: impl Operand<F>) -> Self {
        let (a, b) = (a.val(), b.val());
        let hi = a + b;
        let from_b = hi - a;
        Self { hi, lo: (a - (hi - from_b)) + (b - from_b) }
    }

    /// a + b, exactly, where a is a multiple of b's last place: zero, or no smaller than b.
    pub fn ordered_sum(a: impl Operand<F>, b: impl Operand<F>) -> Self {
        let (a, b) = (a.val(), b.val());
        let hi = a + b;
        Self { hi, lo: (a - hi) + b }
    }

    /// a·b, exactly, but for the 106th bit of a double on a machine that cannot fuse.
    pub fn product(a: Val<F>, b: impl Operand<F>) -> Self {
        Self::product_of_halves(a, b.val(), 0)
    }

    /// a·b, exactly, for a b that is not close to overflow.
    pub fn exact_product(a: Val<F>, b: Val<F>) -> Self {
        Self::product_of_halves(a, b, 1 << (F::FRACTION_BITS / 2))
    }

    /// Dekker's product. A mask halves each factor, after `rounding` has been added to the bits of b.
    fn product_of_halves(a: Val<F>, b: Val<F>, rounding: i64) -> Self {
        let hi = a * b;
        if profile().fma {
            return Self { hi, lo: a.fma(b, -hi) };
        }
        let b_bits = if rounding == 0 { b.bits() } else { b.bits() + rounding };
        let [(a_hi, a_lo), (b_hi, b_lo)] = [(a, a.bits()), (b, b_bits)].map(|(factor, bits)| {
            let upper: Val<F> = (bits & (-1 << (F::FRACTION_BITS / 2 + 1))).reinterpret();
            (upper, factor - upper)
        });
        Self { hi, lo: (a_hi * b_hi - hi) + a_hi * b_lo + a_lo * b_hi + a_lo * b_lo }
    }

    /// a·b + c, where c is zero or the sum stays within about a factor of two of it.
    pub fn mad(a: Val<F>, b: impl Operand<F>, c: impl Operand<F>) -> Self {
        let hi = a.mad(b, c);
        Self { hi, lo: cancel(a, b, c.val() - hi) }
    }

    /// The nearest single word.
    pub fn value(self) -> Val<F> {
        add_low(self.hi, self.lo)
    }

    /// The same number, with a low word below half the last place of the high word.
    pub fn normalised(self) -> Self {
        Self::ordered_sum(self.hi, self.lo)
    }

    /// The number plus something that belongs in the low word.
    pub fn plus_low(self, small: Val<F>) -> Self {
        Self { hi: self.hi, lo: add_low(self.lo, small) }
    }

    /// The number plus a·b, which belongs in the low word.
    pub fn plus_low_product(self, a: Val<F>, b: impl Operand<F>) -> Self {
        let b = b.val();
        match (is_zero(a) || is_zero(b), is_zero(self.lo)) {
            (true, _) => self,
            (false, true) => Self { hi: self.hi, lo: a * b },
            (false, false) => Self { hi: self.hi, lo: a.mad(b, self.lo) },
        }
    }

    /// The sum with a number whose high word is no larger, unless this one's is zero.
    pub fn plus_smaller(self, other: impl Into<Self>) -> Self {
        let other = other.into();
        Self::ordered_sum(self.hi, other.hi).plus_low(add_low(self.lo, other.lo))
    }

    /// Both words put through an exact operation, such as a multiplication by a power of two.
    pub fn map(self, exact: impl Fn(Val<F>) -> Val<F>) -> Self {
        Self { hi: exact(self.hi), lo: if is_zero(self.lo) { self.lo } else { exact(self.lo) } }
    }

    /// The square root of a positive normal number, or of zero.
    pub fn sqrt(self) -> Self {
        let root = Root::of(self.hi);
        Self::new(root.value, add_low(cancel(-root.value, root.value, self.hi), self.lo) * root.half_reciprocal)
    }
}

/// a·b + c where c nearly cancels the product, whose rounding error would then be all that is left.
pub fn cancel<F: Float>(a: Val<F>, b: impl Operand<F>, c: impl Operand<F>) -> Val<F> {
    if profile().fma {
        return a.fma(b, c);
    }
    let product = Pair::product(a, b);
    (product.hi + c) + product.lo
}

/// a·b + c with about one rounding, where c is much the smaller.
pub fn product_plus_small<F: Float>(a: Val<F>, b: Val<F>, c: Val<F>) -> Val<F> {
    if profile().fma { a.fma(b, c) } else { Pair::product(a, b).plus_low(c).value() }
}

/// Whether a word is known to be zero while tracing, so that work on it can be left out.
fn is_zero<F: Float>(word: Val<F>) -> bool {
    word.erase().constant_bits() == Some(0)
}

fn add_low<F: Float>(a: Val<F>, b: Val<F>) -> Val<F> {
    match (is_zero(a), is_zero(b)) {
        (_, true) => a,
        (true, false) => b,
        (false, false) => a + b,
    }
}

impl<F: Float> From<Val<F>> for Pair<F> {
    fn from(hi: Val<F>) -> Self {
        Self::new(hi, 0.0)
    }
}

impl<F: Float> From<f64> for Pair<F> {
    fn from(hi: f64) -> Self {
        Self::new(hi, 0.0)
    }
}

impl<F: Float> Bundle for Pair<F> {
    fn map_values(&self, replace: &mut dyn FnMut(Dyn) -> Dyn) -> Self {
        Self { hi: self.hi.map_values(replace), lo: self.lo.map_values(replace) }
    }
}

impl<F: Float> ops::Neg for Pair<F> {
    type Output = Self;

    fn neg(self) -> Self {
        self.map(|word| -word)
    }
}

impl<F: Float, R: Into<Self>> ops::Add<R> for Pair<F> {
    type Output = Self;

    fn add(self, other: R) -> Self {
        let other = other.into();
        Self::sum(self.hi, other.hi).plus_low(add_low(self.lo, other.lo))
    }
}

impl<F: Float, R: Into<Self>> ops::Sub<R> for Pair<F> {
    type Output = Self;

    fn sub(self, other: R) -> Self {
        self + -other.into()
    }
}

impl<F: Float, R: Into<Self>> ops::Mul<R> for Pair<F> {
    type Output = Self;

    fn mul(self, other: R) -> Self {
        let other = other.into();
        Self::product(self.hi, other.hi).plus_low_product(self.hi, other.lo).plus_low_product(self.lo, other.hi)
    }
}

impl<F: Float, R: Into<Self>> ops::Div<R> for Pair<F> {
    type Output = Self;

    /// The divisor must be normalised, and its reciprocal normal.
    fn div(self, divisor: R) -> Self {
        let divisor = divisor.into();
        let inverse = reciprocal(divisor.hi);
        let quotient = self.hi * inverse;
        let remainder = Self::new(0.0, add_low(cancel(-quotient, divisor.hi, self.hi), self.lo));
        Self::new(quotient, remainder.plus_low_product(-quotient, divisor.lo).lo * inverse)
    }
}

//! Operations on symbolic integers and truth values.

use super::{Int, Logic, Operand, Val};
use crate::{Binary, Unary};
use std::ops;

impl<I: Int> Val<I> {
    /// The upper half of the product.
    pub fn mul_high(self, other: impl Operand<I>) -> Self {
        self.binary(if I::SIGNED { Binary::SMulHigh } else { Binary::UMulHigh }, other)
    }

    /// The zeros above the highest one; the width for zero.
    pub fn leading_zeros(self) -> Self {
        self.unary(Unary::LeadingZeros)
    }

    /// The zeros below the lowest one; the width for zero.
    pub fn trailing_zeros(self) -> Self {
        self.unary(Unary::TrailingZeros)
    }

    /// The number of ones.
    pub fn count_ones(self) -> Self {
        self.unary(Unary::CountOnes)
    }

    /// The bits in reverse order.
    pub fn reverse_bits(self) -> Self {
        self.unary(Unary::ReverseBits)
    }

    /// Whether any bit of `mask` is set.
    pub fn has_any(self, mask: impl Operand<I>) -> Val<bool> {
        (self & mask).differs(0)
    }
}

impl<T: Logic> ops::Not for Val<T> {
    type Output = Self;

    fn not(self) -> Self {
        self ^ Self::with_bits(-1)
    }
}

macro_rules! bit_operators {
    ($($operator:ident $method:ident for $class:ident: $op:expr;)+) => {$(
        impl<T: $class, R: Operand<T>> ops::$operator<R> for Val<T> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.binary($op, other)
            }
        }
    )+};
}

bit_operators! {
    BitAnd bitand for Logic: Binary::And;
    BitOr bitor for Logic: Binary::Or;
    BitXor bitxor for Logic: Binary::Xor;
    Shl shl for Int: Binary::Shl;
    Shr shr for Int: if T::SIGNED { Binary::SShr } else { Binary::UShr };
}

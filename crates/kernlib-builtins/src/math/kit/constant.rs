//! Mathematical constants to more bits than a float holds.

use super::{Pair, by_format};
use kernlib_ir::trace::*;

/// A positive number: 0.b₁b₂b₃… times 2^exponent, where b₁ is the top bit of the first word and is set.
#[derive(Clone, Copy)]
pub struct Constant {
    pub words: [u64; 4],
    pub exponent: i64,
}

impl Constant {
    /// The constant times 2^shift.
    pub const fn shifted(self, shift: i64) -> Self {
        Self { exponent: self.exponent + shift, ..self }
    }

    /// The nearest double.
    pub fn nearest(self) -> f64 {
        self.pieces([53; 2]).iter().sum()
    }

    /// The nearest `F`, and the nearest to what that leaves.
    pub fn pair<F: Float>(self) -> Pair<F> {
        let [first, second] = self.pieces([53; 2]);
        let hi = F::nearest(first + second);
        Pair::new(hi, first - hi + second)
    }

    /// Its leading bits, cut into pieces with these numbers of significant bits. All are positive, so that their
    /// multiples agree on the sign of a zero or an infinity.
    pub fn pieces<const N: usize>(self, widths: [i64; N]) -> [f64; N] {
        let is_set = |bit: &i64| self.words.get(*bit as usize / 64).is_some_and(|word| word << (bit % 64) >> 63 == 1);
        let mut end = 0;
        widths.map(|width| {
            let start = (end..64 * self.words.len() as i64).find(is_set).unwrap_or(end);
            end = start + width;
            (start..end).filter(is_set).map(|bit| power_of_two(self.exponent - 1 - bit)).sum()
        })
    }

    /// Two pieces, the first so short that its multiples by an exponent are exact.
    pub fn short_pair<F: Float>(self) -> [f64; 2] {
        self.pieces([by_format::<F, _>(16, 42), F::FRACTION_BITS + 1])
    }

    /// Its leading bits in pieces that each fill an `F`.
    pub fn split<F: Float, const N: usize>(self) -> [f64; N] {
        self.pieces([F::FRACTION_BITS + 1; N])
    }
}

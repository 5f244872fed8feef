//! The polynomials and tables that the scripts in `fitted/` make.

use super::{Rounded, by_format};
use crate::Accuracy;
use kernlib_ir::trace::*;

/// A polynomial's coefficients from the constant term up, at `fast` and then at `precise`.
pub struct Fit {
    pub float: [&'static [f64]; 2],
    pub double: [&'static [f64]; 2],
}

impl Fit {
    pub fn coefficients<F: Float>(&self, level: Accuracy) -> &'static [f64] {
        by_format::<F, _>(self.float, self.double)[usize::from(level != Accuracy::Fast)]
    }

    /// Its value at x.
    pub fn at<F: Float>(&self, x: Val<F>, level: Accuracy) -> Val<F> {
        polynomial(x, self.coefficients::<F>(level))
    }

    /// The same times a power of two, at no cost.
    pub fn scaled_at<F: Float>(&self, factor: f64, x: Val<F>, level: Accuracy) -> Val<F> {
        horner(x, self.coefficients::<F>(level).iter().map(|&coefficient| Val::new(coefficient * factor)))
    }
}

/// c₀ + c₁·x + c₂·x² + …, by Horner's rule.
pub fn polynomial<F: Float>(x: Val<F>, coefficients: &[f64]) -> Val<F> {
    horner(x, coefficients.iter().map(|&coefficient| Val::new(coefficient)))
}

/// x + x²·series. The square of a tiny x would be subnormal, which is slow on a CPU.
pub fn plus_quadratic<F: Float>(x: Val<F>, series: Val<F>) -> Val<F> {
    (x * series).mad(x, x)
}

/// As [`polynomial`], in two chains of half the length, for a long one whose terms fall off quickly.
pub fn long_polynomial<F: Float>(x: Val<F>, coefficients: &[f64]) -> Val<F> {
    let square = x * x;
    let [even, odd] = [0, 1].map(|first| horner(square, coefficients[first..].iter().step_by(2).map(|&c| Val::new(c))));
    odd.mad(x, even)
}

pub fn horner<F: Float>(x: Val<F>, coefficients: impl DoubleEndedIterator<Item = Val<F>>) -> Val<F> {
    coefficients.rev().reduce(|sum, coefficient| sum.mad(x, coefficient)).expect("a polynomial has a term")
}

/// A polynomial for each of a few stretches of equal width, the first centred on zero.
pub struct Pieces {
    /// The reciprocal of the width.
    pub per_unit: f64,
    /// At `fast` and at `precise`, a table for each power of the distance from the centre, measured in widths.
    pub tables: [&'static [&'static [f64]]; 2],
}

impl Pieces {
    /// The bytes of each table.
    pub fn table_bytes<F: Float>(&self) -> u32 {
        (self.tables[0][0].len() * size_of::<F>()) as u32
    }

    /// Its value at x.
    pub fn at<F: Float>(&self, x: Val<F>, level: Accuracy) -> Val<F> {
        let piece = Rounded::product(x, self.per_unit, 0);
        let tables = self.tables[usize::from(level != Accuracy::Fast)];
        horner(x.mad(self.per_unit, -piece.value), tables.iter().map(|table| Val::lookup(table, piece.bits)))
    }
}

/// The index of a ≥ 0 among 2^index_bits parts that widen from 0 to about 15. The last also takes all beyond, and NaN.
pub fn widening_part<F: Float>(a: Val<F>, index_bits: i64) -> Val<F::Unsigned> {
    /// The parts are the leading bits of a sum from 1 to 16, which is four binades.
    const LAST: f64 = 15.5;

    let step_bits = index_bits - 2;
    (a + (1.0 + power_of_two(-step_bits - 1))).min(LAST).bits() >> (F::FRACTION_BITS - step_bits)
}

/// A table for each format.
pub struct Entries {
    pub float: &'static [f64],
    pub double: &'static [f64],
}

impl Entries {
    /// The bits of an index.
    pub fn index_bits<F: Float>(&self) -> i64 {
        by_format::<F, _>(self.float, self.double).len().ilog2().into()
    }

    /// The entry at the low bits of `index`.
    pub fn at<F: Float>(&self, index: Val<F::Unsigned>) -> Val<F> {
        Val::lookup(by_format::<F, _>(self.float, self.double), index)
    }
}

//! The polynomials and tables that the scripts in `fitted/` make.

use super::by_format;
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
}

/// c₀ + c₁·x + c₂·x² + …, by Horner's rule.
pub fn polynomial<F: Float>(x: Val<F>, coefficients: &[f64]) -> Val<F> {
    let from_highest = coefficients.iter().rev().map(|&coefficient| Val::new(coefficient));
    from_highest.reduce(|sum, coefficient| sum.mad(x, coefficient)).expect("a polynomial has a term")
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

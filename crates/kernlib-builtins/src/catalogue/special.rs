//! An entry for a special function.

use super::{Accuracy, Builtin, Definition, Limit};
use std::ops::Range;

/// What the catalogue says of a function that no standard of OpenCL's describes.
///
/// A formula is written as in C, over the parameters: `n` for an integer, and `x`, `y`, `z` and `w` for floats. It has
/// numbers, `pi`, `inf`, `+ - * /`, `<`, `==`, `if(condition, then, otherwise)` and the functions that `kernlib-check`
/// takes from MPFR. No definition ever runs it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Special {
    /// A formula for the true value of each result.
    pub formulas: Vec<&'static str>,
    /// The range in which each argument ordinarily lies, for benchmarks and checks.
    pub ranges: Vec<Range<f64>>,
    /// A formula that makes the bound an absolute one near zeros: a result smaller than this in magnitude may err by as
    /// much as one of this size.
    pub error_floor: Option<&'static str>,
    /// The same for `fast`, and for any level on a machine that holds it only to the bound of `fast`.
    pub fast_error_floor: Option<&'static str>,
    /// A formula that holds where an infinite result is exact, and raises divide-by-zero in place of overflow.
    pub poles: Option<&'static str>,
    /// Its name in Intel's SVML, if that has it.
    pub svml_name: Option<&'static str>,
}

impl Special {
    /// The function that `formula` defines. Commas outside of parentheses part the formulas of several results.
    pub(crate) fn of(formula: &'static str, ranges: impl IntoIterator<Item = (f64, f64)>) -> Self {
        let mut depth = 0;
        let ends_result = |character| {
            depth += i32::from(character == '(') - i32::from(character == ')');
            character == ',' && depth == 0
        };
        Self {
            formulas: formula.split(ends_result).map(str::trim).collect(),
            ranges: ranges.into_iter().map(|(start, end)| start..end).collect(),
            error_floor: None,
            fast_error_floor: None,
            poles: None,
            svml_name: None,
        }
    }

    pub(crate) fn with_error_floor(self, formula: &'static str) -> Self {
        Self { error_floor: Some(formula), fast_error_floor: Some(formula), ..self }
    }

    /// Gives `fast` a higher floor than [`with_error_floor`](Self::with_error_floor) has.
    pub(crate) fn with_fast_error_floor(self, formula: &'static str) -> Self {
        Self { fast_error_floor: Some(formula), ..self }
    }

    /// The error floor at `level`.
    pub fn error_floor_at(&self, level: Accuracy) -> Option<&'static str> {
        if level == Accuracy::Fast { self.fast_error_floor } else { self.error_floor }
    }

    pub(crate) fn with_poles(self, formula: &'static str) -> Self {
        Self { poles: Some(formula), ..self }
    }

    pub(crate) fn in_svml_as(self, name: &'static str) -> Self {
        Self { svml_name: Some(name), ..self }
    }

    /// Its entry. `fast` has these bounds in ULP for float and double.
    pub(crate) fn entry(
        self,
        name: &str,
        summary: &'static str,
        [float, double]: [f64; 2],
        definitions: impl IntoIterator<Item = Definition>,
    ) -> Builtin {
        Builtin::new(name, summary, Limit::Ulp([1.0, float, double]), definitions).with_special(self)
    }
}

//! The formulas by which the catalogue defines the special functions.

mod bessel;
mod double;
mod gaussian;
#[cfg(feature = "mpfr")]
mod mpfr;
mod parse;

use super::Args;
use std::ops::{Add, Div, Mul, Sub};

/// A formula, or a part of one.
#[derive(Debug, PartialEq)]
pub enum Term {
    Number(f64),
    /// The argument at this position.
    Argument(usize),
    /// An operator or a function, with its operands.
    Apply(&'static str, Vec<Term>),
}

/// A kind of number that formulas are evaluated in.
pub trait Real:
    Clone + PartialOrd + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Div<Output = Self>
{
    fn of(value: f64) -> Self;

    fn to_double(&self) -> f64;

    /// The function `name` of `operands`, unless this kind lacks it.
    fn apply(name: &str, operands: &[Self]) -> Option<Self>;
}

impl Term {
    /// Its value, unless that takes a function which `R` lacks.
    pub fn value<R: Real>(&self, args: Args) -> Option<R> {
        let (name, operands) = match self {
            Self::Number(value) => return Some(R::of(*value)),
            Self::Argument(position) => return Some(R::of(args.values[*position])),
            Self::Apply(name, operands) => (*name, &operands[..]),
        };
        let value = |term: &Self| term.value::<R>(args);
        Some(match (name, operands) {
            ("if", [condition, then, otherwise]) => {
                value(if value(condition)? == R::of(0.0) { otherwise } else { then })?
            }
            ("-", [a]) => value(a)? * R::of(-1.0),
            ("+", [a, b]) => value(a)? + value(b)?,
            ("-", [a, b]) => value(a)? - value(b)?,
            ("*", [a, b]) => value(a)? * value(b)?,
            ("/", [a, b]) => value(a)? / value(b)?,
            ("<", [a, b]) => R::of((value(a)? < value(b)?).into()),
            ("==", [a, b]) => R::of((value(a)? == value(b)?).into()),
            (_, [a]) => {
                let operand = [value(a)?];
                R::apply(name, &operand).or_else(|| gaussian::apply(name, operand[0].clone()))?
            }
            _ => R::apply(name, &operands.iter().map(value).collect::<Option<Vec<R>>>()?)?,
        })
    }

    /// Whether `R` has every function that it names.
    pub fn suits<R: Real>(&self) -> bool {
        let Self::Apply(name, operands) = self else { return true };
        let at_one = Self::Apply(name, operands.iter().map(|_| Self::Number(1.0)).collect());
        let unused = Args::unary(kernlib_ir::Format::Double, 1.0);
        at_one.value::<R>(unused).is_some() && operands.iter().all(Self::suits::<R>)
    }

    /// Its value to about a double's precision, by MPFR only where nothing quicker will do. NaN if this build cannot.
    /// With MPFR, that rounds to the right float.
    pub fn double(&self, args: Args) -> f64 {
        let value = self.value::<f64>(args);
        #[cfg(feature = "mpfr")]
        let value = value
            .filter(|&value| !crate::hard_cases::is_near_midpoint(value, 64))
            .or_else(|| self.value(args).map(mpfr::to_double));
        value.unwrap_or(f64::NAN)
    }
}

//! The true value of each math function, from code that is not kernlib's.
//!
//! core-math's double functions are correctly rounded, which puts them within 2^-30 ULP of the truth for half and
//! float. MPFR does the same for double. The functions that need no rounding follow their definitions in OpenCL C.
//! A special function follows the formula in its entry.

mod exact;
mod formula;
#[cfg(feature = "mpfr")]
mod mpfr;
mod special;
mod table;

use crate::{Column, Number, float};
use formula::Term;
use kernlib_ir::Format;
use std::sync::LazyLock;

/// The arguments of one call, of which integers too are held as doubles.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Args {
    pub format: Format,
    pub values: [f64; 4],
}

impl Args {
    /// The row of `columns` at `index`. Every NaN becomes a quiet one.
    #[inline]
    pub fn at(format: Format, columns: &[Column], index: usize) -> Self {
        let mut values = [1.0; 4];
        for (value, column) in values.iter_mut().zip(columns) {
            let exact = column.get(index).to_f64();
            *value = if exact.is_nan() { f64::NAN.copysign(exact) } else { exact };
        }
        Self { format, values }
    }

    pub fn unary(format: Format, x: f64) -> Self {
        Self { format, values: [x, 1.0, 1.0, 1.0] }
    }

    fn x(self) -> f64 {
        self.values[0]
    }

    fn y(self) -> f64 {
        self.values[1]
    }
}

/// What a function's hard inputs and special cases look like.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Family {
    /// None of the following.
    Plain,
    /// It takes radians.
    Angle,
    /// x to the power y.
    Power,
    /// x·2^n.
    Scale,
    /// The hypotenuse.
    Norm,
    /// One of its two arguments.
    Choice,
    /// The remainder of a division, and perhaps the quotient.
    Remainder,
    /// The next number.
    Neighbour,
    /// A special function.
    Special,
}

type Floats = dyn Fn(&[f32], &mut [f32]) + Sync;

/// One result of a function.
#[derive(Clone, Copy)]
pub(crate) struct Formula {
    /// A double that rounds to the correctly rounded result. For an integer result, NaN allows any.
    pub double: &'static (dyn Fn(Args) -> f64 + Sync),
    /// The correctly rounded float of each argument, for a function of one float.
    floats: &'static Floats,
    /// Whether `floats` is core-math's own, and so right even where `double` falls on a tie between two floats.
    has_own_floats: bool,
    /// Whether `double` is too rough to judge a double by.
    needs_mpfr: bool,
    /// The magnitude below which it is monotonic within each binade.
    monotonic_below: f32,
    /// The formula of a special function.
    term: Option<&'static Term>,
}

/// A math function as the checker knows it.
#[derive(Clone)]
pub(crate) struct Reference {
    /// The name, without `half_` or `native_`.
    pub name: &'static str,
    pub family: Family,
    pub results: Vec<Formula>,
    /// The magnitude below which errors are absolute: under a bound of more than 1 ULP, and under the others.
    pub error_floors: [Option<&'static Term>; 2],
    /// Where a special function is exactly infinite.
    pub poles: Option<&'static Term>,
}

/// A true value in units of its last place, as the sum of two doubles.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Truth {
    /// The correctly rounded result.
    pub nearest: f64,
    /// The exponent of the unit.
    pub unit: i32,
    pub units: [f64; 2],
    /// If not, only `nearest` is known, and stands in for the true value.
    pub resolved: bool,
}

impl Truth {
    pub fn of(format: Format, value: f64) -> Self {
        let unit = unit(
            format,
            if value.is_finite() { float::exponent(value.abs().max(f64::MIN_POSITIVE)) } else { i32::MAX },
        );
        let resolved = format != Format::Double;
        Self { nearest: float::nearest(format, value), unit, units: [float::scale(value, -unit), 0.0], resolved }
    }
}

/// The exponent of the last place in a binade. Past either end of the normal range it stays as it is at that end.
fn unit(format: Format, binade: i32) -> i32 {
    binade.clamp(float::min_exponent(format), format.max_exponent()) - format.fraction_bits() as i32
}

impl Reference {
    /// The reference for the builtin called `name`.
    pub fn find(name: &str) -> Option<Self> {
        let name = name.strip_prefix("half_").or(name.strip_prefix("native_")).unwrap_or(name);
        static REFERENCES: LazyLock<Vec<Reference>> =
            LazyLock::new(|| [table::references(), special::references()].concat());
        REFERENCES.iter().find(|reference| reference.name == name).cloned()
    }

    /// Whether this build can judge the function at `format` at all.
    pub fn covers(&self, format: Format) -> bool {
        let needs_mpfr = |formula: &Formula| {
            (format == Format::Double && formula.needs_mpfr) || formula.term.is_some_and(|term| !term.suits::<f64>())
        };
        cfg!(feature = "mpfr") || !self.results.iter().any(needs_mpfr)
    }

    /// The true value of one result, as finely as this build knows it.
    pub fn truth(&self, result: usize, args: Args) -> Truth {
        let formula = self.results[result];
        #[cfg(feature = "mpfr")]
        if let Some(value) = formula.term.filter(|_| args.format == Format::Double).and_then(|term| term.value(args)) {
            return mpfr::in_units(value);
        }
        let value = (formula.double)(args);
        let mut rounded = Truth::of(args.format, value);
        if args.format == Format::Single && formula.has_own_floats && value.to_bits().trailing_zeros() >= 28 {
            let mut nearest = [0.0];
            (formula.floats)(&[args.x() as f32], &mut nearest);
            rounded.nearest = nearest[0].into();
        }
        #[cfg(feature = "mpfr")]
        if let Some(finer) = (args.format == Format::Double).then(|| mpfr::truth(self.name, result, args)).flatten() {
            // MPFR's value, rounded twice, can fall on the wrong side of a tie.
            return if formula.needs_mpfr { finer } else { Truth { nearest: rounded.nearest, ..finer } };
        }
        rounded
    }

    /// Fills `rounded` with one correctly rounded result for each row of `args`. They are `consecutive` if their bit
    /// patterns count up within one binade.
    pub fn round_all(&self, result: usize, format: Format, args: &[Column], consecutive: bool, rounded: &mut Column) {
        let formula = self.results[result];
        let ty = rounded.ty();
        if let ([xs], Format::Single, true) = (args, format, ty.format().is_some() && args[0].ty() == ty) {
            return formula.round_floats(xs.view(), consecutive, rounded.view_mut());
        }
        for index in 0..rounded.len() {
            let args = Args::at(format, args, index);
            let rough = formula.needs_mpfr && format == Format::Double;
            let value = if rough { self.truth(result, args).nearest } else { (formula.double)(args) };
            rounded.set(index, Number::nearest(ty, value).bits);
        }
    }
}

impl Formula {
    /// Most floats lie in long runs with one result, such as 0, 1, ∞ or NaN. Where the function is monotonic, the two
    /// ends of a run vouch for all between.
    fn round_floats(&self, xs: &[f32], consecutive: bool, rounded: &mut [f32]) {
        const RUN: usize = 1024;
        for (xs, rounded) in xs.chunks(RUN).zip(rounded.chunks_mut(RUN)) {
            let (ends, mut results) = ([xs[0], xs[xs.len() - 1]], [0.0; 2]);
            (self.floats)(&ends, &mut results);
            let is_monotonic = consecutive && ends[1].abs() < self.monotonic_below;
            if is_monotonic && results[0].to_bits() == results[1].to_bits() {
                rounded.fill(results[0]);
            } else {
                (self.floats)(xs, rounded);
            }
        }
    }
}

#[cfg(test)]
mod tests;

//! How far one result is from the truth.

use crate::options::Allowance;
use crate::reference::{Args, Family, Truth};
use crate::{Case, Column, Contract, Finding, Number, Stretch, float};
use kernlib_builtins::Bound;

/// The error of a result that no bound excuses: a wrong sign, NaN, special case or integer.
pub const WRONG: f64 = f64::INFINITY;

/// One result of a function at one input, which any number of implementations can be judged on.
#[derive(Clone, Copy)]
pub struct Trial<'a> {
    case: &'a Case,
    result: usize,
    index: usize,
    args: Args,
    truth: Truth,
    /// Whether an argument is a signalling NaN, whose effect C leaves open.
    signalling: bool,
}

impl<'a> Trial<'a> {
    /// The trial of row `index` of `columns`, unless that lies outside the function's domain.
    pub fn new(case: &'a Case, result: usize, columns: &[Column], index: usize) -> Option<Self> {
        let args = Args::at(case.format, columns, index);
        let quiet_bit = 1 << (case.format.fraction_bits() - 1);
        let mut pairs = args.values.iter().zip(columns);
        let signalling = pairs.any(|(value, column)| value.is_nan() && column.get(index).bits & quiet_bit == 0);
        let trial = || Self { case, result, index, args, truth: case.reference.truth(result, args), signalling };
        case.in_domain(args).then(trial)
    }

    /// Where its first argument lies.
    pub fn stretch(&self) -> Stretch {
        Stretch::of(self.args.values[0])
    }

    /// The trial in words. `columns` are those that it was made from.
    pub fn finding(&self, columns: &[Column], got: Number) -> Finding {
        let expected = if got.ty.format().is_some() { self.truth.nearest } else { self.integer() };
        Finding {
            input: columns.iter().map(|column| column.get(self.index).to_string()).collect(),
            result: self.result,
            got: got.to_string(),
            expected: Number::nearest(got.ty, expected).to_string(),
        }
    }

    /// The error of `got` in ULP, or [`WRONG`]. Under [`Bound::Exact`] the correctly rounded result has none.
    pub fn error(&self, got: Number, contract: Contract) -> f64 {
        let strict = self.error_unflushed(got, contract);
        if strict == 0.0 {
            return strict;
        }
        let flushed = |trial: &Self| if contract.flushes { trial.error_flushed(got, contract) } else { WRONG };
        let mut least = strict.min(flushed(self));
        for args in self.with_zeroed_operands(contract) {
            let trial = Self { args, truth: self.case.reference.truth(self.result, args), ..*self };
            least = least.min(trial.error_unflushed(got, contract)).min(flushed(&trial));
        }
        least
    }

    /// The arguments with one or more of them read as a zero of either sign: subnormals that may be flushed, and zeros
    /// whose sign does not count.
    fn with_zeroed_operands(&self, contract: Contract) -> Vec<Args> {
        let may_be_zero = |x: f64| {
            if x == 0.0 {
                self.case.latitude().unsigned_zeros
            } else {
                contract.flushes && float::is_subnormal(self.args.format, x)
            }
        };
        let mut all = Vec::new();
        for position in (0..self.args.values.len()).filter(|&position| may_be_zero(self.args.values[position])) {
            for mut args in all.clone().into_iter().chain([self.args]) {
                for zero in [0.0, -0.0] {
                    args.values[position] = zero;
                    all.push(args);
                }
            }
        }
        all
    }

    /// The error of the subnormal that `got` may be a flushed form of.
    fn error_flushed(&self, got: Number, contract: Contract) -> f64 {
        let min_normal = float::min_normal(self.args.format);
        let Truth { nearest, unit, units: [units, _], .. } = self.truth;
        let stepped_over = self.case.reference.family == Family::Neighbour
            && nearest.abs() < min_normal
            && got.to_f64() == min_normal.copysign(nearest);
        if got.ty.format().is_none() || !(got.to_f64() == 0.0 || stepped_over) || units == 0.0 || !units.is_finite() {
            return WRONG;
        }
        match units.abs() - float::scale(min_normal, -unit) {
            ..0.0 => 0.0,
            _ if contract.bound == Bound::Exact => WRONG,
            excess => excess,
        }
    }

    fn error_unflushed(&self, got: Number, contract: Contract) -> f64 {
        let latitude = self.case.latitude();
        if latitude.finite_only && !self.is_finite() {
            return 0.0;
        }
        let is_either_zero = latitude.unsigned_zeros && got.ty.format().is_some() && got.to_f64() == 0.0;
        let got = if is_either_zero { Number::nearest(got.ty, 0.0_f64.copysign(self.truth.nearest)) } else { got };
        let error = self.error_strict(got, contract);
        // Where the limit depends on the input, an error counts by its share of the limit.
        match self.case.relaxed.map(|row| (row.allowance(self.args.values[0]), row.bound())) {
            Some((Allowance::Ulp(limit), bound)) => error * (bound / limit),
            Some((Allowance::Absolute(limit), bound)) => {
                error.min((got.to_f64() - self.truth.nearest).abs() / limit * bound)
            }
            None => error,
        }
    }

    /// Whether the arguments and the function's first result are.
    fn is_finite(&self) -> bool {
        let first = if self.result == 0 { self.truth } else { self.case.reference.truth(0, self.args) };
        self.args.values.iter().all(|value| value.is_finite()) && first.nearest.is_finite()
    }

    fn error_strict(&self, got: Number, contract: Contract) -> f64 {
        if got.ty.format().is_none() {
            return if self.accepts_integer(got.to_f64()) { 0.0 } else { WRONG };
        }
        let (got, nearest) = (got.to_f64(), self.truth.nearest);
        if got.is_nan() || nearest.is_nan() {
            let may_signal = self.signalling && self.case.reference.family != Family::Plain;
            return if got.is_nan() && (nearest.is_nan() || may_signal) { 0.0 } else { WRONG };
        }
        let [x, y, ..] = self.args.values;
        if let Some(error) = self.absolute_error(got, contract) {
            return error;
        }
        if got.to_bits() == nearest.to_bits() {
            return if contract.bound == Bound::Exact || got.is_infinite() { 0.0 } else { self.distance(got) };
        }
        if self.case.reference.family == Family::Choice && [x, y, got] == [0.0; 3] && x.to_bits() != y.to_bits() {
            return 0.0;
        }
        if got.is_sign_negative() != nearest.is_sign_negative() || (self.is_special() && !self.case.latitude().relaxed)
        {
            return WRONG;
        }
        self.distance(got)
    }

    /// Where the true value is below the function's error floor, the error in last places of that floor.
    fn absolute_error(&self, got: f64, contract: Contract) -> Option<f64> {
        let [fast, precise] = self.case.reference.error_floors;
        let floor =
            if matches!(contract.bound, Bound::Ulp(ulp) if ulp > 1.0) { fast } else { precise }?.double(self.args);
        let applies = self.truth.nearest.abs() < floor && floor.is_finite() && got.is_finite() && !self.is_special();
        applies.then(|| {
            let Truth { unit, units: [high, low], .. } = self.truth;
            let floor_unit = Truth::of(self.args.format, floor).unit;
            (float::scale(got, -floor_unit)
                - float::scale(high, unit - floor_unit)
                - float::scale(low, unit - floor_unit))
            .abs()
        })
    }

    /// Infinity counts as the number after the largest.
    fn distance(&self, got: f64) -> f64 {
        let Truth { unit, units: [high, low], .. } = self.truth;
        let beyond_largest = || float::scale(got.signum(), self.args.format.max_exponent() + 1 - unit);
        let units = if got.is_infinite() { beyond_largest() } else { float::scale(got, -unit) };
        let high = if high.is_infinite() { beyond_largest() } else { high };
        (units - high - low).abs().min(f64::MAX)
    }

    /// Whether C99's annex F or OpenCL C 7.5.1 prescribes the result. They prescribe the zeros and poles, and each
    /// multiple of a quarter that comes of a zero, an infinity or a NaN.
    fn is_special(&self) -> bool {
        let Truth { nearest, units: [units, _], resolved, .. } = self.truth;
        let [x, y, ..] = self.args.values;
        let extreme = |value: f64| value == 0.0 || !value.is_finite();
        let by_family = match self.case.reference.family {
            Family::Power => x == 1.0,
            Family::Norm => x == 0.0 || y == 0.0,
            _ => false,
        };
        let simple = nearest.is_infinite() || (4.0 * nearest).fract() == 0.0;
        let mut args = self.args.values.into_iter().zip(&self.case.definition.params);
        let of_extremes = match self.case.reference.family {
            Family::Special => args.all(|(value, ty)| ty.format().is_none() || extreme(value)),
            _ => args.any(|(value, _)| extreme(value)),
        };
        by_family || (resolved && extreme(units)) || (simple && of_extremes)
    }

    /// The true value of an integer result.
    fn integer(&self) -> f64 {
        (self.case.reference.results[self.result].double)(self.args)
    }

    fn accepts_integer(&self, got: f64) -> bool {
        let expected = self.integer();
        let is_quotient = self.case.reference.family == Family::Remainder;
        expected.is_nan() || expected == if is_quotient { got % 128.0 } else { got }
    }
}

//! The intrinsics that optimisers make, as operations.

use super::{Code, Operand};
use crate::read::error::{Result, ensure, unsupported};
use crate::read::types::{Exact, Held};
use kernlib_ir::builder::{ones, width};
use kernlib_ir::{Binary, Build, Cast, Comparison, Flags, Format, Op, Relations, Scalar, Unary};

/// Those that are one operation on floats.
fn float_operation(name: &str) -> Option<Op> {
    Some(match name {
        "fabs" => Op::Unary(Unary::FAbs),
        "sqrt" => Op::Unary(Unary::Sqrt),
        "floor" => Op::Unary(Unary::Floor),
        "ceil" => Op::Unary(Unary::Ceil),
        "trunc" => Op::Unary(Unary::Trunc),
        "rint" | "nearbyint" | "roundeven" => Op::Unary(Unary::RoundEven),
        "minnum" | "minimumnum" => Op::Binary(Binary::FMin),
        "maxnum" | "maximumnum" => Op::Binary(Binary::FMax),
        "copysign" => Op::Binary(Binary::CopySign),
        "fma" => Op::Fma,
        _ => return None,
    })
}

/// What combines two lanes, by the name that intrinsics have for it.
fn combination(name: &str) -> Option<Binary> {
    use Binary::*;
    let integers = [("add", Add), ("mul", Mul), ("and", And), ("or", Or), ("xor", Xor)];
    let extremes = [("smin", SMin), ("smax", SMax), ("umin", UMin), ("umax", UMax)];
    let floats = [("fadd", FAdd), ("fmul", FMul), ("fmin", FMin), ("fmax", FMax)];
    integers.into_iter().chain(extremes).chain(floats).find(|&(known, _)| known == name).map(|(_, op)| op)
}

impl Code<'_, '_> {
    /// The result of the intrinsic `llvm.name`, unless it stays a call.
    pub(super) fn intrinsic(
        &mut self,
        name: &str,
        args: &[Operand],
        to: Held,
        flags: Flags,
    ) -> Result<Option<Operand>> {
        let words: Vec<&str> = name.split('.').collect();
        if let Some(op) = float_operation(words[0]) {
            return Ok(Some(self.emit(op, flags, args, to)));
        }
        let are_alike = |count| args.len() >= count && args[..count].iter().all(|arg| arg.held == args[0].held);
        Ok(Some(match (&words[..], args) {
            (["expect" | "annotation", ..] | ["ptr", "annotation", ..] | ["arithmetic", "fence", _], &[x, ..]) => x,
            (["is", "constant", _], [_]) => self.number(to, 0),
            (["objectsize", ..], &[_, is_least, ..]) => {
                self.number(to, if self.b.bits(is_least.value) == Some(0) { u64::MAX } else { 0 })
            }
            (["is", "fpclass", _], &[x, classes]) => self.is_in_class(x, classes)?,
            (["vector", "reduce", name, _], &[.., vector]) => match combination(name) {
                Some(op) => self.reduce(op, args.first().copied().filter(|_| args.len() == 2), vector)?,
                None => return Ok(None),
            },
            ([name @ ("fptosi" | "fptoui"), "sat", ..], &[x]) => self.saturated(*name == "fptosi", x, to)?,
            (["abs", _], &[x, _]) => {
                let zero = self.number(x.held, 0);
                let negated = self.binary(Binary::Sub, zero, x)?;
                self.binary(Binary::SMax, x, negated)?
            }
            (["bswap", _], &[x]) => self.swap_bytes(x)?,
            ([name @ ("ctpop" | "ctlz" | "cttz" | "bitreverse"), _], &[x, ..]) => self.count(name, x)?,
            ([name @ ("fshl" | "fshr"), _], &[x, y, by]) if are_alike(3) => self.funnel(*name == "fshl", x, y, by)?,
            ([name, rest @ ..], &[x, y]) if are_alike(2) => return self.of_two(name, rest, x, y, to),
            _ => return Ok(None),
        }))
    }

    fn of_two(&mut self, name: &str, rest: &[&str], x: Operand, y: Operand, to: Held) -> Result<Option<Operand>> {
        let (is_signed, operation) = (name.starts_with('s'), name.get(1..).unwrap_or(""));
        let arithmetic = [("add", Binary::Add), ("sub", Binary::Sub), ("mul", Binary::Mul)];
        let arithmetic = arithmetic.into_iter().find(|&(known, _)| known == operation).map(|(_, op)| op);
        Ok(Some(match (name, arithmetic, rest) {
            ("smin" | "smax" | "umin" | "umax", ..) => {
                return combination(name).map(|op| self.binary(op, x, y)).transpose();
            }
            ("minimum" | "maximum", ..) => self.extreme_or_nan(name == "minimum", x, y)?,
            ("scmp" | "ucmp", ..) => {
                let test = if is_signed { Comparison::SLt } else { Comparison::ULt };
                let [less, greater] = [self.compare(test, x, y), self.compare(test, y, x)];
                let [less, greater] = [self.resize(less, to, false)?, self.resize(greater, to, false)?];
                self.binary(Binary::Sub, greater, less)?
            }
            (_, Some(op), ["with", "overflow", _]) => {
                let members = self.overflowing(op, is_signed, x, y)?;
                self.both(members, to)
            }
            (_, Some(op @ (Binary::Add | Binary::Sub)), ["sat", _]) => {
                let [wrapped, overflows] = self.overflowing(op, is_signed, x, y)?;
                let limit = self.limit(op, is_signed, x)?;
                self.select(overflows, limit, wrapped)
            }
            _ => return Ok(None),
        }))
    }

    /// The wrapped result, and whether it is not the true one.
    fn overflowing(&mut self, op: Binary, is_signed: bool, x: Operand, y: Operand) -> Result<[Operand; 2]> {
        let wrapped = self.binary(op, x, y)?;
        let overflows = match (op, is_signed) {
            (Binary::Add, false) => self.compare(Comparison::ULt, wrapped, x),
            (Binary::Sub, false) => self.compare(Comparison::ULt, x, y),
            (Binary::Add | Binary::Sub, true) => {
                let fell = self.compare(Comparison::SLt, wrapped, x);
                let should = self.compare_with(if op == Binary::Add { Comparison::SLt } else { Comparison::SGt }, y, 0);
                self.binary(Binary::Xor, fell, should)?
            }
            _ if x.held.exact == Exact::Same && x.held.bits() > 1 => {
                let upper = self.binary(if is_signed { Binary::SMulHigh } else { Binary::UMulHigh }, x, y)?;
                let sign = self.binary_with(Binary::SShr, wrapped, u64::from(x.held.bits() - 1))?;
                let expected = if is_signed { sign } else { self.number(x.held, 0) };
                self.compare(Comparison::Ne, upper, expected)
            }
            _ => {
                let twice = Self::integers_like(x.held, 2 * x.held.bits())?;
                let (x, y) = (self.resize(x, twice, is_signed)?, self.resize(y, twice, is_signed)?);
                let (whole, kept) = (self.binary(op, x, y)?, self.resize(wrapped, twice, is_signed)?);
                self.compare(Comparison::Ne, whole, kept)
            }
        };
        Ok([wrapped, overflows])
    }

    /// Where a sum or difference stops that starts from `x` and overflows.
    fn limit(&mut self, op: Binary, is_signed: bool, x: Operand) -> Result<Operand> {
        let zero = self.number(x.held, 0);
        let all = self.binary_with(Binary::Sub, zero, 1)?;
        if !is_signed {
            return Ok(if op == Binary::Add { all } else { zero });
        }
        let largest = self.binary_with(Binary::UShr, all, 1)?;
        let sign = self.binary_with(Binary::SShr, x, u64::from(x.held.bits() - 1))?;
        self.binary(Binary::Xor, largest, sign)
    }

    /// The bits of `x` followed by those of `y`, shifted, and then cut to one of the two.
    fn funnel(&mut self, is_left: bool, x: Operand, y: Operand, by: Operand) -> Result<Operand> {
        let bits = u64::from(x.held.bits());
        let (onward, back, own, other) =
            if is_left { (Binary::Shl, Binary::UShr, x, y) } else { (Binary::UShr, Binary::Shl, y, x) };
        let (own, other) = match self.b.bits(by.value).map(|by| by % bits) {
            Some(0) => return Ok(own),
            Some(by) => (self.binary_with(onward, own, by)?, self.binary_with(back, other, bits - by)?),
            None => {
                let by = match bits.is_power_of_two() {
                    true => self.binary_with(Binary::And, by, bits - 1)?,
                    false => self.binary_with(Binary::URem, by, bits)?,
                };
                // Two shifts, since one by the whole width is not defined.
                let (last, other) = (self.number(x.held, bits - 1), self.binary_with(back, other, 1)?);
                let rest = self.binary(Binary::Sub, last, by)?;
                (self.binary(onward, own, by)?, self.binary(back, other, rest)?)
            }
        };
        self.binary(Binary::Or, own, other)
    }

    fn swap_bytes(&mut self, x: Operand) -> Result<Operand> {
        let last = u64::from(x.held.bits()).saturating_sub(8);
        (0..=last).step_by(8).try_fold(self.number(x.held, 0), |swapped, place| {
            let byte = self.binary_with(Binary::UShr, x, place)?;
            let byte = self.binary_with(Binary::And, byte, 0xff)?;
            let byte = self.binary_with(Binary::Shl, byte, last - place)?;
            self.binary(Binary::Or, swapped, byte)
        })
    }

    fn count(&mut self, name: &str, x: Operand) -> Result<Operand> {
        if x.held.is_wide() {
            return unsupported(format!("`llvm.{name}` of {} bits", x.held.bits()));
        }
        let (b, bits) = (&mut self.b, x.held.bits());
        let (ty, spare) = (x.held.ty, u64::from(width(x.held.ty) - bits));
        let (op, before, after) = match name {
            "ctpop" => (Unary::CountOnes, None, None),
            "ctlz" => (Unary::LeadingZeros, None, Some(Binary::Sub)),
            "cttz" => (Unary::TrailingZeros, Some(!ones(bits)), None),
            _ => (Unary::ReverseBits, None, Some(Binary::UShr)),
        };
        let operand = before.filter(|_| spare > 0).map_or(x.value, |stop| b.binary_with(Binary::Or, x.value, stop));
        let counted = b.op(Op::Unary(op), &[operand], ty);
        Ok(Operand { value: after.filter(|_| spare > 0).map_or(counted, |op| b.binary_with(op, counted, spare)), ..x })
    }

    fn reduce(&mut self, op: Binary, start: Option<Operand>, vector: Operand) -> Result<Operand> {
        let held = vector.held.lane();
        ensure(vector.held.lanes().is_some() && start.is_none_or(|start| start.held == held), "no vector is reduced")?;
        let lanes =
            (0..vector.held.ty.lanes()).map(|index| Operand { value: self.lane(vector.value, index.into()), held });
        let all: Vec<Operand> = start.into_iter().chain(lanes).collect();
        all[1..].iter().try_fold(all[0], |sum, &lane| self.binary(op, sum, lane))
    }

    fn saturated(&mut self, is_signed: bool, x: Operand, to: Held) -> Result<Operand> {
        let cast = Op::Cast(if is_signed { Cast::FloatToSigned } else { Cast::FloatToUnsigned });
        if to.is_wide() {
            return unsupported("a conversion between a float and an integer of over 64 bits");
        }
        if to.exact == Exact::Same && to.bits() > 1 {
            return Ok(self.emit(cast, Flags::empty(), &[x], to));
        }
        let (long, largest) = (Self::integers_like(to, 64)?, ones(to.bits()) >> u32::from(is_signed));
        let whole = self.emit(cast, Flags::empty(), &[x], long);
        let capped = self.binary_with(if is_signed { Binary::SMin } else { Binary::UMin }, whole, largest)?;
        let clamped = if is_signed { self.binary_with(Binary::SMax, capped, !largest)? } else { capped };
        self.resize(clamped, to, false)
    }

    /// IEEE 754's `minimum` or `maximum`, for which -0 is below 0.
    fn extreme_or_nan(&mut self, is_least: bool, x: Operand, y: Operand) -> Result<Operand> {
        let integers = Self::integers_like(x.held, x.held.bits())?;
        let (x_bits, y_bits) = (self.bit_cast(x, integers)?, self.bit_cast(y, integers)?);
        let merged = self.binary(if is_least { Binary::Or } else { Binary::And }, x_bits, y_bits)?;
        let cases = [
            (Relations::EQUAL, self.bit_cast(merged, x.held)?),
            (Relations::UNORDERED, self.binary(Binary::FAdd, x, y)?),
        ];
        let ordinary = self.binary(if is_least { Binary::FMin } else { Binary::FMax }, x, y)?;
        Ok(cases.into_iter().fold(ordinary, |otherwise, (relation, result)| {
            let applies = self.compare(Comparison::Float(relation), x, y);
            self.select(applies, result, otherwise)
        }))
    }

    /// Each of LLVM's ten classes is a range of magnitudes, with a sign or either.
    fn is_in_class(&mut self, x: Operand, classes: Operand) -> Result<Operand> {
        let (Some(Scalar::Float(format)), Some(classes)) = (x.held.ty.scalar(), self.b.bits(classes.value)) else {
            return unsupported("`llvm.is.fpclass` of no float, or for classes that vary");
        };
        let bits = self.bit_cast(x, Self::integers_like(x.held, format.bits())?)?;
        let magnitude = self.binary_with(Binary::And, bits, ones(format.bits() - 1))?;
        let mut holds = self.compare(Comparison::Ne, bits, bits);
        for (index, (sign, range)) in class_ranges(format).into_iter().enumerate() {
            if classes >> index & 1 == 1 {
                let (tested, start) = sign.map_or((magnitude, range.start), |sign| (bits, sign | range.start));
                let past_start = self.binary_with(Binary::Sub, tested, start)?;
                let is_within = self.compare_with(Comparison::ULt, past_start, range.end - range.start);
                holds = self.binary(Binary::Or, holds, is_within)?;
            }
        }
        Ok(holds)
    }
}

/// Signalling and quiet NaNs, and then the numbers from -∞ to ∞.
fn class_ranges(format: Format) -> Vec<(Option<u64>, std::ops::Range<u64>)> {
    let (sign, normal) = (1 << (format.bits() - 1), 1 << format.fraction_bits());
    let infinity = sign - normal;
    let magnitudes = [0..1, 1..normal, normal..infinity, infinity..infinity + 1];
    let nans = [infinity + 1..infinity + normal / 2, infinity + normal / 2..sign].map(|range| (None, range));
    let negative = magnitudes.clone().into_iter().rev().map(|range| (Some(sign), range));
    nans.into_iter().chain(negative).chain(magnitudes.map(|range| (Some(0), range))).collect()
}

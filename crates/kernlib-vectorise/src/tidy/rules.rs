//! Simpler forms of one instruction. Each holds lane by lane, and so for vectors too.

use super::{Formula, Simplifier};
use kernlib_ir::builder::{I32, I64, ones, signed, width, with_lanes_of};
use kernlib_ir::interpret::fold;
use kernlib_ir::{Binary, Build, Cast, Comparison, Op, Scalar, Type, Value};

/// How deep a sum is searched.
const MAX_DEPTH: u32 = 4;

impl Simplifier {
    /// What `formula` comes to, if that is simpler. Otherwise a constant operand may have moved to the right.
    pub(super) fn rewrite(&mut self, formula: &mut Formula) -> Option<Value> {
        use Binary::*;
        if matches!(formula.op, Op::Binary(Add | Mul | And | Or | Xor | SMin | SMax | UMin | UMax))
            && self.b.bits(formula.args[0]).is_some()
        {
            formula.args.swap(0, 1);
        }
        let ty = formula.ty;
        self.folded(formula).or_else(|| match (&formula.op, &formula.args[..]) {
            // In serial code, LLVM has more use for the promises.
            _ if !formula.flags.is_empty() => None,
            (&Op::Binary(op), &[x, y]) => {
                self.b.bits(y).and_then(|y| self.with_constant(op, x, y)).or_else(|| self.with_known_bits(op, x, y))
            }
            (&Op::Compare(test), &[x, y]) => self.compared(test, x, y, ty),
            (&Op::Cast(cast), &[x]) => self.converted(cast, x, ty),
            (Op::Select, &[condition, x, y]) => {
                self.b.bits(condition).map(|holds| if holds == 0 { y } else { x }).or((x == y).then_some(x))
            }
            (Op::Offset(_), &[pointer, index]) if self.b.bits(index) == Some(0) => {
                (self.ty(pointer) == ty).then_some(pointer)
            }
            _ => None,
        })
    }

    fn folded(&mut self, Formula { op, flags, args, ty }: &Formula) -> Option<Value> {
        let mut known = [0; 3];
        for (&arg, bits) in args.iter().zip(&mut known) {
            *bits = self.b.bits(arg)?;
        }
        let from = self.ty(*args.first()?);
        let [from, to] = [from, *ty].map(|side| side.scalar().filter(|_| from.lanes() == ty.lanes()));
        let bits = fold(op, *flags, [from?, to?], known, self.gangs.profile)?;
        (bits == 0 || !matches!(to, Some(Scalar::Pointer(_)))).then(|| self.constant(*ty, bits))
    }

    /// The operands of `value`, if it is the result of `op` on another and a constant.
    fn operands_of(&self, value: Value, op: Binary) -> Option<(Value, u64)> {
        let formula = self.formulas[value].as_ref().filter(|formula| formula.op == Op::Binary(op))?;
        Some((formula.args[0], self.b.bits(formula.args[1])?))
    }

    /// The cast that `value` is the result of, and its operand.
    fn cast_of(&self, value: Value) -> Option<(Cast, Value)> {
        match self.formulas[value].as_ref()? {
            Formula { op: Op::Cast(cast), flags, args, .. } if flags.is_empty() => Some((*cast, args[0])),
            _ => None,
        }
    }

    fn with_constant(&mut self, op: Binary, x: Value, y: u64) -> Option<Value> {
        use Binary::*;
        let (ty, log) = (self.ty(x), y.trailing_zeros().into());
        Some(match (op, y) {
            (Add | Sub | Or | Xor | Shl | SShr | UShr, 0) | (Mul | SDiv | UDiv, 1) => x,
            (And, _) if self.possible_bits(x) & !y == 0 => x,
            (Or, _) if y == ones(width(ty)) => self.constant(ty, y),
            (Sub, _) => self.binary_with(Add, x, y.wrapping_neg()),
            (Mul, _) if y.is_power_of_two() => self.binary_with(Shl, x, log),
            (UDiv, _) if y.is_power_of_two() => self.binary_with(UShr, x, log),
            (URem, _) if y.is_power_of_two() => self.binary_with(And, x, y - 1),
            (Add, _) => {
                let (inner, earlier) = self.operands_of(x, Add)?;
                self.binary_with(Add, inner, earlier.wrapping_add(y))
            }
            // LLVM does the arithmetic of an `int` in the upper half of a `size_t`, to extend it by a shift.
            (SShr, 1..=32) if ty == I64 => {
                let upper = self.upper_half(x, MAX_DEPTH)?;
                let extended = self.cast(Cast::SignExtend, upper, I64);
                self.binary_with(Shl, extended, 32 - y)
            }
            _ => return None,
        })
    }

    /// The upper half of `value`, if the lower is plainly zero.
    fn upper_half(&mut self, value: Value, depth: u32) -> Option<Value> {
        if let Some(bits) = self.b.bits(value) {
            return (bits.trailing_zeros() >= 32).then(|| self.constant(I32, bits >> 32));
        }
        let Formula { op, args, .. } = self.formulas[value].clone().filter(|_| depth > 0)?;
        let factor = match (op, args.get(1).and_then(|&arg| self.b.bits(arg))) {
            (Op::Binary(Binary::Shl), Some(count @ 32..64)) => 1 << count,
            (Op::Binary(Binary::Mul), Some(factor)) if factor.trailing_zeros() >= 32 => factor,
            (Op::Binary(op @ (Binary::Add | Binary::Sub)), _) => {
                let (x, y) = (self.upper_half(args[0], depth - 1)?, self.upper_half(args[1], depth - 1)?);
                return Some(self.binary(op, x, y));
            }
            _ => return None,
        };
        let lower = self.cast(Cast::Truncate, args[0], I32);
        Some(self.binary_with(Binary::Mul, lower, factor >> 32))
    }

    fn with_known_bits(&mut self, op: Binary, x: Value, y: Value) -> Option<Value> {
        let bits = width(self.ty(x));
        let unsigned = match op {
            // LLVM turns a sum into this where it knows that no bit is in both.
            Binary::Or if bits > 1 && self.possible_bits(x) & self.possible_bits(y) == 0 => Binary::Add,
            _ if !self.fits(x, bits) => return None,
            Binary::SShr => Binary::UShr,
            Binary::SDiv if self.fits(y, bits) && self.b.bits(y).is_some() => Binary::UDiv,
            Binary::SRem if self.fits(y, bits) && self.b.bits(y).is_some() => Binary::URem,
            _ => return None,
        };
        Some(self.binary(unsigned, x, y))
    }

    /// A register holds twice as many lanes of 32 bits, and x86 compares only signed ones in one step.
    fn compared(&mut self, test: Comparison, x: Value, y: Value, ty: Type) -> Option<Value> {
        use Comparison::*;
        let Some(Scalar::Int(bits)) = self.ty(x).scalar() else { return None };
        let (bits, is_signed) = (u32::from(bits), matches!(test, SLt | SLe | SGt | SGe));
        let exceeds = |limit| self.possible_bits(x) < limit && !(is_signed && signed(limit, bits) < 0);
        if self.b.bits(y).is_some_and(exceeds) {
            return Some(self.constant(ty, matches!(test, Ne | SLt | SLe | ULt | ULe).into()));
        }
        let extends =
            |value, cast| self.cast_of(value).is_some_and(|(by, from)| by == cast && width(self.ty(from)) <= 32);
        let both_are = |cast| [x, y].into_iter().all(|value| self.fits(value, 32) || extends(value, cast));
        if bits == 64 && (both_are(Cast::SignExtend) || !is_signed && both_are(Cast::ZeroExtend)) {
            let [x, y] = [x, y].map(|value| self.cast(Cast::Truncate, value, with_lanes_of(ty, Scalar::Int(32))));
            return Some(self.compare(test, x, y));
        }
        let (_, signed) = [(ULt, SLt), (ULe, SLe), (UGt, SGt), (UGe, SGe)].into_iter().find(|it| it.0 == test)?;
        (self.fits(x, bits) && self.fits(y, bits)).then(|| self.compare(signed, x, y))
    }

    fn converted(&mut self, cast: Cast, x: Value, ty: Type) -> Option<Value> {
        use Cast::*;
        let bits = width(self.ty(x));
        Some(match (cast, self.cast_of(x)) {
            _ if self.ty(x) == ty => x,
            (SignExtend, _) if self.fits(x, bits) => self.cast(ZeroExtend, x, ty),
            (UnsignedToFloat, _) if self.fits(x, bits) => self.cast(SignedToFloat, x, ty),
            (SignedToFloat, _) if bits == 64 && self.fits(x, 32) => {
                let narrow = self.cast(Truncate, x, with_lanes_of(ty, Scalar::Int(32)));
                self.cast(SignedToFloat, narrow, ty)
            }
            (Bits | Truncate | ZeroExtend | SignExtend, Some((earlier, from))) if earlier == cast => {
                self.cast(cast, from, ty)
            }
            (Truncate, Some((extension @ (ZeroExtend | SignExtend), from))) => self.resize_by(extension, from, ty),
            (Truncate, None) => self.narrowed(x, ty)?,
            (ZeroExtend, Some((Truncate, from))) if self.possible_bits(from) <= ones(bits) => self.resize(from, ty),
            _ => return None,
        })
    }

    /// The lower bits of `value` as a `ty`, if it is computed from operands that are no wider.
    fn narrowed(&mut self, value: Value, ty: Type) -> Option<Value> {
        use Binary::*;
        let (bits, upper_half) = (width(ty), self.operands_of(value, UShr).filter(|it| it.1 == width(ty).into()));
        let Formula { op, args, .. } = self.formulas[upper_half.map_or(value, |(whole, _)| whole)].clone()?;
        let is_narrow = |&arg: &Value| {
            self.b.bits(arg).is_some()
                || self.cast_of(arg).is_some_and(|(by, from)| {
                    matches!(by, Cast::ZeroExtend | Cast::SignExtend) && width(self.ty(from)) <= bits
                })
        };
        let op = match (op, upper_half) {
            _ if bits < 8 || !args.iter().all(is_narrow) => return None,
            (Op::Binary(op @ (Add | Sub | Mul | And | Or | Xor)), None) => op,
            (Op::Binary(Mul), Some(_)) if args.iter().all(|&arg| self.possible_bits(arg) <= ones(bits)) => UMulHigh,
            _ => return None,
        };
        let [x, y] = [args[0], args[1]].map(|arg| self.cast(Cast::Truncate, arg, ty));
        Some(self.binary(op, x, y))
    }
}

//! Arithmetic, comparisons and casts on integers of any width.

use super::{Code, Operand};
use crate::read::error::{Result, ensure, unsupported};
use crate::read::types::{Exact, Held};
use kernlib_ir::builder::{I64, ones, width};
use kernlib_ir::{Binary, Build, Cast, Comparison, Flags, Op, Scalar, Value};

impl Code<'_, '_> {
    /// The unsigned `number` in each lane of a `held`.
    pub(super) fn number(&mut self, held: Held, number: u64) -> Operand {
        if held.is_wide() {
            let word = self.b.constant(I64, number);
            return self.join_words(&[word], held);
        }
        Operand { value: self.b.constant(held.ty, number & ones(held.bits())), held }
    }

    /// `x` with zeros in its spare bits.
    pub(super) fn trimmed(&mut self, x: Operand) -> Operand {
        let Exact::Narrow(bits) = x.held.exact else { return x };
        Operand { value: self.b.binary_with(Binary::And, x.value, ones(bits)), ..x }
    }

    /// `x` with its sign in its spare bits.
    fn sign_filled(&mut self, x: Operand) -> Value {
        let Exact::Narrow(bits) = x.held.exact else { return x.value };
        let spare = u64::from(width(x.held.ty) - bits);
        let raised = self.b.binary_with(Binary::Shl, x.value, spare);
        self.b.binary_with(Binary::SShr, raised, spare)
    }

    /// One of LLVM's instructions, or a minimum or maximum.
    pub(super) fn binary(&mut self, op: Binary, x: Operand, y: Operand) -> Result<Operand> {
        use Binary::*;
        if x.held.is_wide() {
            return self.wide_binary(op, x, y);
        }
        let first = if matches!(op, SDiv | SRem | SMin | SMax | SShr) { self.sign_filled(x) } else { x.value };
        let second = if matches!(op, SDiv | SRem | SMin | SMax) { self.sign_filled(y) } else { y.value };
        let flags = if matches!(op, Shl | UShr | SShr) { Flags::IN_RANGE } else { Flags::empty() };
        let result = Operand { value: self.b.flagged(Op::Binary(op), flags, &[first, second], x.held.ty), ..x };
        Ok(if matches!(op, And | Or | Xor | UDiv | URem | UShr | UMin | UMax) { result } else { self.trimmed(result) })
    }

    pub(super) fn binary_with(&mut self, op: Binary, x: Operand, number: u64) -> Result<Operand> {
        let y = self.number(x.held, number);
        self.binary(op, x, y)
    }

    /// Compares floats and pointers too.
    pub(super) fn compare(&mut self, test: Comparison, x: Operand, y: Operand) -> Operand {
        use Comparison::*;
        let value = match test {
            _ if x.held.is_wide() => self.wide_compare(test, x, y),
            SLt | SLe | SGt | SGe => {
                let (x, y) = (self.sign_filled(x), self.sign_filled(y));
                self.b.compare(test, x, y)
            }
            _ => self.b.compare(test, x.value, y.value),
        };
        Operand { value, held: self.b.ty(value).into() }
    }

    pub(super) fn compare_with(&mut self, test: Comparison, x: Operand, number: u64) -> Operand {
        let y = self.number(x.held, number);
        self.compare(test, x, y)
    }

    /// The integer `x` at another width.
    pub(super) fn resize(&mut self, x: Operand, to: Held, is_signed: bool) -> Result<Operand> {
        let is_integer = |held: Held| matches!(held.ty.scalar(), Some(Scalar::Int(_)));
        ensure(is_integer(x.held) && is_integer(to) && x.held.lanes() == to.lanes(), "a cast has other types")?;
        if x.held.is_wide() || to.is_wide() {
            let words = self.words(x, to.bits().div_ceil(64) as usize, is_signed);
            return Ok(self.join_words(&words, to));
        }
        let keeps_sign = is_signed && to.bits() > x.held.bits();
        let filled = if keeps_sign { self.sign_filled(x) } else { x.value };
        let value = match self.b.bits(filled) {
            Some(bits) if !keeps_sign => self.b.constant(to.ty, bits),
            _ if keeps_sign => self.b.cast(Cast::SignExtend, filled, to.ty),
            _ => self.b.resize(filled, to.ty),
        };
        Ok(self.trimmed(Operand { value, held: to }))
    }

    pub(super) fn cast(&mut self, cast: Cast, x: Operand, to: Held) -> Result<Operand> {
        use Cast::*;
        let long = |held: Held| Held::from(I64).with_lanes(held.lanes());
        match cast {
            Bits => self.bit_cast(x, to),
            Truncate | ZeroExtend | SignExtend => self.resize(x, to, cast == SignExtend),
            FloatToSigned | FloatToUnsigned | SignedToFloat | UnsignedToFloat if x.held.is_wide() || to.is_wide() => {
                unsupported("a conversion between a float and an integer of over 64 bits")
            }
            FloatToSigned | FloatToUnsigned | PointerToInt if to.exact != Exact::Same || to.bits() == 1 => {
                let whole = self.cast(cast, x, long(to)?)?;
                self.resize(whole, to, false)
            }
            SignedToFloat | UnsignedToFloat | IntToPointer if x.held.exact != Exact::Same => {
                let whole = self.resize(x, long(x.held)?, cast == SignedToFloat)?;
                self.cast(cast, whole, to)
            }
            FloatToSigned | FloatToUnsigned => Ok(self.emit(Op::Cast(cast), Flags::IN_RANGE, &[x], to)),
            _ => Ok(self.emit(Op::Cast(cast), Flags::empty(), &[x], to)),
        }
    }

    /// The scalar `x` as `count` words of 64 bits, the lowest first.
    pub(super) fn words(&mut self, x: Operand, count: usize, is_signed: bool) -> Vec<Value> {
        let mut pieces = self.pieces(x);
        let mut filler = self.b.constant(I64, 0);
        if let Some(top) = pieces.last_mut().filter(|_| is_signed) {
            let spare = u64::from(64 - top.bits);
            let raised = self.b.binary_with(Binary::Shl, top.value, spare);
            top.value = self.b.binary_with(Binary::SShr, raised, spare);
            filler = self.b.binary_with(Binary::SShr, raised, 63);
        }
        pieces.iter().map(|piece| piece.value).chain(std::iter::repeat(filler)).take(count).collect()
    }

    pub(super) fn join_words(&mut self, words: &[Value], held: Held) -> Operand {
        let pieces: Vec<_> = words.iter().map(|&value| super::bits::Piece { value, bits: 64 }).collect();
        self.assemble(&pieces, held)
    }

    /// An integer type with the lanes of `like`.
    pub(super) fn integers_like(like: Held, bits: u32) -> Result<Held> {
        Held::int(bits).with_lanes(like.lanes())
    }
}

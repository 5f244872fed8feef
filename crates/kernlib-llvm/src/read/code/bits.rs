//! The bits of a value as one string, which is what LLVM casts and stores. The IR has gaps between odd lanes.

use super::{Code, Operand};
use crate::read::error::{Result, ensure};
use crate::read::types::{Exact, Held};
use kernlib_ir::builder::{I32, I64, ones, width};
use kernlib_ir::{Binary, Build, Cast, Constant, Flags, Op, Scalar, Type, Value};

/// Some of those bits, at the low end of a 64-bit integer whose others are zero.
#[derive(Clone, Copy)]
pub struct Piece {
    pub value: Value,
    pub bits: u32,
}

/// Whether LLVM packs the bits of `held` more tightly than the IR does.
pub fn is_packed(held: Held) -> bool {
    matches!(held.exact, Exact::Narrow(_) | Exact::Wide(_)) || matches!(held.ty, Type::Vector(Scalar::BOOL, _))
}

/// The bits that count in each of the IR's lanes.
fn lane_widths(held: Held) -> impl Iterator<Item = u32> {
    let width = move |lane: u32| if held.is_wide() { (held.bits() - 64 * lane).min(64) } else { held.bits() };
    (0..held.ty.lanes().into()).map(width)
}

impl Code<'_, '_> {
    pub(super) fn bit_cast(&mut self, x: Operand, to: Held) -> Result<Operand> {
        if x.held == to {
            return Ok(x);
        }
        if !is_packed(x.held) && !is_packed(to) {
            return Ok(self.emit(Op::Cast(Cast::Bits), Flags::empty(), &[x], to));
        }
        let size = |held| lane_widths(held).sum::<u32>();
        ensure(size(x.held) == size(to), "a cast of bits changes their number")?;
        let pieces = self.pieces(x);
        Ok(self.assemble(&pieces, to))
    }

    /// Those of `x`, the lowest first.
    pub(super) fn pieces(&mut self, x: Operand) -> Vec<Piece> {
        let piece = |(index, bits)| {
            let lane = self.lane(x.value, index);
            let lane = self.b.cast(Cast::Bits, lane, Type::int(width(x.held.ty) as u16));
            Piece { value: self.b.resize(lane, I64), bits }
        };
        (0..).zip(lane_widths(x.held)).map(piece).collect()
    }

    /// The value whose bits are the first of `pieces`, or zeros where those end.
    pub(super) fn assemble(&mut self, pieces: &[Piece], held: Held) -> Operand {
        let (words, lane) = (self.regroup(pieces, lane_widths(held)), held.ty.scalar().map_or(held.ty, Type::from));
        let mut value = self.b.body.values.constant(held.ty, Constant::Bits(0));
        for (index, word) in (0..).zip(words) {
            let word = self.b.resize(word, Type::int(width(lane) as u16));
            let (word, index) = (self.b.cast(Cast::Bits, word, lane), self.b.constant(I32, index));
            value = if held.ty == lane { word } else { self.b.op(Op::InsertLane, &[value, word, index], held.ty) };
        }
        Operand { value, held }
    }

    /// The bits of `pieces` again, in pieces of these `widths`.
    pub(super) fn regroup(&mut self, pieces: &[Piece], widths: impl Iterator<Item = u32>) -> Vec<Value> {
        let (mut pieces, mut used, b) = (pieces.iter().peekable(), 0, &mut self.b);
        let next = |bits| {
            let (mut word, mut filled) = (None, 0);
            while let Some(piece) = pieces.peek().filter(|_| filled < bits) {
                let taken = (piece.bits - used).min(bits - filled);
                let steps = [
                    (used > 0, Binary::UShr, used.into()),
                    (used + taken < piece.bits, Binary::And, ones(taken)),
                    (filled > 0, Binary::Shl, filled.into()),
                ];
                let needed = steps.into_iter().filter(|&(is_needed, ..)| is_needed);
                let part = needed.fold(piece.value, |part, (_, op, bits)| b.binary_with(op, part, bits));
                word = Some(word.map_or(part, |lower| b.binary(Binary::Or, lower, part)));
                (filled, used) = (filled + taken, (used + taken) % piece.bits);
                pieces.next_if(|_| used == 0);
            }
            word.unwrap_or_else(|| b.constant(I64, 0))
        };
        widths.map(next).collect()
    }

    /// One of the IR's lanes of `x`, which may be a scalar.
    pub(super) fn lane(&mut self, x: Value, index: u64) -> Value {
        let Type::Vector(lane, _) = self.b.ty(x) else { return x };
        let index = self.b.constant(I32, index);
        self.b.op(Op::ExtractLane, &[x, index], lane.into())
    }
}

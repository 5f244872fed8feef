//! The small steps from which every writer of instructions makes its code.

use super::{I32, ones, width, with_lanes_of};
use crate::{Binary, Cast, Comparison, Constant, Op, Scalar, Type};

/// Something that instructions are added to. It says how to add one, and gets the rest.
///
/// A [`Builder`](crate::Builder) adds them as they are. Others rewrite each for a machine, or note its source.
/// None of this checks types: the verifier does, when the function is whole.
pub trait Build {
    /// A [`Value`](crate::Value), with whatever else the writer keeps beside one.
    type Operand: Copy;

    /// The type of `x`.
    fn ty(&self, x: Self::Operand) -> Type;

    /// Any constant.
    fn literal(&mut self, ty: Type, constant: Constant) -> Self::Operand;

    /// Adds an instruction with one result.
    fn op(&mut self, op: Op, args: &[Self::Operand], ty: Type) -> Self::Operand;

    /// As many of `bits` as fit, in each lane.
    fn constant(&mut self, ty: Type, bits: u64) -> Self::Operand {
        self.literal(ty, Constant::Bits(bits & ones(width(ty))))
    }

    /// A 32-bit constant.
    fn int(&mut self, number: u32) -> Self::Operand {
        self.constant(I32, number.into())
    }

    /// `x op y`.
    fn binary(&mut self, op: Binary, x: Self::Operand, y: Self::Operand) -> Self::Operand {
        self.op(Op::Binary(op), &[x, y], self.ty(x))
    }

    /// `x op` a constant.
    fn binary_with(&mut self, op: Binary, x: Self::Operand, bits: u64) -> Self::Operand {
        let y = self.constant(self.ty(x), bits);
        self.binary(op, x, y)
    }

    /// A truth value for each lane.
    fn compare(&mut self, comparison: Comparison, x: Self::Operand, y: Self::Operand) -> Self::Operand {
        self.op(Op::Compare(comparison), &[x, y], with_lanes_of(self.ty(x), Scalar::BOOL))
    }

    /// Compares `x` with a constant.
    fn compare_with(&mut self, comparison: Comparison, x: Self::Operand, bits: u64) -> Self::Operand {
        let y = self.constant(self.ty(x), bits);
        self.compare(comparison, x, y)
    }

    /// `x` where `condition` holds, else `y`.
    fn select(&mut self, condition: Self::Operand, x: Self::Operand, y: Self::Operand) -> Self::Operand {
        self.op(Op::Select, &[condition, x, y], self.ty(x))
    }

    /// `x` as a `ty`.
    fn cast(&mut self, cast: Cast, x: Self::Operand, ty: Type) -> Self::Operand {
        self.op(Op::Cast(cast), &[x], ty)
    }

    /// An unsigned integer at the width of `ty`.
    fn resize(&mut self, x: Self::Operand, ty: Type) -> Self::Operand {
        self.resize_by(Cast::ZeroExtend, x, ty)
    }

    /// An integer at the width of `ty`, which `extension` gives it if that is more.
    fn resize_by(&mut self, extension: Cast, x: Self::Operand, ty: Type) -> Self::Operand {
        match self.ty(x) {
            from if from.scalar() == ty.scalar() => x,
            from => self.cast(if width(from) < width(ty) { extension } else { Cast::Truncate }, x, ty),
        }
    }

    /// The address `index` elements after `pointer`.
    fn offset(&mut self, pointer: Self::Operand, element: Type, index: Self::Operand) -> Self::Operand {
        self.op(Op::Offset(element), &[pointer, index], self.ty(pointer))
    }

    /// One lane of `vector`.
    fn lane(&mut self, vector: Self::Operand, index: u32) -> Self::Operand {
        let (index, ty) = (self.int(index), self.ty(vector));
        self.op(Op::ExtractLane, &[vector, index], ty.scalar().map_or(ty, Type::from))
    }

    /// The lanes of a vector, or a scalar itself.
    fn lanes(&mut self, x: Self::Operand) -> Vec<Self::Operand> {
        match self.ty(x) {
            Type::Vector(_, count) => (0..count.into()).map(|index| self.lane(x, index)).collect(),
            _ => vec![x],
        }
    }

    /// The vector or aggregate `whole`, with `member` at `index`.
    fn insert(&mut self, whole: Self::Operand, index: u32, member: Self::Operand) -> Self::Operand {
        let ty = self.ty(whole);
        if let Type::Aggregate(_) = ty {
            return self.op(Op::InsertField([index].into()), &[whole, member], ty);
        }
        let index = self.int(index);
        self.op(Op::InsertLane, &[whole, member, index], ty)
    }

    /// The value of type `ty` with these `members`. A scalar is its one member.
    fn assemble(&mut self, ty: Type, members: &[Self::Operand]) -> Self::Operand {
        if let (Type::Scalar(_), &[only]) = (ty, members) {
            return only;
        }
        let empty = self.literal(ty, Constant::Poison);
        (0..).zip(members).fold(empty, |whole, (index, &member)| self.insert(whole, index, member))
    }
}

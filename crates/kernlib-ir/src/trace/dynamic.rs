//! Symbolic values of any type: vectors, pointers and memory.

use super::recorder::with_recorder;
use super::{Int, Kind, Val, emit};
use crate::{AddressSpace, Cast, Constant, Flags, Op, Scalar, Type, Value};
use std::marker::PhantomData;

/// A symbolic value whose type is known only while tracing.
#[derive(Clone, Copy, Debug)]
pub struct Dyn {
    pub(super) value: Value,
    pub(super) ty: Type,
}

impl Dyn {
    /// The constant with `bits` in each lane.
    pub fn constant(ty: Type, bits: u64) -> Self {
        Self::of(ty, Constant::Bits(bits))
    }

    /// Any constant.
    pub fn of(ty: Type, constant: Constant) -> Self {
        Self { value: with_recorder(|recorder| recorder.values.constant(ty, constant)), ty }
    }

    /// The result, of type `ty`, of `op`.
    pub fn apply(op: Op, args: &[Self], ty: Type) -> Self {
        emit(op, Flags::empty(), args, &[ty])[0]
    }

    /// The vector of `lanes`, or the only one of them.
    pub fn from_lanes(lanes: &[Self]) -> Self {
        if let [only] = lanes {
            return *only;
        }
        let ty = Type::of(lanes[0].scalar(), lanes.len() as u16);
        (0..).zip(lanes).fold(Self::of(ty, Constant::Undefined), |vector, (index, &lane)| {
            Self::apply(Op::InsertLane, &[vector, lane, Self::constant(u32::TYPE, index)], ty)
        })
    }

    /// The address of private memory for one value of type `element`.
    pub fn allocate(element: Type, align: u32) -> Self {
        let one = Self::constant(u32::TYPE, 1);
        Self::apply(Op::Allocate { element, align }, &[one], Type::pointer(AddressSpace::Private))
    }

    /// The type.
    pub fn ty(self) -> Type {
        self.ty
    }

    /// The type of each lane.
    pub fn scalar(self) -> Scalar {
        self.ty.scalar().expect("an aggregate has no lanes")
    }

    /// The same value for Rust to check. Panics unless its type is `T`.
    pub fn typed<T: Kind>(self) -> Val<T> {
        assert_eq!(self.ty, T::TYPE, "a symbolic value is read as another type");
        Val(self.value, PhantomData)
    }

    /// The bits in each lane, if this is such a constant.
    pub fn constant_bits(self) -> Option<u64> {
        with_recorder(|recorder| recorder.values.bits(self.value))
    }

    /// The same bits as a value of type `ty`.
    pub fn reinterpret(self, ty: Type) -> Self {
        if ty == self.ty { self } else { Self::apply(Op::Cast(Cast::Bits), &[self], ty) }
    }

    /// The lane of a vector at `index`, which is in range.
    pub fn lane<I: Int>(self, index: Val<I>) -> Self {
        Self::apply(Op::ExtractLane, &[self, index.erase()], self.scalar().into())
    }

    /// The lanes of a vector, or a scalar alone.
    pub fn lanes(self) -> Vec<Self> {
        match self.ty {
            Type::Vector(_, lanes) => (0..lanes.into()).map(|index| self.lane(Val::<u32>::with_bits(index))).collect(),
            _ => vec![self],
        }
    }

    /// The vector of these lanes of `self` followed by `other`.
    pub fn shuffle(self, other: Self, lanes: impl IntoIterator<Item = u32>) -> Self {
        let lanes: Box<[Option<u32>]> = lanes.into_iter().map(Some).collect();
        let ty = Type::Vector(self.scalar(), lanes.len() as u16);
        Self::apply(Op::Shuffle(lanes), &[self, other], ty)
    }

    /// This pointer moved by `count` values of type `element`.
    pub fn offset(self, element: Type, count: Self) -> Self {
        emit(Op::Offset(element), Flags::IN_RANGE, &[self, count], &[self.ty])[0]
    }

    /// The value of type `ty` that this points to.
    pub fn load(self, ty: Type, align: u32) -> Self {
        Self::apply(Op::Load { align }, &[self], ty)
    }

    /// Writes `value` where this points.
    pub fn store(self, value: Self, align: u32) {
        emit(Op::Store { align }, Flags::empty(), &[self, value], &[]);
    }
}

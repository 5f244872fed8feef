//! Symbolic scalars, and the operations that all numbers share.

use super::{Dyn, Float, Int, Kind, Number, emit};
use crate::{Binary, Cast, Comparison, Flags, Op, Primitive, Relations, Table, Unary, Value};
use std::{marker::PhantomData, ops, sync::Arc};

/// A symbolic scalar of type `T`. Its operators record instructions, and take a plain number as either operand.
#[derive(Clone, Copy, Debug)]
pub struct Val<T>(pub(super) Value, pub(super) PhantomData<T>);

/// A `Val<T>`, or a plain number that becomes a constant one: `f64` for every float type, `i64` for every integer.
pub trait Operand<T: Kind>: Copy {
    /// The symbolic value.
    fn val(self) -> Val<T>;
}

impl<T: Kind> Operand<T> for Val<T> {
    fn val(self) -> Self {
        self
    }
}

impl<F: Float> Operand<F> for f64 {
    fn val(self) -> Val<F> {
        Val::with_bits(F::bits_of(self))
    }
}

impl<I: Int> Operand<I> for i64 {
    fn val(self) -> Val<I> {
        Val::with_bits(self)
    }
}

impl Operand<bool> for bool {
    fn val(self) -> Val<bool> {
        Val::with_bits(self.into())
    }
}

impl<T: Kind> Val<T> {
    /// A constant.
    pub fn new(value: impl Operand<T>) -> Self {
        value.val()
    }

    /// The constant with the low bits of `bits`.
    pub fn with_bits(bits: i64) -> Self {
        Dyn::constant(T::TYPE, bits as u64 & (u64::MAX >> (64 - T::WIDTH))).typed()
    }

    /// The same value, with its type known only while tracing.
    pub fn erase(self) -> Dyn {
        Dyn { value: self.0, ty: T::TYPE }
    }

    /// The result of `op`.
    pub fn apply(op: Op, args: &[Dyn]) -> Self {
        Dyn::apply(op, args, T::TYPE).typed()
    }

    /// The value as a `U`, as with Rust's `as`: integers wrap, and a float saturates on its way to an integer.
    /// A truth value becomes 0 or 1.
    pub fn cast<U: Number>(self) -> Val<U> {
        self.convert(Flags::empty())
    }

    pub(super) fn convert<U: Number>(self, flags: Flags) -> Val<U> {
        match conversion(T::PRIMITIVE, U::PRIMITIVE) {
            Some(cast) => emit(Op::Cast(cast), flags, &[self.erase()], &[U::TYPE])[0].typed(),
            None => self.erase().typed(),
        }
    }

    pub(super) fn unary(self, op: Unary) -> Self {
        Self::apply(Op::Unary(op), &[self.erase()])
    }

    pub(super) fn binary(self, op: Binary, other: impl Operand<T>) -> Self {
        Self::apply(Op::Binary(op), &[self.erase(), other.val().erase()])
    }
}

fn conversion(from: Primitive, to: Primitive) -> Option<Cast> {
    let widens = to.bits() > from.bits();
    Some(match (from.format().is_some(), to.format().is_some()) {
        _ if from.scalar() == to.scalar() => return None,
        (true, true) if widens => Cast::FloatWiden,
        (true, true) => Cast::FloatNarrow,
        (true, false) if to.is_signed() => Cast::FloatToSigned,
        (true, false) => Cast::FloatToUnsigned,
        (false, true) if from.is_signed() => Cast::SignedToFloat,
        (false, true) => Cast::UnsignedToFloat,
        (false, false) if !widens => Cast::Truncate,
        (false, false) if from.is_signed() => Cast::SignExtend,
        (false, false) => Cast::ZeroExtend,
    })
}

/// The one of three that suits `T`.
pub(super) fn by_class<T: Number, C>(signed: C, unsigned: C, float: C) -> C {
    match T::PRIMITIVE.format() {
        Some(_) => float,
        None if T::PRIMITIVE.is_signed() => signed,
        None => unsigned,
    }
}

impl Val<bool> {
    /// `if_true` where this holds, else `if_false`.
    pub fn select<T: Kind>(self, if_true: impl Operand<T>, if_false: impl Operand<T>) -> Val<T> {
        super::select(self, if_true.val(), if_false.val())
    }
}

impl<T: Number> Val<T> {
    /// The entry of `table` at `index` modulo its length, which is a power of two.
    pub fn lookup<I: Int>(table: &[impl Operand<T>], index: Val<I>) -> Self {
        let bits = |entry: Self| entry.erase().constant_bits().expect("a table holds constants");
        let entries = table.iter().map(|entry| bits(entry.val())).collect();
        Self::apply(Op::Lookup(Arc::new(Table { element: T::PRIMITIVE.scalar(), entries })), &[index.erase()])
    }

    /// The same bits as a `U`, which has the same width.
    pub fn reinterpret<U: Number>(self) -> Val<U> {
        self.erase().reinterpret(U::TYPE).typed()
    }

    /// The bits as an unsigned integer.
    pub fn bits(self) -> Val<T::Unsigned> {
        self.reinterpret()
    }

    /// The bits as a signed integer.
    pub fn signed_bits(self) -> Val<T::Signed> {
        self.reinterpret()
    }

    /// The lesser; see [`Binary::FMin`] for floats.
    pub fn min(self, other: impl Operand<T>) -> Self {
        self.binary(by_class::<T, _>(Binary::SMin, Binary::UMin, Binary::FMin), other)
    }

    /// The greater; see [`Binary::FMin`] for floats.
    pub fn max(self, other: impl Operand<T>) -> Self {
        self.binary(by_class::<T, _>(Binary::SMax, Binary::UMax, Binary::FMax), other)
    }

    /// The nearest value from `low` to `high`. A NaN is not kept.
    pub fn clamp(self, low: impl Operand<T>, high: impl Operand<T>) -> Self {
        self.max(low).min(high)
    }

    /// `==`: false beside a NaN.
    pub fn equals(self, other: impl Operand<T>) -> Val<bool> {
        self.compare(Comparison::Eq, Comparison::Eq, Relations::EQUAL, other)
    }

    /// `!=`: true beside a NaN.
    pub fn differs(self, other: impl Operand<T>) -> Val<bool> {
        self.compare(Comparison::Ne, Comparison::Ne, !Relations::EQUAL, other)
    }

    /// `<`: false beside a NaN.
    pub fn below(self, other: impl Operand<T>) -> Val<bool> {
        self.compare(Comparison::SLt, Comparison::ULt, Relations::LESS, other)
    }

    /// `<=`: false beside a NaN.
    pub fn at_most(self, other: impl Operand<T>) -> Val<bool> {
        self.compare(Comparison::SLe, Comparison::ULe, Relations::LESS | Relations::EQUAL, other)
    }

    /// `>`: false beside a NaN.
    pub fn above(self, other: impl Operand<T>) -> Val<bool> {
        self.compare(Comparison::SGt, Comparison::UGt, Relations::GREATER, other)
    }

    /// `>=`: false beside a NaN.
    pub fn at_least(self, other: impl Operand<T>) -> Val<bool> {
        self.compare(Comparison::SGe, Comparison::UGe, Relations::GREATER | Relations::EQUAL, other)
    }

    fn compare(self, signed: Comparison, unsigned: Comparison, float: Relations, other: impl Operand<T>) -> Val<bool> {
        let comparison = by_class::<T, _>(signed, unsigned, Comparison::Float(float));
        Val::apply(Op::Compare(comparison), &[self.erase(), other.val().erase()])
    }
}

impl<T: Number> ops::Neg for Val<T> {
    type Output = Self;

    fn neg(self) -> Self {
        if T::PRIMITIVE.format().is_some() { self.unary(Unary::FNeg) } else { Self::with_bits(0) - self }
    }
}

macro_rules! arithmetic {
    ($($operator:ident $method:ident: $signed:ident $unsigned:ident $float:ident;)+) => {$(
        impl<T: Number, R: Operand<T>> ops::$operator<R> for Val<T> {
            type Output = Self;

            fn $method(self, other: R) -> Self {
                self.binary(by_class::<T, _>(Binary::$signed, Binary::$unsigned, Binary::$float), other)
            }
        }

        impl<F: Float> ops::$operator<Val<F>> for f64 {
            type Output = Val<F>;

            fn $method(self, other: Val<F>) -> Val<F> {
                ops::$operator::$method(Val::<F>::new(self), other)
            }
        }

        impl<I: Int> ops::$operator<Val<I>> for i64 {
            type Output = Val<I>;

            fn $method(self, other: Val<I>) -> Val<I> {
                ops::$operator::$method(Val::<I>::new(self), other)
            }
        }
    )+};
}

arithmetic! {
    Add add: Add Add FAdd;
    Sub sub: Sub Sub FSub;
    Mul mul: Mul Mul FMul;
    Div div: SDiv UDiv FDiv;
    Rem rem: SRem URem FRem;
}

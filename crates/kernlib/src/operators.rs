//! The operators of [`Vector`].

use crate::element::Kind;
use crate::register::{Bitwise, Register};
use crate::vector::by_kind;
use crate::{Element, F16, Integer, Isa, Operand, Vector};
use core::ops;

/// Each row is an operator, the class of elements that has it, and what it does to two registers.
macro_rules! operators {
    ($($operator:ident $method:ident, $assign:ident $assign_method:ident for $class:ident: |$x:ident, $y:ident| $op:expr;)+) => {$(
        impl<T: $class, S: Isa, Other: Operand<T, S>> ops::$operator<Other> for Vector<T, S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: Other) -> Self {
                let ($x, $y) = self.beside(other);
                self.with(T::wrap($op))
            }
        }

        impl<T: $class, S: Isa, Other: Operand<T, S>> ops::$assign<Other> for Vector<T, S> {
            #[inline(always)]
            fn $assign_method(&mut self, other: Other) {
                *self = ops::$operator::$method(*self, other);
            }
        }

        operators!(@number_first $operator $method $class);
    )+};
    (@number_first $operator:ident $method:ident Element) => {
        operators!(@number_first $operator $method Integer);
        operators!(@number_first $operator $method: F16 f32 f64);
    };
    (@number_first $operator:ident $method:ident Integer) => {
        operators!(@number_first $operator $method: i8 u8 i16 u16 i32 u32 i64 u64);
    };
    (@number_first $operator:ident $method:ident: $($ty:ty)+) => {$(
        impl<S: Isa> ops::$operator<Vector<$ty, S>> for $ty {
            type Output = Vector<$ty, S>;

            #[inline(always)]
            fn $method(self, other: Vector<$ty, S>) -> Vector<$ty, S> {
                ops::$operator::$method(Vector::splat(other.isa, self), other)
            }
        }
    )+};
}

operators! {
    Add add, AddAssign add_assign for Element:
        |x, y| by_kind!(T: Register::add(x, y), Register::add(x, y), Register::fadd(x, y));
    Sub sub, SubAssign sub_assign for Element:
        |x, y| by_kind!(T: Register::sub(x, y), Register::sub(x, y), Register::fsub(x, y));
    Mul mul, MulAssign mul_assign for Element:
        |x, y| by_kind!(T: Register::mul(x, y), Register::mul(x, y), Register::fmul(x, y));
    Div div, DivAssign div_assign for Element:
        |x, y| by_kind!(T: Register::sdiv(x, y), Register::udiv(x, y), Register::fdiv(x, y));
    Rem rem, RemAssign rem_assign for Integer:
        |x, y| if T::KIND == Kind::Signed { Register::srem(x, y) } else { Register::urem(x, y) };
    BitAnd bitand, BitAndAssign bitand_assign for Integer: |x, y| Bitwise::and(x, y);
    BitOr bitor, BitOrAssign bitor_assign for Integer: |x, y| Bitwise::or(x, y);
    BitXor bitxor, BitXorAssign bitxor_assign for Integer: |x, y| Bitwise::xor(x, y);
    Shl shl, ShlAssign shl_assign for Integer: |x, y| Register::shl(x, shift_count::<T, _>(y));
    Shr shr, ShrAssign shr_assign for Integer: |x, y| {
        let count = shift_count::<T, _>(y);
        if T::KIND == Kind::Signed { Register::sshr(x, count) } else { Register::ushr(x, count) }
    };
}

#[inline(always)]
fn shift_count<T: Integer, R: Register>(count: R) -> R {
    R::and(count, count.constant((T::BITS - 1).into()))
}

impl<T: Element, S: Isa> ops::Neg for Vector<T, S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        let zero = Self::splat(self.isa, T::default());
        by_kind!(T: zero - self, zero - self, self.with(Register::fneg(self.register)))
    }
}

impl<T: Integer, S: Isa> ops::Not for Vector<T, S> {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        self.with(T::wrap(Bitwise::not(self.register)))
    }
}

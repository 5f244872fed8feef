//! A number per lane.

use crate::element::{Held, Kind, Lane, MaskOf, RegisterOf};
use crate::register::{Bitwise, Moves, Register};
use crate::{Element, Float, Isa, Mask};
use core::fmt;

/// A `T` for each of the [lanes](Isa::LANES) of `S`.
///
/// Operators act on each lane, and take a plain `T` on either side. Integers wrap, dividing one by zero gives zero, and
/// a shift's count is taken modulo the width. Floats round once per operation: only [`mul_add`](Self::mul_add) fuses.
///
/// Use vectors inside [`simd!`](crate::simd), which turns their instructions on.
#[derive(Clone, Copy)]
pub struct Vector<T: Element, S: Isa> {
    pub(crate) isa: S,
    pub(crate) register: RegisterOf<T, S>,
}

/// A [`Vector`], or a plain number that stands for itself in every lane.
pub trait Operand<T: Element, S: Isa>: Copy {
    /// The vector.
    fn vector(self, isa: S) -> Vector<T, S>;
}

impl<T: Element, S: Isa> Operand<T, S> for Vector<T, S> {
    #[inline(always)]
    fn vector(self, _: S) -> Self {
        self
    }
}

impl<T: Element, S: Isa> Operand<T, S> for T {
    #[inline(always)]
    fn vector(self, isa: S) -> Vector<T, S> {
        Vector::splat(isa, self)
    }
}

/// The one of three expressions that suits the element type `$ty`. The other two are not compiled.
macro_rules! by_kind {
    ($ty:ty: $signed:expr, $unsigned:expr, $float:expr) => {
        if const { matches!(<$ty>::KIND, Kind::Signed) } {
            $signed
        } else if const { matches!(<$ty>::KIND, Kind::Unsigned) } {
            $unsigned
        } else {
            $float
        }
    };
}
pub(crate) use by_kind;

impl<T: Element, S: Isa> Vector<T, S> {
    /// The vector with `value` in every lane.
    #[inline(always)]
    pub fn splat(isa: S, value: T) -> Self {
        Self { isa, register: Register::splat(isa.base(), value.to_lane().into()) }
    }

    /// The vector with `lane(i)` in lane `i`.
    #[inline(always)]
    pub fn from_fn(isa: S, mut lane: impl FnMut(usize) -> T) -> Self {
        Self { isa, register: Register::from_fn(isa.base(), |index| lane(index).to_lane()) }
    }

    /// The first [`LANES`](Isa::LANES) elements of `slice`. For whole slices of any length, see [`Isa::map`].
    ///
    /// # Panics
    /// If there are fewer, as indexing does.
    #[inline(always)]
    pub fn load(isa: S, slice: &[T]) -> Self {
        // SAFETY: the slice has just been cut to the lane count.
        unsafe { Self::read(isa, slice[..S::LANES].as_ptr()) }
    }

    /// Writes the lanes to the start of `slice`.
    ///
    /// # Panics
    /// If it is shorter than [`LANES`](Isa::LANES), as indexing does.
    #[inline(always)]
    pub fn store(self, slice: &mut [T]) {
        // SAFETY: the slice has just been cut to the lane count.
        unsafe { self.write(slice[..S::LANES].as_mut_ptr()) }
    }

    /// The elements from `first` on, which need no alignment.
    ///
    /// # Safety
    /// [`LANES`](Isa::LANES) elements must be readable there.
    #[inline(always)]
    pub unsafe fn read(isa: S, first: *const T) -> Self {
        // SAFETY: the caller vouches for the memory.
        Self { isa, register: T::decode(unsafe { Moves::read::<T::Unsigned>(isa.base(), first.cast()) }) }
    }

    /// Writes the lanes from `first` on, which needs no alignment.
    ///
    /// # Safety
    /// [`LANES`](Isa::LANES) elements must be writable there.
    #[inline(always)]
    pub unsafe fn write(self, first: *mut T) {
        // SAFETY: the caller vouches for the memory.
        unsafe { Moves::write::<T::Unsigned>(first.cast(), T::encode(self.register)) }
    }

    /// The lane at `index` modulo the lane count.
    #[inline(always)]
    pub fn lane(self, index: usize) -> T {
        T::from_lane(self.register.lanes()[index % S::LANES])
    }

    /// The lanes in order.
    #[inline(always)]
    pub fn lanes(self) -> impl Iterator<Item = T> {
        (0..S::LANES).map(move |index| self.lane(index))
    }

    /// The instruction set.
    #[inline(always)]
    pub fn isa(self) -> S {
        self.isa
    }

    /// Each lane as a `U`, as with `as`: integers wrap, and a float saturates on its way to an integer.
    #[inline(always)]
    pub fn cast<U: Element>(self) -> Vector<U, S> {
        Vector { isa: self.isa, register: crate::cast::cast::<T, U, S::Narrow, false>(self.register) }
    }

    /// The bits of each lane.
    #[inline(always)]
    pub fn to_bits(self) -> Vector<T::Unsigned, S> {
        Vector { isa: self.isa, register: T::Unsigned::wrap(T::encode(self.register)) }
    }

    /// The vector with these bits in each lane.
    #[inline(always)]
    pub fn from_bits(bits: Vector<T::Unsigned, S>) -> Self {
        Self { isa: bits.isa, register: T::decode(bits.register) }
    }

    /// The magnitude. That of the least signed integer wraps to itself.
    #[inline(always)]
    pub fn abs(self) -> Self {
        by_kind!(T: self.max(-self), self, self.with(Register::fabs(self.register)))
    }

    /// The lesser. Beside a NaN, it is the other operand.
    #[inline(always)]
    pub fn min(self, other: impl Operand<T, S>) -> Self {
        let (x, y) = self.beside(other);
        self.with(by_kind!(T: Register::smin(x, y), Register::umin(x, y), Register::fmin(x, y)))
    }

    /// The greater. Beside a NaN, it is the other operand.
    #[inline(always)]
    pub fn max(self, other: impl Operand<T, S>) -> Self {
        let (x, y) = self.beside(other);
        self.with(by_kind!(T: Register::smax(x, y), Register::umax(x, y), Register::fmax(x, y)))
    }

    /// The nearest value from `low` to `high`. A quiet NaN gives `low`.
    #[inline(always)]
    pub fn clamp(self, low: impl Operand<T, S>, high: impl Operand<T, S>) -> Self {
        self.max(low).min(high)
    }

    /// `==`: false beside a NaN.
    #[inline(always)]
    pub fn equals(self, other: impl Operand<T, S>) -> Mask<S> {
        let (x, y) = self.beside(other);
        self.mask(by_kind!(T: Register::eq(x, y), Register::eq(x, y), Register::feq(x, y)))
    }

    /// `!=`: true beside a NaN.
    #[inline(always)]
    pub fn differs(self, other: impl Operand<T, S>) -> Mask<S> {
        !self.equals(other)
    }

    /// `<`: false beside a NaN.
    #[inline(always)]
    pub fn below(self, other: impl Operand<T, S>) -> Mask<S> {
        let (x, y) = self.beside(other);
        self.mask(by_kind!(T: Register::slt(x, y), Register::ult(x, y), Register::flt(x, y)))
    }

    /// `<=`: false beside a NaN.
    #[inline(always)]
    pub fn at_most(self, other: impl Operand<T, S>) -> Mask<S> {
        let (x, y) = self.beside(other);
        self.mask(
            by_kind!(T: Bitwise::not(Register::slt(y, x)), Bitwise::not(Register::ult(y, x)), Register::fle(x, y)),
        )
    }

    /// `>`: false beside a NaN.
    #[inline(always)]
    pub fn above(self, other: impl Operand<T, S>) -> Mask<S> {
        other.vector(self.isa).below(self)
    }

    /// `>=`: false beside a NaN.
    #[inline(always)]
    pub fn at_least(self, other: impl Operand<T, S>) -> Mask<S> {
        other.vector(self.isa).at_most(self)
    }

    /// The vector of the same type that `register` holds.
    #[inline(always)]
    pub(crate) fn with(self, register: RegisterOf<T, S>) -> Self {
        Self { isa: self.isa, register }
    }

    /// The registers of this vector and of another operand.
    #[inline(always)]
    pub(crate) fn beside(self, other: impl Operand<T, S>) -> (RegisterOf<T, S>, RegisterOf<T, S>) {
        (self.register, other.vector(self.isa).register)
    }

    /// The mask that a comparison of this vector's register gave.
    #[inline(always)]
    pub(crate) fn mask(self, mask: MaskOf<T::Lane, S>) -> Mask<S> {
        T::Lane::to_mask(self.isa, mask)
    }
}

impl<T: Float, S: Isa> Vector<T, S> {
    /// `self * factor + addend` at full speed: rounded once where the instruction set can, and twice on SSE4.2 and
    /// [`Portable`](crate::Portable). The math function `fma` rounds once everywhere.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<T, S>, addend: impl Operand<T, S>) -> Self {
        self.with(Register::mad(self.register, factor.vector(self.isa).register, addend.vector(self.isa).register))
    }

    /// Whether each lane is a NaN.
    #[inline(always)]
    pub fn is_nan(self) -> Mask<S> {
        self.mask(Register::fne(self.register, self.register))
    }
}

impl<T: Element, S: Isa> fmt::Debug for Vector<T, S> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_list().entries(self.lanes()).finish()
    }
}

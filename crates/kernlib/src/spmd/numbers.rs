//! Arithmetic beyond the operators.

use crate::element::{Kind, RegisterOf};
use crate::register::dot::Dot;
use crate::register::{Bitwise, Narrow, Register, composite};
use crate::{F16, Float, Integer, Isa, Operand, Vector};

impl<I: Integer, S: Isa> Vector<I, S> {
    const IS_SIGNED: bool = matches!(I::KIND, Kind::Signed);

    /// The sum, or the end of the type's range that it passes.
    #[inline(always)]
    pub fn saturating_add(self, other: impl Operand<I, S>) -> Self {
        let (x, y) = self.beside(other);
        if const { !Self::IS_SIGNED } {
            self + (!self).min(other)
        } else if const { I::FILLS_LANE } {
            self.with(composite::saturating_add(x, y))
        } else {
            self.cut_to_range(Register::add(x, y))
        }
    }

    /// The difference, or the end of the type's range that it passes.
    #[inline(always)]
    pub fn saturating_sub(self, other: impl Operand<I, S>) -> Self {
        // `!` mirrors the range: !x + y = !(x − y).
        !(!self).saturating_add(other)
    }

    /// The product, or the end of the type's range that it passes.
    #[inline(always)]
    pub fn saturating_mul(self, other: impl Operand<I, S>) -> Self {
        let (x, y) = self.beside(other);
        let low = self.with(Register::mul(x, y));
        if const { !I::FILLS_LANE } {
            self.cut_to_range(low.register)
        } else if const { Self::IS_SIGNED } {
            let fits = self.mask(Register::eq(Register::smul_high(x, y), Register::sshr_by(low.register, I::BITS - 1)));
            fits.select(low, (self ^ other).below(I::default()).select(I::MIN, I::MAX))
        } else {
            self.with(Register::umul_high(x, y)).equals(I::default()).select(low, I::MAX)
        }
    }

    /// Saturates an exact result, for a type that leaves its lanes room for one.
    #[inline(always)]
    fn cut_to_range(self, exact: RegisterOf<I, S>) -> Self {
        self.with(exact).clamp(I::MIN, I::MAX)
    }

    /// The mean, rounded toward −∞. It cannot overflow.
    #[inline(always)]
    pub fn average_down(self, other: impl Operand<I, S>) -> Self {
        (self & other) + ((self ^ other) >> I::from(true))
    }

    /// The mean, rounded toward +∞. It cannot overflow.
    #[inline(always)]
    pub fn average_up(self, other: impl Operand<I, S>) -> Self {
        (self | other) - ((self ^ other) >> I::from(true))
    }

    /// How many bits are ones.
    #[inline(always)]
    pub fn count_ones(self) -> Self {
        self.with(Register::count_ones(self.to_bits().register))
    }

    /// How many bits are above the highest one.
    #[inline(always)]
    pub fn leading_zeros(self) -> Self {
        let bits = self.to_bits().register;
        let spare = <RegisterOf<I, S> as Register>::BITS - I::BITS;
        self.with(Register::sub(Register::leading_zeros(bits), bits.constant(spare.into())))
    }

    /// How many bits are below the lowest one.
    #[inline(always)]
    pub fn trailing_zeros(self) -> Self {
        let past_the_top = self.register.constant(if I::FILLS_LANE { 0 } else { 1 << (I::BITS % 64) });
        self.with(Register::trailing_zeros(Bitwise::or(self.register, past_the_top)))
    }
}

/// Dot products of the small integers packed in each lane. Each is one instruction on a processor with VNNI.
impl<S: Isa> Vector<i32, S> {
    /// Adds the dot product of the four `u8` in `unsigned` and the four `i8` in `signed`. The sum wraps.
    #[inline(always)]
    pub fn add_dot4(self, unsigned: impl Operand<u32, S>, signed: impl Operand<u32, S>) -> Self {
        self.add_dot(unsigned, signed, Dot { bytes: true, saturating: false })
    }

    /// [`add_dot4`](Self::add_dot4), with a sum that saturates.
    #[inline(always)]
    pub fn saturating_add_dot4(self, unsigned: impl Operand<u32, S>, signed: impl Operand<u32, S>) -> Self {
        self.add_dot(unsigned, signed, Dot { bytes: true, saturating: true })
    }

    /// Adds the dot product of the two `i16` in `x` and the two in `y`. The sum wraps.
    #[inline(always)]
    pub fn add_dot2(self, x: impl Operand<u32, S>, y: impl Operand<u32, S>) -> Self {
        self.add_dot(x, y, Dot { bytes: false, saturating: false })
    }

    /// [`add_dot2`](Self::add_dot2), with a sum that saturates.
    #[inline(always)]
    pub fn saturating_add_dot2(self, x: impl Operand<u32, S>, y: impl Operand<u32, S>) -> Self {
        self.add_dot(x, y, Dot { bytes: false, saturating: true })
    }

    #[inline(always)]
    fn add_dot(self, x: impl Operand<u32, S>, y: impl Operand<u32, S>, form: Dot) -> Self {
        self.with(Narrow::dot_add(self.register, x.vector(self.isa).register, y.vector(self.isa).register, form))
    }
}

impl<T: Float, S: Isa> Vector<T, S> {
    /// 1 / `self`, correctly rounded.
    #[inline(always)]
    pub fn recip(self) -> Self {
        self.isa.splat(T::from(1.0)) / self
    }

    /// 1 / `self` to at least 11 bits, at full speed. Subnormal arguments and results may count as zero.
    #[inline(always)]
    pub fn recip_estimate(self) -> Self {
        self.with(Register::reciprocal_estimate(self.register))
    }

    /// 1 / √`self` to at least 11 bits, at full speed. Subnormal arguments may count as zero.
    #[inline(always)]
    pub fn rsqrt_estimate(self) -> Self {
        self.with(Register::reciprocal_sqrt_estimate(self.register))
    }
}

impl<S: Isa> Vector<F16, S> {
    /// 1 / `self`, correctly rounded.
    #[inline(always)]
    pub fn recip(self) -> Self {
        self.cast::<f32>().recip().cast()
    }

    /// 1 / `self` within 2 ULP, at full speed.
    #[inline(always)]
    pub fn recip_estimate(self) -> Self {
        self.cast::<f32>().recip_estimate().cast()
    }
}

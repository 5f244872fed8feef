//! The thin layer over [`core::arch`]: registers of untyped 32- or 64-bit lanes, and the operations on them.
//!
//! Most operations have a default in terms of others, or lane by lane. An instruction set is a table of those that it
//! does better. A [`Pair`] of registers is a register too, which gives 64-bit lanes the same count as 32-bit ones.
//!
//! A register can be made only from its [`Isa`] or from another register, so holding one proves that the processor has
//! its instructions. That is why the operations are safe.

/// The type given, or else `Self`.
macro_rules! or_self {
    () => {
        Self
    };
    ($ty:ty) => {
        $ty
    };
}

/// Declares a trait, and implements it for a [`Pair`] by applying each of its operations to both halves, and for a
/// [`Lower`] half by applying it to the whole.
///
/// A row is `name(registers; scalars) -> Result = default;`, where a type left out is `Self`.
macro_rules! operations {
    (
        $(#[$doc:meta])* trait $name:ident: $parent:ident { $($items:tt)* }
        impl for Pair { $($pair_items:tt)* }
        impl [$($generics:tt)+] for Lower { $($lower_items:tt)* }
        $(
            $(#[$meta:meta])*
            $op:ident($($arg:ident $(: $ty:ty)?),+ $(; $scalar:ident: $scalar_ty:ty)?) $(-> $result:ty)?
            $(= $default:expr)?;
        )+
    ) => {
        $(#[$doc])*
        pub trait $name: $parent {
            $($items)*
            $(operations!(@declare $(#[$meta])*
                [fn $op($($arg: or_self!($($ty)?)),+ $(, $scalar: $scalar_ty)?) -> or_self!($($result)?)] $($default)?
            );)+
        }

        impl<R: $name> $name for Pair<R> {
            $($pair_items)*
            $(
                #[inline(always)]
                fn $op($($arg: or_self!($($ty)?)),+ $(, $scalar: $scalar_ty)?) -> or_self!($($result)?) {
                    Pair(R::$op($($arg.0),+ $(, $scalar)?), R::$op($($arg.1),+ $(, $scalar)?))
                }
            )+
        }

        impl<$($generics)+> $name for Lower<R> {
            $($lower_items)*
            $(
                #[inline(always)]
                fn $op($($arg: or_self!($($ty)?)),+ $(, $scalar: $scalar_ty)?) -> or_self!($($result)?) {
                    Half::of(R::$op($(Half::whole($arg)),+ $(, $scalar)?))
                }
            )+
        }
    };
    (@declare $(#[$meta:meta])* [$($signature:tt)+]) => {
        $(#[$meta])* $($signature)+;
    };
    (@declare $(#[$meta:meta])* [$($signature:tt)+] $default:expr) => {
        $(#[$meta])* #[inline(always)] $($signature)+ { $default }
    };
}

/// Implements operations by rows like those of `operations!`. Each register is transmuted to the type that the row
/// uses it as, and so is the result.
macro_rules! instructions {
    ($(
        $op:ident($($arg:ident $(: $ty:ty)?),* $(; $($scalar:ident: $scalar_ty:ty),+)?) $(-> $result:ty)? = $body:expr;
    )+) => {$(
        #[inline(always)]
        #[allow(unnecessary_transmutes, clippy::useless_transmute, reason = "one rule serves every row")]
        #[allow(clippy::missing_transmute_annotations, reason = "each row implies the types")]
        fn $op($($arg: or_self!($($ty)?),)* $($($scalar: $scalar_ty),+)?) -> or_self!($($result)?) {
            // SAFETY: an argument proves that the processor has the instructions. Registers are plain bits.
            unsafe {
                $(let $arg = core::mem::transmute($arg);)*
                core::mem::transmute($body)
            }
        }
    )+};
}

#[cfg(target_arch = "x86_64")]
pub mod avx2;
#[cfg(target_arch = "x86_64")]
pub mod avx512;
pub mod composite;
pub mod dot;
mod lower;
pub mod moves;
#[cfg(target_arch = "aarch64")]
pub mod neon;
mod scalar;
#[cfg(target_arch = "x86_64")]
pub mod sse42;

use crate::Isa;
use crate::element::Lane;
use crate::isa::Backend;
use dot::Dot;
use lower::Half;
pub use lower::Lower;
pub use moves::Moves;

/// Two registers or masks that act as one: the lanes of the first, then those of the second.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Pair<R>(pub R, pub R);

operations! {
    /// Bits: a register or a mask.
    trait Bitwise: Copy {}
    impl for Pair {}
    impl [R: Bitwise] for Lower {}

    and(x, y);
    or(x, y);
    xor(x, y);
    not(x);
}

operations! {
    /// Lanes of one width. Each operation reads them as integers (`s` signed, `u` unsigned) or as floats (`f`), and
    /// means what the IR's operation of that name means.
    ///
    /// An implementation is laid out as an array of its lanes.
    trait Register: Bitwise {
        type Isa: Isa;
        type Lane: Lane;
        /// A truth value per lane.
        type Mask: Bitwise;

        const LANES: usize = size_of::<Self>() / size_of::<Self::Lane>();
        const BITS: u32 = 8 * size_of::<Self::Lane>() as u32;
        const SIGN: u64 = 1 << (Self::BITS - 1);
        const LOW_HALF: u64 = (1 << (Self::BITS / 2)) - 1;

        /// The low bits of `bits` in each lane.
        fn splat(isa: Self::Isa, bits: u64) -> Self;

        /// As `splat`, as the memory operand of the instruction that uses it, where LLVM would not choose that.
        #[inline(always)]
        fn from_memory<const BITS: u64>(isa: Self::Isa) -> Self {
            Self::splat(isa, BITS)
        }

        /// Has the value computed by now, at no cost in instructions.
        #[inline(always)]
        fn demand(_x: Self) {}

        /// Bit `i` is lane `i`.
        fn mask_to_bits(mask: Self::Mask) -> u64;

        /// Lane `i` is bit `i`.
        #[inline(always)]
        fn mask_from_bits(isa: Self::Isa, bits: u64) -> Self::Mask {
            let own_bit = Self::from_fn(isa, |lane| Lane::truncated(1 << lane));
            Self::eq(Self::and(Self::splat(isa, bits), own_bit), own_bit)
        }

        #[inline(always)]
        fn any(mask: Self::Mask) -> bool {
            Self::mask_to_bits(mask) != 0
        }

        #[inline(always)]
        fn all(mask: Self::Mask) -> bool {
            Self::mask_to_bits(mask) == u64::MAX >> (64 - Self::LANES)
        }

        /// The entries at `index` modulo `LEN`, which is a power of two.
        #[inline(always)]
        fn lookup<const LEN: usize>(index: Self, table: &[Self::Lane; LEN]) -> Self {
            index.map(|index| table[index.into() as usize % LEN])
        }

        /// As `lookup` in each of a table's two columns.
        #[inline(always)]
        fn lookup_row<const LEN: usize>(index: Self, rows: &[[Self::Lane; 2]; LEN]) -> (Self, Self) {
            let column = |column: usize| index.map(|index| rows[index.into() as usize % LEN][column]);
            (column(0), column(1))
        }

        #[inline(always)]
        fn isa(self) -> Self::Isa {
            // SAFETY: a register proves that the processor has its instructions.
            unsafe { Self::Isa::assume() }
        }

        /// The low bits of `bits` in each lane of a register like this one.
        #[inline(always)]
        fn constant(self, bits: u64) -> Self {
            Self::splat(self.isa(), bits)
        }

        /// The float nearest to `value` in each lane of a register like this one.
        #[inline(always)]
        fn float(self, value: f64) -> Self {
            self.constant(if Self::BITS == 32 { (value as f32).to_bits().into() } else { value.to_bits() })
        }

        #[inline]
        fn lanes(&self) -> &[Self::Lane] {
            // SAFETY: a register is laid out as an array of its lanes.
            unsafe { core::slice::from_raw_parts(core::ptr::from_ref(self).cast(), Self::LANES) }
        }

        #[inline]
        fn from_fn(_: Self::Isa, mut lane: impl FnMut(usize) -> Self::Lane) -> Self {
            let mut register = core::mem::MaybeUninit::<Self>::uninit();
            for index in 0..Self::LANES {
                // SAFETY: a register is laid out as an array of its lanes.
                unsafe { register.as_mut_ptr().cast::<Self::Lane>().add(index).write(lane(index)) };
            }
            // SAFETY: every lane has been written.
            unsafe { register.assume_init() }
        }

        #[inline]
        fn map(self, f: impl Fn(Self::Lane) -> Self::Lane) -> Self {
            Self::from_fn(self.isa(), |lane| f(self.lanes()[lane]))
        }

        #[inline]
        fn zip(self, other: Self, f: impl Fn(Self::Lane, Self::Lane) -> Self::Lane) -> Self {
            Self::from_fn(self.isa(), |lane| f(self.lanes()[lane], other.lanes()[lane]))
        }
    }

    impl for Pair {
        type Isa = R::Isa;
        type Lane = R::Lane;
        type Mask = Pair<R::Mask>;

        #[inline(always)]
        fn splat(isa: R::Isa, bits: u64) -> Self {
            let half = R::splat(isa, bits);
            Pair(half, half)
        }

        #[inline(always)]
        fn from_memory<const BITS: u64>(isa: R::Isa) -> Self {
            let half = R::from_memory::<BITS>(isa);
            Pair(half, half)
        }

        #[inline(always)]
        fn demand(x: Self) {
            R::demand(x.0);
            R::demand(x.1);
        }

        #[inline(always)]
        fn mask_to_bits(mask: Self::Mask) -> u64 {
            R::mask_to_bits(mask.0) | R::mask_to_bits(mask.1) << R::LANES
        }

        #[inline(always)]
        fn mask_from_bits(isa: R::Isa, bits: u64) -> Self::Mask {
            Pair(R::mask_from_bits(isa, bits), R::mask_from_bits(isa, bits >> R::LANES))
        }

        #[inline(always)]
        fn any(mask: Self::Mask) -> bool {
            R::any(Bitwise::or(mask.0, mask.1))
        }

        #[inline(always)]
        fn all(mask: Self::Mask) -> bool {
            R::all(Bitwise::and(mask.0, mask.1))
        }

        #[inline(always)]
        fn lookup<const LEN: usize>(index: Self, table: &[R::Lane; LEN]) -> Self {
            Pair(R::lookup(index.0, table), R::lookup(index.1, table))
        }

        #[inline(always)]
        fn lookup_row<const LEN: usize>(index: Self, rows: &[[R::Lane; 2]; LEN]) -> (Self, Self) {
            let (low, high) = (R::lookup_row(index.0, rows), R::lookup_row(index.1, rows));
            (Pair(low.0, high.0), Pair(low.1, high.1))
        }
    }

    impl [R: Register] for Lower {
        type Isa = R::Isa;
        type Lane = R::Lane;
        type Mask = Lower<R::Mask>;

        const LANES: usize = R::LANES / 2;

        #[inline(always)]
        fn splat(isa: R::Isa, bits: u64) -> Self {
            Lower(R::splat(isa, bits))
        }

        #[inline(always)]
        fn from_memory<const BITS: u64>(isa: R::Isa) -> Self {
            Lower(R::from_memory::<BITS>(isa))
        }

        #[inline(always)]
        fn mask_to_bits(mask: Self::Mask) -> u64 {
            R::mask_to_bits(mask.0) >> Self::LANES
        }

        #[inline(always)]
        fn any(mask: Self::Mask) -> bool {
            R::any(mask.0)
        }

        #[inline(always)]
        fn lookup<const LEN: usize>(index: Self, table: &[R::Lane; LEN]) -> Self {
            Lower(R::lookup(index.0, table))
        }

        #[inline(always)]
        fn from_fn(isa: R::Isa, mut lane: impl FnMut(usize) -> R::Lane) -> Self {
            let half = R::from_fn(isa, |index| if index < Self::LANES { lane(index) } else { Lane::truncated(0) });
            Lower(R::from_fn(isa, |index| half.lanes()[index % Self::LANES]))
        }
    }

    select(mask: Self::Mask, x, y);
    eq(x, y) -> Self::Mask;
    slt(x, y) -> Self::Mask;
    ult(x, y) -> Self::Mask = Self::slt(Self::fneg(x), Self::fneg(y));
    feq(x, y) -> Self::Mask;
    /// True beside a NaN.
    fne(x, y) -> Self::Mask = Bitwise::not(Self::feq(x, y));
    flt(x, y) -> Self::Mask;
    fle(x, y) -> Self::Mask;
    /// As `flt` and `fle`, but sure to raise no exception beside a quiet NaN.
    quiet_flt(x, y) -> Self::Mask = Self::flt(composite::unless_nan(x, f64::INFINITY), composite::unless_nan(y, -f64::INFINITY));
    quiet_fle(x, y) -> Self::Mask = Bitwise::or(Self::quiet_flt(x, y), Self::feq(x, y));
    /// x, of which the optimiser then knows nothing.
    hidden(x) = core::hint::black_box(x);

    add(x, y);
    sub(x, y);
    /// An implementation gives at least one of this and `mul_low_halves`.
    mul(x, y) = composite::mul(x, y);
    /// The whole product of the lower halves of two lanes.
    mul_low_halves(x, y) = Self::mul(Self::and(x, x.constant(Self::LOW_HALF)), Self::and(y, y.constant(Self::LOW_HALF)));
    umul_high(x, y) = composite::umul_high(x, y);
    smul_high(x, y) = composite::smul_high(x, y);
    /// Division never traps, as inactive lanes hold garbage: by zero it gives zero, and an overflow wraps.
    sdiv(x, y) = x.zip(y, Register::sdiv);
    udiv(x, y) = x.zip(y, Register::udiv);
    srem(x, y) = Self::sub(x, Self::mul(Self::sdiv(x, y), y));
    urem(x, y) = Self::sub(x, Self::mul(Self::udiv(x, y), y));
    smin(x, y) = Self::select(Self::slt(x, y), x, y);
    smax(x, y) = Self::select(Self::slt(x, y), y, x);
    umin(x, y) = Self::select(Self::ult(x, y), x, y);
    umax(x, y) = Self::select(Self::ult(x, y), y, x);

    /// A shift by the width or more gives any value.
    shl(x, count) = x.zip(count, Register::shl);
    ushr(x, count) = x.zip(count, Register::ushr);
    sshr(x, count) = composite::extend_sign(Self::ushr(x, count), Self::ushr(x.constant(Self::SIGN), count));
    shl_by(x; count: u32) = Self::shl(x, x.constant(count.into()));
    ushr_by(x; count: u32) = Self::ushr(x, x.constant(count.into()));
    sshr_by(x; count: u32) = Self::sshr(x, x.constant(count.into()));
    leading_zeros(x) = x.map(Register::leading_zeros);
    trailing_zeros(x) = x.map(Register::trailing_zeros);
    count_ones(x) = x.map(Register::count_ones);
    reverse_bits(x) = x.map(Register::reverse_bits);

    fadd(x, y);
    fsub(x, y);
    fmul(x, y);
    fdiv(x, y);
    /// x·y + z: rounded once if the instruction set's profile has `fma`, and otherwise twice.
    mad(x, y, z) = Self::fadd(Self::fmul(x, y), z);
    sqrt(x);
    fneg(x) = Self::xor(x, x.constant(Self::SIGN));
    fabs(x) = Self::and(x, x.constant(!Self::SIGN));
    copysign(x, y) = Self::or(Self::fabs(x), Self::and(y, y.constant(Self::SIGN)));
    /// x if x < y, and otherwise y.
    lesser(x, y) = Self::select(Self::flt(x, y), x, y);
    /// x if x > y, and otherwise y.
    greater(x, y) = Self::select(Self::flt(y, x), x, y);
    /// As `lesser` and `greater`, but sure to raise no exception beside a quiet NaN.
    quiet_lesser(x, y) = Self::select(Self::quiet_flt(x, y), x, y);
    quiet_greater(x, y) = Self::select(Self::quiet_flt(y, x), x, y);
    /// `fmin` for a `number` that is no NaN.
    fmin_number(x, number) = Self::lesser(x, number);
    fmax_number(x, number) = Self::greater(x, number);
    fmin(x, y) = Self::select(Self::feq(y, y), Self::lesser(x, y), x);
    fmax(x, y) = Self::select(Self::feq(y, y), Self::greater(x, y), x);
    /// The nearest value from `-limit` to `limit`. A quiet NaN gives either.
    limit_magnitude(x, limit) = Self::quiet_lesser(Self::quiet_greater(x, Self::fneg(limit)), limit);
    floor(x);
    ceil(x);
    trunc(x);
    round_even(x);

    /// As close as the instruction set's profile says.
    reciprocal_estimate(x) = Self::fdiv(x.float(1.0), x);
    reciprocal_sqrt_estimate(x) = Self::fdiv(x.float(1.0), Self::sqrt(x));
    /// Only for a profile with `exponent_instructions`, as are the next three.
    exponent(_x) = unreachable!("the profile has no exponent instructions");
    mantissa(_x) = unreachable!("the profile has no exponent instructions");
    near_one(_x) = unreachable!("the profile has no exponent instructions");
    scale(_x, _y) = unreachable!("the profile has no exponent instructions");

    signed_to_float(x) = composite::int_to_float(x, true);
    unsigned_to_float(x) = composite::int_to_float(x, false);
    /// Rounds toward zero. A number out of range gives any value.
    float_to_signed(x) = x.map(Register::float_to_signed);
    float_to_unsigned(x) = composite::float_to_unsigned(x);
    /// From and to the bits of a half, in the lower half of a 32-bit lane.
    half_to_float(x) = composite::half_to_float(x);
    float_to_half(x) = composite::float_to_half(x);
}

operations! {
    /// A register of 32-bit lanes, with its conversions to and from as many 64-bit lanes.
    trait Narrow: Moves {
        type Wide: Moves<Isa = Self::Isa, Lane = u64>;
    }

    impl for Pair {
        type Wide = Pair<R::Wide>;
    }

    impl [R: Narrow<Wide = Pair<W>>, W: Moves<Isa = R::Isa, Lane = u64>] for Lower {
        type Wide = W;
    }

    zero_extend(x) -> Self::Wide;
    sign_extend(x) -> Self::Wide;
    truncate(x: Self::Wide);
    float_widen(x) -> Self::Wide;
    float_narrow(x: Self::Wide);
    signed_to_double(x) -> Self::Wide = Register::signed_to_float(Self::sign_extend(x));
    /// Rounds toward zero. A number out of range gives any value.
    double_to_signed(x: Self::Wide) = Self::truncate(Register::float_to_signed(x));
    mask_widen(mask: Self::Mask) -> WideMask<Self>;
    mask_narrow(mask: WideMask<Self>) -> Self::Mask;
    /// The wrapping sum of the products of the two signed 16-bit parts of x and y.
    dot_words(x, y) = dot::words(x, y);
    dot_add(sum, x, y; form: Dot) = dot::add(sum, x, y, form);
}

/// A truth value for each 64-bit lane.
pub type WideMask<N> = <<N as Narrow>::Wide as Register>::Mask;

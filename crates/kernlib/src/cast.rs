//! Conversions between the registers of any two element types, with the meaning of Rust's `as`.

use crate::element::{Held, Kind, Lane};
use crate::register::{Narrow, Register, composite};

type In<T, N> = <<T as Held>::Lane as Lane>::In<N>;

/// `x as U` in each lane. If `IN_RANGE`, a float that does not fit the integer gives any value, which is quicker.
///
/// Every test here is a constant, so only one conversion is ever compiled.
#[inline(always)]
pub fn cast<T: Held, U: Held, N: Narrow<Lane = u32>, const IN_RANGE: bool>(x: In<T, N>) -> In<U, N> {
    if const { (T::BITS == 64) == (U::BITS == 64) } {
        same(within_width::<T, U, _, IN_RANGE>(x))
    } else if const { U::BITS == 64 } {
        same(widen::<T, U, N, IN_RANGE>(same(x)))
    } else {
        same(narrow::<T, U, N, IN_RANGE>(same(x)))
    }
}

/// `x` under another name for its type, which generic code cannot show to be the same.
#[inline(always)]
fn same<A: Register, B: Register<Isa = A::Isa>>(x: A) -> B {
    assert!(const { size_of::<A>() == size_of::<B>() });
    // SAFETY: both are plain bits of one size, and `x` proves that the processor has the instruction set of both.
    unsafe { core::mem::transmute_copy(&x) }
}

const fn is_float<T: Held>() -> bool {
    matches!(T::KIND, Kind::Float)
}

const fn is_signed<T: Held>() -> bool {
    matches!(T::KIND, Kind::Signed)
}

/// Converts as if both types were held in lanes of `R`.
#[inline(always)]
fn within_width<T: Held, U: Held, R: Register, const IN_RANGE: bool>(x: R) -> R {
    if const { is_float::<T>() == is_float::<U>() } {
        U::wrap(x)
    } else if const { is_float::<T>() } {
        float_to_int::<U, R, IN_RANGE>(x)
    } else if const { is_signed::<T>() || T::BITS < R::BITS } {
        U::wrap(R::signed_to_float(x))
    } else {
        U::wrap(R::unsigned_to_float(x))
    }
}

#[inline(always)]
fn float_to_int<U: Held, R: Register, const IN_RANGE: bool>(x: R) -> R {
    let greatest = u64::MAX >> (64 - U::BITS + u32::from(is_signed::<U>()));
    let past_greatest = 2.0 * (greatest / 2 + 1) as f64;
    let least = if is_signed::<U>() { -past_greatest } else { 0.0 };
    let number = if IN_RANGE { x } else { R::fmax_number(R::select(R::feq(x, x), x, x.float(0.0)), x.float(least)) };
    let int = if const { is_signed::<U>() || U::BITS < R::BITS } {
        R::float_to_signed(number)
    } else {
        R::float_to_unsigned(number)
    };
    if IN_RANGE { U::wrap(int) } else { R::select(R::flt(number, x.float(past_greatest)), int, x.constant(greatest)) }
}

#[inline(always)]
fn widen<T: Held, U: Held, N: Narrow, const IN_RANGE: bool>(x: N) -> N::Wide {
    if const { is_signed::<T>() && is_float::<U>() } {
        N::signed_to_double(x)
    } else {
        within_width::<T, U, _, IN_RANGE>(match T::KIND {
            Kind::Signed => N::sign_extend(x),
            Kind::Unsigned => N::zero_extend(x),
            Kind::Float => N::float_widen(x),
        })
    }
}

#[inline(always)]
fn narrow<T: Held, U: Held, N: Narrow<Lane = u32>, const IN_RANGE: bool>(x: N::Wide) -> N {
    if const { is_float::<T>() && is_float::<U>() && !U::FILLS_LANE } {
        U::wrap(composite::narrow_to_odd(x))
    } else if const { is_float::<T>() && is_float::<U>() } {
        N::float_narrow(x)
    } else if const { is_float::<U>() } {
        // By way of double, it would round twice.
        let convert = |int: u64| if is_signed::<T>() { int as i64 as f32 } else { int as f32 };
        U::wrap(N::from_fn(x.isa(), |lane| convert(x.lanes()[lane]).to_bits()))
    } else if const { is_float::<T>() && is_signed::<U>() && IN_RANGE } {
        U::wrap(N::double_to_signed(x))
    } else if const { is_float::<T>() } {
        N::truncate(float_to_int::<U, _, IN_RANGE>(x))
    } else {
        U::wrap(N::truncate(x))
    }
}

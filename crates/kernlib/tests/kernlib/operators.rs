//! Each operation on vectors, against Rust's own on one number.

use crate::seeded;
use kernlib::{Element, InstructionSet, Isa, Mask, Vector};
use proptest::prelude::*;

/// Equal bits, or two NaNs.
fn same<T: Element>(a: T, b: T) -> bool {
    format!("{a:?}") == format!("{b:?}")
}

#[track_caller]
fn assert_lanes<T: Element, S: Isa>(what: &str, vector: Vector<T, S>, expected: impl Fn(usize) -> T) {
    for (lane, found) in vector.lanes().enumerate() {
        assert!(same(found, expected(lane)), "{what} on {:?}: {found:?} is not {:?}", vector.isa(), expected(lane));
    }
    // A lane of 8 or 16 bits can hide wrong bits above those that it shows.
    let rebuilt = Vector::from_fn(vector.isa(), |lane| vector.lane(lane));
    assert!(
        (vector.equals(rebuilt) | rebuilt.differs(rebuilt)).all(),
        "{what} on {:?} leaves stray bits",
        vector.isa()
    );
}

#[track_caller]
fn assert_mask<S: Isa>(what: &str, mask: Mask<S>, expected: impl Fn(usize) -> bool) {
    let bits = (0..S::LANES).map(|lane| u64::from(expected(lane)) << lane).sum::<u64>();
    assert_eq!(mask.to_bits(), bits, "{what} on {:?}", mask.isa());
    assert_eq!((mask.any(), mask.all()), (bits != 0, bits.count_ones() as usize == S::LANES), "{what}");
    assert_lanes(what, mask.select(1_u8, 0), |lane| expected(lane).into());
    assert_lanes(what, Mask::from_bits(mask.isa(), bits).select(1_i64, 0), |lane| expected(lane).into());
    assert_lanes(what, mask.select(1_i64, 0), |lane| expected(lane).into());
}

fn check_comparisons<T: Element, S: Isa>(isa: S, a: &[T], b: &[T]) {
    let (x, y) = (Vector::load(isa, a), Vector::load(isa, b));
    assert_mask("==", x.equals(y), |i| a[i] == b[i]);
    assert_mask("!=", x.differs(y), |i| a[i] != b[i]);
    assert_mask("<", x.below(y), |i| a[i] < b[i]);
    assert_mask("<=", x.at_most(y), |i| a[i] <= b[i]);
    assert_mask(">", x.above(y), |i| a[i] > b[i]);
    assert_mask(">=", x.at_least(y), |i| a[i] >= b[i]);
    let (p, q) = (x.below(y), x.above(T::default()));
    assert_mask("logic", (p & q) | (!p ^ q), |i| {
        let (p, q) = (a[i] < b[i], a[i] > T::default());
        (p & q) | (!p ^ q)
    });
    assert_lanes("bits", Vector::<T, S>::from_bits(x.to_bits()), |i| a[i]);
    let mut stored = vec![T::default(); S::LANES];
    x.store(&mut stored);
    assert_lanes("store", x, |i| stored[i]);
}

/// A property test named after the type, whose checks see the vectors `x` and `y`, and their lanes `a` and `b`.
macro_rules! agrees_with_scalars {
    ($name:ident: $ty:ty, $numbers:expr, |$x:ident, $y:ident, $a:ident, $b:ident| $checks:block) => {
        #[test]
        fn $name() {
            fn check<S: Isa>(isa: S, $a: &[$ty], $b: &[$ty]) {
                let ($x, $y) = (Vector::load(isa, $a), Vector::load(isa, $b));
                check_comparisons(isa, $a, $b);
                agrees_with_scalars!(@casts $x $a: i8 u8 i16 u16 i32 u32 i64 u64 f32 f64);
                $checks
            }
            kernlib::simd! {
                dispatch fn check_on<S: Isa>(isa: S, a: &[$ty], b: &[$ty]) {
                    check(isa, a, b);
                }
            }
            let lanes = || prop::collection::vec($numbers, 16);
            proptest!(seeded(200), |(a in lanes(), b in lanes())| {
                InstructionSet::available().for_each(|set| check_on(set, &a, &b));
            });
        }
    };
    (@casts $x:ident $a:ident: $($to:ty)+) => {
        $(assert_lanes(concat!("as ", stringify!($to)), $x.cast::<$to>(), |i| $a[i] as $to);)+
    };
}

macro_rules! integers {
    ($($name:ident: $ty:ty;)+) => {$(
        agrees_with_scalars!($name: $ty, {
            let edges = prop::sample::select(vec![0, 1, 2, <$ty>::MAX, <$ty>::MIN, !0, <$ty>::MAX / 2 + 1]);
            prop_oneof![edges, any::<$ty>(), (any::<$ty>(), 0..<$ty>::BITS).prop_map(|(bits, shift)| bits >> shift)]
        }, |x, y, a, b| {
            assert_lanes("+", x + y, |i| a[i].wrapping_add(b[i]));
            assert_lanes("-", 7 - y, |i| <$ty>::wrapping_sub(7, b[i]));
            assert_lanes("*", x * y, |i| a[i].wrapping_mul(b[i]));
            assert_lanes("/", x / y, |i| if b[i] == 0 { 0 } else { a[i].wrapping_div(b[i]) });
            assert_lanes("%", x % y, |i| if b[i] == 0 { a[i] } else { a[i].wrapping_rem(b[i]) });
            assert_lanes("bits", (x & y) ^ (!x | 5), |i| (a[i] & b[i]) ^ (!a[i] | 5));
            assert_lanes("<<", x << y, |i| a[i].wrapping_shl(b[i] as u32));
            assert_lanes(">>", x >> y, |i| a[i].wrapping_shr(b[i] as u32));
            assert_lanes("neg", -x, |i| a[i].wrapping_neg());
            assert_lanes("abs", x.abs(), |i| a[i].abs_diff(0) as $ty);
            assert_lanes("min", x.min(y), |i| a[i].min(b[i]));
            assert_lanes("max", x.max(y), |i| a[i].max(b[i]));
        });
    )+};
}

integers! {
    i8_lanes_agree_with_scalars: i8;
    u8_lanes_agree_with_scalars: u8;
    i16_lanes_agree_with_scalars: i16;
    u16_lanes_agree_with_scalars: u16;
    i32_lanes_agree_with_scalars: i32;
    u32_lanes_agree_with_scalars: u32;
    i64_lanes_agree_with_scalars: i64;
    u64_lanes_agree_with_scalars: u64;
}

macro_rules! floats {
    ($($name:ident: $ty:ident;)+) => {$(
        agrees_with_scalars!($name: $ty, {
            let near_power = (0..66, -1..=1, any::<bool>()).prop_map(|(exponent, step, negative): (i32, i32, bool)| {
                $ty::powi(2.0, exponent) * (1.0 + step as $ty * $ty::EPSILON) * if negative { -1.0 } else { 1.0 }
            });
            prop_oneof![prop::num::$ty::ANY, near_power, -300.0..300.0 as $ty, Just(1.0)]
        }, |x, y, a, b| {
            assert_lanes("+", x + y, |i| a[i] + b[i]);
            assert_lanes("-", 0.5 - y, |i| 0.5 - b[i]);
            assert_lanes("*", x * y, |i| a[i] * b[i]);
            assert_lanes("/", x / y, |i| a[i] / b[i]);
            assert_lanes("neg", -x, |i| -a[i]);
            assert_lanes("abs", x.abs(), |i| a[i].abs());
            assert_lanes("mul_add", x.mul_add(1.0, y), |i| a[i] + b[i]);
            assert_mask("is_nan", x.is_nan(), |i| a[i].is_nan());
            // Adding zero hides which of two zeros was chosen.
            assert_lanes("min", x.min(y) + 0.0, |i| a[i].min(b[i]) + 0.0);
            assert_lanes("max", x.max(y) + 0.0, |i| a[i].max(b[i]) + 0.0);
        });
    )+};
}

floats! {
    f32_lanes_agree_with_scalars: f32;
    f64_lanes_agree_with_scalars: f64;
}

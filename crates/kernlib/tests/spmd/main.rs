//! The operations of ISPC against plain scalar models, under random masks, on every instruction set of this processor.

/// A test that runs `check::<T, S>` on seeded cases, for each type and instruction set, and for the types after `twice`
/// on twice the lanes.
macro_rules! property {
    ($name:ident = $check:ident) => {
        property!(@test $name |isa, seed| { $check(&mut $crate::Case::new(isa, seed)); });
    };
    ($name:ident = $check:ident: $($ty:ty),+ $(; twice $($doubled:ty),+)?) => {
        property!(@test $name |isa, seed| {
            $($check::<$ty, _>(&mut $crate::Case::new(isa, seed));)+
            $($($check::<$doubled, _>(&mut $crate::Case::new(isa.twice(), seed));)+)?
        });
    };
    (@test $name:ident |$isa:ident, $seed:ident| $checks:block) => {
        #[test]
        fn $name() {
            kernlib::simd! {
                dispatch fn check_on<S: kernlib::Isa>($isa: S, $seed: u64) $checks
            }
            kernlib::InstructionSet::available().for_each(|set| (0..200).for_each(|seed| check_on(set, seed)));
        }
    };
}

mod atomics;
mod control;
mod half;
mod lanes;
#[cfg(unix)]
mod memory;
mod numbers;
mod system;
#[cfg(feature = "tasks")]
mod tasks;

use kernlib::{Element, F16, Isa, Mask, Vector};
use std::any::type_name;
use std::panic::{AssertUnwindSafe, catch_unwind};

/// An element as a model sees it.
trait Number: Element {
    /// Wrapped, or rounded.
    fn of(whole: i128) -> Self;
    fn whole(self) -> i128;
    fn with_bits(bits: u64) -> Self;
}

macro_rules! numbers {
    ($($ty:ty)+; $($float:ident $bits:ty),+) => {
        $(numbers!(@one $ty, |bits| bits as $ty);)+
        $(numbers!(@one $float, |bits| $float::from_bits(bits as $bits));)+
    };
    (@one $ty:ty, |$bits:ident| $with_bits:expr) => {
        impl Number for $ty {
            fn of(whole: i128) -> Self {
                whole as $ty
            }

            fn whole(self) -> i128 {
                self as i128
            }

            fn with_bits($bits: u64) -> Self {
                $with_bits
            }
        }
    };
}

numbers!(i8 u8 i16 u16 i32 u32 i64 u64; f32 u32, f64 u64);

impl Number for F16 {
    fn of(whole: i128) -> Self {
        Self::from_f32(whole as f32)
    }

    fn whole(self) -> i128 {
        self.to_f32() as i128
    }

    fn with_bits(bits: u64) -> Self {
        Self::from_bits(bits as u16)
    }
}

/// The source of one case's inputs.
struct Case<S> {
    isa: S,
    seed: u64,
    random: fastrand::Rng,
}

impl<S: Isa> Case<S> {
    fn new(isa: S, seed: u64) -> Self {
        Self { isa, seed, random: fastrand::Rng::with_seed(seed) }
    }

    /// Any bits, and often those at or beside the ends of a range.
    fn numbers<T: Number>(&mut self, count: usize) -> Vec<T> {
        let top_bit = 1_u64 << (8 * size_of::<T>() - 1);
        let mut bits = || match self.random.u8(..4) {
            0 => (top_bit * self.random.u64(..2)).wrapping_add_signed(self.random.i64(-2..=2)),
            1 => (self.random.i64(..) >> self.random.u32(..64)) as u64,
            _ => self.random.u64(..),
        };
        (0..count).map(|_| T::with_bits(bits())).collect()
    }

    fn vector<T: Number>(&mut self) -> (Vector<T, S>, Vec<T>) {
        let lanes = self.numbers(S::LANES);
        (self.load(&lanes), lanes)
    }

    /// Whole numbers up to `greatest`, whose sums are exact.
    fn small<T: Number>(&mut self, greatest: i128) -> (Vector<T, S>, Vec<T>) {
        let lanes = Vec::from_iter((0..S::LANES).map(|_| T::of(self.random.i128(0..=greatest))));
        (self.load(&lanes), lanes)
    }

    fn load<T: Element>(&self, lanes: &[T]) -> Vector<T, S> {
        Vector::load(self.isa, lanes)
    }

    /// A mask, and its active lanes.
    fn mask(&mut self) -> (Mask<S>, Vec<usize>) {
        let bits = match self.random.u8(..6) {
            0 => 0,
            1 => u64::MAX,
            2 => self.random.u64(..) & self.random.u64(..),
            _ => self.random.u64(..),
        };
        (Mask::from_bits(self.isa, bits), (0..S::LANES).filter(|lane| bits >> lane & 1 != 0).collect())
    }

    /// By their text, NaNs are alike and the zeros differ.
    #[track_caller]
    fn assert_same<T: std::fmt::Debug + ?Sized>(&self, what: &str, found: &T, expected: &T) {
        let place = format_args!("{what} of {} on {:?}, seed {}", type_name::<T>(), self.isa, self.seed);
        assert_eq!(format!("{found:?}"), format!("{expected:?}"), "{place}");
    }

    #[track_caller]
    fn assert_lanes<T: Element>(&self, what: &str, found: Vector<T, S>, expected: impl FnMut(usize) -> T) {
        let expected = Vec::from_iter((0..S::LANES).map(expected));
        self.assert_same(what, &Vec::from_iter(found.lanes()), &expected);
        // A lane of 8 or 16 bits can hide wrong bits beside those that it shows.
        let expected = self.load(&expected);
        assert!((found.equals(expected) | expected.differs(expected)).all(), "{what} leaves stray bits");
    }

    /// Zero is expected in the lanes that are not `active`. `expected` is given the others' rank and index.
    #[track_caller]
    fn assert_active<T: Element>(
        &self,
        what: &str,
        found: Vector<T, S>,
        active: &[usize],
        mut expected: impl FnMut(usize, usize) -> T,
    ) {
        self.assert_lanes(what, found, |lane| {
            active.binary_search(&lane).map_or(T::default(), |rank| expected(rank, lane))
        });
    }
}

#[track_caller]
fn panic_message<R>(body: impl FnOnce() -> R) -> String {
    let payload = catch_unwind(AssertUnwindSafe(body)).err().expect("it should have panicked");
    payload
        .downcast_ref::<&str>()
        .map_or_else(|| payload.downcast_ref::<String>().unwrap().clone(), |&text| text.into())
}

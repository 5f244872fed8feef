//! Atomic operations by each active lane. For one by the whole program, use [`core::sync::atomic`], or the floats here.
//!
//! ```
//! use kernlib::atomic::Cells;
//! use kernlib::{InstructionSet, Isa, foreach};
//! use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
//!
//! kernlib::simd! {
//!     dispatch fn count<S: Isa>(isa: S, bytes: &[u8], histogram: &[AtomicU32]) {
//!         for span in foreach(isa, 0..bytes.len()) {
//!             Cells::at(histogram, span.load(bytes), span.active()).fetch_add(1, Relaxed);
//!         }
//!     }
//! }
//!
//! let histogram = [const { AtomicU32::new(0) }; 2];
//! count(InstructionSet::best(), &[1, 0, 1], &histogram);
//! assert_eq!(histogram.map(AtomicU32::into_inner), [1, 2]);
//! ```

use super::memory::check_indices;
use crate::element::{Held, Kind};
use crate::{Element, F16, Integer, Isa, Mask, Operand, Vector};
use core::slice;
use core::sync::atomic::{self, Ordering};

/// Declares a trait whose methods are those of the standard atomics, and a macro that implements it by them.
macro_rules! operations {
    ($(#[$doc:meta])* $name:ident: $parent:path { $($items:tt)* } $forward:ident: $($op:ident)+) => {
        $(#[$doc])*
        pub trait $name: $parent {
            $($items)*
            $(
                #[doc = concat!("As [`AtomicU32::", stringify!($op), "`](atomic::AtomicU32::", stringify!($op), ").")]
                fn $op(&self, value: Self::Value, order: Ordering) -> Self::Value;
            )+
        }

        macro_rules! $forward {
            () => {$(
                #[inline]
                fn $op(&self, value: Self::Value, order: Ordering) -> Self::Value {
                    self.$op(value, order)
                }
            )+};
        }
    };
}

operations! {
    /// An atomic integer or float.
    Atomic: Sync {
        /// What it holds.
        type Value: Element;

        /// As [`AtomicU32::compare_exchange`](atomic::AtomicU32::compare_exchange). Floats are compared by their bits.
        ///
        /// # Errors
        /// The value that was there, if it is not `current`.
        fn compare_exchange(
            &self,
            current: Self::Value,
            new: Self::Value,
            success: Ordering,
            failure: Ordering,
        ) -> Result<Self::Value, Self::Value>;
    }
    arithmetic: swap fetch_add fetch_sub fetch_min fetch_max
}

operations! {
    /// An atomic integer.
    AtomicInteger: Atomic {}
    logic: fetch_and fetch_or fetch_xor
}

macro_rules! atomic {
    ($atomic:ty: $value:ty) => {
        impl Atomic for $atomic {
            type Value = $value;

            #[inline]
            fn compare_exchange(
                &self,
                current: $value,
                new: $value,
                success: Ordering,
                failure: Ordering,
            ) -> Result<$value, $value> {
                self.compare_exchange(current, new, success, failure)
            }

            arithmetic!();
        }
    };
}

macro_rules! float_updates {
    ($float:ident: $($(#[$doc:meta])* $op:ident = $combine:path;)+) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $op(&self, value: $float, order: Ordering) -> $float {
            let update = |old| Some($combine($float::from_bits(old), value).to_bits());
            let (Ok(old) | Err(old)) = self.0.fetch_update(order, Ordering::Relaxed, update);
            $float::from_bits(old)
        }
    )+};
}

/// Each row is a width: its standard atomics, and the float that is made of the unsigned one.
macro_rules! widths {
    ($($bits:literal: $signed:ident $int:ident, $unsigned:ident $uint:ident $(, $name:ident $float:ident)?;)+) => {$(
        #[cfg(target_has_atomic = $bits)]
        const _: () = {
            atomic!(atomic::$signed: $int);
            atomic!(atomic::$unsigned: $uint);
            impl AtomicInteger for atomic::$signed { logic!(); }
            impl AtomicInteger for atomic::$unsigned { logic!(); }
        };
        $(
            #[doc = concat!("An `", stringify!($float), "` that threads can share. Each update returns the value before.")]
            #[cfg(target_has_atomic = $bits)]
            #[derive(Debug, Default)]
            #[repr(transparent)]
            pub struct $name(atomic::$unsigned);

            #[cfg(target_has_atomic = $bits)]
            atomic!($name: $float);

            #[cfg(target_has_atomic = $bits)]
            impl $name {
                /// One that holds `value`.
                pub const fn new(value: $float) -> Self {
                    Self(atomic::$unsigned::new(value.to_bits()))
                }

                /// The value.
                #[inline]
                pub fn load(&self, order: Ordering) -> $float {
                    $float::from_bits(self.0.load(order))
                }

                /// Replaces the value.
                #[inline]
                pub fn swap(&self, value: $float, order: Ordering) -> $float {
                    $float::from_bits(self.0.swap(value.to_bits(), order))
                }

                /// Replaces the value if it has the bits of `current`.
                ///
                /// # Errors
                /// The value, if it has other bits.
                #[inline]
                pub fn compare_exchange(
                    &self,
                    current: $float,
                    new: $float,
                    success: Ordering,
                    failure: Ordering,
                ) -> Result<$float, $float> {
                    let outcome = self.0.compare_exchange(current.to_bits(), new.to_bits(), success, failure);
                    outcome.map($float::from_bits).map_err($float::from_bits)
                }

                float_updates! { $float:
                    /// Adds `value`.
                    fetch_add = core::ops::Add::add;
                    /// Subtracts `value`.
                    fetch_sub = core::ops::Sub::sub;
                    /// Keeps the lesser.
                    fetch_min = $float::min;
                    /// Keeps the greater.
                    fetch_max = $float::max;
                }
            }
        )?
    )+};
}

widths! {
    "8": AtomicI8 i8, AtomicU8 u8;
    "16": AtomicI16 i16, AtomicU16 u16, AtomicF16 F16;
    "32": AtomicI32 i32, AtomicU32 u32, AtomicF32 f32;
    "64": AtomicI64 i64, AtomicU64 u64, AtomicF64 f64;
}

/// An atomic for each active lane. An operation is that of each in turn, from the lowest lane. It returns the values
/// that they found, and zero in the inactive lanes.
#[derive(Debug)]
pub struct Cells<'a, A: Atomic, S: Isa> {
    cells: &'a [A],
    indices: Vector<u64, S>,
    active: Mask<S>,
}

macro_rules! lane_by_lane {
    ($($(#[$doc:meta])* $op:ident;)+) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $op(&self, values: impl Operand<A::Value, S>, order: Ordering) -> Vector<A::Value, S> {
            let values = values.vector(self.active.isa);
            self.each(|cell, lane| cell.$op(values.lane(lane), order))
        }
    )+};
}

impl<'a, A: Atomic, S: Isa> Cells<'a, A, S> {
    /// The same `cell` for all active lanes.
    #[inline(always)]
    pub fn one(cell: &'a A, active: Mask<S>) -> Self {
        Self { cells: slice::from_ref(cell), indices: active.isa.splat(0), active }
    }

    /// The `cells` at the active lanes' `indices`.
    ///
    /// # Panics
    /// If one of those is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn at<I: Integer>(cells: &'a [A], indices: Vector<I, S>, active: Mask<S>) -> Self {
        check_indices(indices, active, cells.len());
        Self { cells, indices: indices.cast(), active }
    }

    /// Adds `values`. On [one](Self::one) integer, that takes a single atomic instruction.
    #[inline(always)]
    pub fn fetch_add(&self, values: impl Operand<A::Value, S>, order: Ordering) -> Vector<A::Value, S> {
        let zero = A::Value::default();
        let values = self.active.select(values, zero);
        match self.cells {
            [cell] if A::Value::KIND != Kind::Float && self.active.any() => {
                self.active.select(values.exclusive_scan_sum() + cell.fetch_add(values.reduce_sum(), order), zero)
            }
            _ => self.each(|cell, lane| cell.fetch_add(values.lane(lane), order)),
        }
    }

    /// Subtracts `values`.
    #[inline(always)]
    pub fn fetch_sub(&self, values: impl Operand<A::Value, S>, order: Ordering) -> Vector<A::Value, S> {
        self.fetch_add(-values.vector(self.active.isa), order)
    }

    lane_by_lane! {
        /// Stores `values`.
        swap;
        /// Keeps the lesser.
        fetch_min;
        /// Keeps the greater.
        fetch_max;
    }

    /// Stores `new` where it finds the bits of `current`. It also returns the lanes that did.
    #[inline(always)]
    pub fn compare_exchange(
        &self,
        current: impl Operand<A::Value, S>,
        new: impl Operand<A::Value, S>,
        success: Ordering,
        failure: Ordering,
    ) -> (Vector<A::Value, S>, Mask<S>) {
        let (current, new) = (current.vector(self.active.isa), new.vector(self.active.isa));
        let mut stored = 0;
        let found = self.each(|cell, lane| {
            let outcome = cell.compare_exchange(current.lane(lane), new.lane(lane), success, failure);
            stored |= u64::from(outcome.is_ok()) << lane;
            outcome.unwrap_or_else(|found| found)
        });
        (found, Mask::from_bits(self.active.isa, stored))
    }

    #[inline(always)]
    fn each(&self, mut operation: impl FnMut(&A, usize) -> A::Value) -> Vector<A::Value, S> {
        let active = self.active.to_bits();
        Vector::from_fn(self.active.isa, |lane| match active >> lane & 1 {
            0 => A::Value::default(),
            _ => operation(&self.cells[self.indices.lane(lane) as usize], lane),
        })
    }
}

impl<A: AtomicInteger, S: Isa> Cells<'_, A, S> {
    lane_by_lane! {
        /// Keeps only the bits of `values`.
        fetch_and;
        /// Sets the bits of `values`.
        fetch_or;
        /// Flips the bits of `values`.
        fetch_xor;
    }
}

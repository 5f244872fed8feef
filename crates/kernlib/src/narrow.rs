//! The math functions on slices of [`F16`] and [`BF16`].
//!
//! ```
//! use kernlib::F16;
//!
//! let mut values = [1.0, 8.0, 0.25].map(F16::from_f32);
//! kernlib::narrow::log2_in_place(&mut values);
//! assert_eq!(values.map(F16::to_f32), [0.0, 3.0, -2.0]);
//! ```
//!
//! Each computes in a wider type, and rounds once. Only `nan` is absent.

use crate::by_name::Storage;
use crate::{BF16, F16};

pub use precise::*;

/// [`F16`] or [`BF16`].
pub trait NarrowFloat: Copy + sealed::Sealed {
    /// Which of them it is.
    const STORAGE: Storage;
}

impl NarrowFloat for F16 {
    const STORAGE: Storage = Storage::Half;
}

impl NarrowFloat for BF16 {
    const STORAGE: Storage = Storage::BFloat16;
}

mod sealed {
    pub trait Sealed {}
    impl Sealed for crate::F16 {}
    impl Sealed for crate::BF16 {}
}

pub mod exact {
    //! Correctly rounded, where the function of an `f32` in [`kernlib::exact`](crate::exact) is.
    pub use crate::math::narrow_exact::*;
}

pub mod fast {
    //! The results of [`kernlib::fast`](crate::fast) for `f32`, rounded.
    pub use crate::math::narrow_fast::*;
}

pub mod precise {
    //! The results of [`kernlib::precise`](crate::precise) for `f32`, rounded. They are also at the top of [`narrow`](super).
    pub use crate::math::narrow_precise::*;
}

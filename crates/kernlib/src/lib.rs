//! Vector math with stated error bounds, on AVX-512, AVX2, SSE4.2, NEON and any other processor.
//!
//! On slices, one call picks the instruction set:
//!
//! ```
//! let mut values = [0.0; 3];
//! kernlib::log2(&[1.0, 8.0, 0.25], &mut values)?;
//! assert_eq!(values, [0.0, 3.0, -2.0]);
//! kernlib::fast::sin_in_place(&mut values);
//! # Ok::<(), kernlib::LengthMismatch>(())
//! ```
//!
//! [`narrow`] has the same functions for slices of [`F16`] and [`BF16`].
//!
//! A formula of several steps is quicker as one loop. Write it on [`Vector`]s, inside [`simd!`].
//!
//! Vectors also do what ISPC's varying values do: see [`foreach`], [`Mask::repeat`], [`Vector::gather`],
//! [`Vector::store_packed`], [`Vector::reduce_sum`], and the modules [`atomic`], [`cache`], [`system`] and [`task`].
//!
//! # Accuracy
//!
//! | level | error, on every input | slices | vectors |
//! | --- | --- | --- | --- |
//! | [`exact`] | correctly rounded, for one `f32` argument | `kernlib::exact::exp` | `x.exp_exact()` |
//! | [`precise`] | 1 ULP | `kernlib::exp` | `x.exp()` |
//! | [`fast`] | 4 ULP, or OpenCL's limit where that is lower | `kernlib::fast::exp` | `x.exp_fast()` |
//!
//! All get infinities, NaN, signed zeros and subnormals right, and reduce huge angles in full. An element's result
//! depends neither on its neighbours nor on its place, but its last bits may differ between instruction sets. SSE4.2
//! and the portable fallback lack fused multiply-add: they meet OpenCL's limits, and come as near to the level as they
//! can. The functions assume the default rounding mode, and that subnormals are not flushed.
//!
//! A math function raises the floating-point exceptions invalid, divide-by-zero and overflow just if C's annex F has the
//! scalar function do so for some element. Underflow and inexact are unspecified.
//!
//! # Features
//!
//! `std`, on by default, chooses the instruction set at run time. Without it the crate is `no_std`, and uses the best
//! one that the build's target features allow. `tasks`, also on by default, adds [`task`] and depends on rayon's core.

#![cfg_attr(not(feature = "std"), no_std)]

#[macro_use]
mod dispatch;

mod bfloat;
pub mod by_name;
mod cast;
mod element;
mod exceptions;
mod half;
mod isa;
mod kernel;
mod mask;
mod math;
pub mod narrow;
mod narrowing;
mod operators;
mod pace;
mod register;
mod slices;
mod spmd;
mod strided;
#[cfg(feature = "tasks")]
pub mod task;
mod vector;

pub use bfloat::BF16;
pub use element::{Element, Float, Integer};
pub use half::F16;
#[cfg(target_arch = "aarch64")]
pub use isa::Neon;
#[cfg(target_arch = "x86_64")]
pub use isa::{Avx2, Avx512, Sse42};
#[doc(hidden)]
pub use isa::{Called, Halve, Halved};
pub use isa::{InstructionSet, Isa, Portable, Twice};
#[doc(hidden)]
pub use kernlib_host::with_instruction_sets;
pub use mask::Mask;
pub use math::HalfMath;
pub use precise::*;
pub use slices::LengthMismatch;
#[cfg(feature = "std")]
pub use spmd::LaneArrays;
pub use spmd::{Foreach, Span, atomic, cache, foreach, system};
pub use vector::{Operand, Vector};

pub mod exact {
    //! The math functions on slices, correctly rounded for one `f32` argument, and so the same on every machine. For
    //! `f64` and for two arguments they are those of [`precise`](crate::precise); each states its bound.
    pub use crate::math::exact::*;
}

pub mod fast {
    //! The math functions on slices, within 4 ULP.
    pub use crate::math::fast::*;
}

pub mod precise {
    //! The math functions on slices, within 1 ULP. They are also at the top of the crate.
    pub use crate::math::precise::*;
}

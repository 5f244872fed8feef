//! The tracer: running a Rust function over symbolic values records it as IR.
//!
//! ```
//! use kernlib_ir::{Profile, trace::*};
//!
//! fn hypotenuse<F: Float>(x: Val<F>, y: Val<F>) -> Val<F> {
//!     if_else(y.equals(0.0), || x.abs(), || x.mad(x, y * y).sqrt())
//! }
//!
//! let tree = trace(Profile::IEEE, &[f32::TYPE; 2], |args| hypotenuse::<f32>(args[0].typed(), args[1].typed()));
//! assert_eq!(tree.signature().results, [f32::TYPE]);
//! ```
//!
//! [`Val`] is a scalar whose type Rust checks. [`Dyn`] is any value, such as a vector or a pointer. Both mean something
//! only inside the call of [`trace`] that made them, and panic outside one.

mod control;
mod dynamic;
mod exceptions;
mod float;
mod integer;
mod kinds;
mod recorder;
mod val;

pub use control::*;
pub use dynamic::*;
pub use exceptions::*;
pub use half::f16;
pub use kinds::*;
pub use recorder::{emit, profile, trace, with_profile};
pub use val::*;

//! Measures the error of math functions against an independent reference.
//!
//! A [`Machine`] offers [`Subject`]s for a [`Case`]. A [`Sweep`] tries them all on the same inputs, and gives a
//! [`Report`] on each.
//!
//! ```
//! use kernlib_builtins::Accuracy;
//! use kernlib_check::{Case, Interpreter, Machine, Plan, Shard, Sweep};
//!
//! for case in Case::all(kernlib_builtins::find("fabs")?)? {
//!     let subjects = Interpreter::default().subjects(&case, &Accuracy::ALL)?;
//!     let plan = Plan { samples: 1000, ..Plan::default() };
//!     assert!(Sweep::new(&case, &subjects, plan).run()?.iter().all(|report| report.holds()));
//! }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod case;
mod column;
mod error;
mod exceptions;
mod fenv;
mod float;
mod hard_cases;
mod inputs;
mod judge;
mod machine;
mod options;
mod plan;
mod plot;
mod reference;
mod report;
mod screen;
mod sweep;

pub use case::*;
pub use column::*;
pub use error::*;
pub use exceptions::*;
pub use kernlib_ir::{BadNumber, Number};
pub use machine::*;
pub use options::BuildOptions;
pub use plan::*;
pub use plot::*;
pub use report::*;
pub use sweep::*;

//! Coefficients, tables and constants. Each file is what the Sollya script of its name prints.
#![allow(clippy::approx_constant, reason = "a fit's first coefficient is often near a known constant")]

pub mod constants;
pub mod erf;
#[allow(unused_imports, reason = "it has plain arrays alone")]
#[allow(clippy::large_const_arrays, reason = "the tables are only borrowed")]
pub mod erf_table;
pub mod exp;
pub mod gamma;
pub mod inverse_trig;
pub mod log;
pub mod log_table;
pub mod root;
pub mod trig;

//! What the tasks share with the benchmarks, which are a package of their own because they take long to build.

pub mod debian;
pub mod docs;
pub mod packages;
pub mod setup;
pub mod shell;
pub mod wheel;

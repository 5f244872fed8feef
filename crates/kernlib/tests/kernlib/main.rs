//! The crate as a program uses it, on every instruction set that this processor has.

mod operators;
mod slices;

use proptest::test_runner::{Config, RngSeed};

/// Few cases, as each fills whole vectors, and the same ones in every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(5), failure_persistence: None, ..Config::default() }
}

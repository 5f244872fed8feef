//! How thoroughly to check, and which part of the work to do.

use serde::{Deserialize, Serialize};
use std::str::FromStr;

/// How thoroughly to check.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Plan {
    /// Whether a function of one float is tried on all of them. A function of one half always is.
    pub exhaustive: bool,
    /// How many random inputs follow the special ones.
    pub samples: u64,
    /// Chooses the random inputs.
    pub seed: u64,
    /// The part of the inputs to try.
    pub shard: Shard,
    /// Whether to keep the worst error of each stretch of the first argument, for a plot.
    pub envelope: bool,
}

/// One of several equal parts of a sweep.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Shard {
    /// Which part, from 1.
    pub number: u64,
    /// How many parts there are.
    pub of: u64,
}

impl Default for Shard {
    fn default() -> Self {
        Self { number: 1, of: 1 }
    }
}

/// A text that names no shard.
#[derive(Debug, thiserror::Error)]
#[error("a shard is written I/N, with I from 1 to N")]
pub struct BadShard;

impl FromStr for Shard {
    type Err = BadShard;

    fn from_str(text: &str) -> Result<Self, BadShard> {
        let parts = text.split_once('/').and_then(|(number, of)| number.parse().ok().zip(of.parse().ok()));
        parts.filter(|(number, of)| (1..=*of).contains(number)).map(|(number, of)| Self { number, of }).ok_or(BadShard)
    }
}

//! The largest module that is read. Within these limits, time and memory are in proportion to its size.

use super::error::{Problem, Result};
use std::cell::Cell;

/// The bytes of a module.
pub const MODULE_BYTES: u64 = 1 << 30;

/// The bound on ids in the header, as in the specification.
pub const ID_BOUND: u64 = 4_194_303;

/// How deep types and constants nest.
pub const NESTING: u64 = 255;

/// The bytes of a type.
pub const TYPE_BYTES: u64 = 1 << 40;

/// The blocks of a function.
pub const BLOCKS: u64 = 65_535;

/// How many times as many instructions, operands and words of text a translation may have as the module has words.
pub const GROWTH: u64 = 64;

/// What even the smallest module may grow to.
const LEAST_BUDGET: u64 = 1 << 18;

pub(super) fn check(what: &'static str, amount: u64, limit: u64) -> Result<()> {
    if amount <= limit { Ok(()) } else { Err(Problem::Limit(what, limit)) }
}

/// Holds a translation to [`GROWTH`], since a few words can ask for much: a group of decorations on many ids, say.
pub(super) struct Budget {
    allowed: u64,
    spent: Cell<u64>,
}

impl Budget {
    pub fn new(words: usize) -> Self {
        Self { allowed: LEAST_BUDGET + GROWTH * words as u64, spent: Cell::new(0) }
    }

    /// Counts `amount`, for a later [`Self::spend`] to check.
    pub fn note(&self, amount: usize) {
        self.spent.set(self.spent.get().saturating_add(amount as u64));
    }

    pub fn spend(&self, amount: usize) -> Result<()> {
        self.note(amount);
        if self.spent.get() <= self.allowed { Ok(()) } else { Err(Problem::Limit("the translation's growth", GROWTH)) }
    }
}

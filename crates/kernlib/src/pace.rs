//! Hints that overrule LLVM's choices in the math functions. None changes a result.
//!
//! A polynomial is a long chain of steps that wait for each other. A processor is kept busy only by several such chains
//! at once, and it looks no further ahead for them than its queues and spare registers reach.

use crate::register::Register;

/// How a math function is laid out in machine code.
pub trait Pace {
    /// Whether a function leaves a vector with a rare lane to its caller.
    const GIVES_UP: bool = false;

    /// The constant `BITS` in each lane.
    #[inline(always)]
    fn constant<R: Register, const BITS: u64>(isa: R::Isa) -> R {
        R::splat(isa, BITS)
    }

    /// Follows each step of a chain.
    #[inline(always)]
    fn step<R: Register>(_result: R) {}
}

/// As LLVM sees fit.
pub struct Free;

impl Pace for Free {}

/// All registers take a step before any takes the next. LLVM would finish one chain before it starts another.
pub struct InStep;

impl Pace for InStep {
    #[inline(always)]
    fn step<R: Register>(result: R) {
        R::demand(result);
    }
}

/// As [`InStep`], with no rare paths. What those need later would be spilled on the common one.
pub struct Hasty;

impl Pace for Hasty {
    const GIVES_UP: bool = true;

    #[inline(always)]
    fn step<R: Register>(result: R) {
        InStep::step(result);
    }
}

/// Constants take no registers, so that more of a series of calls overlap.
pub struct Frugal;

impl Pace for Frugal {
    #[inline(always)]
    fn constant<R: Register, const BITS: u64>(isa: R::Isa) -> R {
        R::from_memory::<BITS>(isa)
    }
}

//! Floating-point exceptions, for the machines whose programs can see them.
//!
//! SIMD code runs each instruction on every lane, also on those that take another way. So a function that
//! [minds exceptions](minding_exceptions) must have no instruction that raises a false one for any input, whatever the
//! `if`s around it. Comparisons, minima and maxima are quiet beside a quiet NaN, and estimates raise nothing.

use super::recorder::with_recorder;
use super::{Float, Operand, Val, emit};
use crate::{Cast, Flags, Op};
use std::mem;

/// An exception that a program may test for, or trap. Underflow and inexact are not minded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Exception {
    /// The result is undefined.
    Invalid,
    /// The result is exactly infinite, from finite operands.
    DivideByZero,
    /// The result is too large.
    Overflow,
}

impl Exception {
    /// All of them.
    pub const ALL: [Self; 3] = [Self::Invalid, Self::DivideByZero, Self::Overflow];

    /// What marks the instruction that [`raise`] records.
    pub const fn flag(self) -> Flags {
        match self {
            Self::Invalid => Flags::RAISES_INVALID,
            Self::DivideByZero => Flags::RAISES_DIVIDE_BY_ZERO,
            Self::Overflow => Flags::RAISES_OVERFLOW,
        }
    }

    /// The one that an instruction with `flags` is there to raise.
    pub fn of(flags: Flags) -> Option<Self> {
        Self::ALL.into_iter().find(|each| flags.contains(each.flag()))
    }
}

/// Traces `body` so that [`raise`] and [`harmless`] take effect.
pub fn minding_exceptions<R>(body: impl FnOnce() -> R) -> R {
    let outer = with_recorder(|recorder| mem::replace(&mut recorder.minds_exceptions, true));
    let result = body();
    with_recorder(|recorder| recorder.minds_exceptions = outer);
    result
}

fn minds_exceptions() -> bool {
    with_recorder(|recorder| recorder.minds_exceptions)
}

/// Raises `exception` where `condition` holds and the `if`s around it lead.
pub fn raise(exception: Exception, condition: Val<bool>) {
    if minds_exceptions() {
        let condition = condition.erase();
        emit(Op::Cast(Cast::Bits), exception.flag() | Flags::VOLATILE, &[condition], &[condition.ty]);
    }
}

/// x, for instructions whose results count only where it is `wanted`. Elsewhere they get `stand_in`, on which they raise
/// nothing.
pub fn harmless<F: Float>(wanted: Val<bool>, x: Val<F>, stand_in: impl Operand<F>) -> Val<F> {
    if !minds_exceptions() {
        return x;
    }
    // An optimiser that saw through the choice might make it later.
    emit(Op::Cast(Cast::Bits), Flags::FREEZE, &[wanted.select(x, stand_in).erase()], &[F::TYPE])[0].typed()
}

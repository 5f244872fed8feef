//! The form in which a function runs: its calls inlined, and its values taken apart into scalars.

use super::arithmetic::Arithmetic;
use super::memory::Variable;
use crate::{Query, Type};

/// The number of a column. It holds one scalar of each lane, with zeros above the scalar's width.
pub(super) type Slot = usize;

/// The number of a block.
pub(super) type Label = u32;

/// Where a lane is once it has returned.
pub(super) const FINISHED: Label = Label::MAX;

/// A column that holds a scalar of `bits` bits.
#[derive(Clone, Copy)]
pub(super) struct Column {
    pub slot: Slot,
    pub bits: u32,
}

/// A whole function.
#[derive(Default)]
pub(super) struct Code {
    pub slots: usize,
    /// The columns that never change.
    pub constants: Vec<(Slot, u64)>,
    /// The columns of each parameter.
    pub params: Vec<Vec<Column>>,
    pub results: Vec<Slot>,
    /// In the order in which they run if lanes wait at several. The entry is the first.
    pub blocks: Vec<Block>,
    pub variables: Vec<Variable>,
}

#[derive(Default)]
pub(super) struct Block {
    pub gathers: Gathers,
    pub steps: Vec<Step>,
    pub exit: Exit,
}

/// Who must be at a block before it runs.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Gathers {
    #[default]
    Nobody,
    /// Every lane that can get there.
    SubGroup,
    /// Every lane.
    WorkGroup,
}

/// Sends each lane to the block of the case that its selector equals, or else to `default`.
#[derive(Default)]
pub(super) struct Exit {
    pub selector: Slot,
    pub cases: Vec<(u64, Label)>,
    /// `None` where no lane may go.
    pub default: Option<Label>,
}

pub(super) enum Step {
    /// `result` is a later column than `args`.
    ///
    /// This may also run in lanes that wait elsewhere, and so needs no mask: in SSA form, a value that such a lane
    /// still needs was computed from operands that have not changed since.
    Compute {
        arithmetic: Arithmetic,
        args: [Slot; 3],
        result: Slot,
    },
    Move {
        from: Slot,
        to: Slot,
    },
    /// Runs in one lane after another.
    Access {
        access: Access,
        address: Slot,
        bytes: u64,
        align: u32,
    },
    /// The address if it lies where a `pointer` can point, else null.
    Confine {
        address: Slot,
        pointer: Type,
        result: Slot,
    },
    Query {
        query: Query,
        result: Column,
    },
    Shuffle {
        value: Slot,
        lane: Slot,
        result: Slot,
    },
    Ballot {
        condition: Slot,
        result: Slot,
    },
}

pub(super) enum Access {
    /// Reads the scalars at these offsets.
    Load(Vec<(u64, Column)>),
    /// Writes the scalars at these offsets.
    Store(Vec<(u64, Column)>),
    /// Replaces a scalar by a function of it and two operands.
    Update { arithmetic: Arithmetic, operands: [Slot; 2], old: Column },
}

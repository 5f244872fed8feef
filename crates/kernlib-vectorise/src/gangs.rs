//! How the work-items of a group are spread over lanes.
//!
//! A gang is the work-items that share the lanes of a vector: a run of neighbours in one row of the group. It is also
//! the sub-group.

use crate::graph::is_reducible;
use kernlib_ir::builder::{instructions, ones};
use kernlib_ir::{Function, Op, Profile, Query, Scope};

/// The most work-items in a group.
pub const MAX_GROUP: usize = 1024;

/// The most in a gang.
pub const MAX_LANES: u16 = 32;

/// Below this many bytes, every place in an object is an `int` from any other, with room to spare for small steps.
pub const SMALL_OBJECT: u64 = (1 << 31) - (1 << 27);

/// The bits of a global size or offset that is not large.
pub const ID_BITS: u32 = 29;

/// What code may assume of its launches. All that agree in this share it, whatever the sizes of their groups.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Grouping {
    /// The sides that are the same in all groups.
    pub(crate) sides: [Option<u16>; 3],
    /// The power of two that holds a row of a full group, up to [`MAX_LANES`].
    pub(crate) row_room: u16,
    /// The one that divides every row, and the first id along them.
    pub(crate) row_unit: u16,
    offset_unit: u16,
    /// Whether an id or an object may be too large for 32 bits.
    pub(crate) is_large: bool,
}

impl Grouping {
    /// That of `global` work-items from `offset` on, in groups of `size`. Where that does not divide them, the last
    /// group has fewer. If the size `is_required`, the code is made for it. No argument has over `most_bytes`.
    pub fn new(global: [usize; 3], offset: [usize; 3], size: [usize; 3], is_required: bool, most_bytes: u64) -> Self {
        let is_known = |axis: usize| size[axis] == 1 || is_required && global[axis].is_multiple_of(size[axis]);
        let unit = |number: usize| 1 << (number | usize::from(MAX_LANES)).trailing_zeros();
        Self {
            sides: std::array::from_fn(|axis| is_known(axis).then_some(size[axis] as u16)),
            row_room: size[0].min(MAX_LANES.into()).next_power_of_two() as u16,
            row_unit: unit(size[0] | global[0]),
            offset_unit: if unit(offset[0]) == MAX_LANES { MAX_LANES } else { 1 },
            is_large: most_bytes >= SMALL_OBJECT || global.iter().chain(&offset).any(|&number| number >> ID_BITS > 0),
        }
    }

    /// Whether a group has several rows.
    pub(crate) fn has_rows(self) -> bool {
        self.sides[1..] != [Some(1); 2]
    }
}

/// The vectors of a processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Vectors {
    /// The floats in a register.
    pub register: u16,
    /// The work-items in a gang where the kernel allows so many, if that is not left to the estimate of their speed.
    pub wanted: Option<u16>,
}

/// The gangs of a work-group.
#[derive(Clone, Copy)]
pub struct Gangs {
    pub grouping: Grouping,
    /// A power of two. The last gang of a row may leave some unused.
    pub lanes: u16,
    pub register: u16,
    pub profile: Profile,
}

/// The lanes that a kernel may have.
pub enum Room {
    /// Only one, for this reason.
    One(&'static str),
    /// These, as it can tell.
    Exactly(u16),
    UpTo(u16),
}

impl Room {
    pub fn of(kernel: &Function, grouping: Grouping, register: u16) -> Self {
        let has = |test: fn(&Op) -> bool| kernel.body.iter().flat_map(instructions).any(|inst| test(&inst.op));
        let sees_sub_groups = has(|op| {
            matches!(
                op,
                Op::SubGroupShuffle
                    | Op::SubGroupBallot
                    | Op::Barrier(Scope::SubGroup)
                    | Op::Query(Query::MaxSubGroupSize | Query::SubGroupLocalId)
            )
        });
        let Grouping { row_room, row_unit, .. } = grouping;
        if row_room == 1 {
            Self::One("its work-groups are one work-item wide")
        } else if (sees_sub_groups || has(|op| matches!(op, Op::Barrier(_)))) && !kernel.body.iter().all(is_reducible) {
            // Lanes that part in such a loop may not come together again.
            Self::One("its work-items wait for each other, and it has a loop with several entries")
        } else if !sees_sub_groups {
            // Full gangs need no masks.
            Self::UpTo(if row_unit >= register { row_unit } else { row_room })
        } else if !grouping.has_rows() {
            Self::Exactly(row_room.min(2 * register))
        } else if row_unit > 1 {
            Self::Exactly(row_unit.min(2 * register))
        } else {
            Self::One("it uses sub-groups, and the rows of its work-groups have an odd length")
        }
    }
}

impl Gangs {
    /// Whether every lane has a work-item.
    pub fn are_full(self) -> bool {
        self.grouping.row_unit >= self.lanes
    }

    /// Whether one is enough for any row.
    pub fn hold_a_row(self) -> bool {
        self.grouping.sides[0].map_or(self.grouping.row_room < MAX_LANES, |side| side <= MAX_LANES)
            && self.grouping.row_room <= self.lanes
    }

    /// Whether the processor has gathers and masked accesses.
    pub fn has_avx2(self) -> bool {
        self.register >= 8
    }

    /// Only there do two registers hold so large a table.
    pub fn has_avx512(self) -> bool {
        self.profile.cheap_table_bytes == 128
    }

    /// The answer to `query`, if it is the same in every launch.
    pub fn known(self, query: Query) -> Option<u64> {
        let side = |axis: u8| self.grouping.sides[usize::from(axis)].map(u64::from);
        match query {
            Query::LocalSize(axis) => side(axis),
            Query::LocalId(axis) => side(axis).filter(|&side| side == 1).map(|_| 0),
            Query::MaxSubGroupSize => Some(self.lanes.into()),
            Query::SubGroupLocalId => (self.lanes == 1).then_some(0),
            _ => None,
        }
    }

    /// The bits that can be set in it.
    pub fn possible_bits(self, query: Query) -> u64 {
        let Grouping { sides, row_room, row_unit, offset_unit, is_large } = self.grouping;
        let room = |axis: u8| match sides[usize::from(axis)] {
            Some(side) => side.next_power_of_two().into(),
            None if axis == 0 && row_room < MAX_LANES => row_room.into(),
            None => MAX_GROUP as u64,
        };
        let multiples =
            |axis: u8, unit: u16| if axis == 0 { u64::from(unit.min(self.lanes)).wrapping_neg() } else { u64::MAX };
        let ids = if is_large { u64::MAX } else { ones(ID_BITS) };
        match query {
            Query::WorkDim => 3,
            Query::LocalId(axis) => room(axis) - 1,
            Query::LocalSize(axis) | Query::EnqueuedLocalSize(axis) => (2 * room(axis) - 1) & multiples(axis, row_unit),
            Query::GlobalSize(axis) => ids & multiples(axis, row_unit),
            Query::GlobalOffset(axis) => ids & multiples(axis, offset_unit),
            Query::GroupId(_) | Query::NumGroups(_) => ids,
            Query::MaxSubGroupSize => self.lanes.into(),
            Query::SubGroupLocalId => u64::from(self.lanes) - 1,
        }
    }
}

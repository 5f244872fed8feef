//! The work-items of a launch.

use crate::Query;
use std::array;

/// The work-items of a launch. A dimension that is not in use has the sizes 1 and the offset 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct NdRange {
    /// The number of dimensions in use.
    pub dimensions: u32,
    /// The number of work-items.
    pub global: [u64; 3],
    /// The size of a work-group. If it does not divide `global`, the last groups are smaller.
    pub local: [u64; 3],
    /// The first global id.
    pub offset: [u64; 3],
    /// The size of a full sub-group, at most 64.
    pub sub_group: u32,
}

impl NdRange {
    /// `global` work-items in a row, in groups of `local` and sub-groups of 32.
    pub fn linear(global: u64, local: u64) -> Self {
        Self { dimensions: 1, global: [global, 1, 1], local: [local, 1, 1], offset: [0; 3], sub_group: 32 }
    }

    fn group_counts(&self) -> [u64; 3] {
        array::from_fn(|d| self.global[d].div_ceil(self.local[d]))
    }

    pub(super) fn groups(&self) -> impl Iterator<Item = Group<'_>> {
        let [columns, rows, planes] = self.group_counts();
        let ids = (0..planes).flat_map(move |z| (0..rows).flat_map(move |y| (0..columns).map(move |x| [x, y, z])));
        ids.map(|id| {
            let size = array::from_fn(|d| self.local[d].min(self.global[d] - id[d] * self.local[d]));
            Group { range: self, id, size }
        })
    }
}

/// One work-group. Its lanes are its work-items, in the order of their linear local ids.
pub(super) struct Group<'a> {
    range: &'a NdRange,
    id: [u64; 3],
    size: [u64; 3],
}

impl Group<'_> {
    pub fn len(&self) -> usize {
        self.size.iter().product::<u64>() as usize
    }

    /// The lanes of the sub-group of `lane`.
    pub fn sub_group(&self, lane: usize) -> std::ops::Range<usize> {
        let size = self.range.sub_group as usize;
        let first = lane - lane % size;
        first..self.len().min(first + size)
    }

    pub fn global_id(&self, lane: usize) -> [u64; 3] {
        array::from_fn(|d| self.range.offset[d].wrapping_add(self.id[d] * self.range.local[d] + self.local_id(lane, d)))
    }

    fn local_id(&self, lane: usize, dimension: usize) -> u64 {
        lane as u64 / self.size[..dimension].iter().product::<u64>() % self.size[dimension]
    }

    pub fn answer(&self, query: Query, lane: usize) -> u64 {
        let along = |values: [u64; 3], dimension: u8| values[usize::from(dimension)];
        match query {
            Query::WorkDim => self.range.dimensions.into(),
            Query::LocalId(d) => self.local_id(lane, d.into()),
            Query::GroupId(d) => along(self.id, d),
            Query::LocalSize(d) => along(self.size, d),
            Query::EnqueuedLocalSize(d) => along(self.range.local, d),
            Query::NumGroups(d) => along(self.range.group_counts(), d),
            Query::GlobalSize(d) => along(self.range.global, d),
            Query::GlobalOffset(d) => along(self.range.offset, d),
            Query::MaxSubGroupSize => self.range.sub_group.into(),
            Query::SubGroupLocalId => lane as u64 % u64::from(self.range.sub_group),
        }
    }
}

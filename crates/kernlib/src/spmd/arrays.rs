//! Memory of each lane's own.

use crate::{Element, Integer, Isa, Mask, Operand, Vector};
use core::ops::{Index, IndexMut, Range};

/// An array on the heap for each lane, of a length of its own: ISPC's varying `new`. Dropping it frees them all.
/// Indexing it by a lane gives that lane's array.
#[derive(Clone, Debug)]
pub struct LaneArrays<T: Element, S: Isa> {
    elements: Vec<T>,
    starts: Vector<u64, S>,
    lens: Vector<u64, S>,
}

impl<T: Element, S: Isa> LaneArrays<T, S> {
    /// Arrays of `lens` zeros for the active lanes, and empty ones for the others.
    ///
    /// # Panics
    /// If an active lane's length is negative, or all together are too much for a [`Vec`].
    #[inline(always)]
    #[track_caller]
    pub fn new<I: Integer>(lens: Vector<I, S>, active: Mask<S>) -> Self {
        lens.at_least(I::default()).assert(active, "an array's length is negative");
        let lens = active.select(lens.cast::<u64>(), 0);
        let total = lens.lanes().fold(0, u64::saturating_add).try_into().unwrap_or(usize::MAX);
        Self { elements: vec![T::default(); total], starts: lens.exclusive_scan_sum(), lens }
    }

    /// Each active lane's element at its index, and zero in the other lanes.
    ///
    /// # Panics
    /// If an active lane's index is outside its array.
    #[inline(always)]
    #[track_caller]
    pub fn get<I: Integer>(&self, indices: Vector<I, S>, active: Mask<S>) -> Vector<T, S> {
        Vector::gather(&self.elements, self.places(indices, active), active)
    }

    /// Sets each active lane's element at its index.
    ///
    /// # Panics
    /// If an active lane's index is outside its array. Nothing is written then.
    #[inline(always)]
    #[track_caller]
    pub fn set<I: Integer>(&mut self, indices: Vector<I, S>, values: impl Operand<T, S>, active: Mask<S>) {
        let places = self.places(indices, active);
        values.vector(active.isa).scatter(&mut self.elements, places, active);
    }

    #[inline(always)]
    #[track_caller]
    fn places<I: Integer>(&self, indices: Vector<I, S>, active: Mask<S>) -> Vector<u64, S> {
        let indices = indices.cast::<u64>();
        indices.below(self.lens).assert(active, "the index is outside the lane's array");
        self.starts + indices
    }

    fn range(&self, lane: usize) -> Range<usize> {
        let start = self.starts.lane(lane) as usize;
        start..start + self.lens.lane(lane) as usize
    }
}

impl<T: Element, S: Isa> Index<usize> for LaneArrays<T, S> {
    type Output = [T];

    fn index(&self, lane: usize) -> &[T] {
        &self.elements[self.range(lane)]
    }
}

impl<T: Element, S: Isa> IndexMut<usize> for LaneArrays<T, S> {
    fn index_mut(&mut self, lane: usize) -> &mut [T] {
        let range = self.range(lane);
        &mut self.elements[range]
    }
}

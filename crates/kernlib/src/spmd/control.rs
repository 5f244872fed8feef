//! Control flow whose lanes go different ways.

use crate::register::moves::{low_ones, ones};
use crate::{Element, Integer, Isa, Mask, Operand, Vector};
use core::fmt;
use core::ops::Range;

/// Goes through `range` a vector at a time. In the last [`Span`], the lanes past its end are inactive.
///
/// ```
/// use kernlib::{InstructionSet, Isa, foreach};
///
/// kernlib::simd! {
///     dispatch fn add_index<S: Isa>(isa: S, values: &mut [i32]) {
///         for span in foreach(isa, 0..values.len()) {
///             span.store(span.load(values) + span.indices::<i32>(), values);
///         }
///     }
/// }
///
/// let mut values = [10; 3];
/// add_index(InstructionSet::best(), &mut values);
/// assert_eq!(values, [10, 11, 12]);
/// ```
///
/// A `for` loop makes one comparison for each load and store. With `.for_each(#[inline(always)] |span| ...)` the body is
/// compiled once more for the tail, as in ISPC, and slices of the range's length need none.
#[inline(always)]
pub fn foreach<S: Isa>(isa: S, range: Range<usize>) -> Foreach<S> {
    Foreach { isa, rest: range.start..range.end.max(range.start) }
}

/// The iterator of [`foreach`].
#[derive(Clone, Debug)]
#[must_use = "iterators are lazy"]
pub struct Foreach<S: Isa> {
    isa: S,
    rest: Range<usize>,
}

impl<S: Isa> Foreach<S> {
    #[inline(always)]
    fn next_whole(&mut self) -> Option<Span<S>> {
        if self.rest.end - self.rest.start < S::LANES {
            return None;
        }
        let (start, end) = (self.rest.start, self.rest.start + S::LANES);
        self.rest.start = end;
        Some(Span { start, end, whole_end: end, active: Mask::splat(self.isa, true) })
    }

    /// What is left after the whole spans.
    #[inline(always)]
    fn tail(&mut self) -> Option<Span<S>> {
        let Range { start, end } = self.rest;
        self.rest.start = end;
        if start == end {
            return None;
        }
        Some(Span { start, end, whole_end: usize::MAX, active: Mask::first(self.isa, end - start) })
    }
}

impl<S: Isa> Iterator for Foreach<S> {
    type Item = Span<S>;

    #[inline(always)]
    fn next(&mut self) -> Option<Span<S>> {
        if let Some(span) = self.next_whole() {
            return Some(span);
        }
        rare();
        self.tail()
    }

    #[inline(always)]
    fn for_each<F: FnMut(Span<S>)>(mut self, mut body: F) {
        while let Some(span) = self.next_whole() {
            body(span);
        }
        if let Some(span) = self.tail() {
            body(span);
        }
    }
}

/// Tells the optimiser that the branch which calls it is seldom taken.
#[cold]
#[inline(always)]
fn rare() {}

/// Consecutive indices, one in each active lane.
#[derive(Clone, Copy, Debug)]
pub struct Span<S: Isa> {
    start: usize,
    end: usize,
    /// `end` if all lanes are active, and otherwise beyond any slice. So one comparison shows that an access is in bounds
    /// and needs no mask. Masked loads from memory that is not in the cache were several times slower on Zen 5.
    whole_end: usize,
    active: Mask<S>,
}

impl<S: Isa> Span<S> {
    /// The indices.
    #[inline(always)]
    pub fn range(self) -> Range<usize> {
        self.start..self.end
    }

    /// The lanes that have an index.
    #[inline(always)]
    pub fn active(self) -> Mask<S> {
        self.active
    }

    /// Each lane's index, wrapped to an `I`.
    #[inline(always)]
    pub fn indices<I: Integer>(self) -> Vector<I, S> {
        let isa = self.active.isa;
        Vector::lane_indices(isa) + Vector::splat(crate::Portable::NEW, self.start as u64).cast::<I>().lane(0)
    }

    /// The elements of `slice` at the indices, and zero in the inactive lanes.
    ///
    /// # Panics
    /// If an index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn load<T: Element>(self, slice: &[T]) -> Vector<T, S> {
        if self.whole_end <= slice.len() {
            // SAFETY: the slice has an element for each lane.
            return unsafe { Vector::read(self.active.isa, slice.as_ptr().add(self.start)) };
        }
        rare();
        // SAFETY: the slice reaches the end of the span, which has an index for each active lane.
        unsafe { Vector::read_masked(slice[..self.end].as_ptr().add(self.start), self.active) }
    }

    /// Sets the elements of `slice` at the indices.
    ///
    /// # Panics
    /// If an index is out of bounds.
    #[inline(always)]
    #[track_caller]
    pub fn store<T: Element>(self, values: impl Operand<T, S>, slice: &mut [T]) {
        let values = values.vector(self.active.isa);
        if self.whole_end <= slice.len() {
            // SAFETY: the slice has an element for each lane.
            return unsafe { values.write(slice.as_mut_ptr().add(self.start)) };
        }
        rare();
        // SAFETY: the slice reaches the end of the span, which has an index for each active lane.
        unsafe { values.write_masked(slice[..self.end].as_mut_ptr().add(self.start), self.active) }
    }
}

impl<S: Isa> Mask<S> {
    /// The mask whose first `count` lanes are true.
    #[inline(always)]
    pub fn first(isa: S, count: usize) -> Self {
        Self::from_bits(isa, low_ones(count))
    }

    /// How many lanes are true.
    #[inline(always)]
    pub fn count(self) -> usize {
        self.to_bits().count_ones() as usize
    }

    /// The lane at `index` modulo the lane count.
    #[inline(always)]
    pub fn lane(self, index: usize) -> bool {
        self.to_bits() >> (index % S::LANES) & 1 != 0
    }

    /// This mask with `value` in the lane at `index` modulo the lane count.
    #[inline(always)]
    pub fn with_lane(self, index: usize, value: bool) -> Self {
        let index = index % S::LANES;
        Self::from_bits(self.isa, self.to_bits() & !(1 << index) | u64::from(value) << index)
    }

    /// The indices of the true lanes, in order.
    #[inline(always)]
    pub fn active_lanes(self) -> impl Iterator<Item = usize> {
        ones(self.to_bits())
    }

    /// All ones in the true lanes, and zero in the others.
    #[inline(always)]
    pub fn to_vector<I: Integer>(self) -> Vector<I, S> {
        -self.select(I::from(true), I::from(false))
    }

    /// Runs `body` until no lane is active. It is given the active lanes, and returns those that go on.
    ///
    /// ```
    /// use kernlib::{Isa, Vector};
    ///
    /// kernlib::simd! {
    ///     fn digits<S: Isa>(mut x: Vector<u32, S>) -> Vector<u32, S> {
    ///         let mut digits = x.isa().splat(0);
    ///         x.above(0).repeat(|active| {
    ///             digits.set(active, digits + 1);
    ///             x /= 10;
    ///             x.above(0)
    ///         });
    ///         digits
    ///     }
    /// }
    /// # assert_eq!(digits(kernlib::Portable::NEW.splat(4096)).lane(0), 4);
    /// ```
    #[inline(always)]
    pub fn repeat(mut self, mut body: impl FnMut(Self) -> Self) {
        while self.any() {
            self &= body(self);
        }
    }

    /// # Panics
    /// With `message` and the lane's index, if an `active` lane is false.
    #[inline(always)]
    #[track_caller]
    pub fn assert(self, active: Self, message: &str) {
        if let Some(lane) = (active & !self).active_lanes().next() {
            panic!("assertion failed in lane {lane}: {message}");
        }
    }
}

impl<T: Element, S: Isa> Vector<T, S> {
    /// Assigns `value` to the `active` lanes.
    #[inline(always)]
    pub fn set(&mut self, active: Mask<S>, value: impl Operand<T, S>) {
        *self = active.select(value, *self);
    }

    /// Shows the `active` lanes, and `_` for each other: `[1, _, 3, _]`.
    #[inline(always)]
    pub fn display(self, active: Mask<S>) -> impl fmt::Display {
        fmt::from_fn(move |f| {
            let mut list = f.debug_list();
            for (lane, value) in self.lanes().enumerate() {
                list.entry(&fmt::from_fn(|f| if active.lane(lane) { value.fmt(f) } else { f.pad("_") }));
            }
            list.finish()
        })
    }
}

//! Moves between lanes.

use crate::register::Moves;
use crate::{Element, Integer, Isa, Mask, Vector, foreach};

impl<I: Integer, S: Isa> Vector<I, S> {
    /// 0, 1, 2 and so on: ISPC's `programIndex`.
    #[inline(always)]
    pub fn lane_indices(isa: S) -> Self {
        Vector::from_fn(isa, |lane| lane as u32).cast()
    }
}

impl<T: Element, S: Isa> Vector<T, S> {
    /// This vector with `value` in the lane at `index` modulo the lane count.
    #[inline(always)]
    pub fn with_lane(self, index: usize, value: T) -> Self {
        Mask::from_bits(self.isa, 1 << (index % S::LANES)).select(value, self)
    }

    /// The lane at `index` modulo the lane count, in every lane.
    #[inline(always)]
    pub fn broadcast(self, index: usize) -> Self {
        self.shuffle(self.isa.splat(index as u32))
    }

    /// The lanes at `indices` modulo the lane count.
    #[inline(always)]
    pub fn shuffle<I: Integer>(self, indices: Vector<I, S>) -> Self {
        self.with(Moves::permute(self.register, indices.cast::<T::Unsigned>().register))
    }

    /// Of this vector's lanes followed by those of `other`, those at `indices` modulo twice the lane count.
    #[inline(always)]
    pub fn shuffle2<I: Integer>(self, other: Self, indices: Vector<I, S>) -> Self {
        self.with(Moves::permute2(self.register, other.register, indices.cast::<T::Unsigned>().register))
    }

    /// Each lane `i` takes lane `i + offset` modulo the lane count.
    #[inline(always)]
    pub fn rotate_lanes(self, offset: isize) -> Self {
        self.shuffle(Vector::<i32, S>::lane_indices(self.isa) + offset as i32)
    }

    /// Each lane `i` takes lane `i + offset`, or zero if there is none.
    #[inline(always)]
    pub fn shift_lanes(self, offset: isize) -> Self {
        self.shift_in(offset, T::default())
    }

    #[inline(always)]
    pub(super) fn shift_in(self, offset: isize, filler: T) -> Self {
        let lanes = S::LANES as isize;
        let sources = Vector::<u32, S>::lane_indices(self.isa) + offset.clamp(-lanes, lanes) as u32;
        sources.below(S::LANES as u32).select(self.shuffle(sources), filler)
    }

    /// From an array of structures to a structure of arrays: a vector per field, with a record in each lane. Lanes past
    /// the end of `records` get zero.
    ///
    /// ```
    /// use kernlib::{InstructionSet, Isa, Vector, foreach};
    ///
    /// kernlib::simd! {
    ///     dispatch fn swap_red_and_blue<S: Isa>(isa: S, pixels: &mut [[u8; 3]]) {
    ///         for span in foreach(isa, 0..pixels.len()) {
    ///             let [red, green, blue] = Vector::load_fields(isa, &pixels[span.range()]);
    ///             Vector::store_fields([blue, green, red], &mut pixels[span.range()]);
    ///         }
    ///     }
    /// }
    ///
    /// let mut pixels = [[1, 2, 3], [4, 5, 6]];
    /// swap_red_and_blue(InstructionSet::best(), &mut pixels);
    /// assert_eq!(pixels, [[3, 2, 1], [6, 5, 4]]);
    /// ```
    #[inline(always)]
    pub fn load_fields<const FIELDS: usize>(isa: S, records: &[[T; FIELDS]]) -> [Self; FIELDS] {
        let mut parts = [isa.splat(T::default()); FIELDS];
        for (index, part) in parts.iter_mut().enumerate() {
            let rest = records.as_flattened().get(index * S::LANES..).unwrap_or_default();
            if let Some(span) = foreach(isa, 0..rest.len()).next() {
                *part = span.load(rest);
            }
        }
        let mut fields = parts;
        for (index, field) in fields.iter_mut().enumerate() {
            *field = Self::pick(parts, |lane| lane * FIELDS + index);
        }
        fields
    }

    /// The inverse of [`load_fields`](Self::load_fields). Lanes past the end of `records` are dropped.
    #[inline(always)]
    pub fn store_fields<const FIELDS: usize>(fields: [Self; FIELDS], records: &mut [[T; FIELDS]]) {
        for start in (0..FIELDS).map(|index| index * S::LANES) {
            let part = Self::pick(fields, |lane| (start + lane) % FIELDS * S::LANES + (start + lane) / FIELDS);
            let rest = records.as_flattened_mut().get_mut(start..).unwrap_or_default();
            if let Some(span) = foreach(part.isa, 0..rest.len()).next() {
                span.store(part, rest);
            }
        }
    }

    /// Of all the lanes of `vectors` in a row, the one at `source(lane)`.
    #[inline(always)]
    fn pick<const COUNT: usize>(vectors: [Self; COUNT], source: impl Fn(usize) -> usize) -> Self {
        let mut picked = vectors[0];
        let sources = Vector::from_fn(picked.isa, |lane| source(lane) as u32);
        for (index, two) in vectors.chunks(2).enumerate() {
            let from_here = sources.at_least((2 * index * S::LANES) as u32);
            picked.set(from_here, two[0].shuffle2(two[two.len() - 1], sources));
        }
        picked
    }
}

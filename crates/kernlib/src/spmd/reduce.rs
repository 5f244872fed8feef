//! Reductions and scans. They take every lane: to leave some out, first [select](Mask::select) a neutral value for them.

use crate::{Element, Integer, Isa, Mask, Vector};

impl<T: Element, S: Isa> Vector<T, S> {
    /// The sum of all lanes. Integers wrap. Floats are added as a tree: each lane and the one half a vector on, and so
    /// on. To leave lanes out, write `active.select(x, 0).reduce_sum()`.
    #[inline(always)]
    pub fn reduce_sum(self) -> T {
        self.reduce(|x, y| x + y)
    }

    /// The sum of all lanes as a `U`, which may be wider.
    #[inline(always)]
    pub fn reduce_sum_as<U: Element>(self) -> U {
        self.cast::<U>().reduce_sum()
    }

    /// The least lane. It is a NaN only if all are.
    #[inline(always)]
    pub fn reduce_min(self) -> T {
        self.reduce(|x, y| x.min(y))
    }

    /// The greatest lane. It is a NaN only if all are.
    #[inline(always)]
    pub fn reduce_max(self) -> T {
        self.reduce(|x, y| x.max(y))
    }

    /// The value of the active lanes, if there are some and it is `==` in all.
    #[inline(always)]
    pub fn reduce_equal(self, active: Mask<S>) -> Option<T> {
        let first = self.lane(active.active_lanes().next()?);
        (active & self.differs(first)).none().then_some(first)
    }

    /// In each lane, the sum of the lanes before it.
    #[inline(always)]
    pub fn exclusive_scan_sum(self) -> Self {
        self.exclusive_scan(T::default(), |x, y| x + y)
    }

    #[inline(always)]
    fn reduce(mut self, combine: impl Fn(Self, Self) -> Self) -> T {
        for level in (0..S::LANES.ilog2()).rev() {
            self = combine(self, self.shuffle(Vector::<u32, S>::lane_indices(self.isa) ^ (1 << level)));
        }
        self.lane(0)
    }

    #[inline(always)]
    fn exclusive_scan(self, neutral: T, combine: impl Fn(Self, Self) -> Self) -> Self {
        let mut scan = self.shift_in(-1, neutral);
        for level in 0..S::LANES.ilog2() {
            scan = combine(scan, scan.shift_in(-(1 << level), neutral));
        }
        scan
    }
}

impl<I: Integer, S: Isa> Vector<I, S> {
    /// In each lane, the bits that all the lanes before it have.
    #[inline(always)]
    pub fn exclusive_scan_and(self) -> Self {
        !(!self).exclusive_scan_or()
    }

    /// In each lane, the bits that some lane before it has.
    #[inline(always)]
    pub fn exclusive_scan_or(self) -> Self {
        self.exclusive_scan(I::default(), |x, y| x | y)
    }
}
